"""Numbers, flags, classes and image names, as annotation tools and people spell them."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import cycle
from typing import Any

import numpy as np

from boxscore._util.arrays import Floats, Indices
from boxscore.tables.catalogues import Key
from boxscore.tables.schema import SPLITS, plain_name

FLAGS = {
    **dict.fromkeys(("1", "1.0", "1,0", "true", "yes", "y", "t"), True),
    # Open Images writes -1 for "not checked".
    **dict.fromkeys(("0", "0.0", "0,0", "false", "no", "n", "f", "", "unspecified", "-1", "-1.0"), False),
}
WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,17})(?:[.,]0+)?")
_TOTALS = frozenset(("total", "totals", "grand total", "sum", "mean", "average", "summe", "gesamt", "合计"))


def says_total(text: str) -> bool:
    return text.casefold().strip('":;, ') in _TOTALS


def sums_up(rows: Floats) -> bool:
    """Whether the last row holds nothing but sums or means of those above. `Total` may be a real class."""
    last, above = rows[-1], rows[:-1]
    sums = np.nansum(above, axis=0)
    means = sums / np.maximum((~np.isnan(above)).sum(axis=0), 1)
    fits = (np.isnan(last) | np.isclose(last, summary, rtol=0.005) for summary in (sums, means))
    return any(fit.all() for fit in fits)


def number_of(value: Any, name: str) -> float:
    """Return a finite number, or raise a `ValueError` that says what `name` holds instead."""
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if math.isfinite(number):
        return number
    if value is None:
        raise ValueError(f"{name} is missing")
    raise ValueError(f"{name} must be a finite number such as 12.5, but is {value!r:.60}")


def numbers_of(values: Sequence[Any], *names: str) -> list[float]:
    """Return `number_of` each value, several times as fast. The names repeat."""
    try:
        numbers = list(map(float, values))
        if math.isfinite(sum(numbers)):
            return numbers
    except (TypeError, ValueError):
        pass
    return list(map(number_of, values, cycle(names)))


def flag_of(value: object, name: str) -> bool:
    if (flag := FLAGS.get(str(value).strip().lower())) is None:
        raise ValueError(f"{name} must be 0 or 1, but is {value!r:.60}")
    return flag


def keys_of(labels: Sequence[str]) -> tuple[list[Key], Indices]:
    """Return the distinct keys and each label's position: integers if all are, as `3` or `3.0`, else text."""
    matches = [match for label in labels if (match := WHOLE_NUMBER.fullmatch(label))]
    keys: Sequence[Key] = [int(match[1]) for match in matches] if len(matches) == len(labels) else labels
    positions: dict[Key, int] = {}
    numbers = [positions.setdefault(key, len(positions)) for key in keys]
    return list(positions), np.array(numbers, np.int32)


def split_of(fields: Mapping[str, object]) -> str:
    """Return the split that one of an image's fields names, or else an empty string."""
    for name in _split_fields(tuple(fields)):
        if type(value := fields[name]) in (str, int) and (split := str(value).strip()):
            return split
    return ""


@lru_cache
def _split_fields(names: tuple[str, ...]) -> list[str]:
    by_plain_name = {plain_name(name): name for name in names}
    return [by_plain_name[spelling] for spelling in SPLITS if spelling in by_plain_name]
