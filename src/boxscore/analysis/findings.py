"""The few things that cost a detector the most AP, in plain words."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from boxscore._util.wording import counted
from boxscore.analysis.errors.analysis import Errors
from boxscore.analysis.errors.types import ErrorType
from boxscore.analysis.headline import mean_ap
from boxscore.analysis.slices.slices import Slice, Slices

# A twentieth of a point would be shown as 0.0.
_LEAST_COST = 0.0005
_MOST_SLICES = 2

# A title, what is counted, what is wrong with it, and what may help.
_WORDS = {
    "Cls": (
        "Classes are mixed up",
        "detection",
        "in the right place with the wrong class",
        "Check the labels of classes that look alike, and add examples that tell them apart.",
    ),
    "Loc": (
        "Detections are badly placed",
        "detection",
        "of the right class with too little overlap",
        "Try a higher input resolution, and check that the labels are drawn consistently.",
    ),
    "Both": (
        "Detections graze objects of other classes",
        "detection",
        "with the wrong class and too little overlap",
        "Look for parts of objects that are taken for whole ones.",
    ),
    "Dupe": (
        "Objects are found twice",
        "detection",
        "on an object that was already found",
        "Try stricter non-maximum suppression.",
    ),
    "Bkg": (
        "Detections land on the background",
        "detection",
        "where nothing is labelled",
        "Look for missing labels; if there are none, train on more such backgrounds.",
    ),
    "Miss": (
        "Objects are never detected",
        "object",
        "with no detection at any score",
        "Keep lower scores when saving detections, and add examples like these.",
    ),
}


@dataclass(frozen=True)
class Finding:
    title: str
    evidence: str
    advice: str
    cost: float
    """The AP gained by repairing this alone, from 0 to 1."""
    error_type: str | None
    """None for loose placement and for a slice, whose costs are in mAP and not at one IoU threshold."""
    slice: Slice | None = None


def findings(errors: Errors, limit: int = 3, slices: Slices | None = None) -> list[Finding]:
    """Return so many findings and the top weak slices, the costliest first. A faultless detector has none."""
    found = [_of_type(errors, kind) for kind in ErrorType if errors.costs.by_type[kind.name] >= _LEAST_COST]
    if (gap := errors.costs.base - mean_ap(errors.result)) >= _LEAST_COST:
        evidence = (
            f"AP is {100 * errors.costs.base:.1f} at a threshold of {errors.iou:g}, "
            f"but {100 * mean_ap(errors.result):.1f} over all thresholds."
        )
        advice = "If you need exact positions, give localisation more weight in the training loss."
        found.append(Finding("Hits do not fit tightly", evidence, advice, gap, None))
    by_cost = partial(sorted, key=lambda finding: -finding.cost)
    return by_cost([*by_cost(found)[:limit], *map(_of_slice, slices.weak[:_MOST_SLICES] if slices else ())])


def _of_slice(weak: Slice) -> Finding:
    evidence = (
        f"On {counted(weak.objects, 'object')} in {counted(weak.images, 'image')}, "
        f"AP is {-100 * weak.difference:.1f} points below the rest, "
        f"class by class ({-100 * weak.high:.1f} to {-100 * weak.low:.1f})."
    )
    advice = "Check the labels there, and add or weight training examples of this kind."
    return Finding(f"Weak where {weak.title}", evidence, advice, weak.cost, None, weak)


def _of_type(errors: Errors, kind: ErrorType) -> Finding:
    title, noun, fault, advice = _WORDS[kind.name]
    evidence = f"{counted(errors.types.counts[kind.name], noun)} {fault}."
    gains = np.nan_to_num(errors.costs.by_class[kind])
    if kind is ErrorType.Cls:
        evidence += " Most often, “{}” is taken for “{}”.".format(*_commonest_mix_up(errors))
    elif np.count_nonzero(errors.result.totals.objects[0]) > 1 and gains.max() > 0:
        evidence += f" “{errors.result.class_list.name(int(gains.argmax()))}” loses the most."
    return Finding(title, evidence, advice, errors.costs.by_type[kind.name], kind.name)


def _commonest_mix_up(errors: Errors) -> list[str]:
    """Return the true and the detected class. The confusion matrix would leave out the lower scores."""
    tables, rows = errors.result.tables, errors.types.detection_type == ErrorType.Cls
    labels = np.column_stack([tables.truth.label[errors.types.related[rows]], tables.detections.label[rows]])
    pairs, counts = np.unique(labels, axis=0, return_counts=True)
    return [errors.result.class_list.name(label) for label in pairs[counts.argmax()].tolist()]
