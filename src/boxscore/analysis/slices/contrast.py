"""A slice against the rest, class by class, and how far that could be chance.

Credit is centred within each class, so a slice gains or loses nothing by the classes that it holds. Its sum
over a slice is the slice's *excess*. Divided by the *evidence*, which adds up n(slice) n(rest) / n over the
classes, that is the difference in AP.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from boxscore._util.arrays import Floats, Indices, Offsets, Rows, cell_numbers, sums_by
from boxscore.analysis.bootstrap import FEWEST_IMAGES, student_t
from boxscore.analysis.groups import ImageGroups
from boxscore.analysis.slices.credit import Credit

# A slice whose classes are nearly all its own has hardly anything to be compared with.
_LEAST_EVIDENCE = 2
_TINY = 1e-18


@dataclass(frozen=True)
class Contrast:
    objects: int
    excess: float
    evidence: float
    variance: float
    """Of the excess by chance alone, if the slice's credit is spread like all the rest."""
    own_variance: float
    """The same from how the groups of images differ. That assumes nothing, but a few may happen to agree."""
    freedom: float
    """The degrees of freedom of `own_variance`."""
    groups: int
    """How many groups of images the smaller side has objects in."""
    share: float
    """The slice's share of the objects, averaged over the classes as mAP is."""

    @property
    def is_comparable(self) -> bool:
        return self.groups >= FEWEST_IMAGES and self.evidence >= _LEAST_EVIDENCE

    @property
    def difference(self) -> float:
        return min(max(self.excess / self.evidence, -1), 1) if self.evidence > 1e-9 else math.nan

    @property
    def cost(self) -> float:
        """The mAP that would be gained if the slice did as well as the rest."""
        return -self.difference * self.share

    @property
    def deviation(self) -> float:
        return math.sqrt(max(self.variance, self.own_variance, _TINY))

    @cached_property
    def z(self) -> float:
        """The excess in standard deviations of a normal distribution, by the more cautious variance."""
        if not self.is_comparable:
            return 0.0
        # Wallace's (1959) conversion from Student's t.
        squared, freedom = self.excess**2 / max(self.own_variance, _TINY), self.freedom
        own = math.sqrt(freedom * math.log1p(squared / freedom)) * (8 * freedom + 1) / (8 * freedom + 3)
        return math.copysign(min(own, abs(self.excess) / math.sqrt(max(self.variance, _TINY))), self.excess)

    def interval(self, confidence: float) -> tuple[float, float]:
        if not self.is_comparable:
            return math.nan, math.nan
        quantile = float(student_t((1 + confidence) / 2, np.array(max(self.freedom, FEWEST_IMAGES - 1))))
        reach = quantile * self.deviation / self.evidence
        return max(self.difference - reach, -1), min(self.difference + reach, 1)


@dataclass(frozen=True, eq=False)
class _Units:
    """The objects or the images, as what slices are made of."""

    residuals: Floats
    objects: Floats
    """How many each is or holds."""
    group: Indices

    @cached_property
    def totals(self) -> Floats:
        return sums_by(self.group, self.residuals)

    @cached_property
    def sizes(self) -> Floats:
        return sums_by(self.group, self.objects)

    @cached_property
    def _products(self) -> tuple[float, float, float]:
        """Taken once, since BLAS wakes its threads for each long product, which is slow on busy cores."""
        totals, sizes = self.totals, self.sizes
        return float(totals @ totals), float(totals @ sizes), float(sizes @ sizes)

    @cached_property
    def spread(self) -> tuple[float, float]:
        """Return the variance for each object, and the covariance of two in one group."""
        own, pairs = self.residuals @ self.residuals, self.sizes @ self.sizes - self.objects @ self.objects
        shared = float((self.totals @ self.totals - own) / pairs) if pairs else 0
        return float(own / self.objects.sum()), max(shared, 0)

    def variances(self, codes: Indices, count: int, excess: Floats, evidence: Floats) -> list[Floats]:
        """Return the fields of a `Contrast` from `variance` to `groups`.

        Each is a sum over all groups. It is taken as if no group had a member of the slice, and then
        corrected for those that have.
        """
        slices, groups, (sums, held) = _cell_sums(codes, count, self.group, self.residuals, self.objects)
        totals, sizes, everything = self.totals, self.sizes, self.sizes.sum()
        portion = sums_by(slices, held, count) / everything
        effect = excess / np.maximum(everything * portion * (1 - portion), _TINY)

        def sum_of_squares(inside: Floats, of_totals: Floats, of_sizes: Floats) -> Floats:
            """Add up (inside + of_totals * its total + of_sizes * its size)² over the groups."""
            outside = of_totals[slices] * totals[groups] + of_sizes[slices] * sizes[groups]
            by_totals, by_both, by_sizes = self._products
            everywhere = (
                of_totals**2 * by_totals + 2 * of_totals * of_sizes * by_both + of_sizes**2 * by_sizes
            )
            summed: Floats = everywhere + sums_by(slices, inside * (inside + 2 * outside), count)
            return summed.clip(0)

        weights, zeros = held * (1 - 2 * portion[slices]), np.zeros(count)
        each, shared = self.spread
        variance = max(each - shared, 0) * evidence + shared * sum_of_squares(held, zeros, -portion)
        own = sum_of_squares(sums - effect[slices] * weights, -portion, -effect * portion**2)
        # As many groups of equal weight would be worth as much.
        squared_weights = np.maximum(sum_of_squares(weights, zeros, portion**2), _TINY)
        freedom = np.maximum((everything * portion * (1 - portion)) ** 2 / squared_weights - 1, 1)
        inside = sums_by(slices, held > 0, count)
        outside = np.count_nonzero(sizes) - sums_by(slices, (held > 0) & (held == sizes[groups]), count)
        return [variance, own * (freedom + 1) / freedom, freedom, np.minimum(inside, outside)]


