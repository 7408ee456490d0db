from typing import Generic, TypeVar

_K = TypeVar("_K")
_V = TypeVar("_V")

class unordered_map(Generic[_K, _V]):  # noqa: N801
    def __getitem__(self, key: _K) -> _V: ...
    def __setitem__(self, key: _K, value: _V) -> None: ...
