"""Finding the part of a set in which flagged images gather: a run, a stride, a size, a folder or a value."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from boxscore._util.arrays import Bools, Offsets, Rows
from boxscore._util.errors import InputError
from boxscore._util.frozen import frozen
from boxscore._util.wording import counted, format_list
from boxscore.loading.checks.chance import surprise, surprise_of_part
from boxscore.tables.attributes import values_of
from boxscore.tables.catalogues import Images

FEWEST_IMAGES = 3
# A fault leaves some images unharmed, such as those with one large object.
_LEAST_SHARE = 0.6
_STRIDES = (2, 3, 4, 5, 6, 7, 8, 16, 32)
# Attributes may take a second reading, which a few flagged images do not repay.
_SHARE_FOR_ATTRIBUTES = 0.02


@frozen
class Part:
    name: str
    """As in `images 1 to 1,250 in order of id`."""
    members: Bools
    share: float
    """Of its tested images, the share that is flagged."""
    share_elsewhere: float
    surprise: float
    """Allowing for the number of parts that were tried."""


_Candidate = tuple[Callable[[], str], Bools, int]
"""A part's name, its members among all images, and how many of its kind were tried."""


def find_part(flagged: Bools, tested: Bools, images: Images, *, with_attributes: bool = False) -> Part | None:
    """Return the part in which the flagged images gather most, if any is mostly flagged."""
    rows = np.flatnonzero(tested)
    flags = flagged[rows]
    total, all_flagged = len(rows), int(flags.sum())
    if not FEWEST_IMAGES <= all_flagged < total:
        return None
    groupings = _groupings(
        images, rows[flags], total, with_attributes and all_flagged >= _SHARE_FOR_ATTRIBUTES * total
    )
    candidates = [*(found for grouping in groupings for found in _best_group(*grouping, rows, flags))]
    best, most = None, 0.0
    for name, members, tried in (*candidates, _best_run(rows, flags, len(images))):
        inside = members[rows]
        size, count = int(inside.sum()), int(flags[inside].sum())
        if size < total and count >= max(FEWEST_IMAGES, _LEAST_SHARE * size):
            odds = surprise_of_part(count, size, all_flagged, total) - math.log(tried)
            if odds > most:
                best = Part(name(), members, count / size, (all_flagged - count) / (total - size), odds)
                most = odds
    return best


def find_scattered(failures: Offsets, trials: Offsets) -> Part | None:
    """Return the images that fail wholly, if far more do than would with each trial failing on its own.

    That is how a fault shows that strikes whole images in no order, as one process does after a shuffle.
    """
    several = trials >= 2
    members = several & (failures == trials)
    if (count := int(members.sum())) < FEWEST_IMAGES or count == several.sum():
        return None
    others = trials[several & ~members].sum()
    # Without these images the rate is too low, and with them too high if they are a fault's.
    rate = (failures.sum() / trials.sum() + (failures[several & ~members].sum() + 1) / others) / 2
    luck = float((min(rate, 1) ** trials[several]).mean())
    if count < 2.5 * luck * several.sum():
        return None
    return Part("scattered images", members, 1, rate, surprise(count, int(several.sum()), luck))


def examples(flagged: Bools, images: Images) -> str:
    """Count images and name the first few, as in `40 images (a, b, c and 37 more)`."""
    rows = np.flatnonzero(flagged)
    names = [*map(images.name, rows[:3].tolist()), *[""] * (len(rows) - 3)]
    return f"{counted(len(rows), 'image')} ({format_list(names, 3)})"


def _best_run(rows: Rows, flags: Bools, count: int) -> _Candidate:
    """Find the run that is likeliest to be nearly all flagged, where the others are as often as all are."""
    usual = min(max(float(flags.mean()), 0.02), 0.5)
    sums = np.append(0, np.cumsum(np.where(flags, math.log(0.85 / usual), math.log(0.15 / (1 - usual)))))
    end = max(int((sums - np.minimum.accumulate(sums)).argmax()), 1)
    first, last = int(rows[sums[:end].argmin()]), int(rows[end - 1])
    members = np.zeros(count, np.bool_)
    members[first : last + 1] = True
    return lambda: f"images {first + 1:,} to {last + 1:,} in order of id", members, 10 * len(rows)


def _best_group(codes: Rows, name: Callable[[int], str], rows: Rows, flags: Bools) -> Iterator[_Candidate]:
    own = codes[rows]
    sizes, counts = np.bincount(own), np.bincount(own, flags)
    code = int((counts - _LEAST_SHARE * sizes).argmax())
    if counts[code] >= max(FEWEST_IMAGES, _LEAST_SHARE * sizes[code]):
        yield lambda: name(code), codes == code, len(sizes) * len(_STRIDES)


def _groupings(
    images: Images, flagged: Rows, tested: int, with_attributes: bool
) -> Iterator[tuple[Rows, Callable[[int], str]]]:
    """Yield each image's group, and a way to name a group. The most telling come first."""
    with suppress(InputError):  # Scoring does not need the attributes, so it goes on without them.
        for attribute, column in images.attributes.items() if with_attributes else ():
            yield _by_value(values_of(column), f"the images whose `{attribute}` is", repr)
    if "/" in images.name(0) + images.name(len(images) - 1):
        yield _by_value([name.rpartition("/")[0] for name in images.all_names()], "the images in the folder")
    if images.sizes is not None and (images.sizes != images.sizes[0]).any():
        sizes = np.nan_to_num(images.sizes)
        _, firsts, codes = np.unique(sizes @ (1e6, 1), return_index=True, return_inverse=True)
        yield codes, lambda code: "the images of {:g}x{:g}".format(*sizes[firsts[code]])
        is_tall = (sizes[:, 1] > sizes[:, 0]).astype(np.intp)
        yield is_tall, lambda code: f"the images in {'portrait' if code else 'landscape'} format"
    for stride in _STRIDES:
        # Nearly all strides are ruled out by the flagged images alone.
        if np.bincount(flagged % stride).max() * stride >= _LEAST_SHARE / 2 * tested:
            yield _by_stride(stride, len(images))


def _by_value(
    values: Sequence[Any], opening: str, spell: Callable[[Any], str] = str
) -> tuple[Rows, Callable[[int], str]]:
    numbers: dict[Any, int] = {}
    codes = np.array([numbers.setdefault(value, len(numbers)) for value in values], np.intp)
    return codes, lambda code: f"{opening} {spell(list(numbers)[code])}"


def _by_stride(stride: int, count: int) -> tuple[Rows, Callable[[int], str]]:
    codes = np.tile(np.arange(stride), count // stride + 1)[:count]
    return (
        codes,
        lambda code: (
            f"images {code + 1}, {code + 1 + stride}, {code + 1 + 2 * stride} and so on in order of id "
            f"(the share of one process in {stride})"
        ),
    )
