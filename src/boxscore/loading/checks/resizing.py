"""Mends whose numbers are fitted: detections in the pixels of a picture that was resized, padded or cropped.

Each pair of a detection and an object of its class proposes the numbers. The proposal that fits the most
detections is fitted again to all of those.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Literal

import numpy as np

from boxscore._util.arrays import Floats, Rows
from boxscore._util.frozen import frozen
from boxscore.loading.checks.mends import Mend
from boxscore.loading.checks.scene import Scene

_VOTERS = 40
_PROPOSALS = 48
_FEWEST_FITTING, _LEAST_FITTING = 3, 0.12
# A single pair gives the numbers only roughly.
_ROUGH_FIT = 0.6

Frame = Callable[[Floats], tuple[Floats, Floats]]
"""From images' sizes to what resizing them to a size of 1 multiplies corners by, and adds."""


def _pixels(sizes: Floats) -> tuple[Floats, Floats]:
    return np.ones_like(sizes), np.zeros_like(sizes)


def _stretched(sizes: Floats) -> tuple[Floats, Floats]:
    return 1 / sizes, np.zeros_like(sizes)


def _longer_side(sizes: Floats) -> tuple[Floats, Floats]:
    return 1 / np.maximum(sizes, sizes[:, ::-1]), np.zeros_like(sizes)


def _shorter_side(sizes: Floats) -> tuple[Floats, Floats]:
    return 1 / np.minimum(sizes, sizes[:, ::-1]), np.zeros_like(sizes)


def _letterboxed(sizes: Floats) -> tuple[Floats, Floats]:
    scale = _longer_side(sizes)[0]
    return scale, (1 - sizes * scale) / 2


@frozen
class _Resizing:
    wording: str
    """With the factors for x and y, then the offsets."""
    frame: Frame
    factors: Literal[0, 1, 2]
    """How many are free: none, one for both axes, or one for each."""
    shifted: bool = False
    common: bool = False
    """Whether it is tried on a few scattered failures too."""

    def estimate(self, detected: Floats, true: Floats) -> tuple[Floats, Floats]:
        """Return the least-squares factors and offsets, as (..., 4), for (..., pairs, 4) corners."""
        found, wanted = (corners.reshape(*corners.shape[:-2], -1, 2) for corners in (detected, true))
        centre, true_centre = (points.mean(axis=-2) * self.shifted for points in (found, wanted))
        found, wanted = found - centre[..., None, :], wanted - true_centre[..., None, :]
        axes = (-2, -1) if self.factors == 1 else -2
        ratio = (found * wanted).sum(axis=axes, keepdims=True) / (wanted * wanted).sum(
            axis=axes, keepdims=True
        )
        factors = np.ones_like(centre) * (ratio[..., 0, :] if self.factors else 1)
        return np.tile(factors, 2), np.tile(centre - factors * true_centre, 2)


# The plainest come first.
_RESIZINGS = (
    _Resizing("scaled by about {0:.3g}", _pixels, 1, common=True),
    _Resizing("stretched to about {0:.0f} x {0:.0f}", _stretched, 1, common=True),
    _Resizing("scaled to a longer side of about {0:.0f}", _longer_side, 1),
    _Resizing("scaled to a shorter side of about {0:.0f}", _shorter_side, 1),
    _Resizing("scaled and padded to about {0:.0f} x {0:.0f}", _letterboxed, 1),
    _Resizing("cropped or padded by about {2:.0f} and {3:.0f} pixels", _pixels, 0, shifted=True, common=True),
    _Resizing("stretched to about {0:.0f} x {1:.0f}", _stretched, 2),
    _Resizing("scaled by about {0:.3g} across and {1:.3g} down", _pixels, 2),
    _Resizing(
        "scaled by about {0:.3g} and moved by about {2:.0f} and {3:.0f} pixels", _pixels, 1, shifted=True
    ),
)


def resizing_mends(scene: Scene, rows: Rows, *, thorough: bool, after: Mend | None = None) -> Iterator[Mend]:
    """Yield the resizings that suit some of these detections, once they have had the mend `after`."""
    voters = _Voters(scene, rows[:: len(rows) // _VOTERS + 1], after or Mend("", ""))
    for resizing in _RESIZINGS if len(rows) >= _FEWEST_FITTING else ():
        # Without the images' sizes, only pixels mean anything.
        if (thorough or resizing.common) and (resizing.frame is _pixels or scene.images.sizes is not None):
            yield from voters.fitted(resizing)


@frozen
class _Voters:
    scene: Scene
    rows: Rows
    first: Mend

    @cached_property
    def sizes(self) -> Floats:
        return np.tile(self.scene.sizes[self.scene.best.image[self.rows]], 2)

    @cached_property
    def boxes(self) -> Floats:
        return self.first.move(self.scene.best.boxes[self.rows], self.sizes)

    @cached_property
    def pairs(self) -> tuple[Rows, Rows]:
        """Voters and objects of their class. A voter with few such objects is likelier to be with its own."""
        best = self.scene.best
        objects, voters = self.scene.objects_in(best.image[self.rows])
        if (alike := self.scene.objects.label[objects] == best.label[self.rows][voters]).any():
            objects, voters = objects[alike], voters[alike]
        chosen = np.argsort(np.bincount(voters)[voters], kind="stable")[:_PROPOSALS]
        return voters[chosen], objects[chosen]

    def fitted(self, resizing: _Resizing) -> Iterator[Mend]:
        scene, (voters, objects) = self.scene, self.pairs
        scale, shift = resizing.frame(self.sizes)
        image, label = scene.best.image[self.rows], scene.best.label[self.rows]

        def resized(voters: Rows, objects: Rows) -> Floats:
            return scene.objects.boxes[objects] * scale[voters] + shift[voters]

        factors, offsets = resizing.estimate(self.boxes[voters, None], resized(voters, objects)[:, None])
        undone = ((self.boxes - offsets[:, None]) / factors[:, None] - shift) / scale
        overlaps, partners = (
            column.reshape(len(voters), -1)
            for column in scene.overlaps(
                undone.reshape(-1, 4), np.tile(image, len(voters)), np.tile(label, len(voters))
            )
        )
        winner = (overlaps * (overlaps >= _ROUGH_FIT)).sum(axis=1).argmax()
        fitting = np.flatnonzero(overlaps[winner] >= _ROUGH_FIT)
        if len(fitting) < max(_FEWEST_FITTING, _LEAST_FITTING * len(self.rows)):
            return
        factors, offsets = resizing.estimate(self.boxes[fitting], resized(fitting, partners[winner, fitting]))

        def undo(boxes: Floats, sizes: Floats) -> Floats:
            scale, shift = resizing.frame(sizes)
            return ((self.first.move(boxes, sizes) - offsets) / factors - shift) / scale

        cause = (
            f"seem to belong to the truth's pictures {resizing.wording.format(*factors[:2], *offsets[:2])}"
        )
        advice = "Bring them back to the pixels of the annotated pictures."
        yield Mend(
            " and also ".join(filter(None, [self.first.cause, cause])),
            advice,
            undo,
            fitted=1 + (resizing.factors == 2) + resizing.shifted,
        )
