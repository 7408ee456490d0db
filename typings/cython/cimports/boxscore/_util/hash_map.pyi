from typing import Generic, TypeVar

_K = TypeVar("_K")
_V = TypeVar("_V")

class HashMap(Generic[_K, _V]):
    def entry(self, key: _K) -> _V: ...
    def clear(self) -> None: ...
