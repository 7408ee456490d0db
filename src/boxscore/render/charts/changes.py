"""Differences: between two models, and between two protocols."""

import math
from typing import Any

import altair as alt

from boxscore.analysis.comparison import Comparison, Difference
from boxscore.analysis.explanation import Walk
from boxscore.analysis.slices.slices import Slice, Slices
from boxscore.render.charts import style
from boxscore.render.charts.style import Chart, Row, percent_axis
from boxscore.render.intervals import interval_title, points
from boxscore.render.terminal import percent
from boxscore.render.wording import protocol_title, rule_title

_VERDICTS = {"better": style.GREEN, "worse": style.RED, "not shown": style.GREY}


def differences(compared: Comparison) -> Chart:
    def row(name: str, each: Difference) -> Row:
        ends = {"lead": 100 * each.difference, "low": 100 * each.low, "high": 100 * each.high}
        return {"name": name, "series": each.verdict, **ends}

    ranked = sorted(compared.classes.items(), key=lambda entry: -entry[1].difference)
    rows, cut = style.both_ends([row(*entry) for entry in ranked])
    base = style.bars([row("(all classes)", compared.map), *rows]).encode(color=style.colours(_VERDICTS))
    shapes = alt.Scale(domain=list(_VERDICTS), range=["triangle-right", "triangle-left", "circle"])
    dots = base.mark_point(filled=True, size=80, opacity=1).encode(
        x=alt.X("lead:Q", title="B minus A, in points of AP"), shape=alt.Shape("series:N", scale=shapes)
    )
    zero = _zero_line()
    if math.isnan(compared.map.low):
        return style.finished(zero + dots, "Difference in AP", f"Too few images for intervals.{cut}")
    chart = zero + base.mark_rule(strokeWidth=2).encode(x="low:Q", x2="high:Q") + dots
    return style.finished(chart, "Difference in AP", f"With its {interval_title(compared.bootstrap)}.{cut}")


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
