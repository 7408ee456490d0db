"""`Trait`: a way to divide the images or the objects, by an attribute or by something that is measured."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

import numpy as np

from boxscore._util.arrays import Floats, Indices, as_indices, sums_by
from boxscore._util.errors import InputError, unknown_name
from boxscore._util.floats import shortened
from boxscore._util.messages import Remedy
from boxscore.analysis.outcomes.columns import Outcomes
from boxscore.geometry.neighbours import Placed, overlapping
from boxscore.tables.attributes import Attribute, values_of
from boxscore.tables.naming import image_key
from boxscore.tables.scaling import is_normalised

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

    def ends(self) -> Iterator["Trait"]:
        """Yield each run of bins from either end as a trait of its own, whose code 1 is the run."""
        bins = len(self.values) - 1 if self.name_of_run else 0
        for first, last in (run for cut in range(1, bins - 1) for run in ((0, cut), (cut, bins - 1))):
            inside = ((self.codes >= first) & (self.codes <= last)).astype(np.int32)
            assert self.name_of_run
            yield Trait(self.name, self.level, inside, [None, self.name_of_run(first, last)])

    def of_objects(self, image: Indices, label: Indices) -> Indices:
        return (
            self.codes if self.level == "objects" else self.codes[image if self.level == "images" else label]
        )


def spelt(value: Any) -> str:
    return NO_VALUE if value is None else str(value).lower() if isinstance(value, bool) else str(value)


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
    )


def quartered(name: str, level: Level, numbers: Floats) -> Trait:
    known = np.sort(numbers[np.isfinite(numbers)])
    quartiles = known[np.arange(1, 4) * len(known) // 4].tolist() if len(known) else []
    # As few digits as keep the quarters apart.
    for digits in range(2, 18):
        edges = sorted({shortened(edge, digits) for edge in quartiles if edge > known[0]})
        moved = np.searchsorted(known, [shortened(edge, digits) for edge in quartiles]) - np.searchsorted(
            known, quartiles
        )
        if np.abs(moved).max(initial=0) <= 0.02 * len(known):
            break
    # Where three quarters have the lowest value, the rest are one bin.
    if not (edges := edges or known[known > known[:1]][:1].tolist()):
        return categories(name, level, values_of(numbers))
    texts = [f"{edge:.15g}" for edge in edges]
    labels = [
        f"below {texts[0]}",
        *(f"{low} to {high}" for low, high in pairwise(texts)),
        f"{texts[-1]} or more",
    ]
    trait = binned(name, level, numbers, dict(zip(labels, [*edges, np.inf], strict=True)))
    return replace(
        trait,
        name_of_run=lambda first, last: f"{texts[first - 1]} or more" if first else f"below {texts[last]}",
    )


def of_attribute(name: str, level: Level, column: Attribute) -> Trait:
    values = values_of(column)
    distinct = set(values) - {None}
    if len(distinct) > _FEW_NUMBERS and set(map(type, distinct)) <= {int, float} and not _ID.search(name):
        return quartered(name, level, np.array(values, np.float64))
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
        return found

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.attributes, *self._built_in]))

    def find(self, name: str) -> Trait | None:
        """Return None for a built-in trait that this set does not allow."""
        if name in self.attributes:
            return of_attribute(name, *self.attributes[name])
        if (usual := name.replace("-", "_").replace(" ", "_")) not in self._built_in:
            raise unknown_name("attribute", name, self.names, limit=100)
        return self._built_in[usual](usual)

    def require(self, name: str) -> Trait:
        if (trait := self.find(name)) is None:
            if name == "class_group":
                raise InputError("The truth puts its classes into no groups. Give them a `supercategory`.")
            raise InputError(
                f"`{name}` needs the pictures, or their sizes.",
                Remedy("images", sentence="Give them with {}."),
            )
        if len(trait.values) > MOST_VALUES:
            raise InputError(
                f"`{name}` has {len(trait.values):,} values, "
                f"but at most {MOST_VALUES:,} make slices. Join some."
            )
        return trait

    @cached_property
    def _image_sizes(self) -> Floats:
        return self._truth.images.known_sizes()

    @cached_property
    def _sides(self) -> Floats:
        """Each object's width and height in pixels."""
        corners = self._outcomes.objects.corners
        return (corners[:, 2:] - corners[:, :2]) * (
            self._image_sizes[self._truth.image] if is_normalised(self._truth) else 1
        )

    def _size(self, name: str) -> Trait:
        areas = self._outcomes.evidence.objects.area
        if np.isnan(areas).all():
            corners = self._outcomes.objects.corners
            return quartered(name, "objects", (corners[:, 2:] - corners[:, :2]).prod(axis=1))
        ranges = self._outcomes.result.protocol.area_ranges[1:]
        # The protocol's own ranges, if they follow one another.
        is_chain = len(ranges) > 1 and all(low.high == high.low for low, high in pairwise(ranges))
        limits = {area.name: area.high for area in ranges} if is_chain else _SIZES
        trait = binned(name, "objects", areas, limits)
        return (
            trait
            if np.bincount(trait.codes).max(initial=0) < 0.95 * len(areas)
            else quartered(name, "objects", areas)
        )

    def _aspect_ratio(self, name: str) -> Trait | None:
        width, height = self._sides.T
        return (
            None
            if np.isnan(width).all()
            else binned(name, "objects", width / np.maximum(height, 1e-9), _SHAPES)
        )

    def _border(self, name: str) -> Trait | None:
        corners = self._outcomes.objects.corners
        sizes = np.ones(2) if is_normalised(self._truth) else self._image_sizes[self._truth.image].clip(1e-9)
        gaps = np.minimum(corners[:, :2] / sizes, 1 - corners[:, 2:] / sizes).min(axis=1)
        return None if np.isnan(gaps).all() else binned(name, "objects", gaps, _BORDERS)

    def _overlap(self, name: str) -> Trait:
        rows = np.flatnonzero(self._outcomes.evidence.wanted)
        boxes = Placed(self._truth.image[rows], self._truth.label[rows], self._outcomes.objects.corners[rows])
        pairs, highest = (
            overlapping(boxes, boxes, _OVERLAPS["none"], across_classes=True),
            np.zeros(len(self._truth)),
        )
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
        trait = categories(
            name,
            "images",
            [f"{width:g}x{height:g}" if width > 0 else None for width, height in sizes.tolist()],
        )
        if len(trait.values) <= _FEW_NUMBERS:
            return trait
        trait = quartered(name, "images", sizes.prod(axis=1) / 1e6)
        return Trait(name, "images", trait.codes, [value and f"{value} megapixels" for value in trait.values])

    def _folder(self, name: str) -> Trait:
        return categories(
            name,
            "images",
            [image_key(each).rpartition("/")[0] or None for each in self._truth.images.all_names()],
        )

    def _class_group(self, name: str) -> Trait | None:
        classes = self._truth.classes
        if "supercategory" in classes.attributes:
            return of_attribute(name, "classes", classes.attributes["supercategory"])
        return (
            categories(name, "classes", [each or None for each in classes.frequencies])
            if classes.frequencies
            else None
        )

    def _brightness(self, name: str) -> Trait | None:
        if self._pictures is None:
            return None
        from boxscore.analysis.slices.brightness import brightness_of

        return quartered(name, "images", brightness_of(self._pictures, self._truth.images))
