"""A table's rows as the shapes that annotation tools draw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from boxscore import geometry
from boxscore._util.arrays import Offsets
from boxscore.formats.helpers.outlines import Ring
from boxscore.formats.helpers.painted import Painted, flips_of
from boxscore.geometry.masks import run_lengths
from boxscore.protocols.rules import Protocol
from boxscore.tables.objects import Table


@dataclass(frozen=True, eq=False)
class Shape:
    """In pixels. It is its `box` alone, unless it has `rings` or `runs`."""

    box: Sequence[float]
    rings: Sequence[Ring] = ()
    runs: Painted | None = None
    """A mask down the columns of its whole image, which are the rows of the image transposed."""

    def flips_along_rows(self, left: int, top: int, width: int, height: int) -> Offsets:
        """Return where the mask starts and ends along the rows of a window."""
        assert self.runs is not None
        return replace(self.runs, left=-top, top=-left).column_flips(height, width)


def shapes_of(table: Table, protocol: Protocol) -> list[Shape]:
    """Return each row as the kind of shape that was scored."""
    table = geometry.of(protocol).as_scored(table)
    if protocol.shape.column == "masks":
        return _masks(table)
    assert table.boxes is not None
    boxes = table.boxes.xyxy.tolist()
    if protocol.shape.is_box or table.quads is None:
        return list(map(Shape, boxes))
    return [Shape(box, [ring]) for box, ring in zip(boxes, table.quads.reshape(-1, 8).tolist(), strict=True)]


def _masks(table: Table) -> list[Shape]:
    """Polygons stay polygons, which can be edited. A row without a mask is its box."""
    shapes = []
    for row, (around, runs, height) in enumerate(run_lengths([table])[0]):
        flips = flips_of(runs)
        mask = Painted(0, 0, height, int(runs.sum()) // height, flips, 0) if len(flips) else None
        box = around if mask or table.boxes is None else table.boxes[row : row + 1].xyxy[0]
        shapes.append(Shape(box.tolist(), _rings(table, row), mask))
    return shapes


def _rings(table: Table, row: int) -> list[Ring]:
    if table.masks is None:
        return []
    points, lengths = table.masks.points.row(row), table.masks.rings.row(row)
    # Neither tool takes a polygon of fewer than three points.
    return [ring.tolist() for ring in np.split(points, np.cumsum(lengths)) if len(ring) >= 6]
