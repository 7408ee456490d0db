"""A list of mistakes on the terminal."""

import math
from collections.abc import Iterator
from typing import Any

from rich.console import Group, RenderableType

from boxscore._util.wording import counted
from boxscore.analysis.mistakes import Mistakes
from boxscore.analysis.outcomes.cells import CORNERS
from boxscore.analysis.outcomes.columns import Outcomes
from boxscore.render.summary import heading
from boxscore.render.terminal import Row, more_rows, plain, table, title
from boxscore.render.wording import ERROR_NAMES, at_overlap, at_score, score_text
from boxscore.tables.scaling import is_normalised

# At a threshold, a missed object may have been detected with a lower score.
MISTAKE_NAMES = ERROR_NAMES | {"Miss": "Missed"}


def mistakes_summary(mistakes: Mistakes, top: int = 20, hint: str = "") -> RenderableType:
    outcomes = mistakes.outcomes
    setting = f"at {at_thresholds(outcomes, mistakes.score_is_given)}"
    parts = [heading(mistakes.result), "", title(counted(len(mistakes), "mistake"), setting)]
    if len(mistakes):
        parts += _listing(mistakes, top, hint)
    return Group(*parts)


def at_thresholds(outcomes: Outcomes, score_is_given: bool) -> str:
    """Without a true positive no F1 is the best, and all scores count."""
    score = at_score(outcomes.score, score_is_given or not outcomes.evidence.hit.any())
    return f"{at_overlap(outcomes.result.protocol, outcomes.iou_index)} and {score}"


def overlap_text(overlap: float) -> str:
    """Round down, or an overlap that just fails a threshold would seem to reach it."""
    return f"{math.floor(100 * overlap + 1e-9) / 100:.2f}"


def _listing(mistakes: Mistakes, top: int, hint: str) -> Iterator[RenderableType]:
    counts = {kind: count for kind, count in mistakes.counts.items() if count}
    yield plain(
        ", ".join(f"{count:,} {kind} ({MISTAKE_NAMES[kind].lower()})" for kind, count in counts.items())
    )
    yield ""
    digits = 3 if is_normalised(mistakes.result.tables.truth) else 0
    yield table(
        ["Image", "Type", "Labelled", "Detected", "Score", mistakes.result.protocol.shape.similarity],
        (_row(mistake, digits) for mistake in mistakes.first(top).table.to_pylist()),
        text_columns=4,
    )
    if len(mistakes) > top:
        yield plain(more_rows(len(mistakes) - top, hint), "dim")
    yield ""
    of_misses = " A Miss shows any detection that found it at a lower score." if "Miss" in counts else ""
    yield plain(f"Boxes are left, top, right, bottom.{of_misses}", "dim")


def _row(mistake: dict[str, Any], digits: int) -> Row:
    score, overlap = mistake["score"], mistake["iou"]
    numbers = "-" if score is None else score_text(score), "-" if overlap is None else overlap_text(overlap)
    sides = _side(mistake, "true_", digits), _side(mistake, "detected_", digits)
    return str(mistake["image"]), mistake["error"], *sides, *numbers


def _side(mistake: dict[str, Any], prefix: str, digits: int) -> str:
    if (name := mistake[f"{prefix}class"]) is None:
        return "-"
    corners = ",".join(f"{mistake[prefix + side]:z.{digits}f}" for side in CORNERS)
    return f"{name} {corners}"
