# cython: boundscheck=True
"""Kernel: fields from a list that has one dict an image, as a training loop holds them.

It is compiled whole, because a loop may call it for every image.
"""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Any

import cython
import numpy as np
from numpy.typing import NDArray

from boxscore._util.arrays import Floats, Offsets
from boxscore._util.errors import InputError
from boxscore._util.tensors import joined, separate
from boxscore._util.wording import counted, format_list
from boxscore.tables.catalogues import Key
from boxscore.tables.keys import as_key
from boxscore.tables.masks import encode_dense

Numbers = NDArray[Any]
_PLAIN = (bool, int, float, str, list, tuple)

ABSENT = cython.declare(cython.int, -1)


@cython.final
@cython.cclass
class Samples:
    """`preds` or `targets`. Each field comes out as one new array, with an entry for each label."""

    name: str = cython.declare(str, visibility="readonly")
    counts: list[int] = cython.declare(list, visibility="readonly")
    _samples: list[Any]
    _getters: list[Any]
    _label_field: str

    def __init__(self, name: str, samples: Any, label_field: str = "labels") -> None:
        try:
            self._samples = list(samples)  # An iterator can be walked only once.
            self._getters = [sample.get for sample in self._samples]
        except (AttributeError, TypeError):
            raise InputError(
                f"`{name}` must be a list with one dict for each image, not {samples!r:.60}."
            ) from None
        self.name, self._label_field = name, label_field
        self.counts = self._lengths(label_field, self._values(label_field))
        if ABSENT in self.counts:
            if label_field == "labels":
                raise self._lacking(self.counts.index(ABSENT), label_field)
            self.counts = [max(count, 0) for count in self.counts]

    def labelled_by(self, field: str) -> Any:
        """Return the same images, with another list of labels, which any of them may lack."""
        return Samples(self.name, self._samples, field)

    def has(self, field: str) -> bool:
        return any(value is not None for value in self._values(field))

    def labels(self) -> Offsets:
        field = self._label_field
        labels = self._column(field, self._values(field))
        if labels.dtype.kind == "f":
            whole = (abs(labels) <= 2.0**53) & (labels == labels.round())
            if not whole.all():
                raise InputError(
                    f"{self.name}: `{field}` must be whole numbers, but one is {labels[~whole][0]}."
                )
        return labels.astype(np.int64, copy=False)

    def numbers(self, field: str, default: Any = None) -> Floats:
        """Return one number an object. An image without the field gets the default, if there is one."""
        values = self._values(field)
        lengths = self._lengths(field, values)
        if default is not None and ABSENT in lengths:
            if max(lengths) == ABSENT:
                return np.full(sum(self.counts), default, np.float64)
            for index, count in enumerate(self.counts):
                if values[index] is None:
                    values[index], lengths[index] = [default] * count, count
        self._require_counts(field, lengths)
        return self._column(field, values).astype(np.float64, copy=False)

    def fields(self) -> frozenset[Any]:
        """Return the names that any image has."""
        return frozenset().union(*self._samples)

    def extras(self, known: Any) -> list[dict[str, Any]]:
        """Return each image's other fields that are a scalar or a flat list, as Python values."""
        found = []
        for sample in self._samples:
            flat = {
                name: sample[name]
                for name in sample
                if name not in known and getattr(sample[name], "ndim", 0) <= 1
            }
            values = (
                (name, value.tolist() if hasattr(value, "tolist") else value) for name, value in flat.items()
            )
            found.append(
                {
                    name: list(value) if isinstance(value, (list, tuple)) else value
                    for name, value in values
                    if isinstance(value, _PLAIN)
                }
            )
        return found

    def shapes(self, field: str) -> Any:
        """Return dense masks as run lengths, and other shapes as they are given."""
        values = self._values(field)
        self._require_counts(field, self._lengths(field, values))
        return self._masks(values) if field == "masks" else self._joined(field, values)

    def image_ids(self) -> list[Key] | None:
        values = self._values("image_id")
        if all(type(value) is int or type(value) is str for value in values):
            return values
        if not self.has("image_id"):
            return None
        try:
            arrays = separate(values)
        except ValueError:
            raise InputError(f"{self.name}: each `image_id` must be one whole number or text.") from None
        ids = []
        for index, array in enumerate(arrays):
            if (key := as_key(array.item()) if array.size == 1 else None) is None:
                raise InputError(
                    f"{self.name}[{index}]: `image_id` must be a whole number or text, not "
                    f"{values[index]!r:.60}. Give an id to every image or to none."
                )
            ids.append(key)
        return ids

    @cython.cfunc
    def _values(self, field: str) -> list[Any]:
        return [get(field) for get in self._getters]

    @cython.cfunc
    def _lengths(self, field: str, values: list[Any]) -> list[int]:
        try:
            return [ABSENT if value is None else len(value) for value in values]
        except TypeError:
            raise InputError(
                f"{self.name}: `{field}` must have an entry for each object, also in an image with only one."
            ) from None

    @cython.cfunc
    def _require_counts(self, field: str, lengths: list[int]) -> None:
        if lengths == self.counts:
            return
        for index, (length, count) in enumerate(zip(lengths, self.counts, strict=True)):
            if length == ABSENT and count:
                raise self._lacking(index, field)
            if length not in (ABSENT, count):
                raise InputError(
                    f"{self.name}[{index}] has {counted(count, 'label')}, but {length} of `{field}`."
                )

    @cython.cfunc
    def _lacking(self, index: int, field: str) -> Any:
        found = format_list([f"`{name}`" for name in self._samples[index]], 10) or "nothing"
        first = "predictions come first, then the targets" if self.name == "preds" else "truth comes first"
        hint = f" The {first}." if field == "scores" else ""
        return InputError(f"{self.name}[{index}] has no `{field}`; it has {found}.{hint}")

    @cython.cfunc
    def _occupied(self, values: list[Any]) -> list[Any]:
        """Leave out the images without objects, whose fields come in any shape and type."""
        return [values[index] for index in range(len(values)) if self.counts[index]]

    @cython.cfunc
    def _joined(self, field: str, values: list[Any]) -> Any:
        try:
            array = joined(self._occupied(values))
        except (TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"{self.name}: cannot join the images' `{field}`: {error}") from None
        if array.dtype.kind not in "biuf":
            hint = " Give the classes' names with `names`." if field == "labels" else ""
            raise InputError(
                f"{self.name}: `{field}` must hold numbers, not {array.ravel()[:3].tolist()!r:.60}.{hint}"
            )
        return array

    @cython.cfunc
    def _column(self, field: str, values: list[Any]) -> Numbers:
        column: Numbers = self._joined(field, values)
        if column.ndim != 1:
            raise InputError(
                f"{self.name}: `{field}` must be one number an object, not of the shape {column.shape}."
            )
        return column

    @cython.cfunc
    def _masks(self, values: list[Any]) -> Any:
        try:
            stacks = separate(self._occupied(values))
            # Mask R-CNN gives (n, 1, height, width).
            stacks = [stack[:, 0] if stack.ndim == 4 and stack.shape[1] == 1 else stack for stack in stacks]
            return encode_dense([plane for stack in stacks for plane in stack])
        except (TypeError, ValueError) as error:
            raise InputError(f"{self.name}: {error}") from None


