"""An explanation on the terminal."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping

from rich.console import Group, RenderableType
from rich.table import Table

from boxscore._util.messages import Message, Spelling, as_keyword
from boxscore._util.wording import format_list
from boxscore.analysis.explanation import Explanation, Scored, Step, Walk
from boxscore.protocols.benchmarks import COCO_KEYPOINTS
from boxscore.protocols.rules import Protocol
from boxscore.render.terminal import percent, plain, table
from boxscore.render.wording import (
    headline_name,
    integration_name,
    iou_range,
    oks_area,
    protocol_title,
    readings_of,
    rule_title,
    rules_of,
)

_SIGMAS = {(): "the dataset's", COCO_KEYPOINTS.keypoint_sigmas: "COCO's"}
_VALUES: Mapping[str, Callable[[Protocol], str]] = {
    "iou_thresholds": iou_range,
    "keypoint_sigmas": lambda protocol: _SIGMAS.get(protocol.keypoint_sigmas, "as given"),
    "oks_box_share": oks_area,
    "integration": integration_name,
    "recall_grid": lambda protocol: str(len(protocol.recall_grid)),
    "max_dets": lambda protocol: f"{max(protocol.max_dets):,}" if protocol.max_dets else "none",
    "area_ranges": lambda protocol: (
        "{0.name}" if 0 in protocol.subsets else "{0.low:g} to {0.high:g}"
    ).format(protocol.area_ranges[0]),
    "metrics": lambda protocol: protocol.metrics[0].name,
}


def explanation_summary(explanation: Explanation, spell: Spelling = as_keyword) -> RenderableType:
    notes = (", ".join(readings_of(explanation.dataset)), *explanation.dataset.assumptions)
    body = _scores(explanation, spell) if explanation.walk is None else _walk(explanation.walk)
    return Group(*(plain(note, "dim") for note in notes), "", *body)


def _scores(explanation: Explanation, spell: Spelling) -> Iterator[RenderableType]:
    rows = [
        (name, _headline(scored), percent(scored.ap50, 2), ", ".join(rules_of(scored.protocol)[1:]))
        for name, scored in explanation.scores.items()
    ]
    shapes = next(iter(explanation.scores.values())).protocol.shape.plural
    yield plain(f"The same {shapes} under each protocol", "bold cyan")
    yield ""
    yield _with_text_last(table(["Protocol", "mAP", "AP50", "Rules"], rows))
    yield ""
    yield from _miss_rate_note(explanation.scores.values())
    for reason in dict.fromkeys(explanation.skipped.values()):
        names = [name for name, own in explanation.skipped.items() if own == reason]
        yield plain(f"Not {format_list(names, 10)}: {Message(reason).worded(spell)}", "dim")
    if len(names := list(explanation.scores)) > 1:
        ends = f"{spell('start', names[0])} {spell('end', names[1])}"
        yield plain(f"To see which rule does what, add two names: {ends}", "dim")


def _headline(scored: Scored) -> str:
    return "MR " * scored.protocol.metrics[0].lower_is_better + percent(scored.map, 2)


def _miss_rate_note(scores: Iterable[Scored]) -> Iterator[RenderableType]:
    if any(scored.protocol.metrics[0].lower_is_better for scored in scores):
        yield plain("MR marks a log-average miss rate in place of mAP. Lower is better.", "dim")


def _with_text_last(built: Table) -> Table:
    built.columns[0].no_wrap, built.columns[-1].no_wrap, built.columns[-1].justify = True, False, "left"
    return built


def _walk(walk: Walk) -> Iterator[RenderableType]:
    first, last = protocol_title(walk.start.protocol), protocol_title(walk.end.protocol)
    gap = _signed(walk.start.map, walk.end.map)
    shapes = walk.start.protocol.shape.plural
    before, after = headline_name(walk.start.protocol), headline_name(walk.end.protocol)
    change = f"{before} changes by {gap} points" if before == after else f"{before} gives way to {after}"
    yield plain(f"From {first} to {last} on {shapes}, {change}", "bold cyan")
    yield ""
    idle = [step for step in walk.steps if step.idle]
    rows = [
        (*_described(step), _signed(step.before.map, step.after.map), _headline(step.after))
        for step in walk.steps
        if not step.idle
    ]
    ends = [(first, "", "", "", _headline(walk.start)), (last, "", "", gap, _headline(walk.end))]
    yield table(["Rule", "From", "To", "Change", "mAP"], [ends[0], *rows, ends[1]], text_columns=3)
    yield ""
    yield from _miss_rate_note([walk.start, walk.end])
    if idle:
        yield plain(f"No effect here: {', '.join(rule_title(step.rules[0]) for step in idle)}.", "dim")
    yield plain(
        "Each row is a real evaluation with all the changes above it. Order matters: rules interact, "
        "so in another order the same gap would be shared out differently.",
        "dim",
    )


def _signed(before: float, after: float) -> str:
    """Subtract the scores as they are printed, so that the column adds up."""
    if math.isnan(after - before):
        return "-"
    return f"{float(percent(after, 2)) - float(percent(before, 2)):+.2f}"


def _described(step: Step) -> tuple[str, str, str]:
    rule = step.rules[0]
    return f"  {rule_title(rule)}", _value(step.before.protocol, rule), _value(step.after.protocol, rule)


def _value(protocol: Protocol, rule: str) -> str:
    if rule in _VALUES:
        return _VALUES[rule](protocol)
    value = getattr(protocol, rule)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (
        "none" if value in (None, ()) else format_list(value, 3) if isinstance(value, tuple) else str(value)
    )
