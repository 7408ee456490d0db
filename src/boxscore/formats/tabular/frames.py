"""pandas, Polars and Arrow frames, with the columns that a CSV file has."""

from typing import Any

import pyarrow as pa

from boxscore._util.errors import InputError
from boxscore.formats.helpers.arrow import check_text
from boxscore.formats.records.values import column_of
from boxscore.formats.tabular.sheet import with_origin


def table_of_frame(frame: Any, name: str) -> pa.Table:
    """Return a pandas, Polars or Arrow frame as a table that messages call `name`."""
    if type(frame).__module__.startswith("pandas") and hasattr(frame, "columns"):
        if any(frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        columns = [_of_series(series, name) for _, series in frame.items()]
        return with_origin(pa.table(columns, names=list(map(str, frame.columns))), name)
    try:
        table = pa.table(frame)
    except (TypeError, ValueError, pa.ArrowException):
        raise InputError(
            f"Cannot read {name} from a {type(frame).__name__}. "
            "Give a path, COCO records, or a pandas, Polars or Arrow frame."
        ) from None
    check_text(name, table)
    return with_origin(table, name)


def _of_series(series: Any, name: str) -> pa.Array:
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
        # It holds values of several types, or matrices.
        return column_of(series.astype(object).where(series.notna(), None).tolist(), name)
