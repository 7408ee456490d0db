"""`boxscore eval`"""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import boxscore
from boxscore.api.evaluate import evaluate
from boxscore.cli.figures import Figures, plot_flags, report_flag
from boxscore.cli.help import Subcommand
from boxscore.cli.options import (
    PATH,
    all_classes_flag,
    any_given,
    bootstrap_flags,
    bootstrap_of,
    evaluation_flags,
    floor_flag,
    form_of,
    json_flag,
    markdown_flag,
    tables_flag,
    truth_and_detections,
)
from boxscore.cli.output import answer, exit_if_failed, warn, working, wrote
from boxscore.render.spreadsheet import CLASSES_CSV, classes_csv

if TYPE_CHECKING:
    from rich.console import RenderableType


@click.command("eval", cls=Subcommand)
@truth_and_detections
@evaluation_flags
@json_flag
@markdown_flag
@report_flag
@plot_flags
@click.option("--csv", "csv_path", type=PATH, metavar="FILE", help="Write a row for each class.")
@tables_flag
@all_classes_flag
@click.option("--interval", is_flag=True, help="Add bootstrap intervals over images to mAP and each AP.")
@bootstrap_flags
@click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Score Parquet detections on the Dask cluster at ADDRESS, or with `local` on one started here.",
)
@floor_flag("mAP", "AP50=0.6")
def command(
    truth: Path,
    detections: Path,
    csv_path: Path | None,
    tables: Path | None,
    all_classes: bool,
    interval: bool,
    scheduler: str | None,
    floors: list[tuple[str | None, float]] | None,
    **options: Any,
) -> None:
    """Score detections DT against ground truth GT."""
    form, figures = form_of(options), Figures.taken_from(options, truth, detections)
    resampling = bootstrap_of(options)
    if csv_path is not None:
        CLASSES_CSV.check(csv_path)
    interval = interval or any_given(*resampling)
    if scheduler is not None and (interval or figures.report):
        raise click.UsageError(
            "--interval and --report need each detection's outcome, which --scheduler does not keep."
        )
    with working("Scoring") if scheduler is None else nullcontext():  # A cluster shows its own progress.
        result = evaluate(truth, detections, client=scheduler, tables=tables, **options)
        intervals = None
        if interval or figures.report:
            intervals = boxscore.interval(result, **resampling)
    failures = []
    if floors:
        from boxscore.analysis.gate import result_below_floors

        failures = result_below_floors(result, floors)

    if csv_path is not None:
        CLASSES_CSV.write_text(csv_path, classes_csv(result))
    if tables is not None:
        wrote("3 tables", tables)

    def lay_out() -> "RenderableType":
        from boxscore.render.summary import summary

        return summary(result, all_classes=all_classes, hint="--all-classes", intervals=shown)

    shown = intervals if interval else None
    answer(form, result, lay_out, lambda: result.to_json() | ({"interval": shown.to_json()} if shown else {}))
    warn(intervals.warnings if intervals else ())
    figures.write(result, intervals)
    exit_if_failed(failures, form)
