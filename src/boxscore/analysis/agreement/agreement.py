"""`Agreement`: B's shapes against A's, overall and by class."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from boxscore._util.arrays import cell_numbers, sums_by
from boxscore._util.ordering import grouped
from boxscore.analysis.agreement.drift import Drift
from boxscore.analysis.agreement.partners import Partners
from boxscore.analysis.whole_images import flagged_images
from boxscore.engine.cutoffs import Cutoff, Tally, at_threshold
from boxscore.engine.result import TableKind, defined
from boxscore.protocols.rules import Protocol
from boxscore.tables.attributes import Attributes
from boxscore.tables.dataset import Dataset

if TYPE_CHECKING:
    import pandas
    import pyarrow

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Agreed(Tally):
    """`tp` counts the pairs, `fp` the shapes that only B has, and `fn` those that only A has."""

    mean_iou: float
    """Over the pairs."""
    count_error: float
    """By how many shapes the two counts of an image differ, on average."""

    def to_json(self) -> dict[str, Any]:
        names = "tp", "fp", "fn", "precision", "recall", "f1", "mean_iou", "count_error"
        return {name: defined(getattr(self, name)) for name in names}


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Agreement(Agreed):
    """How far B agrees with A, which stands as the truth. Shares run from 0 to 1, and NaN means undefined."""

    score: float | None
    """The lowest score that counts, on a side that has scores."""
    assumptions: tuple[str, ...]
    warnings: tuple[str, ...]
    doubts: tuple[str, ...]
    partners: Partners = field(repr=False)

    @classmethod
    def of(cls, partners: Partners, **details: Any) -> Self:
        a, b, images = partners.a.table, partners.b.table, len(partners.a.table.images)
        only_a, only_b = a.image[partners.only_a], b.image[partners.only_b]
        apart = abs(np.bincount(only_b, minlength=images) - np.bincount(only_a, minlength=images)).sum()
        pairs = len(partners.matched)
        mean_iou = float(np.sort(partners.matched.overlap).sum()) / (pairs or np.nan)
        return cls(
            pairs,
            len(only_b),
            len(only_a),
            mean_iou,
            int(apart) / (images or np.nan),
            partners=partners,
            **details,
        )

    @property
    def protocol(self) -> Protocol:
        return self.partners.setup.protocol

    @property
    def iou(self) -> float:
        return self.protocol.iou_thresholds[0]

    @property
    def tables(self) -> Dataset:
        """A as the truth and B as the detections, paired."""
        return self.partners.setup.dataset

    @cached_property
    def classes(self) -> Mapping[str, Agreed]:
        """Each class that has a shape on either side, by name."""
        partners, names = self.partners, self.tables.classes.all_names()
        a, b, count = partners.a.table, partners.b.table, len(names)
        (a_image, a_label), (b_image, b_label) = (
            (table.image[rows], table.label[rows])
            for table, rows in ((a, partners.only_a), (b, partners.only_b))
        )
        cells, cell = np.unique(
            cell_numbers(np.append(a_image, b_image), np.append(a_label, b_label), count), return_inverse=True
        )
        surplus = sums_by(cell, np.repeat([-1.0, 1.0], [len(a_label), len(b_label)]))
        apart = sums_by(cells % max(count, 1), abs(surplus), count) / (len(a.images) or 1)
        fp = np.bincount(b_label, minlength=count).tolist()
        fn = np.bincount(a_label, minlength=count).tolist()
        by_class, found = grouped(a.label[partners.matched.truth], count), {}
        for label in sorted(range(count), key=names.__getitem__):
            overlaps = np.sort(partners.matched.overlap[by_class.of(label)])
            if len(overlaps) + fp[label] + fn[label]:
                mean_iou = float(overlaps.sum()) / (len(overlaps) or np.nan)
                found[names[label]] = Agreed(
                    len(overlaps), fp[label], fn[label], mean_iou, float(apart[label])
                )
        return found

    @cached_property
    def confusions(self) -> list[tuple[str, str, int]]:
        """A's class, B's class and how often, the commonest first. Each also counts in `fp` and in `fn`."""
        pairs, dataset = self.partners.confused, self.tables
        counts = Counter(
            zip(
                dataset.truth.label[pairs.truth].tolist(),
                dataset.detections.label[pairs.detection].tolist(),
                strict=True,
            )
        )
        named = (
            (dataset.classes.name(a), dataset.classes.name(b), count) for (a, b), count in counts.items()
        )
        return sorted(named, key=lambda each: (-each[2], each))

    @cached_property
    def drift(self) -> Drift:
        return Drift.of(self.partners)

    @cached_property
    def images(self) -> Cutoff:
        """Whole images: whether B has anything in those in which A has, and nothing in the others."""
        partners, truth = self.partners, self.tables.truth
        b_rows = np.concatenate([partners.matched.detection, np.flatnonzero(partners.only_b)])
        a_rows = np.concatenate([partners.matched.truth, np.flatnonzero(partners.only_a)])
        crowded = truth.image[partners.is_uncounted]
        curve = flagged_images(
            len(truth.images),
            truth.image[a_rows],
            crowded,
            self.tables.detections.image[b_rows],
            np.ones(len(b_rows)),
        )
        return replace(at_threshold(curve, 1), threshold=math.nan if self.score is None else self.score)

    def table(self, kind: TableKind) -> "pyarrow.Table":
        """Return the outcome of each of B's shapes (`detections`), of A's (`objects`), or of each image."""
        from boxscore.analysis.outcomes.tables import table_of_sides

        objects, detections = self.partners.sides()
        if (scores := self.partners.a.scores) is not None:
            attributes = objects.table.attributes | Attributes.of({"own_score": scores})
            objects = replace(objects, table=replace(objects.table, attributes=attributes))
        if self.partners.b.scores is None:
            detections = replace(
                detections,
                table=replace(self.tables.detections, score=np.full(len(detections.table), np.nan)),
            )
        return table_of_sides(
            detections, objects, kind, {"protocol": "agreement", "iou": self.iou, "score": self.score}
        )

    def to_frame(self, kind: TableKind) -> "pandas.DataFrame":
        """Return one of the `table`s as a pandas data frame."""
        from boxscore.analysis.outcomes.tables import as_frame

        return as_frame(self.table(kind))

    def to_json(self) -> dict[str, Any]:
        """Return the object that `boxscore agree` prints as JSON, with None for what is undefined."""
        return {
            "format_version": FORMAT_VERSION,
            "iou_type": self.protocol.iou_type,
            "iou": self.iou,
            "score": self.score,
            **super().to_json(),
            "straddling": self.partners.straddling,
            "classes": [{"name": name, **each.to_json()} for name, each in self.classes.items()],
            "confusions": [{"a": a, "b": b, "count": count} for a, b, count in self.confusions],
            "drift": self.drift.to_json(),
            "images": self.images.to_json(),
            **{name: list(getattr(self, name)) for name in ("assumptions", "warnings", "doubts")},
        }

    def __repr__(self) -> str:
        return f"<Agreement: F1 {self.f1:.4f} on {len(self.tables.images)} images>"

    def __str__(self) -> str:
        from boxscore.render.agreement import agreement_summary
        from boxscore.render.terminal import as_text

        return as_text(agreement_summary(self), self.warnings, self.doubts)

    def _repr_html_(self) -> str:
        from boxscore.render.notebook import analysis_html

        return analysis_html(self)
