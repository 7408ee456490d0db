"""Parquet files, cut into pieces of a size that a worker can hold."""

import os
from itertools import groupby
from typing import Self

import numpy as np
import pyarrow as pa

from boxscore._util.arrays import Indices, Offsets, offsets_of
from boxscore._util.errors import InputError
from boxscore._util.files import Location, located
from boxscore._util.frozen import frozen
from boxscore._util.threads import spans
from boxscore.formats.options import ReadOptions
from boxscore.formats.recognition import recognise
from boxscore.formats.tabular.parquet import joined_parts, load_parquet_part, opened_parquet, parquet_files
from boxscore.formats.tabular.sheet import with_origin
from boxscore.tables.source import Source

# Detections in a piece, in a shard of images and in a group of classes, where they can be cut that fine.
TASK_ROWS = 250_000


@frozen
class Excerpt:
    """Some rows of the whole table, in order."""

    table: pa.Table
    positions: Offsets
    """Each row's place among all rows, which run by file name and then by row."""


@frozen
class Storage:
    path: Location
    """As the user gave it."""
    is_folder: bool
    folder: Location
    """Absolute, since workers may have started elsewhere."""
    names: list[str]
    shown_names: list[str]
    file_starts: Offsets
    groups: list[tuple[int, int]]
    """Each row group's file, and its number there."""
    group_starts: Offsets
    blank: pa.Table
    """No rows, and columns whose types fit every file."""

    @classmethod
    def of(cls, given: object, format_name: str | None) -> Self:
        """Read only the files' footers."""
        path = _parquet_path(given, format_name)
        folder, names = parquet_files(path)
        sizes = [_group_sizes(folder / name) for name in names]
        return cls(
            path,
            path.is_dir(),
            folder.absolute(),
            names,
            [str(folder / name) for name in names],
            offsets_of(np.array([sum(file) for file in sizes], np.int64))[:-1],
            [(file, group) for file, groups in enumerate(sizes) for group in range(len(groups))],
            offsets_of(np.array([size for file in sizes for size in file], np.int64)),
            joined_parts(path, [load_parquet_part(folder, name, []) for name in names]).slice(0, 0),
        )

    def __len__(self) -> int:
        return int(self.group_starts[-1])

    def pieces(self) -> list[range]:
        """Return runs of row groups; at least one."""
        return spans(self.group_starts, TASK_ROWS) or [range(0)]

    def load(self, piece: range) -> Excerpt:
        parts = [
            load_parquet_part(self.folder, self.names[file], [group for _, group in groups])
            for file, groups in groupby(self.groups[piece.start : piece.stop], lambda pair: pair[0])
        ]
        table = joined_parts(self.path, [self.blank, *parts])
        positions = np.arange(self.group_starts[piece.start], self.group_starts[piece.stop])
        if len(table) != len(positions):
            raise InputError(f"{self.path} changed while it was being read. Wait until it is written.")
        return Excerpt(table, positions)

    def located(self, excerpt: Excerpt) -> pa.Table:
        """Return the rows as a table whose messages name each row's file and its number there."""
        starts, numbers = self._places(excerpt.positions)
        files = dict(zip(self.shown_names, starts.tolist(), strict=True))
        return with_origin(excerpt.table, str(self.path), numbers=numbers, files=files)

    def source(self, positions: Offsets, layout: str | None) -> Source:
        return Source(str(self.path), "parquet", layout, "row", self.shown_names, *self._places(positions))

    def _places(self, positions: Offsets) -> tuple[Offsets, Indices]:
        starts = np.searchsorted(positions, self.file_starts)
        firsts = np.repeat(self.file_starts, np.diff(starts, append=len(positions)))
        return starts, (positions - firsts + 1).astype(np.int32)


def without_views(table: pa.Table) -> pa.Table:
    """Arrow cannot pick rows from views, in which Polars stores text."""
    plain = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
    columns = [field.with_type(plain.get(field.type, field.type)) for field in table.schema]
    return table.cast(pa.schema(columns, table.schema.metadata))


def _parquet_path(given: object, format_name: str | None) -> Location:
    if not isinstance(given, str | os.PathLike):
        raise InputError("On a cluster, give the detections as the path of a Parquet file or folder.")
    if not (path := located(given)).exists():
        raise InputError(f"{path}: there is no such file or folder. Check the path of the detections.")
    if (found := format_name or recognise(path, ReadOptions(side="detections"))) != "parquet":
        raise InputError(
            f"{path}: a cluster reads detections from Parquet only, and these are {found}. "
            "Score them without a cluster, or convert them to Parquet."
        )
    return path


def _group_sizes(path: Location) -> list[int]:
    with opened_parquet(path) as file:
        return [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
