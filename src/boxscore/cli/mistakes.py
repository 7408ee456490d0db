"""`boxscore mistakes`"""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from boxscore._util.reads import note_reads
from boxscore._util.wording import counted, printable
from boxscore.analysis.mistakes import REVIEWED, Mistakes
from boxscore.analysis.outcomes.files import check_mistakes_file
from boxscore.api.evaluate import evaluate
from boxscore.api.mistakes import mistakes
from boxscore.cli.help import Subcommand
from boxscore.cli.options import (
    PATH,
    evaluation_flags,
    form_of,
    json_flag,
    parsed_by,
    score_flag,
    truth_and_detections,
)
from boxscore.cli.output import answer, warn, working, wrote
from boxscore.render.mistakes import mistakes_summary
from boxscore.render.pictures import CROPS, WHOLE_PICTURES, Framing, save_drawn
from boxscore.render.review import check_review_file, save_review

_ROWS = 20
_CONDITION = re.compile(r"(.+?)\s*(?:==?|(?=[<>]|!=))\s*(.*)", re.DOTALL)


def _conditions(texts: tuple[str, ...]) -> dict[str, list[str]]:
    """Return each name's values. A comparison keeps its sign."""
    conditions = defaultdict(list)
    for text in texts:
        if not (found := _CONDITION.fullmatch(text)):
            raise ValueError
        conditions[found[1]].append(found[2])
    return conditions


@contextmanager
def _counting(activity: str) -> Iterator[Callable[[int, int], object] | None]:
    """Show a bar, on a terminal only. Yield what moves it."""
    if not sys.stderr.isatty():
        yield None
        return
    columns = activity, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(activity, total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)


@click.command("mistakes", cls=Subcommand)
@truth_and_detections
@click.option(
    "--class", "classes", metavar="C", multiple=True, help="Only this class, on either side. Repeatable."
)
@click.option(
    "--type",
    "types",
    metavar="T",
    multiple=True,
    help="Cls, Loc, Both, Dupe, Bkg or Miss, or FP or FN for all of those. Repeatable.",
)
@click.option(
    "--taken-for", metavar="C", multiple=True, help="Only objects that were taken for this class. Repeatable."
)
@click.option(
    "--where",
    metavar="NAME=VALUE",
    multiple=True,
    callback=parsed_by(_conditions, "occluded=true, size=small or 'speed>30'"),
    help="Only where an attribute, or a trait of `slices`, has this value. Also !=, <, <=, > and >=. "
    "Repeatable.",
)
@score_flag
@click.option(
    "--top",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"Print, draw or review only the first N. By default {_ROWS} are printed, or with --json all, "
    f"all are drawn, and {REVIEWED} are reviewed.",
)
@click.option("-o", "--output", type=PATH, metavar="FILE", help="Write them all as .csv, .parquet or .jsonl.")
@click.option(
    "--crops", type=PATH, metavar="DIR", help="Draw each enlarged, by class and type. Needs --images."
)
@click.option(
    "--pictures", type=PATH, metavar="DIR", help="Draw their images whole, by class and type. Needs --images."
)
@click.option(
    "--review",
    type=PATH,
    metavar="FILE",
    help="Write the most suspect labels, with a fix for each, for Label Studio (.json) or CVAT (.xml).",
)
@json_flag
@evaluation_flags
def command(
    truth: Path,
    detections: Path,
    top: int | None,
    output: Path | None,
    crops: Path | None,
    pictures: Path | None,
    review: Path | None,
    **options: Any,
) -> None:
    """List the false positives and the missed objects.

    Each has its labelled and its detected side. All hold at the first IoU threshold.
    """
    form, images = form_of(options), options["images"]
    folders = {framing: path for framing, path in ((CROPS, crops), (WHOLE_PICTURES, pictures)) if path}
    note_reads([given for given in (truth, detections, *options.values()) if isinstance(given, Path)])
    if output is not None:
        check_mistakes_file(output)
    if review is not None:
        check_review_file(review)
    for framing, folder in folders.items():
        framing.check(folder, images)

    filters = {name: options.pop(name) for name in ("classes", "types", "taken_for", "where", "score")}
    with working("Analysing"):
        found = mistakes(evaluate(truth, detections, **options), images=images, **filters)
    if output is not None:
        found.save(output)
    answer(
        form,
        found,
        lambda: mistakes_summary(found, top or _ROWS, "--top, or -o FILE"),
        lambda: found.to_json(top),
    )
    if output is not None:
        wrote(counted(len(found), "mistake"), output)
    if review is not None:
        _write_review(found, review, top or REVIEWED)
    for framing, folder in folders.items():
        _draw(found.first(top), framing, folder)


def _write_review(found: Mistakes, path: Path, top: int) -> None:
    with working("Ranking labels"):
        written = save_review(found, path, top, found.pictures)
    wrote(f"{counted(written.suspects, 'suspect')} in {counted(written.images, 'image')}", path)
    for note in written.notes:
        click.echo(printable(note), err=True)


def _draw(found: Mistakes, framing: Framing, folder: Path) -> None:
    with _counting(f"Drawing {framing.noun}s") as progress:
        drawn = save_drawn(found, framing, folder, found.pictures, progress)
    wrote(counted(len(drawn.paths), framing.noun), folder)
    warn(drawn.warnings)
