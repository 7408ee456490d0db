"""Messages whose remedies are kept as options and values, so that each interface words them its own way."""

import json
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Self

Spelling = Callable[[str, object], str]
"""Writes an option and its value as the user would give them."""


@dataclass(frozen=True)
class Remedy:
    """An option that mends what a message is about."""

    option: str
    value: object = None
    """None where only the user knows it, as with the path of a file."""
    sentence: str = "Pass {}."
    """The advice, with `{}` in place of the option."""


def as_keyword(option: str, value: object) -> str:
    if value is None:
        return f"`{option}`"
    return f"{option}={value if isinstance(value, bool) else json.dumps(value, ensure_ascii=False)}"


SPELLING: ContextVar[Spelling] = ContextVar("spelling", default=as_keyword)
"""How text that is laid out for the terminal words its remedies. The command sets it while it runs."""


class Message(str):
    """Sentences and remedies. As text, it words the remedies as Python keywords."""

    parts: tuple[str | Remedy, ...]

    def __new__(cls, *given: str | Remedy) -> Self:
        parts = tuple(part for each in given for part in getattr(each, "parts", [each]) if part)
        message = super().__new__(cls, _joined(parts, as_keyword))
        message.parts = parts
        return message

    @property
    def finding(self) -> str:
        """What was found, without the remedies."""
        return " ".join(part for part in self.parts if isinstance(part, str))

    @property
    def remedies(self) -> tuple[Remedy, ...]:
        return tuple(part for part in self.parts if isinstance(part, Remedy))

    def worded(self, spell: Spelling) -> str:
        return _joined(self.parts, spell)

    def without(self, *options: str) -> "Message":
        """Leave out the advice on options that the caller does not have."""
        return Message(*(part for part in self.parts if isinstance(part, str) or part.option not in options))


def either(option: str, values: Iterable[object], opening: str = "Pass") -> list[Remedy]:
    """Offer several values of one option, as in `Pass A or B.`"""
    listed = list(values)
    return [
        Remedy(option, value, f"{'or' if index else opening} {{}}{'.' * (index == len(listed) - 1)}")
        for index, value in enumerate(listed)
    ]


def _joined(parts: Iterable[str | Remedy], spell: Spelling) -> str:
    return " ".join(
        part if isinstance(part, str) else part.sentence.format(spell(part.option, part.value))
        for part in parts
    )
