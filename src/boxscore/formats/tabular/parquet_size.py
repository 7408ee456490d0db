"""Refusing a small Parquet file that would unpack to gigabytes, before it is read.

Arrow has no such limit, and the footer's sizes leave out repeats: one long text in every row is stored
once. The check takes 2 ms on the 500,000 rows of the `formats` benchmark.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ColumnChunkMetaData, ParquetFile

from boxscore._util.errors import InputError
from boxscore._util.files import Location
from boxscore.formats.helpers.contents import MAX_PACKING, most_unpacked_bytes
from boxscore.tables.objects import check_row_count

_VALUE_BYTES = 8
_FEWEST_ROWS, _MOST_ROWS = 16, 1 << 16


def check_unpacked_size(path: Location, file: ParquetFile, groups: Sequence[int]) -> None:
    check_row_count(path, sum(file.metadata.row_group(group).num_rows for group in groups))
    most, columns = most_unpacked_bytes(path), range(len(file.schema))
    sizes = chain(
        (_footer_bytes(file, groups, column) for column in columns),
        chain.from_iterable(_repeated_text_bytes(path, file, groups, column, most) for column in columns),
    )
    if any(total > most for total in accumulate(sizes)):
        raise InputError(
            f"{path} unpacks to more than {MAX_PACKING} times its size. "
            "If it is sound, keep only the columns that are needed, or save it as CSV."
        )


def _footer_bytes(file: ParquetFile, groups: Sequence[int], column: int) -> int:
    """Return a column's size by the footer. A run of one value is stored once, so values are counted too."""
    width = max(file.schema.column(column).length, _VALUE_BYTES)
    chunks = (file.metadata.row_group(group).column(column) for group in groups)
    return sum(max(chunk.total_uncompressed_size, width * chunk.num_values) for chunk in chunks)


def _repeated_text_bytes(
    path: Location, file: ParquetFile, groups: Sequence[int], column: int, most: int
) -> Iterator[int]:
    """Yield the unpacked size of each batch of a text column, unless the footer shows it to be small."""
    if file.schema.column(column).physical_type != "BYTE_ARRAY":
        return
    # A text that is stored plainly takes what the footer states.
    groups = [
        group for group in groups if _stores_repeats_once(file.metadata.row_group(group).column(column))
    ]
    chunks = [file.metadata.row_group(group).column(column) for group in groups]
    longest = max((chunk.total_uncompressed_size for chunk in chunks), default=0)
    if longest * sum(chunk.num_values for chunk in chunks) <= most // len(file.schema):
        return
    # Arrow can leave a dictionary packed, but must unpack delta encoding, so that is read in small batches.
    is_delta = any(encoding.startswith("DELTA") for chunk in chunks for encoding in chunk.encodings)
    rows = min(max(most // longest, _FEWEST_ROWS), _MOST_ROWS) if is_delta else _MOST_ROWS
    name = file.schema.column(column).path
    with (
        path.open("rb") as source,
        ParquetFile(
            source, metadata=file.metadata, pre_buffer=False, read_dictionary=[] if is_delta else [name]
        ) as packed,
    ):
        # Each group has its own dictionary, and older Arrow cannot nest two of them in one batch.
        for group in groups:
            for batch in packed.iter_batches(rows, [group], [name], use_threads=False):
                yield sum(map(_unpacked_bytes, batch.columns))


def _stores_repeats_once(chunk: ColumnChunkMetaData) -> bool:
    return any(
        encoding.endswith("DICTIONARY") or encoding == "DELTA_BYTE_ARRAY" for encoding in chunk.encodings
    )


def _unpacked_bytes(cells: pa.Array) -> int:
    if pa.types.is_dictionary(cells.type):
        return pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0
    if pa.types.is_struct(cells.type):
        return sum(map(_unpacked_bytes, cells.flatten()))
    return _unpacked_bytes(cells.values) if pa.types.is_nested(cells.type) else int(cells.nbytes)
