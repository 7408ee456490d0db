"""`Trait`: a way to divide the images or the objects, by an attribute or by something that is measured."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

import numpy as np

from boxscore._util.arrays import Bools, Floats, Indices, as_indices, sums_by
from boxscore._util.errors import InputError, unknown_name
from boxscore._util.floats import shortened
from boxscore.analysis.outcomes.columns import Outcomes
from boxscore.formats.helpers.pictures import picture_paths, with_picture_sizes
from boxscore.geometry.neighbours import Placed, overlapping
from boxscore.loading.checks.values import MAX_COORDINATE
from boxscore.tables.attributes import Attribute, values_of
from boxscore.tables.naming import image_key
from boxscore.tables.objects import Truth
from boxscore.tables.scaling import GIVE_PICTURES, is_normalised
from boxscore.tables.schema import columns_of

Level = Literal["images", "objects", "classes"]

NO_VALUE = "(none)"
MOST_VALUES = 1000
# Up to so many numbers are categories. More are cut into quarters, unless their name says that they are ids.
_FEW_NUMBERS = 12
_ID = re.compile(r"(?i:(?:^|[\W_])id)$|Id$|ID$")
_SIZES = {"small": 32**2, "medium": 96**2, "large": np.inf}
_SHAPES = {"tall": 0.5, "about square": 2, "wide": np.inf}
_BORDERS = {"touching": 0.01, "near": 0.05, "inside": np.inf}
_OVERLAPS = {"none": 0.01, "some": 0.3, "heavy": np.inf}


@dataclass(frozen=True, eq=False)
class Trait:
    name: str
    level: Level
    """What has a value. Only a slice of images owns the false positives on their background."""
    codes: Indices
    """For each image, object or class, a position in `values`."""
    values: Sequence[Any]
    """None stands for a gap."""
    name_of_run: Callable[[int, int], str] | None = None
    """For bins of a number: what those from one position to another are called together."""
    measured: Floats | None = None
    """For bins of a number: that number."""
    usual_bins: "Trait | None" = None
    """Where the usual bins were too coarse to make slices, their names still choose rows."""

    @cached_property
    def numbers(self) -> Floats:
        """For each image, object or class, the number behind its value, or else NaN."""
        if self.measured is not None:
            return self.measured
        of_values = [
            as_number(value) if isinstance(value, int | float) else math.nan for value in self.values
        ]
        return np.array(of_values, np.float64)[self.codes]

    def ends(self) -> Iterator["Trait"]:
        """Yield each run of bins from either end as a trait of its own, whose code 1 is the run."""
        if self.name_of_run is None:
            return
        last_bin = len(self.values) - 2  # The very last value is the gap.
        for cut in range(1, last_bin):
            for first, last in (0, cut), (cut, last_bin):
                inside = ((self.codes >= first) & (self.codes <= last)).astype(np.int32)
                yield Trait(self.name, self.level, inside, [None, self.name_of_run(first, last)])

    def called(self, text: str) -> Bools | None:
        """Flag what has the value, or lies in the run of bins, that is spelt so. None if there is none."""
        if codes := [code for code, value in enumerate(self.values) if spelt(value) == text]:
            return np.isin(self.codes, codes)
        for run in self.ends():
            if run.values[1] == text:
                return np.isin(run.codes, [1])
        return self.usual_bins.called(text) if self.usual_bins else None

    def of_objects(self, image: Indices, label: Indices) -> Indices:
        if self.level == "objects":
            return self.codes
        return self.codes[image if self.level == "images" else label]


def spelt(value: Any) -> str:
    if value is None:
        return NO_VALUE
    return str(value).lower() if isinstance(value, bool | np.bool_) else str(value)


def as_number(value: Any) -> float:
    """Return NaN for what is no number, and an infinity for a whole number that no float holds."""
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf
    except (TypeError, ValueError):
        return math.nan


def categories(name: str, level: Level, values: Sequence[Any]) -> Trait:
    numbers: dict[Any, int] = {}
    codes = as_indices([numbers.setdefault(value, len(numbers)) for value in values])
    return Trait(name, level, codes, list(numbers))


def binned(name: str, level: Level, numbers: Floats, limits: Mapping[str, float]) -> Trait:
    """Each bin takes the numbers below its limit."""
    codes = np.searchsorted(list(limits.values())[:-1], numbers, side="right")
    return Trait(
        name,
        level,
        np.where(np.isnan(numbers), len(limits), codes).astype(np.int32),
        [*limits, None],
        lambda first, last: " or ".join(list(limits)[first : last + 1]),
        numbers,
    )


def quartered(name: str, level: Level, numbers: Floats) -> Trait:
    known = np.sort(numbers[np.isfinite(numbers)])
    if not (edges := _quartiles(known)):
        return categories(name, level, values_of(numbers))
    # A bin stops short of its upper edge. Between whole numbers, `3 to 6` would seem to hold the 6.
    is_whole = bool((known == known.round()).all() and max(-known[0], known[-1]) < 1e15)

    def name_of_run(first: int, last: int) -> str:
        if first == 0:
            return f"below {_written(edges[last])}"
        if last == len(edges):
            return f"{_written(edges[first - 1])} or more"
        low, high = edges[first - 1], edges[last] - is_whole
        return _written(low) if low == high else f"{_written(low)} to {_written(high)}"

    limits = {name_of_run(code, code): edge for code, edge in enumerate([*edges, np.inf])}
    return replace(binned(name, level, numbers, limits), name_of_run=name_of_run)


def _quartiles(known: Floats) -> list[float]:
    """Return up to three edges between sorted numbers, with as few digits as keep the quarters apart."""
    exact = known[np.arange(1, 4) * len(known) // 4].tolist() if len(known) else []
    for digits in range(2, 18):
        rounded = [shortened(edge, digits) for edge in exact]
        moved = np.searchsorted(known, rounded) - np.searchsorted(known, exact)
        if np.abs(moved).max(initial=0) <= 0.02 * len(known):
            break
    edges = sorted({edge for edge, quartile in zip(rounded, exact, strict=True) if quartile > known[0]})
    # Where three quarters have the lowest value, the rest are one bin.
    return edges or known[known > known[:1]][:1].tolist()


def _written(number: float) -> str:
    """With all the digits that it takes, so that no two edges read alike."""
    return repr(number).removesuffix(".0")


def of_attribute(name: str, level: Level, column: Attribute) -> Trait:
    values = values_of(column)
    distinct = set(values) - {None}
    if len(distinct) > _FEW_NUMBERS and set(map(type, distinct)) <= {int, float} and not _ID.search(name):
        numbers = (
            np.array(list(map(as_number, values))) if column.dtype == object else column.astype(np.float64)
        )
        return quartered(name, level, numbers)
    return categories(name, level, values)


class Traits:
    """The traits of one result's truth by name: its attributes, and those that are built in."""

    def __init__(self, outcomes: Outcomes, pictures: Path | None = None) -> None:
        self._outcomes, self._pictures, self._truth = outcomes, pictures, outcomes.result.tables.truth
        self._built_in: dict[str, Callable[[str], Trait | None]] = {
            "size": self._size,
            "aspect_ratio": self._aspect_ratio,
            "border": self._border,
            "overlap": self._overlap,
            "objects": self._objects,
            "image_size": self._image_size,
            "folder": self._folder,
            "class_group": self._class_group,
            "brightness": self._brightness,
        }

    @cached_property
    def attributes(self) -> dict[str, tuple[Level, Attribute]]:
        """A column that a table has for its rows and its images alike is the images'."""
        truth = self._truth
        owners: dict[Level, Any] = {"classes": truth.classes, "objects": truth, "images": truth.images}
        found = {
            name: (level, column)
            for level, owner in owners.items()
            for name, column in owner.attributes.items()
        }
        if truth.images.splits:
            found.setdefault("split", ("images", np.array(truth.images.splits, object)))
        # To a protocol that does not honour a flag, such as VOC's `difficult`, it is one more attribute.
        columns = truth.columns()
        for column in columns_of(Truth):
            flags = columns.get(column.name) if column.kind == "flag" else None
            if flags is not None and (flags & self._outcomes.evidence.wanted).any():
                found.setdefault(column.key, ("objects", flags))
        return found

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.attributes, *self._built_in]))

    def __contains__(self, name: str) -> bool:
        return name in self.attributes or _with_underscores(name) in self._built_in

    def find(self, name: str) -> Trait | None:
        """Return None for a built-in trait that this set does not allow."""
        if name not in self:
            raise unknown_name("attribute", name, self.names, limit=100)
        if name in self.attributes:
            return of_attribute(name, *self.attributes[name])
        return self._built_in[_with_underscores(name)](_with_underscores(name))

    def measure(self, name: str) -> Trait:
        """Refuse a built-in trait that this set does not allow."""
        if (trait := self.find(name)) is not None:
            return trait
        if _with_underscores(name) == "class_group":
            raise InputError("The truth puts its classes into no groups. Give them a `supercategory`.")
        needed = "the pictures" if name == "brightness" else "the pictures' sizes"
        raise InputError(f"`{name}` needs {needed}.", GIVE_PICTURES)

    def require(self, name: str) -> Trait:
        """Also refuse a trait with too many values to make slices of."""
        if len((trait := self.measure(name)).values) > MOST_VALUES:
            raise InputError(
                f"`{name}` has {len(trait.values):,} values, but at most {MOST_VALUES:,} make slices. "
                "Join some."
            )
        return trait

    @cached_property
    def _image_sizes(self) -> Floats:
        """As the truth states them, or else as the pictures have them."""
        truth = self._truth
        lacking = np.flatnonzero(np.isnan(truth.images.known_sizes()[:, 0])).tolist()
        if self._pictures is not None and lacking:
            paths = picture_paths(self._pictures, truth.images.take(lacking))
            truth = with_picture_sizes(truth, dict(zip(lacking, paths, strict=True)))
        return truth.images.known_sizes()

    @cached_property
    def _sides(self) -> Floats:
        """Each object's width and height, in the truth's own unit."""
        corners = self._outcomes.objects.corners
        return corners[:, 2:] - corners[:, :2]

    def _size(self, name: str) -> Trait:
        areas = self._outcomes.evidence.objects.area
        if np.isnan(areas).all():
            return quartered(name, "objects", self._sides.prod(axis=1))
        ranges = self._outcomes.result.protocol.area_ranges[1:]
        # The protocol's own ranges, if they follow one another.
        is_chain = len(ranges) > 1 and all(low.high == high.low for low, high in pairwise(ranges))
        limits = {area.name: area.high for area in ranges} if is_chain else _SIZES
        trait = binned(name, "objects", areas, limits)
        if np.bincount(trait.codes).max() < 0.95 * len(areas) or np.nanmin(areas) == np.nanmax(areas):
            return trait
        return replace(quartered(name, "objects", areas), usual_bins=trait)

    def _aspect_ratio(self, name: str) -> Trait | None:
        scale = self._image_sizes[self._truth.image] if is_normalised(self._truth) else 1
        width, height = (self._sides * scale).T
        return _binned_if_known(name, width / np.maximum(height, 1e-9), _SHAPES)

    def _border(self, name: str) -> Trait | None:
        corners = self._outcomes.objects.corners
        sizes = np.ones(2) if is_normalised(self._truth) else self._image_sizes[self._truth.image].clip(1e-9)
        gaps = np.minimum(corners[:, :2] / sizes, 1 - corners[:, 2:] / sizes).min(axis=1)
        return _binned_if_known(name, gaps, _BORDERS)

    def _overlap(self, name: str) -> Trait:
        rows = np.flatnonzero(self._outcomes.evidence.wanted)
        boxes = Placed(self._truth.image[rows], self._truth.label[rows], self._outcomes.objects.corners[rows])
        pairs = overlapping(boxes, boxes, _OVERLAPS["none"], across_classes=True)
        highest = np.zeros(len(self._truth))
        np.maximum.at(highest, rows[pairs.detection], pairs.overlap * (pairs.detection != pairs.truth))
        return binned(name, "objects", highest, _OVERLAPS)

    def _objects(self, name: str) -> Trait:
        """This divides the objects, since any image with few has more false positives for each."""
        counts = sums_by(self._truth.image, self._outcomes.evidence.wanted, len(self._truth.images))
        return quartered(name, "objects", counts[self._truth.image])

    def _image_size(self, name: str) -> Trait | None:
        sizes = self._image_sizes
        if np.isnan(sizes).all():
            return None
        texts = [f"{width:g}x{height:g}" if width > 0 else None for width, height in sizes.tolist()]
        # A damaged size must not overflow.
        megapixels = sizes.clip(-MAX_COORDINATE, MAX_COORDINATE).prod(axis=1) / 1e6
        if len(set(texts)) <= _FEW_NUMBERS:
            return replace(categories(name, "images", texts), measured=megapixels)
        trait = quartered(name, "images", megapixels)
        values = [value and f"{value} megapixels" for value in trait.values]
        return Trait(name, "images", trait.codes, values, measured=megapixels)

    def _folder(self, name: str) -> Trait:
        folders = [image_key(each).rpartition("/")[0] or None for each in self._truth.images.all_names()]
        return categories(name, "images", folders)

    def _class_group(self, name: str) -> Trait | None:
        classes = self._truth.classes
        if "supercategory" in classes.attributes:
            return of_attribute(name, "classes", classes.attributes["supercategory"])
        if classes.frequencies:
            return categories(name, "classes", [each or None for each in classes.frequencies])
        return None

    def _brightness(self, name: str) -> Trait | None:
        if self._pictures is None:
            return None
        from boxscore.analysis.slices.brightness import brightness_of

        return quartered(name, "images", brightness_of(self._pictures, self._truth.images))


def _binned_if_known(name: str, numbers: Floats, limits: Mapping[str, float]) -> Trait | None:
    """Return None if there are objects, but the sizes that it takes to measure them are lacking."""
    return None if len(numbers) and np.isnan(numbers).all() else binned(name, "objects", numbers, limits)


def _with_underscores(name: str) -> str:
    return name.replace("-", "_").replace(" ", "_")
