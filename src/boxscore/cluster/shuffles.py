"""Moving rows between workers, as frames whose column `target` says where each is bound."""

from collections.abc import Sequence
from typing import Any

import dask.dataframe
import numpy as np
import pandas

from boxscore._util.arrays import Indices, Offsets, Rows
from boxscore._util.frozen import frozen
from boxscore.cluster.reading import Columns, PieceReader, columns_of, rows_of
from boxscore.tables.catalogues import UNKNOWN
from boxscore.tables.objects import Detections


@frozen
class Routes:
    """Where each image and class, as it is read, is bound."""

    reader: PieceReader
    new_image: Indices
    new_label: Indices
    shards: int

    def to_shards(self, read: Detections, positions: Offsets) -> pandas.DataFrame:
        image, label = self.new_image[read.image], self.new_label[read.label]
        columns = columns_of(read, positions) | {"image": image // self.shards, "label": label}
        kept = np.flatnonzero((image != UNKNOWN) & (label != UNKNOWN))
        return as_frame(rows_of(columns, kept), image[kept] % self.shards)


def shuffled(frames: Sequence[Any], blank: pandas.DataFrame, count: int) -> list[Any]:
    """Return a delayed frame for each target, of the rows that are bound for it, in any order."""
    whole = dask.dataframe.from_delayed(frames, meta=blank, verify_meta=False)
    by_target = whole.set_index("target", divisions=list(range(count + 1)), shuffle_method="p2p")
    return list(by_target.to_delayed())


def as_frame(columns: Columns, target: Rows) -> pandas.DataFrame:
    return pandas.DataFrame(columns | {"target": target}, copy=False)


def as_columns(frame: pandas.DataFrame) -> Columns:
    return {name: values.to_numpy() for name, values in frame.items()}


def by_position(frame: pandas.DataFrame) -> Columns:
    columns = as_columns(frame)
    return rows_of(columns, np.argsort(columns["position"], kind="stable"))
