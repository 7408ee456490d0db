"""Where the truth, and not the detector, may be what is wrong.

Each false positive is a witness. It testifies that an object has the wrong class, that one is misplaced, or
that one is not labelled at all. Its *suspicion*, from 0 to 1, grows with the detector's belief in it and
falls with the support that the label itself has.
"""

from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

import numpy as np
from numpy.typing import NDArray

from boxscore._util.arrays import Floats, Indices, Rows, median
from boxscore.analysis.errors.evidence import Evidence
from boxscore.geometry.base import Outlines
from boxscore.geometry.neighbours import Placed, overlapping
from boxscore.tables.objects import Table

Kind = Literal["wrong-class", "misplaced", "unlabelled"]
Box = tuple[float, float, float, float]
KINDS: tuple[Kind, ...] = get_args(Kind)
WRONG_CLASS, MISPLACED, UNLABELLED = range(3)

_LEAST_BELIEF = 0.01
# Two shapes are unrelated below the first overlap, may be one object from the second, and are from the third.
_APART, _NEAR, _SAME = 0.1, 0.3, 0.5
# People leave out objects that are smaller than those which they label.
_SMALL_SHARE, _SMALL_POWER = 0.2, 0.1


@dataclass(frozen=True)
class LabelMistake:
    kind: Kind
    image: str
    score: float
    detected: str
    """The detection's class."""
    labelled: str | None
    """The object's class; None where there is no object."""
    detection: str
    """Where the detection stands in its source."""
    object: str | None
    suspicion: float
    detected_box: Box
    """Left, top, right and bottom."""
    labelled_box: Box | None
    fix: str
    """What to do if the detector is right."""


@dataclass(frozen=True, eq=False)
class LabelMistakes:
    """The suspects by falling suspicion. Each object, and each unlabelled spot, is listed once."""

    evidence: Evidence
    rows: Rows
    """The detection that testifies."""
    objects: Indices
    """The object in doubt, else -1."""
    kinds: NDArray[np.int8]
    """Positions in `KINDS`."""
    suspicion: Floats
    bar: float
    """The detector's belief in its median true positive, and at least a half."""

    @classmethod
    def of(cls, evidence: Evidence) -> Self:
        belief = _beliefs(evidence)
        bar = max(median(belief[evidence.hit]), 0.5) if evidence.hit.any() else 1
        witnesses = np.flatnonzero(evidence.wrong & (belief >= _LEAST_BELIEF))
        belief[witnesses], is_echo = _with_echoes(evidence, witnesses, belief[witnesses])
        suspicion, kinds, objects = (column[witnesses] for column in _testimony(evidence, belief))
        order = np.argsort(-suspicion, kind="stable")
        is_repeat = is_echo & (kinds == UNLABELLED)
        order = order[((suspicion >= _LEAST_BELIEF) & ~is_repeat)[order]]
        # Of the witnesses against one object, only the strongest is listed.
        is_first = objects[order] < 0
        is_first[np.unique(objects[order], return_index=True)[1]] = True
        order = order[is_first]
        return cls(evidence, witnesses[order], objects[order], kinds[order], suspicion[order], float(bar))

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def likely(self) -> int:
        """How many have a suspicion that reaches the `bar`."""
        return int(np.count_nonzero(self.suspicion >= self.bar))

    def take(self, places: Rows) -> Self:
        """Return the suspects at some places of the ranking."""
        columns = {name: getattr(self, name)[places] for name in ("rows", "objects", "kinds", "suspicion")}
        return replace(self, **columns)

    def likeliest(self, limit: int = 10) -> list[LabelMistake]:
        return list(map(self._described, range(len(self))[:limit]))

    def _described(self, place: int) -> LabelMistake:
        truth, detections = self.evidence.dataset.truth, self.evidence.dataset.detections
        shapes = self.evidence.shapes
        row, related, kind = int(self.rows[place]), int(self.objects[place]), KINDS[self.kinds[place]]
        detected = truth.classes.name(detections.label[row])
        labelled = truth.classes.name(truth.label[related]) if related >= 0 else None
        fixes = (
            f"Change its class to {detected}.",
            "Move it to the detected box.",
            f"Add the detected box as {detected}.",
        )
        return LabelMistake(
            kind=kind,
            image=truth.images.name(detections.image[row]),
            score=float(detections.score[row]),
            detected=detected,
            labelled=labelled,
            detection=detections.where(row),
            object=truth.where(related) if related >= 0 else None,
            suspicion=float(self.suspicion[place]),
            detected_box=_box(detections, shapes.detections, row),
            labelled_box=_box(truth, shapes.truth, related) if related >= 0 else None,
            fix=fixes[self.kinds[place]],
        )


