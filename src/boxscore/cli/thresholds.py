"""`boxscore thresholds`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from boxscore.analysis.threshold_file import THRESHOLD_FILE
from boxscore.api.evaluate import evaluate
from boxscore.api.thresholds import thresholds
from boxscore.cli.figures import Figures, plot_flags
from boxscore.cli.help import Subcommand
from boxscore.cli.options import (
    PATH,
    all_classes_flag,
    evaluation_flags,
    form_of,
    json_flag,
    parsed_by,
    share,
    truth_and_detections,
)
from boxscore.cli.output import answer, working

if TYPE_CHECKING:
    from rich.console import RenderableType

_SHARE = parsed_by(share, "0.9 or 90%")


@click.command("thresholds", cls=Subcommand)
@truth_and_detections
@click.option("--beta", type=float, metavar="B", help="Aim for the best F-beta. The default is F1.")
@click.option("--precision", metavar="P", callback=_SHARE, help="Aim for the most recall at this precision.")
@click.option("--recall", metavar="R", callback=_SHARE, help="Aim for the most precision at this recall.")
@click.option("--score", type=float, metavar="S", help="Give the counts at this threshold.")
@click.option(
    "-o", "--output", type=PATH, metavar="FILE", help="Write the thresholds as JSON, for a deployment."
)
@all_classes_flag
@json_flag
@plot_flags
@evaluation_flags
def command(truth: Path, detections: Path, output: Path | None, all_classes: bool, **options: Any) -> None:
    """Choose the score threshold to deploy.

    A detection is kept if its score is at least the threshold. Counts hold at the first IoU threshold.
    """
    form, figures = form_of(options), Figures.taken_from(options, truth, detections)
    if output is not None:
        THRESHOLD_FILE.check(output)
    goal = {name: options.pop(name) for name in ("beta", "precision", "recall", "score")}
    with working("Scoring"):
        found = thresholds(evaluate(truth, detections, **options), **goal)

    if output is not None:
        found.save(output)

    def layout() -> "RenderableType":
        from boxscore.render.thresholds import thresholds_summary

        return thresholds_summary(found, all_classes=all_classes, hint="--all-classes")

    answer(form, found, layout)
    figures.write(found)
