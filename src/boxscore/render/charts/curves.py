"""Precision-recall curves, of classes and of ranked lists."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import numpy as np

from boxscore.engine.curves import Curve
from boxscore.render.charts import style
from boxscore.render.charts.lines import thinned
from boxscore.render.charts.style import SHARE, Chart, Row, percent_axis

_RAW, _ENVELOPE, _SAMPLED = "Raw", "Interpolated", "Sampled"
_PARTS = {_RAW: style.GREY, _ENVELOPE: style.BLUE, _SAMPLED: style.ORANGE}
_PANELS_IN_A_ROW = 4


def curve_rows(curve: Curve, grid: Sequence[float], points: int = 400) -> list[Row]:
    """Return the zigzag, its envelope, and the points of `grid` at which AP samples that."""
    shown = thinned(curve.recall, points) if curve.objects else np.arange(0)
    recalls = np.array(grid if curve.objects else ())
    return [
        {"series": _RAW, "recall": curve.recall[shown], "precision": curve.precision[shown]},
        envelope_row(_ENVELOPE, curve, points),
        {"series": _SAMPLED, "recall": recalls, "precision": curve.precision_at(recalls)},
    ]


def envelope_row(series: str, curve: Curve, points: int = 400) -> Row:
    """Return the right-hand corner of each step, from a recall of 0 down to where the curve ends."""
    recall, precision = curve.recall, curve.interpolated
    if not (curve.objects and len(recall)):
        return {"series": series, "recall": np.empty(0), "precision": np.empty(0)}
    corners = np.flatnonzero(np.diff(precision, append=-1))
    corners = corners[np.diff(recall[corners], prepend=-1) > 0]
    kept = thinned(recall[corners], points)
    # A step that stands for several is as high as the first of them, or the zigzag would rise above it.
    heights = precision[corners[np.append(0, kept + 1)[:-1]]]
    return {
        "series": series,
        "recall": np.concatenate([[0], recall[corners[kept]], recall[-1:]]),
        "precision": np.concatenate([precision[:1], heights, [0]]),
    }


def precision_recall(panels: Mapping[str, list[Row]], subtitle: str, *, models: bool = False) -> Chart:
    """Draw a panel for each title: `curve_rows`, or an `envelope_row` for each of two `models`."""
    several = len(panels) > 1
    base = (
        alt.Chart(width=190 if several else style.WIDTH, height=150 if several else style.HEIGHT)
        .transform_flatten(["recall", "precision"])
        .encode(
            x=alt.X("recall:Q", scale=SHARE, axis=percent_axis("Recall")),
            y=alt.Y("precision:Q", scale=SHARE, axis=percent_axis("Precision")),
        )
    )
    rows = [
        row | {"panel": style.band(at, title)} for at, title in enumerate(panels) for row in panels[title]
    ]
    steps = base.mark_line(interpolate="step-before", strokeWidth=2, order=False)
    layers = [steps.encode(**style.strokes(style.MODELS))]
    if not models:
        sampled = max((len(row["recall"]) for row in rows if row["series"] == _SAMPLED), default=0)
        dense = sampled > 25
        parts = {name: colour for name, colour in _PARTS.items() if sampled or name != _SAMPLED}
        marks = {
            _RAW: base.mark_line(strokeWidth=1, order=False),
            _ENVELOPE: steps,
            _SAMPLED: base.mark_circle(size=(5 if several else 9) if dense else 36, opacity=1),
        }
        layers = [
            marks[part].transform_filter(alt.datum.series == part).encode(color=style.colours(parts))
            for part in parts
        ]
    chart: Any = alt.layer(*layers, data=style.inline(rows))
    if several:
        columns = min(math.ceil(math.sqrt(len(panels))), _PANELS_IN_A_ROW)
        header = alt.Header(labelExpr=style.BAND_NAME)
        chart = chart.facet(alt.Facet("panel:N", title=None, header=header), columns=columns)
    elif name := next(iter(panels), ""):
        subtitle = f"{name}. {subtitle}"
    return style.finished(chart, "Precision and recall", subtitle)
