"""What a table holds, in a few numbers."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from boxscore._util.arrays import Floats
from boxscore.protocols.benchmarks import COCO
from boxscore.protocols.rules import Protocol
from boxscore.protocols.shapes import SHAPES
from boxscore.tables.catalogues import key_order
from boxscore.tables.objects import Detections, Table
from boxscore.tables.scaling import in_pixels, is_normalised, unsized_images


@dataclass(frozen=True)
class Contents:
    name: str
    format: str
    layout: str | None
    shapes: list[str]
    rows: int
    images: int
    empty_images: int
    image_sizes: dict[str, int]
    """How many images have each size, such as `640x480`, the commonest first. Unknown ones are left out."""
    classes: dict[str, int]
    """Each class's rows."""
    areas: dict[str, int]
    """The boxes in each area range; empty where their size in pixels is unknown."""
    flags: dict[str, int]
    score_range: tuple[float, float] | None

    @classmethod
    def of(cls, table: Table, protocol: Protocol) -> "Contents":
        columns, source = table.columns(), table.source
        counts = table.class_counts().tolist()
        classes: Counter[str] = Counter()
        for label in key_order(table.classes.keys):
            classes[table.classes.name(label)] += counts[label]
        sizes = Counter(tuple(size) for size in table.images.known_sizes().tolist() if size[0] > 0 < size[1])
        scores = table.score[np.isfinite(table.score)] if isinstance(table, Detections) else np.empty(0)
        areas = _areas(table)
        own = () if protocol.subsets else protocol.area_ranges[1:]
        ranges = () if areas is None else own or COCO.area_ranges[1:]
        return cls(
            name=source.name,
            format=source.format,
            layout=source.layout,
            shapes=[shape.column for shape in SHAPES.values() if shape.column in columns],
            rows=len(table),
            images=len(table.images),
            empty_images=int((table.image_counts() == 0).sum()),
            image_sizes={f"{width:g}x{height:g}": count for (width, height), count in sizes.most_common()},
            classes=dict(classes),
            areas={
                span.name: int(((areas >= span.low) & (areas < span.high)).sum())
                for span in ranges
                if areas is not None
            },
            flags={
                name: int(columns[name].sum()) for name in ("crowd", "difficult", "ignore") if name in columns
            },
            score_range=(float(scores.min()), float(scores.max())) if len(scores) else None,
        )


def _areas(table: Table) -> Floats | None:
    if is_normalised(table) and unsized_images(table):
        return None
    with np.errstate(invalid="ignore", over="ignore"):
        boxes = in_pixels(table).boxes
        if boxes is None:
            return table.area
        return boxes.area if table.area is None else np.where(np.isnan(table.area), boxes.area, table.area)
