"""The parts that the objects of an annotation tool were drawn in, joined into masks or oriented boxes."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from boxscore._util.arrays import Bools, Floats, Ragged, Rows
from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy
from boxscore.formats.helpers.outlines import Outline, Ring, ring_of
from boxscore.formats.helpers.painted import Painted, check_size, flips_of, united
from boxscore.geometry.masks import run_lengths
from boxscore.tables.objects import Table
from boxscore.tables.shapes import Boxes, Masks

# A few runs along wide rows can stand for millions down the columns. So that memory follows the size of the
# input, it may have this many in all, and more for each painted mask and for each byte of one.
FREE_RUNS, RUNS_PER_MASK, RUNS_PER_BYTE = 1 << 22, 2048, 32


class Parts:
    """The parts of each row that is more than one upright box."""

    def __init__(self) -> None:
        self._boxes: defaultdict[int, list[Ring]] = defaultdict(list)
        self._polygons: defaultdict[int, list[Ring]] = defaultdict(list)
        self._painted: defaultdict[int, list[Rows]] = defaultdict(list)
        self._runs_left = FREE_RUNS
        self.has_masks = False
        """Whether any part is more than an upright box."""

    def add(self, row: int, outline: Outline) -> None:
        if outline.is_box:
            self._boxes[row] += outline.rings or [ring_of(outline.box)]
        else:
            self._polygons[row] += outline.rings
        self.has_masks |= bool(outline.rings) or not outline.is_box

    def paint(self, row: int, mask: Painted, image_size: Sequence[float]) -> None:
        width, height = image_size
        if math.isnan(width):
            raise ValueError("a painted mask needs the width and height of its image, which are missing")
        check_size("the image", width, height)
        self._runs_left += RUNS_PER_MASK + RUNS_PER_BYTE * mask.stored_bytes
        self._spend(mask.column_flip_count())
        self._painted[row].append(mask.column_flips(int(width), int(height)).astype(np.uint32))

    def _spend(self, runs: float) -> None:
        self._runs_left -= math.ceil(runs)
        if self._runs_left < 0:
            raise ValueError(
                f"the painted masks unpack to more runs than are read: {FREE_RUNS:,}, "
                f"and then {RUNS_PER_MASK:,} for each mask and {RUNS_PER_BYTE} for each byte of one"
            )

    def quads(self, boxes: Boxes) -> tuple[Floats, Bools]:
        """Return each row's four corners, those of its box or else of its polygon, and the rows with none."""
        quads, misshapen = [], np.zeros(len(boxes), np.bool_)
        for row, box in enumerate(boxes.xyxy.tolist()):
            rings = self._boxes.get(row) or self._polygons.get(row, [ring_of(box)])
            misshapen[row] = [len(ring) for ring in rings] != [8]
            quads.append([ring_of(box)] if misshapen[row] else rings)
        return np.array(quads, np.float64).reshape(-1, 4, 2), misshapen

    def masks(self, table: Table, boxes: Boxes) -> Masks:
        """Return the union of each row's polygons and painted masks or, if it has none, of its boxes."""
        shapes = [
            self._polygons.get(row, self._boxes.get(row) or [ring_of(box)])
            for row, box in enumerate(boxes.xyxy.tolist())
        ]
        if not self._painted:
            return _as_polygons(shapes)
        if mixed := [row for row in self._painted if shapes[row]]:
            self._paint_polygons(replace(table, masks=_as_polygons(shapes)), mixed)
        sizes = np.zeros((len(table), 2), np.int32)
        runs = [np.empty(0, np.uint32)] * len(table)
        for row, parts in self._painted.items():
            width, height = map(int, table.images.known_sizes()[table.image[row]])
            flips = united(parts)
            shapes[row], sizes[row] = [], (height, width)
            ends = np.append(flips[flips < width * height], width * height)
            runs[row] = np.diff(ends, prepend=0).astype(np.uint32)
        counts = Ragged.from_lengths(np.concatenate(runs), np.array([len(each) for each in runs]))
        return replace(_as_polygons(shapes), sizes=sizes, runs=counts)

    def _paint_polygons(self, table: Table, rows: list[int]) -> None:
        """Draw the polygons of rows that have painted parts too, since a mask has only one form."""
        for row in rows:
            width = table.images.known_sizes()[table.image[row], 0]
            columns = (np.clip([*ring[0::2], ring[0]], 0, width) for ring in self._polygons[row])
            try:
                self._spend(sum(np.abs(np.diff(xs)).sum() for xs in columns))
            except ValueError as error:
                raise InputError(
                    f"{table.where(row)}: {error}.", Remedy("iou_type", "bbox", "Mend the file, or use {}.")
                ) from None
        for row, (_, runs, _) in zip(rows, run_lengths([table.take(rows)])[0], strict=True):
            self._painted[row].append(flips_of(runs))


def _as_polygons(shapes: Sequence[Sequence[Ring]]) -> Masks:
    rings = list(chain.from_iterable(shapes))
    points = np.fromiter(chain.from_iterable(rings), np.float64)
    return Masks.from_polygons(
        Ragged.from_lengths(points, np.array([sum(map(len, shape)) for shape in shapes], np.int64)),
        Ragged.from_lengths(
            np.array([len(ring) for ring in rings], np.int32),
            np.array([len(shape) for shape in shapes], np.int64),
        ),
    )
