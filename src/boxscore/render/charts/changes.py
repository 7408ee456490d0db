"""Differences: between two models, and between two protocols."""

import math
from typing import Any

import altair as alt
import numpy as np

from boxscore.analysis.comparison import Comparison
from boxscore.analysis.difference import Difference
from boxscore.analysis.explanation import Walk
from boxscore.analysis.leaderboard import Leaderboard, Standing
from boxscore.analysis.slices.slices import Slice, Slices
from boxscore.render.charts import style
from boxscore.render.charts.style import Chart, Row, percent_axis
from boxscore.render.comparison import classes_by_gain
from boxscore.render.intervals import interval_title, points
from boxscore.render.terminal import percent
from boxscore.render.wording import headline_title, protocol_title, rule_title, verdict_words

_VERDICTS = {
    "better": style.GREEN,
    "worse": style.RED,
    "no clear difference": style.GREY,
    "too few images": style.GREY,
}


def differences(compared: Comparison) -> Chart:
    def row(name: str, each: Difference) -> Row:
        ends = {"lead": 100 * each.difference, "low": 100 * each.low, "high": 100 * each.high}
        return {"name": name, "series": verdict_words(each), **ends}

    measure = "miss rate" if compared.map.lower_is_better else "AP"
    rows, cut = style.both_ends([row(name, compared.classes[name]) for name in classes_by_gain(compared)])
    base = style.bars([row("(all classes)", compared.map), *rows]).encode(color=style.colours(_VERDICTS))
    shapes = alt.Scale(domain=list(_VERDICTS), range=["triangle-right", "triangle-left", "circle", "square"])
    dots = base.mark_point(filled=True, size=80, opacity=1).encode(
        x=alt.X("lead:Q", title=f"B minus A, in points of {measure}"),
        shape=alt.Shape("series:N", scale=shapes),
    )
    zero = _zero_line()
    if math.isnan(compared.map.low):
        return style.finished(zero + dots, f"Difference in {measure}", f"Too few images for intervals.{cut}")
    chart = zero + base.mark_rule(strokeWidth=2).encode(x="low:Q", x2="high:Q") + dots
    return style.finished(
        chart, f"Difference in {measure}", f"With its {interval_title(compared.bootstrap)}.{cut}"
    )


def standings(board: Leaderboard) -> Chart:
    def row(model: Standing) -> Row:
        series = "best" if model is board.models[0] else verdict_words(model.against_best)
        ends = {
            "value": model.map,
            "low": model.low,
            "high": model.high,
            "end": np.fmax(model.high, model.map),
        }
        return {"name": model.name, "series": series, "label": percent(model.map, 2), **ends}

    rows = list(map(row, board.models))
    used = {
        name: colour
        for name, colour in ({"best": style.BLUE} | _VERDICTS).items()
        if any(each["series"] == name for each in rows)
    }
    base = style.bars(rows, columns=50)
    marks = base.encode(color=style.colours(used))
    dots = marks.mark_point(filled=True, size=80, opacity=1).encode(
        x=alt.X("value:Q", scale=alt.Scale(zero=False), axis=percent_axis(headline_title(board.best)))
    )
    chart = dots + marks.mark_rule(strokeWidth=2).encode(x="low:Q", x2="high:Q") + style.beside(base, "end")
    subtitle = (
        f"Each with its own {interval_title(board.bootstrap)}. "
        "The colour is the paired verdict against the best."
    )
    return style.finished(chart, "Leaderboard", subtitle)


def slice_differences(found: Slices) -> Chart:
    def row(each: Slice) -> Row:
        ends = {"lead": 100 * each.difference, "low": 100 * each.low, "high": 100 * each.high}
        return {"name": each.title, "series": "weak" if each.weak else "not weak", **ends}

    shown = found.slices[: max(len(found.weak), 10) if found.searched else None][: style.MOST_BARS]
    colour = style.colours({"weak": style.RED, "not weak": style.GREY})
    base = style.bars(list(map(row, shown)), columns=50).encode(color=colour)
    dots = base.mark_point(filled=True, size=80, opacity=1).encode(
        x=alt.X("lead:Q", title="The slice minus the rest, in points of AP")
    )
    chart = _zero_line() + base.mark_rule(strokeWidth=2).encode(x="low:Q", x2="high:Q") + dots
    return style.finished(chart, "Slices", f"Class by class, with {100 * found.confidence:g}% intervals.")


def _zero_line() -> Any:
    return alt.Chart(style.inline([{"lead": 0}])).mark_rule(color=style.GREY).encode(x="lead:Q")


def walk_steps(walk: Walk) -> Chart:
    def end(name: str, value: float) -> Row:
        return {"name": name, "series": "mAP", "low": 0, "high": value, "label": percent(value, 2)}

    steps = [
        {
            "name": rule_title(step.rules[0]),
            "series": "gain" if step.change > 0 else "loss",
            "low": min(step.before.map, step.after.map),
            "high": max(step.before.map, step.after.map),
            "label": points(step.change, 2),
        }
        for step in walk.steps
        if not step.idle
    ]
    first, last = protocol_title(walk.start.protocol), protocol_title(walk.end.protocol)
    base = style.bars([end(f"from {first}", walk.start.map), *steps, end(f"to {last}", walk.end.map)], 30)
    bars = base.mark_bar(height=18).encode(
        x=alt.X("low:Q", scale=style.SHARE, axis=percent_axis("mAP")),
        x2="high:Q",
        color=style.colours({"mAP": style.BLUE, "gain": style.GREEN, "loss": style.RED}).legend(None),
    )
    subtitle = "One rule at a time. Rules without effect are left out."
    return style.finished(bars + style.beside(base, "high"), f"From {first} to {last}", subtitle)
