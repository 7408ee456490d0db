"""What a score threshold does, and what a score means: the charts of `lines`, drawn by Altair."""

from typing import Any

import altair as alt
import numpy as np

from boxscore.analysis.errors.calibration import Calibration
from boxscore.analysis.thresholds import Thresholds
from boxscore.render.charts import lines, style
from boxscore.render.charts.lines import Axis, Line, LineChart
from boxscore.render.charts.style import Chart

_COLOURS = {"blue": style.BLUE, "orange": style.ORANGE, "green": style.GREEN, "grey": style.GREY}
_STROKES = {"solid": style.SOLID, "dashed": style.DASHED, "dotted": style.DOTTED}


def score_sweep(thresholds: Thresholds) -> Chart:
    return drawn(lines.score_sweep(thresholds))


def miss_rate(thresholds: Thresholds) -> Chart:
    return drawn(lines.miss_rate(thresholds))


def reliability(calibration: Calibration) -> Chart:
    return drawn(lines.reliability(calibration))


def drawn(chart: LineChart) -> Chart:
    legend = {line.name: (_COLOURS[line.colour], _STROKES[line.stroke]) for line in chart.lines if line.name}
    axes: dict[str, Any] = {"x": alt.X("x:Q", **_axis(chart.x)), "y": alt.Y("y:Q", **_axis(chart.y))}

    def layers(line: Line) -> list[Any]:
        columns = {"x": line.x, "y": line.y} | ({} if line.dots is None else {"area": line.dots})
        base = style.plot([{"series": line.name, **columns}]).transform_flatten([*columns]).encode(**axes)
        colour, width = _COLOURS[line.colour], 1 if line.colour == "grey" else 2
        path = base.mark_line(
            color=colour,
            strokeWidth=width,
            strokeDash=_STROKES[line.stroke],
            interpolate=line.steps,
            order=False,
        )
        dots = base.mark_circle(color=colour, opacity=1).encode(size=alt.Size("area:Q", scale=None))
        return [path.encode(**style.strokes(legend)) if line.name else path, dots][: len(columns) - 1]

    layered = alt.layer(*(layer for line in chart.lines for layer in layers(line)))
    return style.finished(layered, chart.title, chart.subtitle)


def _axis(axis: Axis) -> dict[str, Any]:
    if axis.scale == "percent":
        return {"scale": style.SHARE, "axis": style.percent_axis(axis.title)}
    scale = alt.Scale(type=axis.scale, domain=[axis.low, axis.high], nice=False)
    if axis.scale == "linear":
        return {"scale": scale, "title": axis.title}
    decades = 10.0 ** np.arange(round(np.log10(axis.low)), round(np.log10(axis.high)) + 1)
    return {"scale": scale, "axis": alt.Axis(title=axis.title, values=decades.tolist(), format="~g")}
