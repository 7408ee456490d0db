"""A list of mistakes on the terminal."""

from typing import Any

from rich.console import Group, RenderableType

from boxscore._util.wording import counted
from boxscore.analysis.mistakes import Mistakes
from boxscore.analysis.outcomes.cells import CORNERS
from boxscore.render.summary import heading
from boxscore.render.terminal import Row, more_rows, plain, table, title
from boxscore.render.wording import at_overlap, at_score, score_text


def mistakes_summary(mistakes: Mistakes, top: int = 20, hint: str = "") -> RenderableType:
    outcomes = mistakes.outcomes
    setting = (
        f"at {at_overlap(outcomes.result.protocol, outcomes.iou_index)} and "
        f"{at_score(outcomes.score, mistakes.score_is_given)}"
    )
    parts = [heading(mistakes.result), "", title(counted(len(mistakes), "mistake"), setting)]
    if len(mistakes):
        rows = list(map(_row, mistakes.table.slice(0, top).to_pylist()))
        parts += [
            plain(", ".join(f"{count:,} {kind}" for kind, count in mistakes.counts.items() if count)),
            "",
            table(
                ["Image", "Type", "Labelled", "Detected", "Score", outcomes.result.protocol.shape.similarity],
                rows,
                text_columns=4,
            ),
            *([plain(more_rows(len(mistakes) - top, hint), "dim")] if len(mistakes) > top else []),
            "",
            plain(
                "Boxes are left, top, right, bottom. A Miss shows any detection that found it at a "
                "lower score.",
                "dim",
            ),
        ]
    return Group(*parts)


def _row(mistake: dict[str, Any]) -> Row:
    score, overlap = mistake["score"], mistake["iou"]
    numbers = "-" if score is None else score_text(score), "-" if overlap is None else f"{overlap:.2f}"
    return (
        str(mistake["image"]),
        mistake["error"],
        _side(mistake, "true_"),
        _side(mistake, "detected_"),
        *numbers,
    )


def _side(mistake: dict[str, Any], prefix: str) -> str:
    if (name := mistake[f"{prefix}class"]) is None:
        return "-"
    corners = [mistake[prefix + side] for side in CORNERS]
    digits = 2 if max(corners) <= 2 else 0
    return f"{name} {','.join(f'{value + 0:.{digits}f}' for value in corners)}"