def fingerprints(
    columns: Sequence[tuple[Any, Any]], optional: dict[str, Any], counts: list[int]
) -> list[bytes]:
    """Hash each image's rows. A column is an array, and how many of its rows each image has.

    An `optional` column counts only in the images where it says anything, since a batch may lack it.
    """
    pieces: list[list[bytes]] = [[] for _ in counts]
    for array, own_counts in columns:
        for own, piece in zip(pieces, _cut(array, own_counts), strict=True):
            own.append(piece)
    # An image without objects comes with more or fewer empty columns, depending on the rest of its batch.
    joined = [b"|".join(own).rstrip(b"|") for own in pieces]
    for name, array in optional.items():
        for index, piece in enumerate(_cut(array if array.dtype.kind == "b" else np.fmax(array, 0), counts)):
            if piece.strip(b"\0"):
                joined[index] += name.encode() + piece
    return [blake2b(content, digest_size=16).digest() for content in joined]


@cython.cfunc
def _cut(array: Any, counts: list[int]) -> list[bytes]:
    content: bytes = array.tobytes()
    start: cython.Py_ssize_t = 0
    row_size: cython.Py_ssize_t = len(content) // max(len(array), 1)
    pieces = []
    for count in counts:
        size: cython.Py_ssize_t = row_size * count
        pieces.append(content[start : start + size])
        start += size
    return pieces
