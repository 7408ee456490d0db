"""Arrays, lists and PyTorch tensors brought to NumPy, with one transfer for all that share a device."""

import sys
from collections.abc import Sequence
from itertools import accumulate
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray


def joined(values: Sequence[Any]) -> NDArray[Any]:
    """Return a new array of the values, end to end along their first axis."""
    if set(map(type, values)) == {np.ndarray}:
        return np.concatenate(values)
    if _alike_tensors(values):
        return _on_host(sys.modules["torch"].cat(values))
    return np.concatenate([_on_host(value) for value in values])


def separate(values: Sequence[Any]) -> list[NDArray[Any]]:
    """Return each of values that may differ in shape. The arrays may share the caller's memory."""
    if not _alike_tensors(values) or values[0].device.type == "cpu":
        return [_on_host(value) for value in values]
    ends = list(accumulate(prod(value.shape) for value in values))
    pieces = np.split(joined([value.reshape(-1) for value in values]), ends[:-1])
    return [piece.reshape(value.shape) for piece, value in zip(pieces, values, strict=True)]


def _alike_tensors(values: Sequence[Any]) -> bool:
    # Whoever holds a tensor has imported PyTorch. Joining unlike types would round to the narrower float.
    torch = sys.modules.get("torch")
    return (
        torch is not None
        and all(isinstance(value, torch.Tensor) for value in values)
        and len({(value.device, value.dtype) for value in values}) == 1
    )


def _on_host(value: Any) -> NDArray[Any]:
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        # NumPy has no bfloat16 or float8. Every such value is exact in float32.
        value = (value.float() if value.is_floating_point() and value.element_size() < 4 else value).numpy()
    return np.asarray(value)
