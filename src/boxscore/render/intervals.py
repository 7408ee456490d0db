"""Intervals in words."""

import math
from collections.abc import Callable
from typing import Protocol

from boxscore.analysis.bootstrap import FEWEST_IMAGES, Bootstrap
from boxscore.render.terminal import percent

NumberFormat = Callable[[float, int], str]


class Bounded(Protocol):
    @property
    def low(self) -> float: ...

    @property
    def high(self) -> float: ...


class WithConfidence(Protocol):
    @property
    def confidence(self) -> float: ...


def points(value: float, digits: int = 1) -> str:
    """Show a difference on the 0 to 100 scale, with its sign."""
    return "-" if math.isnan(value) else f"{100 * value:+.{digits}f}"


def ends(interval: Bounded, spell: NumberFormat = percent, digits: int = 1) -> str:
    if math.isnan(interval.low):
        return "-"
    return f"{spell(interval.low, digits)} to {spell(interval.high, digits)}"


def interval_title(settings: WithConfidence) -> str:
    return f"{100 * settings.confidence:g}% interval"


def interval_remark(
    interval: Bounded,
    bootstrap: Bootstrap,
    spell: NumberFormat = percent,
    digits: int = 2,
    noun: str = "images",
) -> str:
    if math.isnan(interval.low):
        return f"no interval: fewer than {FEWEST_IMAGES} {noun} hold objects"
    return f"{interval_title(bootstrap)} {ends(interval, spell, digits)}"
