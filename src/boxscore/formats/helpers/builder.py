"""Collecting the shapes of an annotation tool's export, which come one at a time, into a table."""

import math
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from boxscore._util.errors import InputError
from boxscore._util.wording import format_list
from boxscore.formats.helpers.faults import MOST_LISTED, first_of
from boxscore.formats.helpers.outlines import Outline, Ring, box_around, masks_of, quads_of, shapes_of
from boxscore.formats.helpers.spelling import flag_of, keys_of, number_of, numbers_of
from boxscore.formats.options import ReadOptions, scores_in_truth
from boxscore.tables.catalogues import Classes, Images, Key
from boxscore.tables.objects import Detections, Truth
from boxscore.tables.shapes import Boxes
from boxscore.tables.source import Source


class _Labels(dict[object, int]):
    """The position of each spelling of a class among `names`. Asking for a new one adds it."""

    def __init__(self) -> None:
        self.names: dict[str, int] = {}

    def __missing__(self, label: object) -> int:
        if not (name := "" if label is None else " ".join(str(label).split())):
            raise ValueError("the class name is missing")
        self[label] = self.names.setdefault(name, len(self.names))
        return self[label]


class TableBuilder:
    """A table under construction. Readers add a file, its images, and after each image its shapes."""

    def __init__(self, path: Path, options: ReadOptions, unit: str, layout: str = "xyxy") -> None:
        self._path, self._options, self._unit = path, options, unit
        self._layout = options.boxes or layout
        self._scored = options.side == "detections"
        self._file_starts: dict[str, int] = {}
        self._faults: list[str] = []
        self._image_positions: dict[Key, int] = {}
        self._file_names: list[str] = []
        self._sizes: list[Sequence[float]] = []
        self._image = -1
        self._labels = _Labels()
        # Flat, since a Python object for each shape would keep the garbage collector busy.
        self._boxes, self._scores = array("d"), array("d")
        self._row_images, self._row_labels, self._row_numbers = array("i"), array("i"), array("i")
        self._flagged: dict[str, list[int]] = {"difficult": [], "crowd": []}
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
        """Start a file. Its first fault ends the block, and is reported with those of later files."""
        self._file_starts[str(file)] = len(self._row_images)
        self.number = 0
        try:
            yield
        except InputError as error:
            self._faults.append(error.message)
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
            fault = f"{error} is missing" if isinstance(error, KeyError) else str(error)
            if isinstance(error, TypeError | AttributeError):
                fault = f"this is not laid out as the {self._options.format} format is ({error})"
            self._faults.append(f"{self._place()}: {fault}. Mend the file or export it again.")
        if len(self._faults) > MOST_LISTED:
            raise first_of(self._faults)

    def _place(self) -> str:
        file = next(reversed(self._file_starts))
        return f"{file}, {self._unit} {self.number}" if self.number else file

    def add_image(self, key: Key, file_name: str, width: object, height: object) -> None:
        """Make an image the current one. Tools write a size of zero where they know none."""
        if key not in self._image_positions:
            size = numbers_of((width or 0, height or 0), "the image's width", "the image's height")
            self._sizes.append(size if min(size) > 0 else (math.nan, math.nan))
            self._file_names.append(file_name)
        self._image = self._image_positions.setdefault(key, len(self._image_positions))

    def add_new_image(self, key: Key, file_name: str, width: object, height: object) -> None:
        """Add an image that must not have come before: its objects would count twice."""
        if key in self._image_positions:
            raise ValueError(f"two images are called {key!r}, so their objects cannot be told apart")
        self.add_image(key, file_name, width, height)

    def add_class(self, label: object) -> int:
        return self._labels[label]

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
        row = len(self._row_images)
        if group is not None and (first := self._groups.setdefault((self._image, label, group), row)) < row:
            self._join(first, outline)
            return
        if self._scored:
            self._scores.append(self._score_of(score))
        elif score is not None:
            self._has_unused_scores = True
        if difficult and flag_of(difficult, "difficult"):
            self._flagged["difficult"].append(row)
        if crowd and flag_of(crowd, "iscrowd"):
            self._flagged["crowd"].append(row)
        if outline.rings != ():
            self._rings[row] = None if outline.rings is None else list(outline.rings)
        self._boxes.extend(outline.box)
        self._row_labels.append(self._labels[label])
        self._row_images.append(self._image)
        self._row_numbers.append(self.number)

    def add_detections(self, labels: Sequence[object], boxes: list[float], scores: Sequence[object]) -> None:
        """Add plain boxes, given as four numbers each, all at once."""
        self._scores.fromlist(numbers_of(scores, "the score"))
        self._boxes.fromlist(boxes)
        self._row_labels.fromlist([self._labels[label] for label in labels])
        self._row_images += array("i", [self._image]) * len(labels)
        self._row_numbers += array("i", [self.number]) * len(labels)

    def _score_of(self, score: object) -> float:
        if score is None:
            raise InputError(
                f"{self._place()}: there is no score, which every detection needs. "
                "If this is the truth, the two are swapped: give the truth first."
            )
        return number_of(score, "the score")

    def _join(self, row: int, part: Outline) -> None:
        box = slice(4 * row, 4 * row + 4)
        self._boxes[box] = array("d", box_around([*self._boxes[box], *part.box]))
        (self._rings[row] or []).extend(part.rings or ())

    def skip(self, kind: str) -> None:
        """Count a shape that encloses nothing, such as a point or a line."""
        self._skipped[kind] += 1

    def table(self) -> Truth | Detections:
        """Return the `Truth` or the `Detections`, whichever is being read."""
        if self._faults:
            raise first_of(self._faults)
        source = self._source()
        keys, positions = keys_of(list(self._labels.names))
        sizes = np.reshape(self._sizes, (-1, 2))
        boxes = Boxes.from_layout(np.reshape(self._boxes, (-1, 4)), self._layout)
        columns: dict[str, Any] = {
            "source": source,
            "images": Images(
                list(self._image_positions),
                self._file_names if any(self._file_names) else None,
                None if np.isnan(sizes).all() else sizes,
            ),
            "classes": Classes(keys),
            "image": np.asarray(self._row_images),
            "label": positions.take(self._row_labels),
            "boxes": boxes,
        }
        if self._options.iou_type == "obb":
            columns["quads"] = quads_of(source, shapes_of(source, boxes, self._rings))
        elif self._options.iou_type == "segm" and (self._rings or not len(boxes)):
            columns["masks"] = masks_of(shapes_of(source, boxes, self._rings))
        if self._scored:
            return Detections(**columns, score=np.asarray(self._scores))
        for name, rows in self._flagged.items():
            columns[name] = np.bincount(rows, minlength=len(boxes)) > 0 if rows else None
        return Truth(**columns)

    def _source(self) -> Source:
        warnings = list(self.warnings)
        if self._has_unused_scores:
            warnings.append(scores_in_truth(self._path))
        if skipped := [f"{count:,} of the kind {kind!r}" for kind, count in self._skipped.items()]:
            warnings.append(
                f"{self._path}: shapes that are not regions were left out: {format_list(skipped)}."
            )
        return Source(
            str(self._path),
            str(self._options.format),
            layout=self._layout,
            unit=self._unit,
            files=list(self._file_starts),
            file_starts=np.fromiter(self._file_starts.values(), np.int64),
            numbers=np.asarray(self._row_numbers),
            file_per_image=self._path.is_dir(),
            assumptions=tuple(self.assumptions),
            warnings=tuple(warnings),
        )
