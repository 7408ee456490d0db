"""Arrays, lists and PyTorch tensors brought to NumPy, with one transfer for all that share a device."""

import sys
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray


def joined(values: Sequence[Any]) -> NDArray[Any]:
    """Return a new array of the values, end to end along their first axis."""
    if len(values) == 1:
        return np.array(_on_host(values[0]))
    if (types := set(map(type, values))) != {np.ndarray}:
        if all(map(_is_tensor_type, types)) and _are_alike(values):
            return _on_host(sys.modules["torch"].cat(values))
        values = separate(values)
    return np.concatenate(values) if values else np.empty(0)


def separate(values: Sequence[Any]) -> list[NDArray[Any]]:
    """Return each of values that may differ in shape. The arrays may share the caller's memory."""
    arrays = list(values)
    groups: dict[object, list[int]] = {}
    for index, value in enumerate(values):
        if _is_tensor_type(type(value)) and value.device.type != "cpu":
            groups.setdefault((value.device, value.dtype), []).append(index)
    for indices in groups.values():
        flat = [values[index].reshape(-1) for index in indices]
        pieces = np.split(joined(flat), list(accumulate(map(len, flat[:-1]))))
        for index, piece in zip(indices, pieces, strict=True):
            arrays[index] = piece.reshape(values[index].shape)
    return [_on_host(array) for array in arrays]


def _is_tensor_type(kind: type) -> bool:
    # Whoever holds a tensor has imported PyTorch.
    return issubclass(kind, getattr(sys.modules.get("torch"), "Tensor", ()))


def _are_alike(tensors: Sequence[Any]) -> bool:
    # Joining unlike types would round integers to the narrowest float among them.
    return len({(tensor.device, tensor.dtype) for tensor in tensors}) == 1


def _on_host(value: Any) -> NDArray[Any]:
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        # NumPy has no bfloat16 or float8. Every such value is exact in float32.
        value = (value.float() if value.is_floating_point() and value.element_size() < 4 else value).numpy()
    return np.asarray(value)
