"""A dataclass that is quick to define. A command defines some sixty before it starts."""

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar, dataclass_transform

Instance = TypeVar("Instance")


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[Instance]) -> type[Instance]:
    """Make a dataclass that is equal only to itself, and that the type checker keeps from being changed.

    `dataclass(frozen=True)` compiles four methods for each class, and a docstring. This compiles one.
    """
    cls.__doc__ = cls.__doc__ or cls.__name__
    if "__repr__" not in vars(cls):
        setattr(cls, "__repr__", _spelt)  # noqa: B010
    return dataclass(eq=False, repr=False)(cls)


def _spelt(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__name__}({', '.join(shown)})"
