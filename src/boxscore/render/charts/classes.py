"""AP and counts, by class and by IoU threshold."""

import math
from collections.abc import Mapping

import altair as alt

from boxscore.engine.result import Result
from boxscore.render.charts import lines, style
from boxscore.render.charts.scores import drawn
from boxscore.render.charts.style import SHARE, Chart, Row, percent_axis
from boxscore.render.terminal import percent
from boxscore.render.wording import at_overlap, iou_range


def ap_bars(aps: Mapping[str, float], title: str, subtitle: str) -> Chart:
    """Draw the APs that are defined, the highest first."""
    ranked = sorted((name for name, ap in aps.items() if not math.isnan(ap)), key=lambda name: -aps[name])
    rows, cut = style.both_ends(
        [{"name": name, "ap": aps[name], "label": percent(aps[name])} for name in ranked]
    )
    base = style.bars(rows)
    bars = base.mark_bar(color=style.BLUE, height=14, cornerRadiusEnd=2)
    bars = bars.encode(x=alt.X("ap:Q", scale=SHARE, axis=percent_axis("AP")))
    return style.finished(bars + style.beside(base, "ap"), title, subtitle + cut)


def ap_by_class(result: Result) -> Chart:
    aps = {name: scores.ap for name, scores in result.classes.items()}
    return ap_bars(aps, "AP by class", f"At {result.protocol.shape.similarity} {iou_range(result.protocol)}.")


def ap_by_iou(*results: Result) -> Chart:
    return drawn(lines.ap_by_iou(*results))


def counts_by_class(result: Result) -> Chart:
    present = [scores for scores in result.classes.values() if scores.objects or scores.fp]
    shown = sorted(present, key=lambda scores: -scores.objects)[: style.MOST_BARS]
    series = {"Objects": style.GREY, "True positives": style.GREEN, "False positives": style.RED}
    rows: list[Row] = [
        {"name": scores.name, "series": name, "count": count, "label": f"{count:,}"}
        for scores in shown
        for name, count in zip(series, (scores.objects, scores.tp, scores.fp), strict=True)
    ]
    base = style.bars(rows, step=42).encode(yOffset=alt.YOffset("series:N", sort=list(series)))
    bars = base.mark_bar().encode(x=alt.X("count:Q", title="Count"), color=style.colours(series))
    cut = f" The {len(shown)} commonest of {len(present):,} classes." if len(present) > len(shown) else ""
    subtitle = f"At {at_overlap(result.protocol)}, for all scores.{cut}"
    return style.finished(bars + style.beside(base, "count"), "Objects and detections by class", subtitle)
