"""Fractions of an image read as pixels, and pixels read as fractions."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from boxscore._util.arrays import Bools, Floats
from boxscore.loading.checks.problems import Suspicion, boxes_flag, layout_of, layout_option
from boxscore.tables.objects import AnyTable, Table
from boxscore.tables.shapes import Boxes

# Unclipped boxes overshoot their image, but not by much, and not many of them.
_LARGEST_FRACTION = 1.5
_SMALLEST_PIXELS = 4
_SLACK = 0.02
_FIRST_ROWS = 64
_ROWS_LOOKED_AT = 2000


def _sample(boxes: Boxes, rows: int) -> Boxes:
    return boxes[:: len(boxes) // rows + 1]


def holds_fractions(table: Table) -> bool:
    """Whether boxes that were read as pixels all lie within about one pixel of the origin."""
    if table.boxes is None or table.boxes.normalised or not len(table):
        return False
    values = table.boxes.values
    if values[:_FIRST_ROWS].max() > _LARGEST_FRACTION or values.max() > _LARGEST_FRACTION:
        return False
    sizes = table.images.known_sizes()
    # In a small example without image sizes, half and quarter pixels may be meant as they are.
    grid = 4 if len(values) <= _FIRST_ROWS and np.isnan(sizes).all() else 1
    return bool((values * grid % 1).any() and not (sizes <= _LARGEST_FRACTION).any())


def as_normalised(table: AnyTable) -> AnyTable:
    """Read a table's numbers as fractions. Areas that are fractions too fit no area range, so they go."""
    if table.boxes is None or table.boxes.normalised:
        return table
    area = None if table.area is None or (table.area <= _LARGEST_FRACTION).all() else table.area
    note = f"All boxes in {table.source.name} lie within 0 to 1, so they are read as normalised."
    source = replace(
        table.source, layout=layout_of(table) + "n", assumptions=(*table.source.assumptions, note)
    )
    return replace(table, boxes=replace(table.boxes, normalised=True), area=area, source=source)


def unit_suspicions(table: Table) -> Iterator[Suspicion]:
    if table.boxes is None or not len(table):
        return
    name, layout = table.source.name, layout_of(table)
    if holds_fractions(table):
        options = [layout_option(table, fit) for fit in _fitting(table.boxes, layout)]
        yield Suspicion(
            f"{name}: the boxes are read as pixels ({layout}), but no coordinate exceeds "
            f"{table.boxes.values.max():.3g}, so they look normalised.",
            f"Pass {' or '.join(options)}.",
            boxes_flag(table),
            layout,
        )
    elif table.boxes.normalised:
        largest = np.abs(_sample(table.boxes, _FIRST_ROWS).values).max(axis=1)
        if 2 * (largest > _SMALLEST_PIXELS).sum() > len(largest):
            yield Suspicion(
                f"{name}: the boxes are read as normalised ({layout}), but coordinates reach "
                f"{largest.max():g}, so they look like pixels.",
                f"Pass {layout_option(table, layout.removesuffix('n'))}.",
                boxes_flag(table),
                layout,
            )


def in_likely_units(table: AnyTable) -> AnyTable:
    """Read the boxes as `unit_suspicions` suggests, so that further checks make sense."""
    if table.boxes is None or not any(unit_suspicions(table)):
        return table
    layout = layout_of(table)
    likely = layout.removesuffix("n") if table.boxes.normalised else _fitting(table.boxes, layout)[0]
    boxes = Boxes.from_layout(table.boxes.as_written(layout), likely)
    return replace(table, boxes=boxes, source=replace(table.source, layout=likely))


def _fitting(boxes: Boxes, layout: str) -> list[str]:
    """Return the normalised layouts in which the fewest boxes are inside out or leave the image."""
    numbers, whole = _sample(boxes, _ROWS_LOOKED_AT).as_written(layout), np.ones((1, 2))
    misfits = {
        name: int(outside(Boxes.from_layout(numbers, name), whole, _SLACK).sum())
        for name in dict.fromkeys([f"{layout}n", "xyxyn", "cxcywhn", "xywhn"])
    }
    return [name for name, count in misfits.items() if count == min(misfits.values())]


def outside(boxes: Boxes, sizes: Floats, slack: float) -> Bools:
    """Flag the boxes that are inside out, or that leave their image by more than a share of its size."""
    flags = np.zeros(len(boxes), np.bool_)
    for axis, extent in enumerate((boxes.width, boxes.height)):
        near, size = boxes.values[:, axis], sizes[:, axis]
        flags |= (extent < 0) | (near < -slack * size) | (near + extent > (1 + slack) * size)
    return flags
