"""Collecting the shapes of an annotation tool's export, which come one at a time, into a table."""

import math
import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from boxscore._util.errors import InputError
from boxscore._util.messages import Message, Remedy, either
from boxscore._util.wording import format_list
from boxscore.formats.helpers.fields import (
    NO_FIELDS,
    Dialect,
    FieldCollector,
    Record,
    attributes_from,
    without,
)
from boxscore.formats.helpers.outlines import Outline, box_around, rectangle
from boxscore.formats.helpers.parts import Parts
from boxscore.formats.helpers.rotation import Angles, angle_fields, angles_in
from boxscore.formats.helpers.spelling import keys_of, numbers_of
from boxscore.formats.options import WITHOUT_SCORES, ReadOptions, scores_in_truth
from boxscore.tables.catalogues import Classes, Images
from boxscore.tables.objects import Detections, Truth
from boxscore.tables.shapes import Boxes
from boxscore.tables.source import Source

MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError)
"""What reading a record raises if it is not as its format says. Readers hand these to `refuse`."""

# Where a fault's wording turns from its kind to the values that were found.
_DETAILS = re.compile(r""", but | [(\d'"]""")
_NO_SCORE = (
    "there is no score, which every detection needs. "
    f"If this is the truth, the two are swapped: give the truth first. {WITHOUT_SCORES}"
)
_NO_QUAD = Message(
    "an oriented box has four corners, and this shape has not.",
    *either("iou_type", ["segm", "bbox"], "Redraw it, or use"),
)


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

    def __init__(self, path: Path, options: ReadOptions, dialect: Dialect) -> None:
        self._path, self._options, self._dialect = path, options, dialect
        self._layout = options.boxes or dialect.layout
        self._scored = options.side == "detections"
        self._table_type: type[Truth | Detections] = Detections if self._scored else Truth
        self._file_starts: dict[str, int] = {}
        self._faulty_rows: set[int] = set()
        # Each image's file name, by its split and key.
        self._images: dict[tuple[str, str], str] = {}
        self._sizes: list[Sequence[float]] = []
        self._image_fields: list[Record] = []
        self._labels = _Labels()
        # Flat, since a Python object for each shape would keep the garbage collector busy.
        self._boxes = array("d")
        self._row_images, self._row_labels, self._row_numbers = array("i"), array("i"), array("i")
        self._fields = FieldCollector(self._table_type, dialect, options.attributes)
        self._parts = Parts()
        # The row of each class and group in the current image.
        self._groups: dict[tuple[int, object], int] = {}
        self._skipped: Counter[str] = Counter()
        # The names of the own and of the custom fields that are known to be no angles.
        self._no_angles: set[str] = set()
        self._no_custom_angles: set[str] = set()
        self.angles = Angles(str(path), options)
        self.image = -1
        """The position of the image that shapes are added to."""
        self.unit = dialect.unit
        """What messages call the record that is being read."""
        self.number = 0
        """The record that is being read, from 1, for messages; 0 outside any."""
        self.assumptions: list[str] = []
        self.warnings: list[str] = []

    @contextmanager
    def reading(self, file: Path, key: str = "", split: str = "") -> Iterator[None]:
        """Start a file. A fault that the reader does not catch ends the block, and is reported.

        `key` and `split` are given where the file stands for one image, which is then listed in any case.
        """
        self._file_starts[str(file)] = len(self._row_images)
        self.number, images = 0, len(self._images)
        try:
            yield
        except MALFORMED as error:
            self.refuse(error)
            if key and len(self._images) == images:
                self.add_image(key, key, split=split)

    def refuse(self, error: Exception) -> None:
        """Report that the current record cannot be read."""
        place = self._place()
        if isinstance(error, InputError):
            message = error.message
            fault = message.removeprefix(place)
        else:
            fault = f"{error} is missing" if isinstance(error, KeyError) else str(error)
            if isinstance(error, TypeError | AttributeError):
                fault = f"this is not laid out as the {self._options.format} format is ({error})"
            message = Message(f"{place}: {fault}. Mend the file or export it again.")
        self._options.faults.report(_DETAILS.split(fault, maxsplit=1)[0], place, message)

    def _place(self) -> str:
        file = next(reversed(self._file_starts))
        return f"{file}, {self.unit} {self.number}" if self.number else file

    def add_image(
        self, key: str, file_name: str, width: object = None, height: object = None, split: str = ""
    ) -> None:
        """Add an image and make it the current one. Tools write a size of zero where they know none."""
        if (split, key) in self._images:
            raise ValueError(f"two images are called {key!r}, so their objects cannot be told apart")
        try:
            size = numbers_of((width or 0, height or 0), "the image's width", "the image's height")
        except MALFORMED as error:
            self.refuse(error)
            size = [0, 0]
        self._images[split, key] = file_name
        self._sizes.append(size if min(size) > 0 else (math.nan, math.nan))
        self._image_fields.append(NO_FIELDS)
        self.image = len(self._sizes) - 1
        self._groups.clear()

    def describe_image(self, fields: Record) -> None:
        """Give the current image its attributes. They are kept only if they were asked for."""
        self._image_fields[self.image] = fields

    def add_class(self, label: object) -> int:
        return self._labels[label]

    def add(
        self, label: object, outline: Outline, own: Record, custom: Record = NO_FIELDS, group: object = None
    ) -> None:
        """Add a shape to the current image. All shapes of one class and `group` are parts of one object."""
        if not self._no_angles.issuperset(own) or (custom and not self._no_custom_angles.issuperset(custom)):
            outline, own, custom = self._turned(outline, own, custom)
        position, new_row = self._labels[label], len(self._row_images)
        row = new_row if group is None else self._groups.setdefault((position, group), new_row)
        if row == new_row:
            self._boxes.extend(outline.box)
            self._row_labels.append(position)
            self._row_images.append(self.image)
            self._row_numbers.append(self.number)
        else:
            box = slice(4 * row, 4 * row + 4)
            self._boxes[box] = array("d", box_around([*self._boxes[box], *outline.box]))
        try:
            # Of a group, any part may have the score.
            if not self._fields.add(row, own, custom) and self._scored and group is None:
                if fault := self._fields.score_fault():
                    raise ValueError(fault)
                raise InputError(f"{self._place()}: {_NO_SCORE}")
            if group is not None or outline.rings or not outline.is_box:
                self._add_part(row, outline)
        except MALFORMED:
            # The row stays until the table is built, so that all the columns keep one length.
            self._fields.add(row, NO_FIELDS, NO_FIELDS)
            self._faulty_rows.add(row)
            raise

    def _turned(self, outline: Outline, own: Record, custom: Record) -> tuple[Outline, Record, Record]:
        """Turn an upright box by the field that holds its angle, and return the fields that remain."""
        self._no_angles |= own.keys() - angle_fields(tuple(own), self._dialect.shape_fields)
        self._no_custom_angles |= custom.keys() - angle_fields(tuple(custom))
        in_own, in_custom = angles_in(own, self._dialect.shape_fields), angles_in(custom)
        rotation = in_custom.pop("rotation", None) if self._dialect.has_cvat_rotation else None
        # The points of any other shape say all that an angle beside them could.
        is_upright = outline.is_box and not outline.rings
        stated = in_own | in_custom if is_upright else {}
        turns = [self.angles.degrees(angle, name) for name, angle in stated.items()]
        used = [] if self._options.angles == "none" else list(stated)
        if rotation is not None:
            # Beside a user's own field of angles, the options describe that one.
            turns.insert(0, rotation if stated else self.angles.degrees(rotation, "rotation", "degrees"))
            if stated or self._options.angles != "none":
                used.append("rotation")
        if is_upright:
            outline = rectangle(outline.box, next(filter(None, turns), 0))
        return outline, without(own, used), without(custom, used)

    def _add_part(self, row: int, outline: Outline) -> None:
        if not self._layout.startswith("xyxy"):
            raise InputError(
                f"{self._place()}: only plain boxes can be read as {self._layout}, and this is none.",
                Remedy(self._options.option("boxes"), sentence="Leave out {}."),
            )
        if self._options.shape.is_outline:
            self._parts.add(row, outline)
        if outline.decode and self._options.needs("masks"):
            self._parts.paint(row, outline.decode(), self._sizes[self.image])

    def skip(self, kind: str) -> None:
        """Count a shape that encloses nothing, such as a point or a line."""
        self._skipped[kind] += 1

    def table(self) -> Truth | Detections:
        """Return the `Truth` or the `Detections`, whichever is being read."""
        self.angles.finish()
        keys, positions = keys_of(list(self._labels.names))
        boxes = Boxes.from_layout(np.reshape(self._boxes, (-1, 4)), self._layout)
        table = self._table_type(
            source=self._source(),
            images=self._image_catalogue(),
            classes=Classes(keys),
            image=np.asarray(self._row_images),
            label=positions.take(self._row_labels),
            boxes=boxes,
            attributes=self._fields.attributes(self._path),
            **self._fields.columns(len(boxes)),
        )
        faulty = np.zeros(len(table), np.bool_)
        faulty[list(self._faulty_rows)] = True
        if isinstance(table, Detections):
            unscored = np.isnan(table.score) & ~faulty
            self._options.faults.report_rows(unscored, table.where, lambda _: _NO_SCORE)
            faulty |= unscored
        if self._options.needs("quads"):
            quads, misshapen = self._parts.quads(boxes)
            misshapen &= ~faulty
            self._options.faults.report_rows(misshapen, table.where, lambda _: _NO_QUAD)
            table, faulty = replace(table, quads=quads), faulty | misshapen
        elif self._options.needs("masks") and (self._parts.has_masks or not len(boxes)):
            table = replace(table, masks=self._parts.masks(table, boxes))
        return table.take(~faulty) if faulty.any() else table

    def _image_catalogue(self) -> Images:
        """Return the images. One whose name occurs in several splits is called `split/name`."""
        uses = Counter(key for _, key in self._images)
        keys, file_names = [], []
        for (split, key), file_name in self._images.items():
            folder = f"{split}/" if split and uses[key] > 1 else ""
            keys.append(folder + key)
            file_names.append(file_name and folder + file_name)
        if len(set(keys)) < len(keys):
            raise InputError(
                f"{self._path}: with their splits in front, two images are called "
                f"{Counter(keys).most_common(1)[0][0]!r}. Rename one."
            )
        sizes, splits = np.reshape(self._sizes, (-1, 2)), [split for split, _ in self._images]
        return Images(
            keys,
            file_names if any(file_names) else None,
            None if np.isnan(sizes).all() else sizes,
            attributes_from(
                self._image_fields if self._options.attributes else (), self._dialect, self._path
            ),
            splits if any(splits) else None,
        )

    def _source(self) -> Source:
        warnings = [*self.warnings, *(f"{self._path}: {doubt}" for doubt in self._fields.doubts())]
        if not self._scored and self._fields.has_scores():
            warnings.append(scores_in_truth(self._path))
        if skipped := [f"{count:,} of the kind {kind!r}" for kind, count in self._skipped.items()]:
            warnings.append(
                f"{self._path}: shapes that are not regions were left out: {format_list(skipped)}."
            )
        return Source(
            str(self._path),
            str(self._options.format),
            layout=self._layout,
            unit=self._dialect.unit,
            files=list(self._file_starts),
            file_starts=np.fromiter(self._file_starts.values(), np.int64),
            numbers=np.asarray(self._row_numbers),
            file_per_image=self._dialect.has_file_per_image and self._path.is_dir(),
            has_attributes=True,
            assumptions=tuple(self.assumptions),
            warnings=tuple(warnings),
        )
