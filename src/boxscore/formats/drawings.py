"""Collecting the shapes of an annotation tool's export, which come one at a time, into a table."""

import math
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from boxscore.data.arrays import Floats, Ragged
from boxscore.data.catalogues import Classes, Images, Key
from boxscore.data.errors import InputError, some
from boxscore.data.naming import image_key
from boxscore.data.shapes import Boxes, Masks
from boxscore.data.source import Source
from boxscore.data.tables import Detections, Truth
from boxscore.formats.folders import files_in
from boxscore.formats.options import ReadOptions, scores_in_truth
from boxscore.formats.spelling import flag_of, keys_of, number_of

Ring = Sequence[float]
"""x, y, x, y ... around a polygon."""

ELLIPSE_POINTS = 64
ROW_VALUES = 10
"""Four of the box, then image, class, record number, difficult, crowd and score."""


class Outline(NamedTuple):
    box: Sequence[float]
    """The corners of the enclosing box."""
    rings: Sequence[Ring] | None = ()
    """Empty for a plain box; None where the box stands for a shape that is not read."""


def polygons(rings: Sequence[Ring]) -> Outline:
    if any(not ring or len(ring) % 2 for ring in rings):
        raise ValueError("a polygon needs an x and a y for each point")
    points = list(chain.from_iterable(rings))
    xs, ys = points[0::2], points[1::2]
    return Outline((min(xs), min(ys), max(xs), max(ys)), rings)


def rectangle(corners: Sequence[float], degrees: float = 0, pivot: Sequence[float] | None = None) -> Outline:
    """Return a box, turned clockwise on the screen about `pivot` or else its centre."""
    if degrees % 360 == 0:
        return Outline(corners)
    left, top, right, bottom = corners
    centre = (left + right) / 2, (top + bottom) / 2
    return polygons([_turned(_ring_of(corners), degrees, pivot or centre)])


def ellipse(centre: Sequence[float], radii: Sequence[float], degrees: float = 0) -> Outline:
    (x, y), (radius_x, radius_y) = centre, radii
    angles = np.linspace(0, 2 * np.pi, ELLIPSE_POINTS, endpoint=False)
    ring = np.column_stack([x + radius_x * np.cos(angles), y + radius_y * np.sin(angles)]).ravel().tolist()
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    reach_x, reach_y = math.hypot(radius_x * cos, radius_y * sin), math.hypot(radius_x * sin, radius_y * cos)
    return Outline((x - reach_x, y - reach_y, x + reach_x, y + reach_y), [_turned(ring, degrees, (x, y))])


def _ring_of(corners: Sequence[float]) -> Ring:
    left, top, right, bottom = corners
    return left, top, right, top, right, bottom, left, bottom


def _turned(ring: Ring, degrees: float, pivot: Sequence[float]) -> Ring:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    offsets = np.reshape(ring, (-1, 2)) - pivot
    turned: list[float] = (offsets @ [[cos, sin], [-sin, cos]] + pivot).ravel().tolist()
    return turned


def annotation_files(path: Path, suffix: str) -> dict[str, Path]:
    """Return by image key the files of a format that has one an image: a folder's, or the one given."""
    folder, names = (path, files_in(path, [suffix])) if path.is_dir() else (path.parent, [path.name])
    if not names:
        raise InputError(f"{path}: the folder has no {suffix} files. Check the path and the format.")
    files: dict[str, Path] = {}
    for name in names:
        key = image_key(name.rpartition(".")[0] or name)
        if key in files:
            raise InputError(f"{files[key]} and {folder / name} describe the same image. Remove one.")
        files[key] = folder / name
    return files


def picture_name(key: str, stated: str | None) -> str:
    """Return the key with the extension of the name that its file states, which renaming leaves stale."""
    stated = (stated or "").strip()
    return key + stated[len(image_key(stated)) :]


