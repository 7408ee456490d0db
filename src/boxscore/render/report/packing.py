"""Columns as the compact bytes that `page/scripts/packing.js` reads."""

import json
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray


def packed(fields: Mapping[str, Any]) -> bytes:
    """Deflate a line of JSON, followed by the fields that are arrays.

    Each array is written as the first byte of every value, then the second, and so on. High bytes and sorted
    scores then form long runs, and looking for nothing but runs is several times as fast.
    """
    columns = {name: _narrowed(value) for name, value in fields.items() if isinstance(value, np.ndarray)}
    header = {
        "values": {name: value for name, value in fields.items() if name not in columns},
        "columns": [[name, column.dtype.name, len(column)] for name, column in columns.items()],
    }
    deflater = zlib.compressobj(strategy=zlib.Z_RLE if columns else zlib.Z_DEFAULT_STRATEGY)
    pieces = [deflater.compress(json.dumps(header, separators=(",", ":"), allow_nan=False).encode() + b"\n")]
    for column in columns.values():
        for plane in column.view(np.uint8).reshape(-1, column.itemsize).T:
            pieces += deflater.compress(plane.tobytes()), deflater.flush(zlib.Z_BLOCK)
    return b"".join([*pieces, deflater.flush()])


def _narrowed(column: NDArray[Any]) -> NDArray[Any]:
    if column.dtype.kind == "f":
        return np.ascontiguousarray(column.ravel(), "<f8")
    low, high = int(column.min(initial=0)), int(column.max(initial=0))
    kind = next(
        kind
        for kind in ("u1", "<u2", "<i2", "<i4")
        if np.iinfo(kind).min <= low <= high <= np.iinfo(kind).max
    )
    return np.ascontiguousarray(column.ravel(), kind)
