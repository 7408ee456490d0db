"""Errors that name what faster-coco-eval has and its drop-in lacks."""

from collections.abc import Collection
from typing import Never

from boxscore._util.errors import InputError
from boxscore._util.wording import format_list


def message(what: str) -> str:
    return f"boxscore's drop-in for faster-coco-eval has no {what}. Do without it, or use the real library."


def refuse_options(function: str, options: Collection[str]) -> None:
    if options:
        raise InputError(message(f"{format_list([f'`{name}`' for name in options])} in {function}"))


class NamesWhatIsMissing:
    def __getattr__(self, name: str) -> Never:
        raise AttributeError(message(f"`{type(self).__name__}.{name}`"))
