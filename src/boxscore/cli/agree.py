"""`boxscore agree`"""

from pathlib import Path
from typing import Any

import click

from boxscore._util.options import options_of
from boxscore._util.reads import note_reads
from boxscore.analysis.gate import Floor, below_floors
from boxscore.api.agree import RANKING_OPTIONS, agree
from boxscore.cli.help import Subcommand
from boxscore.cli.options import (
    PATH,
    all_classes_flag,
    flags_of,
    floor_flag,
    form_of,
    json_flag,
    markdown_flag,
    tables_flag,
)
from boxscore.cli.output import answer, exit_if_failed, working, wrote
from boxscore.loading.options import Options
from boxscore.render.agreement import agreement_summary


@click.command("agree", cls=Subcommand)
@click.argument("a", type=PATH)
@click.argument("b", type=PATH)
@click.option(
    "--score",
    type=float,
    metavar="S",
    help="The lowest score that counts. If both sides have scores, the default is 0.5.",
)
@floor_flag("F1", "recall=0.9")
@tables_flag
@all_classes_flag
@json_flag
@markdown_flag
@flags_of(Options, *(name for name in options_of(Options) if name not in RANKING_OPTIONS))
def command(
    a: Path, b: Path, floors: list[Floor] | None, tables: Path | None, all_classes: bool, **options: Any
) -> None:
    """Tell how far the shapes B agree with A. Neither needs scores.

    A stands as the truth, so the --gt flags are for A, and the --dt flags for B.
    """
    form = form_of(options)
    if tables is not None:
        from boxscore.analysis.outcomes.files import check_tables, write_tables

        note_reads([a, b])
        check_tables(tables)
    with working("Matching"):
        agreed = agree(a, b, **options)
    overall = {"F1": agreed.f1} | {
        name: getattr(agreed, name) for name in ("f1", "precision", "recall", "mean_iou")
    }
    by_class = {
        f"class_F1/{name}" if name in overall else name: each.f1 for name, each in agreed.classes.items()
    }
    failures = below_floors(overall | by_class, floors or ())
    if tables is not None:
        write_tables(agreed.table, tables)
        wrote("3 tables", tables)
    answer(form, agreed, lambda: agreement_summary(agreed, all_classes=all_classes, hint="--all-classes"))
    exit_if_failed(failures, form)
