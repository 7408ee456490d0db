"""What boxscore raises."""

from collections.abc import Iterable

from boxscore._util.messages import Message, Remedy
from boxscore._util.wording import format_list


class InputError(ValueError):
    """Files, arrays or settings that cannot be scored. The message says where, why and what to do."""

    def __init__(self, *parts: str | Remedy) -> None:
        self.message = Message(*parts)
        super().__init__(self.message)


class InputWarning(UserWarning):
    """Input that was scored, although something about it puts the number in doubt."""


def unknown_name(kind: str, name: object, valid: Iterable[str], limit: int = 20) -> InputError:
    """Build the error for a name that is not among the valid ones."""
    from difflib import get_close_matches

    choices = list(valid)
    close = get_close_matches(str(name), choices, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {format_list(choices, limit)}.")
