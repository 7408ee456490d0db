"""`boxscore slices`"""

from pathlib import Path
from typing import Any

import click

from boxscore.api.evaluate import evaluate
from boxscore.api.slices import slices
from boxscore.cli.figures import Figures, plot_flags
from boxscore.cli.help import Subcommand
from boxscore.cli.options import (
    confidence_flag,
    evaluation_flags,
    form_of,
    group_flag,
    json_flag,
    markdown_flag,
    score_flag,
    truth_and_detections,
)
from boxscore.cli.output import answer, working
from boxscore.render.slices import slices_summary


@click.command("slices", cls=Subcommand)
@truth_and_detections
@click.option(
    "--by",
    metavar="NAME",
    multiple=True,
    help="An attribute, or size, aspect_ratio, border, overlap, objects, image_size, folder, class_group or, "
    "with --images, brightness. Repeatable. By default all are searched, and pairs of them.",
)
@score_flag
@click.option(
    "--top", type=click.IntRange(min=1), default=20, metavar="N", help="Rows to show. The default is 20."
)
@group_flag
@confidence_flag
@json_flag
@markdown_flag
@plot_flags
@evaluation_flags
def command(truth: Path, detections: Path, top: int, **options: Any) -> None:
    """Find the parts of the set in which the detector is weak."""
    form, figures = form_of(options), Figures.taken_from(options, truth, detections)
    settings = {name: options.pop(name) for name in ("by", "score", "group_by", "confidence")}
    with working("Slicing"):
        found = slices(evaluate(truth, detections, **options), images=options["images"], **settings)
    answer(form, found, lambda: slices_summary(found, top, "--top"))
    figures.write(found)
