"""`boxscore rank`"""

from pathlib import Path
from typing import Any

import click

from boxscore.api.rank import rank
from boxscore.cli.figures import Figures, plot_flags
from boxscore.cli.help import Subcommand
from boxscore.cli.options import PATH, json_flag, parsed_by
from boxscore.cli.output import show, show_json, warn, working
from boxscore.rankings.results import METHODS


def _totals(texts: tuple[str, ...]) -> int | dict[str, int]:
    if len(texts) == 1 and "=" not in texts[0]:
        return int(texts[0])
    return {name: int(total) for name, total in (text.rsplit("=", 1) for text in texts)}


def _cutoffs(texts: tuple[str, ...]) -> list[int]:
    return [int(cutoff) for text in texts for cutoff in text.split(",")]


@click.command("rank", cls=Subcommand)
@click.argument("file", type=PATH)
@click.argument("scores", type=PATH, required=False)
@click.option(
    "--method",
    type=click.Choice(list(METHODS)),
    default="step",
    help="Which AP is the headline. The default is step, the uninterpolated one.",
)
@click.option(
    "-k",
    "--k",
    metavar="K[,K...]",
    multiple=True,
    callback=parsed_by(_cutoffs, "10, or 5,20,1000"),
    help="Also score the top K of each list. Repeatable.",
)
@click.option(
    "--threshold", type=float, metavar="X", help="Show the confusion matrix for scores of X or more."
)
@click.option(
    "--total-relevant",
    metavar="[NAME=]N",
    multiple=True,
    callback=parsed_by(_totals, "12, or cats=12 for each query"),
    help="How many relevant items exist, if some were never retrieved. Repeatable with names.",
)
@click.option("--all", "everything", is_flag=True, help="Show every list, and for tables every cutoff.")
@json_flag
@plot_flags
def command(file: Path, scores: Path | None, everything: bool, as_json: bool, **options: Any) -> None:
    """Score ranked lists, a search run, or a multi-label classifier.

    `rank QRELS RUN` reads TREC files, plain or gzipped, and gives trec_eval's measures.

    Otherwise FILE is a table with a `relevant` column, and optionally `score` and `query` or `class`.
    With SCORES, both tables have a column for each class: FILE the labels, SCORES the scores.
    """
    figures = Figures.taken_from(options, file, scores)
    with working("Scoring"):
        scored = rank(file, scores, **options)

    if as_json:
        # A run's cutoffs would be as long as the run.
        tables = not scored.items.is_run and (everything or len(scored.lists) == 1)
        show_json(scored.to_json(tables=tables))
    else:
        from boxscore.render.rankings import rankings_summary

        show(rankings_summary(scored, everything=everything, hint="--all"))
    warn(scored.warnings)
    figures.write(scored)