@dataclass(frozen=True, eq=False)
class Residuals:
    """Centred credit. The columns of objects hold only those that have to be found."""

    rows: Rows
    label: Indices
    image: Indices
    of_objects: Floats
    of_images: Floats
    """With the false positives."""
    groups: ImageGroups

    @classmethod
    def of(cls, credit: Credit, groups: ImageGroups) -> Self:
        dataset, rows = credit.outcomes.result.tables, np.flatnonzero(credit.outcomes.evidence.wanted)
        label, image, earned = dataset.truth.label[rows], dataset.truth.image[rows], credit.of_objects[rows]
        of_objects = _centred(earned, label)
        of_false_positives = _false_positive_residuals(credit, image, label)
        of_images = np.bincount(image, of_objects, len(dataset.images)) + of_false_positives
        return cls(rows, label, image, of_objects, of_images, groups)

    def contrasts(self, codes: Indices, count: int, *, of_images: bool) -> dict[int, Contrast]:
        """Set each slice against the rest. `codes` has an entry for each image, or else each of `rows`."""
        units, of_objects = (self._images, codes[self.image]) if of_images else (self._objects, codes)
        slices, labels, (inside,) = _cell_sums(of_objects, count, self.label, self._objects.objects)
        class_shares = inside / self._class_sizes[labels]
        evidence = sums_by(slices, inside * (1 - class_shares), count)
        excess = sums_by(codes, units.residuals, count)
        columns = (
            sums_by(slices, inside, count).astype(np.int64),
            excess,
            evidence,
            *units.variances(codes, count, excess, evidence),
            sums_by(slices, class_shares, count) / np.count_nonzero(self._class_sizes),
        )
        used = np.flatnonzero(np.bincount(codes))
        rows = zip(*(column[used].tolist() for column in columns), strict=True)
        return {code: Contrast(*row) for code, row in zip(used.tolist(), rows, strict=True)}

    @cached_property
    def _class_sizes(self) -> Offsets:
        return np.bincount(self.label)

    @cached_property
    def _objects(self) -> _Units:
        return _Units(self.of_objects, np.ones(len(self.rows)), self.groups.of_image[self.image])

    @cached_property
    def _images(self) -> _Units:
        objects = sums_by(self.image, self._objects.objects, len(self.of_images))
        return _Units(self.of_images, objects, self.groups.of_image)

    def across_classes(self, credit: Credit) -> "Residuals":
        """Return them for groups of classes, which cannot be compared class by class."""
        aps = credit.outcomes.result.totals.ap[0].mean(axis=1)[self.label]
        pooled = np.zeros_like(self.label)
        return replace(self, label=pooled, of_objects=_centred(self.of_objects + aps, pooled))


def _centred(values: Floats, label: Indices) -> Floats:
    centred: Floats = values - (np.bincount(label, values) / np.maximum(np.bincount(label), 1))[label]
    return centred


def _cell_sums(first: Rows, count: int, second: Rows, *weights: Floats) -> tuple[Rows, Rows, list[Floats]]:
    """Return the pairs of codes that occur, with the sums of their weights."""
    cells = cell_numbers(second, first, count)
    # Counting is faster than sorting, unless most cells are empty.
    if cells.max(initial=0) < 16 * len(cells):
        occurs = np.zeros(cells.max(initial=0) + 1, np.bool_)
        occurs[cells] = True
        used = np.flatnonzero(occurs)
        sums = [sums_by(cells, each)[used] for each in weights]
    else:
        used, positions = np.unique(cells, return_inverse=True)
        sums = [sums_by(positions, each) for each in weights]
    seconds = used // count
    return used - seconds * count, seconds, sums


def _false_positive_residuals(credit: Credit, image: Indices, label: Indices) -> Floats:
    """Return for each image what its false positives cost beyond what its classes lead one to expect.

    A class has some in any image, more where it has objects, and more for each further object.
    """
    dataset = credit.outcomes.result.tables
    images, classes, found = len(dataset.images), len(dataset.classes), dataset.detections
    cells, objects = np.unique(cell_numbers(image, label, classes), return_counts=True)
    cell_image, cell_label = np.divmod(cells, classes)
    rows = np.flatnonzero(credit.of_false_positives)
    losses = credit.of_false_positives[rows]
    own_cells = cell_numbers(found.image[rows], found.label[rows], classes)
    places = np.minimum(np.searchsorted(cells, own_cells), len(cells) - 1)
    is_present = cells[places] == own_cells

    # Where the class has objects: what is left after a straight line through their number.
    present = _centred(sums_by(places[is_present], losses[is_present], len(cells)), cell_label)
    more = _centred(objects.astype(np.float64), cell_label)
    slope = np.bincount(cell_label, present * more) / np.maximum(np.bincount(cell_label, more**2), 1e-9)
    present -= slope[cell_label] * more

    # Where it has none: what is left after the mean over such images.
    elsewhere = losses * ~is_present
    images_without = np.maximum(images - np.bincount(cell_label, minlength=classes), 1)
    usual = np.bincount(found.label[rows], elsewhere, classes) / images_without
    residuals: Floats = (
        np.bincount(cell_image, present + usual[cell_label], images)
        + np.bincount(found.image[rows], elsewhere, images)
        - usual.sum()
    )
    return residuals
