"""The line charts as plain values, which both Altair and the report's page draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from boxscore._util.arrays import Floats, Rows
from boxscore.analysis.errors.calibration import Calibration
from boxscore.analysis.headline import ap_at_each_iou
from boxscore.analysis.thresholds import Thresholds
from boxscore.engine.result import Result
from boxscore.render.terminal import percent
from boxscore.render.wording import at_overlap, miss_rate_names

Colour = Literal["blue", "orange", "green", "grey"]
Stroke = Literal["solid", "dashed", "dotted"]

_POINTS = 400
# The length of an axis must be a finite number, so scores beyond this are drawn at its end.
_FARTHEST = 5e307
_MODELS: tuple[tuple[str, Colour, Stroke], ...] = ("A", "blue", "solid"), ("B", "orange", "dashed")


@dataclass(frozen=True)
class Axis:
    title: str
    low: float = 0
    high: float = 1
    scale: Literal["percent", "linear", "log"] = "percent"


@dataclass(frozen=True, eq=False)
class Line:
    name: str
    """Empty for a line that needs no legend."""
    x: Floats
    y: Floats
    colour: Colour = "blue"
    stroke: Stroke = "solid"
    steps: Literal["linear", "step-before", "step-after"] = "linear"
    dots: Floats | None = None
    """The area of a dot at each point, in square pixels."""


@dataclass(frozen=True, eq=False)
class LineChart:
    title: str
    subtitle: str
    x: Axis
    y: Axis
    lines: Sequence[Line]


def ap_by_iou(*results: Result) -> LineChart:
    """Draw one model, or A and B."""
    protocol = results[0].protocol
    overlap, order = protocol.shape.similarity, np.argsort(protocol.iou_thresholds)
    ious = np.array(protocol.iou_thresholds)[order]
    lines = [
        Line(
            name if len(results) > 1 else "",
            ious,
            ap_at_each_iou(result)[order],
            colour,
            stroke,
            dots=np.full(len(ious), 36.0),
        )
        for (name, colour, stroke), result in zip(_MODELS, results, strict=False)
    ]
    x = Axis(f"{overlap} threshold", float(ious[0]), float(ious[-1]), "linear")
    return LineChart(
        f"AP by {overlap} threshold", "A steep fall means loose placement.", x, Axis("AP"), lines
    )


def score_sweep(thresholds: Thresholds) -> LineChart:
    sweep, chosen = thresholds.overall.sweep, thresholds.overall.threshold
    scores = sweep.scores.clip(-_FARTHEST, _FARTHEST)
    shown = thinned(scores, _POINTS)
    lines = [
        Line("Precision", scores[shown], sweep.precision[shown], "blue", "dashed", "step-after"),
        Line("Recall", scores[shown], sweep.recall[shown], "orange", "dotted", "step-after"),
        Line("F1", scores[shown], sweep.f_score()[shown], "green", "solid", "step-after"),
    ]
    subtitle = f"All classes at {at_overlap(thresholds.result.protocol, thresholds.iou_index)}."
    if chosen is not None:
        lines.append(Line("", np.full(2, chosen).clip(-_FARTHEST, _FARTHEST), np.arange(2.0), "grey"))
        subtitle += f" The line marks {chosen}."
    x = Axis("Score threshold", float(scores.min(initial=0)), float(scores.max(initial=1)), "linear")
    return LineChart("Precision, recall and F1 by score", subtitle, x, Axis(""), lines)


def miss_rate(thresholds: Thresholds) -> LineChart:
    sweep = thresholds.overall.sweep
    # A logarithmic axis has no place for the cutoffs before the first false positive.
    shown = np.flatnonzero(sweep.fp)
    shown = shown[thinned(np.log(sweep.fp[shown]), _POINTS)]
    powers = np.log10([0.01, 1, *sweep.fp_per_image[shown]])
    ends = (10 ** np.array([np.floor(powers.min()), np.ceil(powers.max())])).tolist()
    result, average = thresholds.result, percent(sweep.log_average_miss_rate)
    subtitle = f"The log-average miss rate is {average}%."
    # A benchmark may sample the same curve at other points.
    own = next(iter(miss_rate_names(result)), None)
    if own and percent(result.metrics[own]) != average:
        subtitle = (
            f"The log-average is {average}% by Caltech's rule, "
            f"and the protocol's {own} is {percent(result.metrics[own])}%."
        )
    return LineChart(
        "Miss rate",
        subtitle,
        Axis("False positives per image", ends[0], ends[1], "log"),
        Axis("Objects missed"),
        [Line("", sweep.fp_per_image[shown], sweep.miss_rate[shown], steps="step-after")],
    )


def reliability(calibration: Calibration) -> LineChart:
    filled = calibration.count > 0
    areas = 20 + 240 * calibration.count[filled] / calibration.count.max()
    return LineChart(
        "Reliability of scores",
        f"Below the diagonal, scores are too confident. Calibration error: {percent(calibration.ece)}%.",
        Axis("Mean score", scale="linear"),
        Axis("Precision"),
        [
            Line("", np.arange(2.0), np.arange(2.0), "grey", "dashed"),
            Line("", calibration.mean_score[filled], calibration.precision[filled], dots=areas),
        ],
    )


def thinned(along: Floats, most: int) -> Rows:
    """Pick about `most` positions of a rising or falling column: both sides of evenly spaced steps."""
    if len(along) <= most:
        return np.arange(len(along))
    travelled = np.abs(along - along[0])
    after = np.searchsorted(travelled, np.linspace(0, travelled[-1], most // 2))
    return np.unique(np.concatenate([after, np.maximum(after - 1, 0), [len(along) - 1]]))
