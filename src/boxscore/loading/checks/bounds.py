"""Boxes that show by themselves, without any detector, that they are in another layout or unit."""

from collections.abc import Iterator

import numpy as np

from boxscore._util.arrays import Bools, Floats
from boxscore._util.messages import Remedy, either
from boxscore.loading.checks.mends import BOX_OPTIONS
from boxscore.loading.checks.problems import Problem, misreading
from boxscore.tables.objects import Side
from boxscore.tables.shapes import LAYOUT_WORDS, Boxes, are_surely_corners
from boxscore.tables.source import Source

# Unclipped boxes overshoot their image, but not by much, and not many of them.
LARGEST_FRACTION = 1.5
_SMALLEST_PIXELS = 4
_SLACK = 0.05
_MANY_OUTSIDE, _FEW_OUTSIDE, _FEWEST_OUTSIDE = 0.25, 0.02, 10
_FIRST_ROWS, _ROWS_LOOKED_AT = 64, 2000


def layout_of(boxes: Boxes, source: Source) -> str:
    """Return the layout that boxes were read in."""
    return source.layout or ("xyxy" if boxes.corners else "xywh")


def outside(boxes: Boxes, sizes: Floats, slack: float = _SLACK) -> Bools:
    """Flag the boxes that are inside out, or that leave their image by more than a share of its size."""
    flags = np.zeros(len(boxes), np.bool_)
    for axis, extent in enumerate((boxes.width, boxes.height)):
        near, size = boxes.values[:, axis], sizes[:, axis]
        flags |= (extent < 0) | (near < -slack * size) | (near + extent > (1 + slack) * size)
    return flags


def holds_fractions(boxes: Boxes, image_sizes: Floats) -> bool:
    """Whether boxes that were read as pixels all lie within about one pixel of the origin."""
    values = boxes.values
    if boxes.normalised or not len(values):
        return False
    if values[:_FIRST_ROWS].max() > LARGEST_FRACTION or values.max() > LARGEST_FRACTION:
        return False
    # An untrained model's raw outputs are small too, but lie on both sides of zero.
    if (values < 0).mean() > 0.2 and len(values) > 2:
        return False
    # In a small example without image sizes, half and quarter pixels may be meant as they are.
    grid = 4 if len(values) <= _FIRST_ROWS and np.isnan(image_sizes).all() else 1
    return bool((values * grid % 1).any() and not (image_sizes <= LARGEST_FRACTION).any())


def likely_layouts(boxes: Boxes, source: Source, image_sizes: Floats) -> list[str]:
    """Return the layouts that the boxes may be in, if they seem to be in the other unit than was read."""
    layout = layout_of(boxes, source)
    if holds_fractions(boxes, image_sizes):
        numbers, whole = boxes[:: len(boxes) // _ROWS_LOOKED_AT + 1].as_written(layout), np.ones((1, 2))
        misfits = {
            name: int(outside(Boxes.from_layout(numbers, name), whole, 0.02).sum())
            for name in dict.fromkeys([f"{layout}n", "xyxyn", "cxcywhn", "xywhn"])
        }
        return [name for name, count in misfits.items() if count == min(misfits.values())]
    if boxes.normalised and len(boxes):
        largest = np.abs(boxes[:: len(boxes) // _FIRST_ROWS + 1].values).max(axis=1)
        if 2 * (largest > _SMALLEST_PIXELS).sum() > len(largest):
            return [layout.removesuffix("n")]
    return []


def unit_problems(boxes: Boxes, source: Source, side: Side, image_sizes: Floats) -> Iterator[Problem]:
    """Find fractions of an image that were read as pixels, and pixels that were read as fractions."""
    if not (layouts := likely_layouts(boxes, source, image_sizes)):
        return
    layout, largest = layout_of(boxes, source), np.abs(boxes.values).max()
    if boxes.normalised:
        finding = f"normalised ({layout}), but coordinates reach {largest:g}, so they look like pixels"
    else:
        finding = f"pixels ({layout}), but no coordinate exceeds {largest:.3g}, so they look normalised"
    yield misreading(
        f"{source.name}: the boxes are read as {finding}.",
        *advice_on(source, side, layouts),
        settled_by=BOX_OPTIONS[side],
    )


def advice_on(source: Source, side: Side, layouts: list[str]) -> list[str | Remedy]:
    if source.format == "batch":
        return [
            f"They seem to be {' or '.join(layouts)}. Convert them: both sides are read as {source.layout}."
        ]
    return [*either(BOX_OPTIONS[side], layouts)]


def layout_problems(written: Floats, source: Source, side: Side, sizes: Floats) -> Iterator[Problem]:
    """Find a layout in which the numbers make sense, if as read they do not. `sizes` has a row a box."""
    if source.layout is None:
        return
    read_as, unit = source.layout.removesuffix("n"), "n" * source.layout.endswith("n")
    are_corners = read_as != "xyxy" and are_surely_corners(written)
    step = len(written) // _ROWS_LOOKED_AT + 1
    written, sizes = written[::step], sizes[::step]
    count = int(outside(Boxes.from_layout(written, read_as), sizes).sum())
    # Without sizes, nearly any numbers fit as a corner and a size.
    is_sized = bool(np.isfinite(sizes).all())
    many = count >= max(_FEWEST_OUTSIDE, _MANY_OUTSIDE * len(written))
    for layout, words in LAYOUT_WORDS.items():
        is_plain = layout == "xyxy" and are_corners
        # A bad detector's boxes may leave their images too, so for it that alone is no evidence.
        if is_sized and many and (side == "truth" or is_plain):
            if (left := int(outside(Boxes.from_layout(written, layout), sizes).sum())) > _FEW_OUTSIDE * count:
                continue
            evidence = (
                f"{count:,} of {len(written):,} sampled boxes do not fit their image as read, "
                f"and {left:,} then"
            )
        elif is_plain and side == "truth" and (count or not is_sized):
            evidence = (
                "in every box the third number is above the first, often barely, "
                "and the fourth above the second"
            )
        else:
            continue
        yield misreading(
            f"{source.name}: the boxes are read as {source.layout}, but seem to hold {words}: {evidence}.",
            *advice_on(source, side, [layout + unit]),
            settled_by=BOX_OPTIONS[side],
        )
        return
