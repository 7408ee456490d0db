"""`Difference`: one score of two models."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

from boxscore.engine.result import defined

# Equal scores can differ in their last bits.
ROUNDING = 1e-12

Conclusion = Literal["better", "worse", "not shown"]


@dataclass(frozen=True)
class Difference:
    """One score of both models, and B's minus A's with its interval."""

    a: float
    b: float
    difference: float
    low: float
    """NaN, as is `high`, where too few images hold objects."""
    high: float
    lower_is_better: bool = field(default=False, repr=False)

    @property
    def least_loss(self) -> float:
        """By how much B is worse at least. It is negative unless the interval shows a loss."""
        return self.low if self.lower_is_better else -self.high

    @property
    def verdict(self) -> Conclusion:
        """What the interval shows about B."""
        least_gain = -self.high if self.lower_is_better else self.low
        return "better" if least_gain > ROUNDING else "worse" if self.least_loss > ROUNDING else "not shown"

    @property
    def has_interval(self) -> bool:
        return not math.isnan(self.low)

    def to_json(self) -> dict[str, Any]:
        numbers = {name: defined(getattr(self, name)) for name in ("a", "b", "difference", "low", "high")}
        return numbers | {"verdict": self.verdict}
