"""What a check finds."""

from collections.abc import Iterable
from dataclasses import dataclass

from boxscore.data.errors import InputError


@dataclass(frozen=True)
class Problem:
    message: str
    """What was found and where, and what to do about it."""
    fatal: bool = True
    """Whether a score would be wrong, rather than only in need of a remark."""


def refuse_fatal(problems: Iterable[Problem]) -> tuple[str, ...]:
    """Raise the first fatal problem, or else return the others as warnings."""
    warnings = []
    for problem in problems:
        if problem.fatal:
            raise InputError(problem.message)
        warnings.append(problem.message)
    return tuple(warnings)
