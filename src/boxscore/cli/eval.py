"""`boxscore eval`"""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

import boxscore
from boxscore._util.wording import counted
from boxscore.api.evaluate import evaluate
from boxscore.cli.figures import Figures, plot_flags, report_flag
from boxscore.cli.options import (
    PATH,
    any_given,
    bootstrap_flags,
    evaluation_flags,
    json_flag,
    parsed_by,
    share,
    truth_and_detections,
)
from boxscore.cli.output import say, show, show_json, warn, working, wrote
from boxscore.render.spreadsheet import CLASSES_CSV, classes_csv


@click.command("eval")
@truth_and_detections
@evaluation_flags
@json_flag
@report_flag
@plot_flags
@click.option("--csv", "csv_path", type=PATH, metavar="FILE", help="Write a row for each class.")
@click.option(
    "--tables",
    type=PATH,
    metavar="DIR",
    help="Write the outcome of every detection, object and image as Parquet.",
)
@click.option("--all-classes", is_flag=True, help="List every class, however many there are.")
@click.option("--interval", is_flag=True, help="Add bootstrap intervals over images to mAP and each AP.")
@bootstrap_flags
@click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Score Parquet detections on the Dask cluster at ADDRESS, or with `local` on one started here.",
)
@click.option(
    "--fail-under",
    metavar="X",
    callback=parsed_by(share, "0.45 or 45%"),
    help="Exit with status 1 if mAP is below X, given as 0.45 or 45%.",
)
def command(
    truth: Path,
    detections: Path,
    as_json: bool,
    csv_path: Path | None,
    tables: Path | None,
    all_classes: bool,
    interval: bool,
    resamples: int,
    confidence: float,
    seed: int,
    scheduler: str | None,
    fail_under: float | None,
    **options: Any,
) -> None:
    """Score detections DT against ground truth GT."""
    figures = Figures.taken_from(options, truth, detections)
    if csv_path is not None:
        CLASSES_CSV.check(csv_path)
    if tables is not None:
        from boxscore.analysis.outcomes.files import check_tables, write_tables

        check_tables(tables)
    interval = interval or any_given("resamples", "confidence", "seed")
    if scheduler is not None and (interval or figures.report):
        raise click.UsageError(
            "--interval and --report need each detection's outcome, which --scheduler does not keep."
        )
    with working("Scoring") if scheduler is None else nullcontext():  # A cluster shows its own progress.
        result = evaluate(truth, detections, client=scheduler, **options)
        intervals = None
        if interval or figures.report:
            intervals = boxscore.interval(result, resamples=resamples, confidence=confidence, seed=seed)

    if csv_path is not None:
        CLASSES_CSV.write_text(csv_path, classes_csv(result))
    if tables is not None:
        wrote(counted(len(write_tables(result, tables)), "table"), tables)
    if as_json:
        show_json(result.to_json() | ({"interval": intervals.to_json()} if interval and intervals else {}))
    else:
        from boxscore.render.summary import summary

        show(
            summary(
                result,
                all_classes=all_classes,
                hint="--all-classes",
                intervals=intervals if interval else None,
            ),
            result.doubts,
        )
    warn(result.warnings + (intervals.warnings if intervals else ()), () if as_json else result.doubts)
    figures.write(result, intervals)
    if fail_under is not None and not result.map >= fail_under:
        say("Failed", f"mAP is {result.map:.6g}, and --fail-under asks for {fail_under:g}.")
        raise SystemExit(1)
