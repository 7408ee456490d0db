"""Checking numeric options."""

import math
from numbers import Real

from boxscore._util.errors import InputError


def number(name: str, value: object, above: float = -math.inf, most: float = math.inf) -> float:
    """Return an option's value if it is finite, greater than `above` and at most `most`."""
    if not isinstance(value, Real) or not above < float(value) <= most or math.isinf(value):
        limits = f" above {above:g} and at most {most:,g}" if most < math.inf else ""
        raise InputError(f"`{name}` must be a finite number{limits}, not {value!r:.60}.")
    return float(value)
