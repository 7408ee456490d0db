"""How a worker reads a piece, on the numbering that the outline settled."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from boxscore._util.arrays import Indices, Offsets
from boxscore._util.frozen import frozen
from boxscore.cluster.attributes import rows_that_give_types
from boxscore.cluster.storage import Excerpt, Storage, without_views
from boxscore.formats.options import ReadOptions
from boxscore.formats.tabular.attributes import attribute_in
from boxscore.formats.tabular.box_columns import find_box_columns
from boxscore.formats.tabular.catalogues import class_column, classes_of, image_column, images_of
from boxscore.formats.tabular.objects import detections_of, score_column
from boxscore.formats.tabular.sheet import Sheet
from boxscore.tables.attributes import Attributes
from boxscore.tables.catalogues import Classes, Images
from boxscore.tables.objects import Detections
from boxscore.tables.shapes import Boxes

Columns = dict[str, NDArray[Any]]
"""Flat arrays of one length, which is what Dask shuffles."""


@frozen
class Lookup:
    """The values that a column holds, and the position in a catalogue that each stands for."""

    column: str
    values: pa.Array
    positions: Indices
    count: int

    @classmethod
    def of(cls, sheet: Sheet, column: str, catalogue: Images | Classes, positions: Indices) -> Self:
        return cls(column, sheet.cells(column).combine_chunks(), positions, len(catalogue))

    def find(self, sheet: Sheet) -> Indices:
        cells = sheet.cells(self.column)
        if cells.null_count == len(cells):
            return np.full(len(cells), -1, np.int32)
        rows: Indices = pc.index_in(cells, self.values).to_numpy()
        return self.positions[rows]


@frozen
class PieceReader:
    storage: Storage
    images: Lookup
    classes: Lookup
    options: ReadOptions
    attributes: list[str]
    """The columns that are attributes, if they are wanted."""
    typical_rows: pa.Table
    """Beside these, a piece's attributes get the types that they have in the whole table."""

    @classmethod
    def of(cls, storage: Storage, outline: pa.Table, options: ReadOptions, attributes: list[str]) -> Self:
        sheet = Sheet(outline)
        images = Lookup.of(sheet, image_column(sheet), *images_of(sheet))
        classes = Lookup.of(sheet, class_column(sheet), *classes_of(sheet))
        has_box = (images.find(sheet) >= 0) & (classes.find(sheet) >= 0)
        rows = np.concatenate([np.arange(0), *rows_that_give_types(sheet, attributes, has_box)])
        typical_rows = outline.take(np.unique(rows)).replace_schema_metadata()
        return cls(storage, images, classes, options, attributes, typical_rows)

    def read(self, piece: range) -> tuple[Detections, Offsets]:
        """Return the piece's detections, and each one's place among all rows."""
        return self.detections_in(self.storage.load(piece))

    def attributes_in(self, excerpt: Excerpt) -> Attributes:
        """Return the attributes of some typical detections, followed by those of the excerpt's."""
        sheet = Sheet(pa.concat_tables([self.typical_rows, without_views(Sheet(excerpt.table).table)]))
        has_box = (self.images.find(sheet) >= 0) & (self.classes.find(sheet) >= 0)
        return Attributes.of({name: attribute_in(sheet, name)[has_box] for name in self.attributes})

    def detections_in(self, excerpt: Excerpt) -> tuple[Detections, Offsets]:
        sheet = Sheet(excerpt.table)
        image, label = self.images.find(sheet), self.classes.find(sheet)
        # The reader need only know which keys are empty: spelling them all out again would be slow.
        bare = sheet.table.select([*find_box_columns(sheet).names, score_column(sheet)])
        for name, codes in ("image", image), ("class", label):
            bare = bare.append_column(name, pa.array(np.zeros(len(codes), np.int8), mask=codes < 0))
        found = detections_of(self.storage.located(Excerpt(bare, excerpt.positions)), self.options)
        rows = (image >= 0) & (label >= 0)  # The reader has refused any other row with a box.
        images, classes = Images(range(self.images.count)), Classes(range(self.classes.count))
        found = replace(found, images=images, classes=classes, image=image[rows], label=label[rows])
        return found, excerpt.positions[rows]


def columns_of(detections: Detections, positions: Offsets) -> Columns:
    assert detections.boxes is not None
    shapes = detections.boxes.values if detections.quads is None else detections.quads.reshape(-1, 8)
    return {
        "position": positions,
        "image": detections.image,
        "label": detections.label,
        "score": detections.score,
        **{f"shape{axis}": values for axis, values in enumerate(shapes.T)},
    }


def with_columns(like: Detections, columns: Columns) -> Detections:
    """Return a table of the given rows, with the catalogues and the kind of shapes of another."""
    assert like.boxes is not None
    shapes = np.column_stack([values for name, values in columns.items() if name.startswith("shape")])
    quads = None if like.quads is None else shapes.reshape(-1, 4, 2)
    return Detections(
        source=like.source,
        images=like.images,
        classes=like.classes,
        image=columns["image"],
        label=columns["label"],
        score=columns["score"],
        boxes=replace(like.boxes, values=shapes if quads is None else Boxes.enclosing(quads).values),
        quads=quads,
    )


def rows_of(columns: Columns, rows: NDArray[Any]) -> Columns:
    return {name: values[rows] for name, values in columns.items()}
