"""`boxscore compare`"""

from pathlib import Path
from typing import Any

import click

from boxscore.api.compare import compare, leaderboard
from boxscore.cli.figures import Figures, plot_flags, report_flag
from boxscore.cli.help import Subcommand
from boxscore.cli.options import (
    PATH,
    all_classes_flag,
    bootstrap_flags,
    evaluation_flags,
    form_of,
    json_flag,
    markdown_flag,
    parsed_by,
    share,
)
from boxscore.cli.output import answer, exit_if_failed, working
from boxscore.render.comparison import comparison_summary
from boxscore.render.leaderboard import leaderboard_summary


def _margin(text: str) -> float:
    # A bare 1 is meant as one point, but would be all 100 and so never fail.
    if (margin := share(text)) == 1:
        raise ValueError
    return margin


@click.command("compare", cls=Subcommand)
@click.argument("truth", metavar="GT", type=PATH)
@click.argument("models", metavar="A B [C ...]", nargs=-1, type=PATH)
@evaluation_flags
@bootstrap_flags
@json_flag
@markdown_flag
@report_flag
@plot_flags
@all_classes_flag
@click.option(
    "--fail-if-worse",
    "margin",
    metavar="[MARGIN]",
    is_flag=False,
    flag_value="0",
    callback=parsed_by(_margin, "0.01 or 1% for one point of mAP; without a margin, put the flag last"),
    help="Exit with status 1 if B has lost a class, or is clearly worse overall or on a class, "
    "by more than MARGIN (0.01 or 1%) if given.",
)
def command(
    truth: Path, models: tuple[Path, ...], all_classes: bool, margin: float | None, **options: Any
) -> None:
    """Tell whether detections B are better or worse than A, or rank three models or more."""
    if len(models) < 2:
        raise click.UsageError("Give the truth and at least two models.")
    if margin is not None and len(models) > 2:
        raise click.UsageError("--fail-if-worse takes two models: the baseline, then the candidate.")
    form, figures = form_of(options), Figures.taken_from(options, truth, *models)
    if len(models) > 2:
        with working("Ranking"):
            board = leaderboard(truth, models, **options)
        answer(form, board, lambda: leaderboard_summary(board, all_classes=all_classes, hint="--all-classes"))
        figures.write(board)
        return
    with working("Comparing"):
        compared = compare(truth, models[0], models[1], **options)
    answer(
        form, compared, lambda: comparison_summary(compared, all_classes=all_classes, hint="--all-classes")
    )
    figures.write(compared)
    if margin is not None:
        exit_if_failed(compared.failures(margin), form)
