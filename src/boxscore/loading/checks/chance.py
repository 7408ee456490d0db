"""How much evidence it takes to doubt the input."""

import math

# The logarithms of the odds against luck at which to warn, and at which to refuse.
ENOUGH_TO_WARN = math.log(100)
ENOUGH_TO_REFUSE = math.log(10_000)
# Hand-made examples have round numbers, which line up by accident more often than luck would have it.
FEWEST_TO_WARN = 2
FEWEST_TO_REFUSE = 4
# Another reading must be right this many times as often as the present one.
LEAD = 4


def surprise(successes: int, trials: int, luck: float) -> float:
    """Return a lower bound (Chernoff's) on minus the log of the chance of so many successes by luck."""
    if successes <= luck * trials:
        return 0.0
    outcomes = (successes, luck), (trials - successes, 1 - luck)
    return sum(count * math.log(count / (trials * chance)) for count, chance in outcomes if count)
