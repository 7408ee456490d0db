"""The error types and the confusion matrix."""

import altair as alt
import numpy as np

from boxscore.analysis.errors.analysis import Errors
from boxscore.render.charts import style
from boxscore.render.charts.style import Chart, Row
from boxscore.render.terminal import percent
from boxscore.render.wording import ERROR_NAMES, at_overlap

_MOST_MATRIX_CLASSES = 20
_CELL = 26
_NAME_COLUMNS = 20


def error_types(*models: Errors) -> Chart:
    """Draw one model, or A and B."""
    rows: list[Row] = [
        {
            "name": ERROR_NAMES[kind],
            "series": model,
            "cost": 100 * cost,
            "label": f"{percent(cost)}  ({errors.types.counts[kind]:,})",
        }
        for model, errors in zip(style.MODELS, models, strict=False)
        for kind, cost in errors.costs.by_type.items()
    ]
    base = style.bars(rows, step=43)
    scale = alt.Scale(domainMax=max(1, *(1.25 * row["cost"] for row in rows)), nice=False)
    x = alt.X("cost:Q", title="AP gained by repairing it, in points", scale=scale)
    bars = base.mark_bar(color=style.BLUE, height=18, cornerRadiusEnd=2).encode(x)
    if len(models) > 1:
        base = base.encode(yOffset=alt.YOffset("series:N", scale=alt.Scale(domain=list(style.MODELS))))
        bars = base.mark_bar(cornerRadiusEnd=2).encode(x, color=style.model_colours())
    overlap = at_overlap(models[0].result.protocol, models[0].iou_index)
    subtitle = f"At {overlap}, for all scores. Counts in brackets."
    return style.finished(bars + style.beside(base, "cost"), "What each type of error costs", subtitle)


def confusion_matrix(errors: Errors) -> Chart:
    confusion = errors.confusion
    labels = confusion.busiest(_MOST_MATRIX_CLASSES)
    names, matrix = [confusion.names[label] for label in labels], confusion.matrix(labels)
    shades = np.sqrt(matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1))
    rows = [
        {
            "true": style.band(row, true, _NAME_COLUMNS),
            "detected": style.band(column, detected, _NAME_COLUMNS),
            "label": _short(int(matrix[row, column])),
            "shade": 0.05 + 0.55 * shades[row, column],
            "series": "empty" if not matrix[row, column] else "right" if row == column else "wrong",
        }
        for row, true in enumerate([*names, "(background)"])
        for column, detected in enumerate([*names, "(missed)"])
    ]
    side = max(_CELL * len(matrix), style.HEIGHT)
    base = style.plot(rows, side, side * 3 // 2).encode(
        x=alt.X(
            "detected:N",
            sort=None,
            title="Detected as",
            axis=style.band_axis(labelAngle=-40 if len(names) > 2 else 0),
        ),
        y=alt.Y("true:N", sort=None, title="True class", axis=style.band_axis()),
    )
    shaded = style.colours({"right": style.GREEN, "wrong": style.RED, "empty": style.GREY}).legend(None)
    cells = base.mark_rect(cornerRadius=2).encode(color=shaded, opacity=alt.Opacity("shade:Q", scale=None))
    cut = f" The {len(labels)} of {len(confusion.names):,} classes with the most mistakes."
    subtitle = f"At scores of {errors.score} or more.{cut if len(confusion.names) > len(labels) else ''}"
    chart = cells + base.mark_text(color=style.INK).encode(text="label:N")
    return style.finished(chart, "Confusion matrix", subtitle)


def _short(count: int) -> str:
    return f"{count / 1000:.0f}k" if count >= 10_000 else str(count or "")