def _box(table: Table, outlines: Outlines, row: int) -> Box:
    left, top, right, bottom = outlines.upright(table, np.array([row]))[0].tolist()
    return left, top, right, bottom


def _beliefs(evidence: Evidence) -> Floats:
    """Return the scores from 0 to 1. A detector without a true positive is no witness against the labels."""
    scores = evidence.dataset.detections.score
    if not evidence.hit.any():
        return np.zeros(len(scores))
    if scores.min() >= 0 and scores.max() <= 1:
        return scores.copy()
    of_hits = np.sort(scores[evidence.hit])
    shares: Floats = np.searchsorted(of_hits, scores, side="right") / len(of_hits)
    return shares


def _with_echoes(evidence: Evidence, rows: Rows, belief: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """A second detection of the same class on the same spot adds its belief. Flag the weaker of the two."""
    detections = evidence.dataset.detections
    corners = evidence.shapes.detections.upright(detections, rows)
    boxes = Placed(detections.image[rows], detections.label[rows], corners)
    pairs = overlapping(boxes, boxes, _SAME)
    own, other = (side[pairs.detection != pairs.truth] for side in (pairs.detection, pairs.truth))
    echo = _highest(own, belief[other], len(rows))
    is_weaker = (belief[own] < belief[other]) | ((belief[own] == belief[other]) & (own > other))
    joint = np.where(echo > belief, belief, 1 - (1 - belief) * (1 - echo))
    return joint, np.bincount(own, is_weaker, len(rows)) > 0


def _testimony(evidence: Evidence, belief: Floats) -> tuple[Floats, NDArray[np.int8], Indices]:
    """Return each detection's suspicion, its kind, and the object that it is about."""
    truth, detections = evidence.dataset.truth, evidence.dataset.detections
    speaks = (evidence.hit | evidence.wrong) & (belief >= _LEAST_BELIEF)
    pairs = evidence.overlaps(speaks, evidence.wanted, _APART, across_classes=True)
    row, related, overlap = pairs.detection, pairs.truth, pairs.overlap
    is_own = detections.label[row] == truth.label[related]
    on_it = np.clip((overlap - _NEAR) / (_SAME - _NEAR), 0, 1)

    # What speaks for a label: the detection that found it, or any other of its class on it.
    found = np.append(belief, 0)[evidence.finder]
    support = np.maximum(found, _highest(related, belief[row] * on_it * is_own, len(truth)))
    own_overlap = _highest(row, overlap * is_own, len(detections))
    # A duplicate is explained by the object that it repeats.
    weight = belief * evidence.wrong * np.where(own_overlap >= _SAME, 0.5, 1)
    wrong_class = np.sqrt(weight[row] * on_it) * ~is_own * (1 - support[related]) ** 2
    misplaced = weight[row] * is_own * (overlap < _SAME) * (1 - found[related]) ** 2

    # A detection on a well supported object of another class is a confusion, and no missing label.
    is_rival = ~is_own & (overlap >= _SAME)
    refuted = _highest(row, is_rival * support[related], len(detections))
    unlabelled = weight * (1 - own_overlap / 2) * (1 - refuted)
    rows = np.flatnonzero(unlabelled)
    unlabelled[rows] *= _worth_labelling(evidence, rows)

    # An object that explains the detection about as well is the likelier story than one that nobody labelled.
    against = np.maximum(wrong_class, misplaced)
    kinds, objects = np.full(len(detections), UNLABELLED, np.int8), np.full(len(detections), -1, np.int32)
    best = np.argsort(against, kind="stable")
    best = best[(against[best] > 0) & (is_rival[best] | (against[best] >= unlabelled[row[best]] / 2))]
    # The pairs stand by rising suspicion, so each detection's strongest is written last.
    objects[row[best]], kinds[row[best]] = related[best], np.where(is_own[best], MISPLACED, WRONG_CLASS)
    return np.maximum(unlabelled, _highest(row, against, len(detections))), kinds, objects


def _worth_labelling(evidence: Evidence, rows: Rows) -> Floats:
    """Return 1 for each detection, or less for one that is smaller than most labelled objects."""
    areas = np.sort(evidence.shapes.truth.bounds.area[evidence.wanted])
    smaller = np.searchsorted(areas, evidence.shapes.detections.bounds[rows].area, side="right")
    worth: Floats = np.minimum((smaller / max(len(areas), 1) + 0.01) / _SMALL_SHARE, 1) ** _SMALL_POWER
    return worth


def _highest(owner: Rows, values: Floats, count: int) -> Floats:
    highest = np.zeros(count)
    np.maximum.at(highest, owner, values)
    return highest
