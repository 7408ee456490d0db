"""What a check finds, and what becomes of it."""

import warnings
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from boxscore._util.errors import InputError, InputWarning
from boxscore._util.messages import Message, Remedy
from boxscore.engine.result import Result

_AS_IS = Remedy("as_is", True, "To score the input as it is, pass {}.")


@dataclass(frozen=True)
class Problem:
    """Something that is wrong with the input."""

    message: Message
    """What was found and where. Its `remedies` hold the options that mend it, each with its value."""
    fatal: bool = True
    """Whether a score would be wrong, so that none is given."""
    doubtful: bool = False
    """Whether it puts a score in doubt, rather than only calling for a remark."""
    overruled_by: tuple[str, ...] = ()
    """The options with which the user can have the input scored all the same."""

    def given(self, options: Collection[str]) -> "Problem":
        """Return the problem as it stands under these options. The user's word outranks evidence."""
        if not self.fatal or not self.overruled_by:
            return self
        if (option := next((name for name in self.overruled_by if name in options), None)) is None:
            return replace(self, message=Message(self.message, _AS_IS))
        if option == "as_is":
            return doubt(self.message)
        return doubt(self.message.finding, Remedy(option, sentence="Check {}, which was followed."))


def fault(*parts: str | Remedy) -> Problem:
    """Input that cannot be scored."""
    return Problem(Message(*parts))


def misreading(*parts: str | Remedy, proven: bool = True, settled_by: str = "as_is") -> Problem:
    """Evidence that the input means something else than was read. If it is not proof, it is a doubt."""
    return Problem(Message(*parts), overruled_by=(settled_by, "as_is")) if proven else doubt(*parts)


def doubt(*parts: str | Remedy) -> Problem:
    return Problem(Message(*parts), fatal=False, doubtful=True)


def remark(*parts: str | Remedy) -> Problem:
    return Problem(Message(*parts), fatal=False)


def refuse_fatal(problems: Iterable[Problem]) -> tuple[str, ...]:
    """Raise the first fatal problem, or else return the others as warnings."""
    messages = []
    for problem in problems:
        if problem.fatal:
            raise InputError(problem.message)
        messages.append(problem.message)
    return tuple(messages)


def with_problems(result: Result, problems: Collection[Problem], *, as_is: bool) -> Result:
    """Raise the first fatal problem, or else return the result with the others as its warnings."""
    doubts = tuple(problem.message for problem in problems if problem.doubtful)
    every = dict.fromkeys((*doubts, *result.warnings, *refuse_fatal(problems)))
    return replace(result, warnings=tuple(every), doubts=doubts, as_is=as_is)


def warn_of(doubts: Iterable[str]) -> None:
    """Raise Python warnings on behalf of the caller's caller. A program may never read a result's own."""
    for message in doubts:
        warnings.warn(str(message), InputWarning, stacklevel=3)
