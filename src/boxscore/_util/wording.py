"""How messages count, list and quote things."""

import re
from collections.abc import Collection
from itertools import islice


def format_list(items: Collection[object], limit: int = 5) -> str:
    """List the first few items, as in `a, b, c and 7 more`."""
    shown = ", ".join(str(item) for item in islice(items, limit))
    return f"{shown} and {len(items) - limit:,} more" if len(items) > limit else shown


def counted(count: int, noun: str) -> str:
    """Give a count with its noun, as in `1 box` or `1,200 classes`."""
    ending = "" if count == 1 else "es" if noun.endswith(("s", "x")) else "s"
    return f"{count:,} {noun}{ending}"


def in_memory(role: str) -> str:
    """Name an input that has no file after its role, as in `detections`.

    It is quoted as an argument is, so that it stands wherever a file's name does: as a singular subject, and
    at the start of a sentence.
    """
    return f"`{role}`"


def printable(text: str) -> str:
    """Spell out the characters that a terminal or an SVG would act on or choke on."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", lambda found: ascii(found[0])[1:-1], text)
