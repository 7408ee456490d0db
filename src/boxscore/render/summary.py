"""A result on the terminal."""

import math
from collections.abc import Iterable, Iterator

from rich.console import Group, RenderableType
from rich.text import Text

from boxscore._util.wording import format_list
from boxscore.analysis.bootstrap import Intervals
from boxscore.engine.result import ClassResult, Result
from boxscore.render.intervals import ends, interval_remark, interval_title
from boxscore.render.terminal import Row, both_ends, percent, plain, table, title
from boxscore.render.wording import (
    at_overlap,
    distinct_metrics,
    inputs_of,
    miss_rate_names,
    protocol_title,
    rules_of,
)

# Enough for all of COCO's classes. Past it, only both ends of the ranking are shown.
MOST_CLASSES = 100
_METRICS_IN_A_ROW = 6


def heading(result: Result, *, detections: bool = True, notes: Iterable[str] = ()) -> RenderableType:
    """State the protocol and the inputs, as every command's output begins."""
    rules = Text.assemble(
        plain(protocol_title(result.protocol), "bold"), ": ", plain(", ".join(rules_of(result.protocol)))
    )
    stated = ["Scored as it is, whatever the checks found."] * result.as_is
    lines = (plain(note, "dim") for note in (*result.assumptions, *stated, *notes))
    return Group(rules, plain(", ".join(inputs_of(result)[: None if detections else -1]), "dim"), *lines)


def summary(
    result: Result, *, all_classes: bool = False, hint: str = "", intervals: Intervals | None = None
) -> RenderableType:
    """Lay out the headline, then the metrics and the classes."""
    remark = (
        interval_remark(intervals.map, intervals.bootstrap, noun=intervals.groups.noun) if intervals else ""
    )
    headline = f"{result.headline} {'undefined' if math.isnan(result.map) else f'{percent(result.map, 2)}%'}"
    if lower := miss_rate_names(result):
        which = "" if result.lower_is_better() else f" for {format_list(lower)}"
        remark = "; ".join(filter(None, [remark, f"lower is better{which}"]))
    parts = [heading(result, notes=intervals.groups.notes if intervals else ()), "", title(headline, remark)]
    return Group(*parts, *_metrics(result), "", *_classes(result, all_classes, hint, intervals))


def _metrics(result: Result) -> Iterator[RenderableType]:
    if len(shown := distinct_metrics(result)) == 1:
        return
    yield ""
    width = max(map(len, shown))
    for starts_with_ap in True, False:
        names = [name for name in shown if name.startswith("AP") == starts_with_ap]
        in_a_row = min(_METRICS_IN_A_ROW, max(80 // (width + 8), 1))
        for first in range(0, len(names), in_a_row):
            cells = (
                Text.assemble(plain(f"{name:<{width}}", "dim"), f"{percent(result.metrics[name]):>6}")
                for name in names[first : first + in_a_row]
            )
            yield Text("  ").join(cells)


def _classes(
    result: Result, all_classes: bool, hint: str, intervals: Intervals | None
) -> Iterator[RenderableType]:
    protocol = result.protocol
    scored = sorted(
        (scores for scores in result.classes.values() if scores.objects), key=lambda scores: -scores.ap
    )
    unlabelled = result.class_list.unlabelled or [False] * len(result.class_list)
    judged = (scores for scores, flag in zip(result.classes.values(), unlabelled, strict=True) if not flag)
    unscored = [scores for scores in judged if scores.detections and not scores.objects]
    extra_ious = {
        metric.name: index
        for metric in protocol.metrics
        if metric.measure == "ap" and metric.iou and metric.name in distinct_metrics(result)
        if (index := protocol.threshold_index(metric.iou)) is not None
    }

    miss_rates = {}
    if result.lower_is_better():
        miss_rates = dict(zip(result.classes, result.totals.miss_rate[0].mean(axis=1).tolist(), strict=True))

    def row(scores: ClassResult) -> Row:
        aps = list(scores.ap_by_iou.values())
        shares = [percent(ap) for ap in (scores.ap, *(aps[index] for index in extra_ious.values()))]
        if miss_rates:  # The headline's own measure leads, and the interval is of that.
            shares.insert(0, percent(miss_rates[scores.name]))
        if intervals:
            shares.insert(1, ends(intervals.classes[scores.name]) if scores.objects else "-")
        return (scores.name, *shares, scores.objects, scores.detections, scores.tp, scores.fp, scores.fn)

    whole = all_classes or len(scored) + len(unscored) <= MOST_CLASSES
    if rows := both_ends(scored + unscored if whole else scored, row, hint, whole=whole):
        interval = [interval_title(intervals.bootstrap)] if intervals else []
        first, *others = ["MR"] * bool(miss_rates) + ["AP", *extra_ious]
        yield table(["Class", first, *interval, *others, "Objects", "Dets", "TP", "FP", "FN"], rows)
        yield ""
        first_subset = protocol.subsets.get(0)
        part = f" Classes are scored on {first_subset.name!r}." if first_subset and first_subset.where else ""
        yield plain(
            f"Scores in percent. TP, FP and FN at {at_overlap(protocol)}, for all scores.{part}", "dim"
        )
    if unscored and not whole:
        yield plain(f"Classes with detections but no objects: {len(unscored):,}.", "dim")
