"""Steps and rounding that stay finite for any finite number, as a score may be."""

import math
from fractions import Fraction


def even_steps(low: float, high: float, count: int) -> list[float]:
    """Return the `count + 1` ends of equal steps. They are computed exactly, so no range overflows."""
    start, span = Fraction(low), Fraction(high) - Fraction(low)
    return [float(start + span * step / count) for step in range(count + 1)]


def shortened(value: float, digits: int) -> float:
    """Round to significant digits, unless that would go past the largest float."""
    rounded = float(f"{value:.{digits}g}")
    return float(value) if math.isinf(rounded) else rounded
