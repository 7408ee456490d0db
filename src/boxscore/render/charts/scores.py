"""What a score threshold does, and what a score means."""

from typing import Any

import altair as alt
import numpy as np

from boxscore.analysis.errors.calibration import Calibration
from boxscore.analysis.thresholds import Thresholds
from boxscore.render.charts import style
from boxscore.render.charts.style import SHARE, Chart, percent_axis
from boxscore.render.terminal import percent
from boxscore.render.wording import at_overlap

_POINTS = 400
# The length of an axis must be a finite number, so scores beyond this are drawn at its end.
_FARTHEST = 5e307
_MEASURES = {
    "Precision": (style.BLUE, style.DASHED),
    "Recall": (style.ORANGE, style.DOTTED),
    "F1": (style.GREEN, style.SOLID),
}


def score_sweep(thresholds: Thresholds) -> Chart:
    sweep, chosen = thresholds.overall.sweep, thresholds.overall.threshold
    scores = sweep.scores.clip(-_FARTHEST, _FARTHEST)
    shown = style.thinned(scores, _POINTS)
    rows = [
        {"series": name, "score": scores[shown], "value": values[shown]}
        for name, values in zip(_MEASURES, (sweep.precision, sweep.recall, sweep.f_score()), strict=True)
    ]
    x = alt.X("score:Q", title="Score threshold")
    lines = style.plot(rows).transform_flatten(["score", "value"]).mark_line(interpolate="step-before")
    lines = lines.encode(x, alt.Y("value:Q", scale=SHARE, axis=percent_axis("")), **style.strokes(_MEASURES))
    subtitle = f"All classes at {at_overlap(thresholds.result.protocol, thresholds.iou_index)}."
    chart: Any = lines
    if chosen is not None:
        chart += (
            style.plot([{"score": np.clip(chosen, -_FARTHEST, _FARTHEST)}])
            .mark_rule(color=style.GREY)
            .encode(x)
        )
        subtitle += f" The line marks {chosen}."
    return style.finished(chart, "Precision, recall and F1 by score", subtitle)


def miss_rate(thresholds: Thresholds) -> Chart:
    sweep = thresholds.overall.sweep
    # A logarithmic axis has no place for the cutoffs before the first false positive.
    shown = np.flatnonzero(sweep.fp)
    shown = shown[style.thinned(np.log(sweep.fp[shown]), _POINTS)]
    powers = np.log10([0.01, 1, *sweep.fp_per_image[shown]])
    decades = (10 ** np.arange(np.floor(powers.min()), np.ceil(powers.max()) + 1)).tolist()
    axis = alt.Axis(title="False positives per image", values=decades, format="~g")
    rows = [{"wrong": sweep.fp_per_image[shown], "missed": sweep.miss_rate[shown]}]
    line = style.plot(rows).transform_flatten(["wrong", "missed"])
    line = line.mark_line(color=style.BLUE, interpolate="step-after").encode(
        x=alt.X("wrong:Q", scale=alt.Scale(type="log", domain=[decades[0], decades[-1]]), axis=axis),
        y=alt.Y("missed:Q", scale=SHARE, axis=percent_axis("Objects missed")),
    )
    subtitle = f"The log-average miss rate is {percent(sweep.log_average_miss_rate)}%."
    return style.finished(line, "Miss rate", subtitle)


def reliability(calibration: Calibration) -> Chart:
    columns = calibration.mean_score.tolist(), calibration.precision.tolist(), calibration.count.tolist()
    rows = [
        {"score": score, "right": right, "count": n} for score, right, n in zip(*columns, strict=True) if n
    ]
    axes = {
        "x": alt.X("score:Q", scale=SHARE, title="Mean score"),
        "y": alt.Y("right:Q", scale=SHARE, axis=percent_axis("Precision")),
    }
    ideal = style.plot({"score": end, "right": end} for end in (0, 1))
    ideal = ideal.mark_line(color=style.GREY, strokeDash=style.DASHED, strokeWidth=1)
    size = alt.Size("count:Q", legend=None, scale=alt.Scale(range=[20, 260]))
    dots = style.plot(rows).mark_circle(color=style.BLUE, opacity=1).encode(size=size)
    chart = (ideal + style.plot(rows).mark_line(color=style.BLUE) + dots).encode(**axes)
    subtitle = (
        f"Below the diagonal, scores are too confident. Calibration error: {percent(calibration.ece)}%."
    )
    return style.finished(chart, "Reliability of scores", subtitle)
