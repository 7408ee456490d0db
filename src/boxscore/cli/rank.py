"""`boxscore rank`"""

from pathlib import Path
from typing import Any

import click

from boxscore.api.rank import rank
from boxscore.cli.figures import Figures, plot_flags
from boxscore.cli.options import PATH, json_flag, parsed_by
from boxscore.cli.output import show, show_json, warn, working
from boxscore.rankings.results import METHODS


def _totals(texts: tuple[str, ...]) -> int | dict[str, int]:
    if len(texts) == 1 and "=" not in texts[0]:
        return int(texts[0])
    return {name: int(total) for name, total in (text.rsplit("=", 1) for text in texts)}


@click.command("rank")
@click.argument("file", type=PATH)
@click.argument("scores", type=PATH, required=False)
@click.option(
    "--method",
    type=click.Choice(list(METHODS)),
    default="step",
    help="Which AP is the headline. The default is step, the uninterpolated one.",
)
@click.option("-k", "--k", type=int, metavar="K", help="Also score the top K of each list.")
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
@click.option("--all", "everything", is_flag=True, help="Show every list with every cutoff.")
@json_flag
@plot_flags
def command(file: Path, scores: Path | None, everything: bool, as_json: bool, **options: Any) -> None:
    """Score ranked lists, or a multi-label classifier.

    FILE is a table with a `relevant` column, and optionally `score` and `query` or `class`.
    With SCORES, both tables have a column for each class: FILE the labels, SCORES the scores.
    """
    figures = Figures.taken_from(options, file, scores)
    with working("Scoring"):
        scored = rank(file, scores, **options)

    if as_json:
        show_json(scored.to_json(tables=everything or len(scored.lists) == 1))
    else:
        from boxscore.render.rankings import rankings_summary

        show(rankings_summary(scored, everything=everything, hint="--all"))
    warn(scored.warnings)
    figures.write(scored)