class Drawings:
    """A table under construction. Readers add a file, its images, and after each image its shapes."""

    def __init__(
        self, path: Path, options: ReadOptions, format_name: str, unit: str, layout: str = "xyxy"
    ) -> None:
        self._path, self._options, self._format, self._unit = path, options, format_name, unit
        self._layout = options.boxes or layout
        self._files: list[str] = []
        self._file_starts: list[int] = []
        self._image_positions: dict[Key, int] = {}
        self._file_names: list[str] = []
        self._sizes: list[tuple[float, float]] = []
        self._image = -1
        self._label_positions: dict[str, int] = {}
        # Flat, since a Python object for each shape would keep the garbage collector busy.
        self._values = array("d")
        self._count = 0
        self._rings: dict[int, list[Ring] | None] = {}
        self._groups: dict[tuple[int, object, object], int] = {}
        self._has_unused_scores = False
        self._skipped: Counter[str] = Counter()
        self.number = 0
        """The record that is being read, from 1, for messages; 0 outside any."""
        self.assumptions: list[str] = []
        self.warnings: list[str] = []

    @contextmanager
    def reading(self, file: Path) -> Iterator[None]:
        """Start a file, and report a field that is absent or of the wrong kind with its place."""
        self._files.append(str(file))
        self._file_starts.append(self._count)
        self.number = 0
        try:
            yield
        except InputError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
            place = f"{file}, {self._unit} {self.number}" if self.number else file
            fault = f"{error} is missing" if isinstance(error, KeyError) else str(error)
            if isinstance(error, TypeError | AttributeError):
                fault = f"this is not laid out as the {self._format} format is ({error})"
            raise InputError(f"{place}: {fault}. Mend the file or export it again.") from None

    def add_image(self, key: Key, file_name: str, width: object, height: object) -> None:
        """Make an image the current one. Tools write a size of zero where they know none."""
        self._image = self._image_positions.setdefault(key, len(self._image_positions))
        if self._image == len(self._sizes):
            size = number_of(width or 0, "the image's width"), number_of(height or 0, "the image's height")
            self._sizes.append(size if min(size) > 0 else (math.nan, math.nan))
            self._file_names.append(file_name)

    def add_new_image(self, key: Key, file_name: str, width: object, height: object) -> None:
        """Add an image that must not have come before: its objects would count twice."""
        if key in self._image_positions:
            raise ValueError(f"two images are called {key!r}, so their objects cannot be told apart")
        self.add_image(key, file_name, width, height)

    def add_class(self, label: object) -> int:
        if isinstance(label, str) and label in self._label_positions:
            return self._label_positions[label]
        if not (name := "" if label is None else " ".join(str(label).split())):
            raise ValueError("the class name is missing")
        return self._label_positions.setdefault(name, len(self._label_positions))

    def add(
        self,
        label: object,
        outline: Outline,
        *,
        score: object = None,
        difficult: object = None,
        crowd: object = None,
        group: object = None,
    ) -> None:
        """Add a shape to the current image. Polygons of one class and `group` are parts of one object."""
        row = self._count
        if (
            group is not None
            and (row := self._groups.setdefault((self._image, label, group), row)) < self._count
        ):
            self._join(row, outline)
            return
        scored = self._options.side == "detections"
        if scored and score is None:
            raise InputError(
                f"{self._files[-1]}, {self._unit} {self.number}: there is no score, which every detection "
                "needs. If this is the truth, the two are swapped: give the truth first."
            )
        self._has_unused_scores |= not scored and score is not None
        self._values.fromlist(
            [
                *outline.box,
                self._image,
                self.add_class(label),
                self.number,
                difficult is not None and flag_of(difficult, "difficult"),
                crowd is not None and flag_of(crowd, "iscrowd"),
                number_of(score, "the score") if scored else math.nan,
            ]
        )
        if outline.rings != ():
            self._rings[row] = None if outline.rings is None else list(outline.rings)
        self._count += 1

    def _join(self, row: int, part: Outline) -> None:
        box = slice(row * ROW_VALUES, row * ROW_VALUES + 4)
        self._values[box] = array("d", polygons([self._values[box], part.box]).box)
        (self._rings[row] or []).extend(part.rings or ())

    def skip(self, kind: str) -> None:
        """Count a shape that encloses nothing, such as a point or a line."""
        self._skipped[kind] += 1

    def table(self) -> Truth | Detections:
        """Return the `Truth` or the `Detections`, whichever is being read."""
        boxes, others = np.hsplit(np.array(self._values).reshape(-1, ROW_VALUES), [4])
        image, label, numbers, difficult, crowd, score = others.T.copy()
        source = self._source(numbers)
        keys, positions = keys_of(list(self._label_positions))
        sizes = np.reshape(self._sizes, (-1, 2))
        columns: dict[str, Any] = {
            "source": source,
            "images": Images(
                list(self._image_positions),
                self._file_names if any(self._file_names) else None,
                None if np.isnan(sizes).all() else sizes,
            ),
            "classes": Classes(keys),
            "image": image.astype(np.int32),
            "label": positions[label.astype(np.intp)],
            "boxes": Boxes.from_layout(boxes, self._layout),
            "masks": self._masks(source, boxes) if self._options.iou_type == "segm" else None,
            "quads": self._quads(source, boxes) if self._options.iou_type == "obb" else None,
        }
        if self._options.side == "detections":
            return Detections(**columns, score=score)
        flags = {"difficult": difficult, "crowd": crowd}
        return Truth(**columns | {name: marks > 0 for name, marks in flags.items() if marks.any()})

    def _source(self, numbers: Floats) -> Source:
        warnings = list(self.warnings)
        if self._has_unused_scores:
            warnings.append(scores_in_truth(self._path))
        if skipped := [f"{count:,} of the kind {kind!r}" for kind, count in self._skipped.items()]:
            warnings.append(f"{self._path}: shapes that are not regions were left out: {some(skipped)}.")
        return Source(
            str(self._path),
            self._format,
            layout=self._layout,
            unit=self._unit,
            files=self._files,
            file_starts=np.array(self._file_starts, np.int64),
            numbers=numbers.astype(np.int32),
            file_per_image=self._path.is_dir(),
            assumptions=tuple(dict.fromkeys(self.assumptions)),
            warnings=tuple(warnings),
        )

    def _shapes(self, source: Source, boxes: Floats) -> list[Sequence[Ring]]:
        for row, rings in self._rings.items():
            if rings is None:
                raise InputError(
                    f"{source.where(row)}: only the box of a painted mask is read from {self._format} files. "
                    "Export the annotations as COCO JSON."
                )
        return [self._rings.get(row) or [_ring_of(box)] for row, box in enumerate(boxes.tolist())]

    def _masks(self, source: Source, boxes: Floats) -> Masks | None:
        shapes = self._shapes(source, boxes)
        if shapes and not self._rings:
            return None
        rings = list(chain.from_iterable(shapes))
        points = np.fromiter(chain.from_iterable(rings), np.float64)
        return Masks.from_polygons(
            Ragged.from_lengths(points, np.array([sum(map(len, shape)) for shape in shapes], np.int64)),
            Ragged.from_lengths(
                np.array([len(ring) for ring in rings], np.int32),
                np.array([len(shape) for shape in shapes], np.int64),
            ),
        )

    def _quads(self, source: Source, boxes: Floats) -> Floats:
        shapes = self._shapes(source, boxes)
        for row, shape in enumerate(shapes):
            if [len(ring) for ring in shape] != [8]:
                raise InputError(
                    f"{source.where(row)}: an oriented box has four corners, and this shape has not. "
                    "Redraw it, or use --iou-type segm or bbox."
                )
        return np.array(shapes, np.float64).reshape(-1, 4, 2)
