"""A leaderboard on the terminal."""

from collections.abc import Iterator
from dataclasses import replace

from rich.console import Group, RenderableType

from boxscore._util.wording import format_list
from boxscore.analysis.leaderboard import Leaderboard, Standing
from boxscore.render.intervals import ends, interval_title, points
from boxscore.render.summary import heading
from boxscore.render.terminal import Row, both_ends, percent, plain, table, title
from boxscore.render.wording import distinct_metrics, lower_is_better_note, verdict_words

_METRICS_IN_A_TABLE = 6


def leaderboard_summary(board: Leaderboard, *, all_classes: bool = False, hint: str = "") -> RenderableType:
    best, bootstrap = board.models[0], board.bootstrap
    tied = [model.name for model in board.models[1:] if model.tied_with_best]
    if not best.against_best.has_interval:
        remark = "There are too few images for a verdict."
    else:
        remark = f"It cannot be told from {format_list(tied)}." if tied else "All others are worse."

    def row(model: Standing) -> Row:
        against = (
            ("-", "best")
            if model is best
            else (points(model.against_best.difference, 2), verdict_words(model.against_best))
        )
        return model.name, percent(model.map, 2), ends(model), *against

    legend = (
        "Scores in percent.",
        lower_is_better_note(board.best),
        f"{bootstrap.resamples:,} shared resamples, seed {bootstrap.seed}.",
        "Verdicts rest on paired differences, so they can tell models apart whose own intervals overlap.",
    )
    return Group(
        heading(
            replace(board.best, assumptions=board.assumptions), detections=False, notes=board.groups.notes
        ),
        "",
        title(f"{best.name} leads.", remark * (len(board.models) > 1)),
        "",
        table(
            ["Model", board.best.headline, interval_title(bootstrap), "Minus the best", "Verdict"],
            map(row, board.models),
        ),
        *_metrics(board),
        *_classes(board, all_classes, hint),
        "",
        plain(" ".join(filter(None, legend)), "dim"),
    )


def _metrics(board: Leaderboard) -> Iterator[RenderableType]:
    names = distinct_metrics(board.best)[1:]
    for first in range(0, len(names), _METRICS_IN_A_TABLE):
        shown = names[first : first + _METRICS_IN_A_TABLE]
        yield ""
        yield table(
            ["Model", *shown],
            ((model.name, *(percent(model.metrics[name]) for name in shown)) for model in board.models),
        )


def _classes(board: Leaderboard, all_classes: bool, hint: str) -> Iterator[RenderableType]:
    leader = board.models[0]

    def row(name: str) -> Row:
        best = board.by_class(name)[0]
        lead = "-" if best is leader else points(best.classes[name] - leader.classes[name])
        return name, best.name, percent(best.classes[name]), lead

    ranked = sorted(
        leader.classes, key=lambda name: -abs(board.by_class(name)[0].classes[name] - leader.classes[name])
    )
    if len(ranked) > 1:
        yield ""
        headings = ["Class", "Best model", "MR" if board.best.lower_is_better() else "AP", "Minus the leader"]
        yield table(headings, both_ends(ranked, row, hint, whole=all_classes), text_columns=2)
