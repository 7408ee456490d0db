"""`boxscore mistakes`"""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import click

from boxscore._util.reads import note_reads
from boxscore._util.wording import counted
from boxscore.analysis.outcomes.files import check_mistakes_file
from boxscore.api.evaluate import evaluate
from boxscore.api.mistakes import mistakes
from boxscore.cli.options import (
    PATH,
    evaluation_flags,
    form_of,
    json_flag,
    parsed_by,
    score_flag,
    truth_and_detections,
)
from boxscore.cli.output import answer, working, wrote
from boxscore.render.mistakes import mistakes_summary

_ROWS = 20


def _conditions(texts: tuple[str, ...]) -> list[tuple[str, str]]:
    if not all(
        found := [re.fullmatch(r"(.+?)\s*(?:=|(?=[<>]|!=))\s*(.*)", text, re.DOTALL) for text in texts]
    ):
        raise ValueError
    return [(each[1], re.sub(r"^([<>!]=?)\s*", r"\1", each[2])) for each in found if each]


@click.command("mistakes")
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
    help=f"Rows to print. The default is {_ROWS}, or with --json all.",
)
@click.option("-o", "--output", type=PATH, metavar="FILE", help="Write them all as .csv, .parquet or .jsonl.")
@json_flag
@evaluation_flags
def command(
    truth: Path,
    detections: Path,
    top: int | None,
    output: Path | None,
    where: list[tuple[str, str]] | None,
    **options: Any,
) -> None:
    """List the false positives and the missed objects.

    Each has its labelled and its detected side. All hold at the first IoU threshold.
    """
    form = form_of(options)
    note_reads([given for given in (truth, detections, *options.values()) if isinstance(given, Path)])
    if output is not None:
        check_mistakes_file(output)
    filters = {name: options.pop(name) for name in ("classes", "types", "taken_for", "score")}
    conditions = defaultdict(list)
    for name, value in where or ():
        conditions[name].append(value)
    with working("Analysing"):
        found = mistakes(
            evaluate(truth, detections, **options), where=conditions, images=options["images"], **filters
        )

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
