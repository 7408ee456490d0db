"""Telling whether a caller has overridden a method that the engine would otherwise never call."""

from collections.abc import Callable
from typing import Any, TypeVar

Method = TypeVar("Method", bound=Callable[..., Any])

_ORIGINALS: set[object] = set()


def skippable(method: Method) -> Method:
    """Mark a method that need not be called as long as nobody overrides it."""
    _ORIGINALS.add(method)
    return method


def is_replaced(instance: object, *names: str) -> bool:
    """Return whether a subclass, a patch or the instance has its own version of any of these methods."""
    return any(getattr(getattr(instance, name), "__func__", None) not in _ORIGINALS for name in names)
