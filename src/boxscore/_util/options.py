"""Options that are declared once, as the keys of a `TypedDict`, for the keyword, the flag and the docs."""

import inspect
import os
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any, Literal, TypeVar, get_args, get_origin

import numpy as np

from boxscore._util.errors import InputError, unknown_name
from boxscore._util.files import PathLike
from boxscore._util.frozen import frozen
from boxscore._util.messages import Remedy

Function = TypeVar("Function", bound=Callable[..., Any])


@frozen
class Option:
    """Annotates a key. Its type says whether it is a switch, a path or one of some choices."""

    help: str
    metavar: str | None = None
    """What stands for the value in the command's help."""
    type: Any = None

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.type) if get_origin(self.type) is Literal else ()

    @property
    def is_switch(self) -> bool:
        return self.type is bool

    @property
    def names_a_file(self) -> bool:
        """Whether text that is given for it is a path. It may take other types too."""
        return self.metavar in ("FILE", "DIR")

    @property
    def is_path(self) -> bool:
        return bool(self.type == PathLike)


@cache
def options_of(declaration: type) -> Mapping[str, Option]:
    """Return the options of a `TypedDict` whose keys are `Annotated[type | None, Option(...)]`."""
    options = {}
    for name, annotated in declaration.__annotations__.items():
        optional, option = get_args(annotated)
        first, *others = (kind for kind in get_args(optional) if kind is not type(None))
        for other in others:
            first |= other
        options[name] = replace(option, type=first)
    return options


def checked(declaration: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that are set. A value that could not be followed is refused."""
    options = options_of(declaration)
    if unknown := given.keys() - options.keys():
        raise TypeError(str(unknown_name("keyword argument", min(unknown), options)))
    chosen = {name: value for name, value in given.items() if value is not None}
    for name, value in chosen.items():
        option = options[name]
        if option.choices and not (isinstance(value, str) and value in option.choices):
            raise unknown_name(name, value, option.choices)
        if option.is_switch:
            chosen[name] = switch(name, value)
        if option.type is str and not isinstance(value, str):
            raise InputError(Remedy(name, sentence="{} must be text,"), f"not {value!r:.60}.")
        if option.is_path and not isinstance(value, str | os.PathLike):
            raise InputError(Remedy(name, sentence="{} must be a path,"), f"not {value!r:.60}.")
    return chosen


def switch(name: str, value: object) -> bool:
    """Return True or False. Text is refused, since "false" would count as true."""
    if not (isinstance(value, int | np.bool_ | np.integer) and value in (0, 1)):
        raise InputError(f"`{name}` must be True or False, not {value!r:.60}.")
    return bool(value)


def documented(declaration: type, *names: str) -> Callable[[Function], Function]:
    """Spell out a function's `**options`, all or the named ones, in its signature and its docstring."""
    options = {name: each for name, each in options_of(declaration).items() if name in names or not names}

    def document(function: Function) -> Function:
        signature = inspect.signature(function)
        *parameters, _ = signature.parameters.values()
        parameters += (
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in options
        )
        function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        entries = "\n".join(f"{name}: {explanation(option)}" for name, option in options.items())
        function.__doc__ = f"{inspect.getdoc(function)}\n\nOptions:\n{textwrap.indent(entries, '    ')}"
        return function

    return document


def explanation(option: Option) -> str:
    return option.help + (f" One of {', '.join(option.choices)}." if option.choices else "")
