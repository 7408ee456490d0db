"""The accumulate stage: from matches to each class's AP, recall and curves."""

from typing import Self

import numpy as np

from boxscore._util.arrays import Bools, Floats, Offsets, cell_numbers
from boxscore._util.frozen import frozen
from boxscore._util.ordering import Groups, grouped, ranked
from boxscore._util.threads import run_both
from boxscore.engine._integration import count_hits
from boxscore.engine.curves import Curve
from boxscore.engine.integration import Integrals, integrate
from boxscore.engine.matching import Matches
from boxscore.engine.outcomes import unpack, words
from boxscore.protocols.rules import Protocol


@frozen
class Totals:
    """What the metrics are averaged from. Accumulation is local to a class, the second axis."""

    objects: Offsets
    """(area ranges, classes)"""
    ap: Floats
    """(area ranges, classes, thresholds), as are the next two."""
    hits: Floats
    counted: Floats
    """Hits and false positives together."""
    capped_hits: Floats
    """(caps but the largest, classes, thresholds), in the first area range."""
    detections: Offsets
    """(classes,), ignored ones included."""
    miss_rate: Floats
    """Like `ap`, but without area ranges unless a metric needs it."""
    weights: Offsets
    """(classes,): how much each counts in a mean."""


@frozen
class Ranking:
    """Matches, with each class's detections by falling score, then image, then position."""

    protocol: Protocol
    matches: Matches
    by_class: Groups
    objects: Offsets
    """(area ranges, classes): how many there are to find."""
    detections: Offsets

    @classmethod
    def of(cls, matches: Matches, protocol: Protocol, classes: int, by_class: Groups | None = None) -> Self:
        """Rank matches, unless `by_class` has them ranked already."""
        if by_class is None:
            by_image = grouped(matches.image, int(matches.image.max(initial=0)) + 1).rows
            by_class = ranked(matches.label, classes, matches.score, by_image)
        detections = np.diff(by_class.starts)
        if protocol.max_dets_per_class is not None:
            by_class = by_class.head(protocol.max_dets_per_class)
        objects = [
            np.bincount(matches.object_label.compress(counts), minlength=classes)
            for counts in matches.object_counts
        ]
        return cls(protocol, matches, by_class, np.array(objects, np.int64), detections)

    def totals(self, images: int) -> Totals:
        outcomes, scores = self.matches.outcomes, self.matches.score
        whole, capped_hits = run_both(
            lambda: integrate(self.by_class, outcomes, scores, self.objects, self.protocol),
            self.capped_hits,
            len(scores),
        )
        miss_rate = whole.ap[:0]
        if any(metric.measure == "miss-rate" for metric in self.protocol.metrics):
            miss_rate = integrate(
                self.by_class, outcomes, scores, self.objects, self.protocol, miss_rate_of=images
            ).ap
        weights = np.ones(len(self.by_class), np.int64)
        if self.protocol.class_weights == "images":
            weights = np.diff(self.images_by_class().starts)
        return Totals(
            self.objects,
            whole.ap,
            whole.hits,
            whole.counted,
            capped_hits,
            self.detections,
            miss_rate,
            weights,
        )

    def images_by_class(self) -> Groups:
        """Return for each class the images that hold objects of it which have to be found."""
        matches, span = self.matches, int(self.matches.object_image.max(initial=0)) + 1
        cells = np.unique(
            cell_numbers(matches.object_label, matches.object_image, span)[matches.object_counts[0]],
            return_counts=True,
        )[0]
        starts = np.searchsorted(cells, np.arange(len(self.by_class) + 1) * span).astype(np.int64)
        return Groups((cells % span).astype(np.int32), starts)

    def sampled(self, cap: int | None = None) -> Integrals:
        """Integrate with samples on the recall grid, under a cap for each image and class."""
        by_class = self.by_class if cap is None else self.by_class.where(self.matches.rank < cap)
        return integrate(
            by_class, self.matches.outcomes, self.matches.score, self.objects, self.protocol, samples=True
        )

    def curve(self, label: int, threshold: int = 0, area: int = 0) -> Curve:
        rows = self.by_class.of(label)
        hit, ignored = unpack(self.matches.outcomes, area, threshold, rows)
        hit, scores = hit[~ignored], self.matches.score[rows[~ignored]]
        return Curve(scores, np.cumsum(hit), np.cumsum(~hit), int(self.objects[area, label]))

    def within_class_cap(self) -> Bools:
        """Flag the detections that a cap on each class over the whole set leaves in."""
        inside = np.full(len(self.matches.score), len(self.by_class.rows) == len(self.matches.score))
        if not inside.all():
            inside[self.by_class.rows] = True
        return inside

    def capped_hits(self) -> Floats:
        """Return (caps but the largest, classes, thresholds), in the first area range."""
        matches, caps = self.matches, sorted(set(self.protocol.max_dets))[:-1]
        hits = np.zeros((len(caps), len(self.by_class), len(self.protocol.iou_thresholds)))
        inside = self.within_class_cap()
        for cap, counts in zip(caps, hits, strict=True):
            admitted = (inside & (matches.rank < cap)).view(np.uint8)
            for lane, covered in zip(matches.outcomes[0], words(counts.shape[1]), strict=True):
                count_hits(lane, matches.label, admitted, counts, covered.start, covered.stop)
        return hits
