"""`boxscore errors`"""

from pathlib import Path
from typing import Any

import click

from boxscore.api.errors import errors
from boxscore.api.evaluate import evaluate
from boxscore.cli.figures import Figures, plot_flags
from boxscore.cli.help import Subcommand
from boxscore.cli.options import evaluation_flags, json_flag, parsed_by, truth_and_detections
from boxscore.cli.output import show, show_json, warn, working


def _subsets(texts: tuple[str, ...]) -> dict[str, Path]:
    subsets = {name: Path(path).expanduser() for name, path in (text.split("=", 1) for text in texts)}
    if len(subsets) < len(texts):
        raise click.BadParameter("each subset needs a name of its own.")
    return subsets


@click.command("errors", cls=Subcommand)
@truth_and_detections
@click.option(
    "--score",
    type=float,
    metavar="S",
    help="The lowest score in the confusion matrix and the images' counts. The default gives the best F1.",
)
@click.option(
    "--background-iou",
    default=0.1,
    metavar="T",
    help="The overlap up to which a false positive lies on the background. The default is 0.1.",
)
@click.option("--bins", default=10, metavar="N", help="Rows in the reliability table. The default is 10.")
@click.option(
    "--subset",
    "subsets",
    metavar="NAME=FILE",
    multiple=True,
    callback=parsed_by(_subsets, "night=night.txt"),
    help="Also score the images that a file lists, one a line. Repeatable.",
)
@click.option(
    "--top", type=click.IntRange(min=1), default=10, metavar="N", help="Rows in each list. The default is 10."
)
@json_flag
@plot_flags
@evaluation_flags
def command(truth: Path, detections: Path, top: int, as_json: bool, **options: Any) -> None:
    """Show the mistakes, and the AP that each kind costs.

    Also confusions, calibration, the worst images and likely label mistakes, all at the first IoU threshold.
    """
    figures = Figures.taken_from(options, truth, detections)
    settings = {name: options.pop(name) for name in ("score", "background_iou", "bins", "subsets")}
    with working("Analysing"):
        found = errors(evaluate(truth, detections, **options), **settings)
        # Made here, as each part is computed when it is first read.
        if as_json:
            answer: Any = found.to_json(top)
        else:
            from boxscore.render.errors import errors_summary

            answer = errors_summary(found, top)
    if as_json:
        show_json(answer)
    else:
        show(answer, found.result.doubts)
    warn(found.result.warnings, () if as_json else found.result.doubts)
    figures.write(found)
