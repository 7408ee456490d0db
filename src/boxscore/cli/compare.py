"""`boxscore compare`"""

from pathlib import Path
from typing import Any

import click

from boxscore.api.compare import compare
from boxscore.cli.figures import Figures, plot_flags, report_flag
from boxscore.cli.options import PATH, bootstrap_flags, evaluation_flags, json_flag, parsed_by, share
from boxscore.cli.output import say, show, show_json, warn, working


def _margin(text: str) -> float:
    # A bare 1 is meant as one point, but would be all 100 and so never fail.
    if (margin := share(text)) == 1:
        raise ValueError
    return margin


@click.command("compare")
@click.argument("truth", metavar="GT", type=PATH)
@click.argument("a", type=PATH)
@click.argument("b", type=PATH)
@evaluation_flags
@bootstrap_flags
@json_flag
@report_flag
@plot_flags
@click.option("--all-classes", is_flag=True, help="List every class, however many there are.")
@click.option(
    "--fail-if-worse",
    "margin",
    metavar="[MARGIN]",
    is_flag=False,
    flag_value="0",
    callback=parsed_by(_margin, "0.01 or 1% for one point of mAP; without a margin, put the flag last"),
    help="Exit with status 1 if B is shown to be worse, by more than MARGIN (0.01 or 1%) if given.",
)
def command(
    truth: Path, a: Path, b: Path, as_json: bool, all_classes: bool, margin: float | None, **options: Any
) -> None:
    """Tell whether detections B are better or worse than A."""
    figures = Figures.taken_from(options, truth, a, b)
    with working("Comparing"):
        compared = compare(truth, a, b, **options)

    if as_json:
        show_json(compared.to_json())
    else:
        from boxscore.render.comparison import comparison_summary

        show(comparison_summary(compared, all_classes=all_classes, hint="--all-classes"), compared.doubts)
    warn(compared.warnings, () if as_json else compared.doubts)
    figures.write(compared)
    if margin is not None and compared.is_worse(margin):
        say(
            "Failed",
            f"B's mAP is at least {-100 * compared.map.high:.3g} points below A's, "
            f"and --fail-if-worse allows {100 * margin:g}.",
        )
        raise SystemExit(1)
