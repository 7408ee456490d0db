"""Reasons not to ship a model: scores below a floor, and losses against another model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from boxscore._util.arrays import Bools, Offsets, cell_numbers
from boxscore._util.errors import InputError, unknown_name
from boxscore.analysis.bootstrap import FEWEST_IMAGES
from boxscore.analysis.difference import ROUNDING
from boxscore.analysis.shared_draws import SharedDraws
from boxscore.engine.result import Result
from boxscore.engine.verdicts import right_and_wrong

if TYPE_CHECKING:
    from boxscore.analysis.comparison import Comparison

# Equal models fail on the headline in half of the runs that its interval leaves out: 2.5% by default.
# All classes together get this share of the runs that it leaves out, and lost classes their own chance.
_SHARE_OF_THE_CLASSES = 0.1
_CHANCE_OF_A_LOST_CLASS = 0.02
# From the first number of hits a class can count as lost, and from the second it always does.
_SEVERAL_HITS, _MANY_HITS = 3, 6

Floor = tuple[str | None, float]
"""The name of a metric or a class, or None for the headline, and the worst value that passes."""


def below_floors(
    scores: Mapping[str, float], floors: Sequence[Floor], lower_is_better: Sequence[str] = ()
) -> list[str]:
    """Return a sentence for each score that is undefined or below its floor. The first is the headline."""
    failures: list[str] = []
    for given, floor in floors:
        name = next(iter(scores)) if given is None else given
        if name not in scores:
            raise unknown_name("metric or class", name, scores)
        value, is_ceiling = scores[name], name in lower_is_better
        if not (value <= floor if is_ceiling else value >= floor):
            stated = "undefined" if np.isnan(value) else f"{value:.6g}"
            failures.append(f"{name} is {stated}, and the gate asks for {'at most ' * is_ceiling}{floor:g}.")
    return failures


def result_below_floors(result: Result, floors: Sequence[Floor]) -> list[str]:
    """A class stands for its AP. One that is called like a metric is named as `class_AP/NAME`."""
    scores = {result.headline: result.map, **result.metrics}
    for name, each in result.classes.items():
        scores[f"class_AP/{name}" if name in scores else name] = each.ap
    return below_floors(scores, floors, [name for name in result.metrics if result.lower_is_better(name)])


def failures_of(compared: "Comparison", margin: float) -> list[str]:
    lost = compared.lost_classes
    failures = [f"B has no detection of {name}, of which A finds {hits:,}." for name, hits in lost.items()]
    if not (compared.map.has_interval or failures):
        raise InputError(
            "Cannot tell whether B is worse: "
            f"that takes at least {FEWEST_IMAGES} {compared.groups.noun} with objects.",
            *compared.groups.notes,
        )
    losses = {compared.a.headline: compared.map.least_loss}
    if len(compared.classes) > 1:
        measure = "miss rate" if compared.map.lower_is_better else "AP"
        losses |= {f"{measure} of {name}": loss for name, loss in _class_losses(compared) if name not in lost}
    side = "above" if compared.map.lower_is_better else "below"
    worse = [
        f"B's {what} is at least {100 * loss:.3g} points {side} A's, and the margin is {100 * margin:g}."
        for what, loss in losses.items()
        if loss > margin + ROUNDING
    ]
    return worse + failures


def _class_losses(compared: "Comparison") -> Iterator[tuple[str, float]]:
    """Yield by how much each class is worse at least, by Bonferroni's rule over those that can be tested."""
    spread = compared.spread
    if not (tested := spread.groups[1:] >= FEWEST_IMAGES).any():
        return
    # A class's few images may happen to agree, so none is taken to be steadier than the typical class.
    typical = np.median((spread.variance * spread.groups)[1:][tested]) / spread.groups
    chance = _SHARE_OF_THE_CLASSES * (1 - compared.bootstrap.confidence) / tested.sum()
    _, *ends = replace(spread, variance=np.maximum(spread.variance, typical)).of_differences(1 - 2 * chance)
    for (name, each), wider in zip(compared.classes.items(), ends, strict=True):
        yield name, replace(each, low=wider.low, high=wider.high).least_loss


def lost_classes(a: Result, b: Result, draws: SharedDraws) -> dict[str, int]:
    """Find the classes of which A finds several objects, and B has no detection.

    Between equal models that happens to a rare class now and then. Its chance is judged by how often B has
    no detection of another class in a group of images in which A has a hit.
    """
    labels = np.flatnonzero(a.totals.objects[0])
    hits = a.totals.hits[0, labels, 0].astype(np.int64)
    is_silent = b.totals.detections[b.totals.objects[0] > 0] == 0
    if not (suspects := is_silent & (hits >= _SEVERAL_HITS)).any():
        return {}

    def cells(result: Result, rows: Bools | bool) -> Offsets:
        matches, has_objects = result.ranking.matches, result.totals.objects[0] > 0
        rows = rows & has_objects[matches.label]
        group = draws.of_images(result)[matches.image[rows]]
        place = np.cumsum(has_objects)[matches.label[rows]] - 1
        return np.unique(cell_numbers(group, place, len(labels)))

    found = cells(a, right_and_wrong(a.ranking, 0)[0])
    others = found[~suspects[found % len(labels)]]
    silence = (np.isin(others, cells(b, True), invert=True).sum() + 1) / (len(others) + 2)
    chances = np.where(
        hits >= _SEVERAL_HITS, silence ** np.bincount(found % len(labels), minlength=len(labels)), 0
    )
    return {
        a.class_list.name(int(labels[place])): int(hits[place])
        for place in np.flatnonzero(suspects)
        if hits[place] >= _MANY_HITS or chances[chances <= chances[place]].sum() <= _CHANCE_OF_A_LOST_CLASS
    }
