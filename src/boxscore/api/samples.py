"""Reading fields from a list that has one dict an image, as a training loop holds them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boxscore.data.arrays import Offsets
from boxscore.data.catalogues import Key
from boxscore.data.errors import InputError, counted, some
from boxscore.data.keys import as_key
from boxscore.data.masks import encode_dense
from boxscore.data.shapes import Masks
from boxscore.data.tensors import joined, separate

Sample = Any
"""One image's fields by name, each an array, a list or a tensor."""


class Samples:
    """`preds` or `targets`. Each field comes out as one new array, with an entry for each of `labels`."""

    def __init__(self, name: str, samples: Sequence[Sample], labels: str = "labels") -> None:
        if not isinstance(samples, Sequence) or not all(hasattr(sample, "get") for sample in samples):
            raise InputError(f"`{name}` must be a list with one dict for each image, not {samples!r:.60}.")
        self.name, self.samples, self.label_field = name, samples, labels
        self.counts = self._lengths(labels, self._values(labels))

    def has(self, field: str) -> bool:
        return any(sample.get(field) is not None for sample in self.samples)

    def require(self, field: str) -> None:
        for index, sample in enumerate(self.samples):
            if sample.get(field) is None:
                raise self._lacking(index, field)

    def labels(self) -> Offsets:
        labels = self._column(self.label_field)
        if (
            labels.dtype.kind == "f"
            and (wrong := ~((abs(labels) <= 2.0**53) & (labels == labels.round()))).any()
        ):
            raise InputError(
                f"{self.name}: `{self.label_field}` must be whole numbers, but one is {labels[wrong][0]}."
            )
        return labels.astype(np.int64, copy=False)

    def numbers(self, field: str, default: float | None = None) -> NDArray[np.float64]:
        """Return one number an object. An image without the field gets the default, if there is one."""
        if default is None:
            return self._column(field).astype(np.float64, copy=False)
        numbers = np.full(sum(self.counts), default, np.float64)
        stated = [sample.get(field) is not None for sample in self.samples]
        if any(stated):
            numbers[np.repeat(stated, self.counts)] = self._column(field, stated)
        return numbers

    def shapes(self, field: str) -> Any:
        """Return dense masks as run lengths, and other shapes as they are given."""
        return self._masks() if field == "masks" else self._joined(field, self._entries(field))

    def image_ids(self) -> list[Key] | None:
        values = self._values("image_id")
        if set(map(type, values)) <= {int, str}:
            return values
        if not self.has("image_id"):
            return None
        ids = []
        for index, array in enumerate(separate(values)):
            if (key := as_key(array.item()) if array.size == 1 else None) is None:
                raise InputError(
                    f"{self.name}[{index}]: `image_id` must be a whole number or text, not "
                    f"{values[index]!r:.60}. Give an id to every image or to none."
                )
            ids.append(key)
        return ids

    def _values(self, field: str) -> list[Any]:
        return [sample.get(field) for sample in self.samples]

    def _lengths(self, field: str, values: list[Any]) -> list[int]:
        lengths = []
        for value in values:
            try:
                lengths.append(0 if value is None else len(value))
            except TypeError:
                raise InputError(
                    f"{self.name}[{len(lengths)}]: `{field}` must have an entry for each object, "
                    f"but is {value!r:.60}."
                ) from None
        return lengths

    def _entries(self, field: str, stated: list[bool] | None = None) -> list[Any]:
        """Return the field of each image that has objects. Empty ones come in any shape and type."""
        values = self._values(field)
        lengths = self._lengths(field, values)
        if lengths != self.counts:
            for index, (length, count) in enumerate(zip(lengths, self.counts, strict=True)):
                if length == count or (stated and not stated[index]):
                    continue
                if values[index] is None:
                    raise self._lacking(index, field)
                raise InputError(
                    f"{self.name}[{index}] has {counted(count, 'label')}, but {length} of `{field}`."
                )
        return [value for value, length in zip(values, lengths, strict=True) if length]

    def _lacking(self, index: int, field: str) -> InputError:
        found = some([f"`{name}`" for name in self.samples[index]], 10) or "nothing"
        hint = " The predictions come first, then the targets." if field == "scores" else ""
        return InputError(f"{self.name}[{index}] has no `{field}`; it has {found}.{hint}")

    def _joined(self, field: str, entries: list[Any]) -> NDArray[Any]:
        try:
            array = joined(entries) if entries else np.empty(0)
        except (TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"{self.name}: cannot join the images' `{field}`: {error}") from None
        if not np.can_cast(array.dtype, np.float64, "same_kind"):
            hint = " Give the classes' names with `names`." if field == "labels" else ""
            raise InputError(f"{self.name}: `{field}` must hold numbers, not {array.flat[0]!r:.60}.{hint}")
        return array

    def _column(self, field: str, stated: list[bool] | None = None) -> NDArray[Any]:
        column = self._joined(field, self._entries(field, stated))
        if column.ndim != 1:
            raise InputError(
                f"{self.name}: `{field}` must be one number an object, not of the shape {column.shape}."
            )
        return column

    def _masks(self) -> Masks:
        entries = self._entries("masks")
        try:
            # Mask R-CNN gives (n, 1, height, width).
            stacks = [stack[:, 0] if stack.shape[1:-2] == (1,) else stack for stack in separate(entries)]
            return encode_dense([plane for stack in stacks for plane in stack])
        except (TypeError, ValueError) as error:
            raise InputError(f"{self.name}: {error}") from None
