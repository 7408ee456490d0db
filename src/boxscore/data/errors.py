"""What boxscore raises, and how its messages list things."""

import re
from collections.abc import Collection, Iterable
from itertools import islice


class InputError(ValueError):
    """Files, arrays or settings that cannot be scored. The message says where, why and what to do."""


def some(items: Collection[object], limit: int = 5) -> str:
    """List the first few items, as in `a, b, c and 7 more`."""
    shown = ", ".join(str(item) for item in islice(items, limit))
    return f"{shown} and {len(items) - limit:,} more" if len(items) > limit else shown


def counted(count: int, noun: str) -> str:
    """Give a count with its noun, as in `1 box` or `1,200 classes`."""
    ending = "" if count == 1 else "es" if noun.endswith(("s", "x")) else "s"
    return f"{count:,} {noun}{ending}"


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> InputError:
    """Build the error for a name that is not among the valid ones."""
    from difflib import get_close_matches

    choices = list(valid)
    close = get_close_matches(str(name), choices, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {some(choices, 20)}.")


def printable(text: str) -> str:
    """Spell out the characters that a terminal or an SVG would act on or choke on."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", lambda found: ascii(found[0])[1:-1], text)
