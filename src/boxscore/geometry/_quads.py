"""Kernel: areas, overlaps and enclosing rectangles of quadrilaterals, given as rows of x1, y1 ... x4, y4."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython.cimports.boxscore._util.views import (
    Bytes,
    ClippedPolygon,
    DoubleRows,
    Doubles,
    Eight,
    Ints,
    OutDoubleRows,
    OutDoubles,
)
from cython.cimports.boxscore.geometry._regions import overlap_of, shared_box_area
from cython.cimports.libc.math import INFINITY, exp, fabs, sqrt

if cython.compiled:
    # A shape's centre, and the covariance of its area.
    Gaussian = cython.struct(
        x=cython.double, y=cython.double, xx=cython.double, xy=cython.double, yy=cython.double
    )
else:
    Gaussian = Any


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def turn(a: cython.p_const_double, b: cython.p_const_double, c: cython.p_const_double) -> cython.double:
    """Return twice the signed area of a triangle: positive if `c` is to the left of `a` to `b`."""
    cross: cython.double = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
    return cross


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def signed_area(xy: cython.p_const_double, corners: cython.int) -> cython.double:
    twice: cython.double = 0
    corner: cython.int
    for corner in range(2, corners):
        twice += turn(xy, xy + 2 * corner - 2, xy + 2 * corner)
    return twice / 2


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def swap(xy: cython.p_double, i: cython.int, j: cython.int) -> cython.void:
    xy[2 * i], xy[2 * j] = xy[2 * j], xy[2 * i]
    xy[2 * i + 1], xy[2 * j + 1] = xy[2 * j + 1], xy[2 * i + 1]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def arrange(quad: cython.p_const_double, origin: cython.p_const_double, xy: cython.p_double) -> cython.double:
    """Copy a quadrilateral so that it turns left and its first diagonal lies inside. Return its area.

    Coordinates become relative to a nearby origin, which keeps their precision far from zero.
    """
    index: cython.int
    for index in range(8):
        xy[index] = quad[index] - origin[index & 1]
    if turn(xy, xy + 2, xy + 4) * turn(xy, xy + 4, xy + 6) < 0:
        if turn(xy + 2, xy + 4, xy + 6) * turn(xy + 2, xy + 6, xy) >= 0:
            swap(xy, 0, 1)
            swap(xy, 2, 3)
        # Neither diagonal lies inside, so two edges cross. Untangled, the corners make a convex shape.
        elif turn(xy, xy + 2, xy + 4) * turn(xy, xy + 2, xy + 6) < 0:
            swap(xy, 1, 2)
        else:
            swap(xy, 2, 3)
    if signed_area(xy, 4) < 0:
        swap(xy, 1, 3)
    return signed_area(xy, 4)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def clip(
    xy: cython.p_const_double,
    corners: cython.int,
    start: cython.p_const_double,
    end: cython.p_const_double,
    out: cython.p_double,
) -> cython.int:
    """Write the part of a polygon to the left of a line (Sutherland and Hodgman); count its corners."""
    if corners == 0:
        return 0
    count: cython.int = 0
    before: cython.p_const_double = xy + 2 * corners - 2
    side_before: cython.double = turn(start, end, before)
    corner: cython.int
    for corner in range(corners):
        here: cython.p_const_double = xy + 2 * corner
        side: cython.double = turn(start, end, here)
        if (side < 0 and side_before > 0) or (side > 0 and side_before < 0):
            share: cython.double = side_before / (side_before - side)
            out[2 * count] = before[0] + share * (here[0] - before[0])
            out[2 * count + 1] = before[1] + share * (here[1] - before[1])
            count += 1
        if side >= 0:
            out[2 * count], out[2 * count + 1] = here[0], here[1]
            count += 1
        before, side_before = here, side
    return count


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def area_inside(
    quad: cython.p_const_double,
    a: cython.p_const_double,
    b: cython.p_const_double,
    c: cython.p_const_double,
    d: cython.p_const_double,
) -> cython.double:
    """Return the area of a quadrilateral within the convex, left-turning `a b c d`; `d` may repeat `a`."""
    even: ClippedPolygon = cython.declare(ClippedPolygon)
    odd: ClippedPolygon = cython.declare(ClippedPolygon)
    corners: cython.int = clip(quad, 4, a, b, odd)
    corners = clip(odd, corners, b, c, even)
    corners = clip(even, corners, c, d, odd)
    return signed_area(even, clip(odd, corners, d, a, even))


def areas_of(quads: DoubleRows) -> Any:
    areas = np.empty(quads.shape[0])
    out: OutDoubles = areas
    xy: Eight = cython.declare(Eight)
    row: cython.Py_ssize_t
    with cython.nogil:
        for row in range(quads.shape[0]):
            quad: cython.p_const_double = cython.address(quads[row, 0])
            out[row] = fabs(arrange(quad, quad, xy))
    return areas


def least_rectangles(quads: DoubleRows) -> Any:
    """Return the corners of the rectangle of least area around each quadrilateral; of equals, the first."""
    rectangles = np.empty((quads.shape[0], 8))
    out: OutDoubleRows = rectangles
    row: cython.Py_ssize_t
    with cython.nogil:
        for row in range(quads.shape[0]):
            enclose(cython.address(quads[row, 0]), cython.address(out[row, 0]))
    return rectangles


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def enclose(quad: cython.p_const_double, out: cython.p_double) -> cython.void:
    """One side of that rectangle runs through two corners, so only their six pairs need be tried."""
    least: cython.double = INFINITY
    pair: cython.int
    index: cython.int
    for index in range(8):  # Four corners in one place stay there.
        out[index] = quad[index]
    for pair in range(6):
        start: cython.p_const_double = quad + 2 * (pair & 3)
        end: cython.p_const_double = quad + 2 * ((pair + 1 + pair // 4) & 3)
        dx: cython.double = end[0] - start[0]
        dy: cython.double = end[1] - start[1]
        square: cython.double = dx * dx + dy * dy
        # Along and across the line, in units of 1 / its length.
        first: cython.double = 0
        last: cython.double = 0
        low: cython.double = 0
        high: cython.double = 0
        for index in range(4):
            x: cython.double = quad[2 * index] - start[0]
            y: cython.double = quad[2 * index + 1] - start[1]
            along: cython.double = x * dx + y * dy
            across: cython.double = y * dx - x * dy
            first, last, low, high = min(first, along), max(last, along), min(low, across), max(high, across)
        # The margin keeps rounding from choosing among the sides of what is a rectangle already.
        if square > 0 and (last - first) * (high - low) < least * square * (1 - 1e-12):
            least = (last - first) * (high - low) / square
            first, last, low, high = first / square, last / square, low / square, high / square
            for index in range(4):
                along = last if index in (1, 2) else first
                across = high if index > 1 else low
                out[2 * index] = start[0] + (along * dx - across * dy)
                out[2 * index + 1] = start[1] + (along * dy + across * dx)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def gaussian_of(quad: cython.p_const_double) -> Gaussian:
    """Sum the moments of the two triangles of a quadrilateral. Without an area, the result is NaN."""
    xy: Eight = cython.declare(Eight)
    area: cython.double = arrange(quad, quad, xy)
    found: Gaussian = Gaussian(0, 0, 0, 0, 0)
    corner: cython.int
    for corner in range(1, 3):
        a: cython.p_const_double = xy + 2 * corner
        # Relative to the corner that both triangles share.
        ax: cython.double = a[0] - xy[0]
        ay: cython.double = a[1] - xy[1]
        bx: cython.double = a[2] - xy[0]
        by: cython.double = a[3] - xy[1]
        weight: cython.double = (ax * by - ay * bx) / (12 * area)
        found.x += 2 * weight * (ax + bx)
        found.y += 2 * weight * (ay + by)
        found.xx += weight * (ax * ax + ax * bx + bx * bx)
        found.xy += weight * (ax * ay + (ax * by + bx * ay) / 2 + bx * by)
        found.yy += weight * (ay * ay + ay * by + by * by)
    found.xx -= found.x * found.x
    found.xy -= found.x * found.y
    found.yy -= found.y * found.y
    found.x += quad[0] + xy[0]
    found.y += quad[1] + xy[1]
    return found


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def probiou(a: Gaussian, b: Gaussian) -> cython.double:
    xx: cython.double = (a.xx + b.xx) / 2
    xy: cython.double = (a.xy + b.xy) / 2
    yy: cython.double = (a.yy + b.yy) / 2
    mean: cython.double = xx * yy - xy * xy
    first: cython.double = a.xx * a.yy - a.xy * a.xy
    second: cython.double = b.xx * b.yy - b.xy * b.xy
    if not (mean > 0 and first > 0 and second > 0):
        return 0
    dx: cython.double = a.x - b.x
    dy: cython.double = a.y - b.y
    apart: cython.double = (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / (8 * mean)
    # This is exp(-B), with B at least 1e-7. B's upper limit of 100 has no effect in double precision.
    coefficient: cython.double = min(exp(-apart) * sqrt(sqrt(first * second) / mean), exp(-1e-7))
    return max(0.0, 1 - sqrt(1 - coefficient + 1e-7))


@cython.final
@cython.cclass
class QuadColumn:
    """Quadrilaterals with the corners of their bounds, and their areas."""

    quads: DoubleRows
    bounds: DoubleRows
    areas: Doubles

    def __init__(self, quads: DoubleRows, bounds: DoubleRows, areas: Doubles) -> None:
        self.quads, self.bounds, self.areas = quads, bounds, areas

    def widened(self, deviations: cython.double) -> Any:
        """Return bounds that also reach so many standard deviations from each shape's centre."""
        bounds = np.array(self.bounds)
        out: OutDoubleRows = bounds
        row: cython.Py_ssize_t
        with cython.nogil:
            for row in range(out.shape[0]):
                shape: Gaussian = gaussian_of(cython.address(self.quads[row, 0]))
                if shape.xx > 0 and shape.yy > 0:
                    across: cython.double = deviations * sqrt(shape.xx)
                    down: cython.double = deviations * sqrt(shape.yy)
                    out[row, 0] = min(out[row, 0], shape.x - across)
                    out[row, 1] = min(out[row, 1], shape.y - down)
                    out[row, 2] = max(out[row, 2], shape.x + across)
                    out[row, 3] = max(out[row, 3], shape.y + down)
        return bounds

    def overlaps(
        self,
        truth: QuadColumn,
        rows: Ints,
        truth_rows: Ints,
        regions: Bytes,
        floor: cython.double,
        by_probiou: cython.bint = False,
    ) -> Any:
        """Measure these detections against truths; see `Measure`. Regions are always measured by area."""
        overlaps = np.zeros(rows.shape[0])
        out: OutDoubles = overlaps
        pair: cython.Py_ssize_t
        with cython.nogil:
            for pair in range(rows.shape[0]):
                row: cython.int = rows[pair]
                other: cython.int = truth_rows[pair]
                found: cython.p_const_double = cython.address(self.quads[row, 0])
                true: cython.p_const_double = cython.address(truth.quads[other, 0])
                if by_probiou and not regions[other]:
                    out[pair] = probiou(gaussian_of(found), gaussian_of(true))
                    continue
                most: cython.double = min(
                    shared_box_area(
                        cython.address(self.bounds[row, 0]), cython.address(truth.bounds[other, 0])
                    ),
                    self.areas[row],
                    truth.areas[other],
                )
                # The margin covers rounding, which differs between the bound and the real thing.
                if (
                    most
                    and overlap_of(most, self.areas[row], truth.areas[other], regions[other]) > floor - 1e-9
                ):
                    out[pair] = overlap(found, true, regions[other])
        return overlaps


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def overlap(
    detection: cython.p_const_double, truth: cython.p_const_double, region: cython.bint
) -> cython.double:
    found: Eight = cython.declare(Eight)
    true: Eight = cython.declare(Eight)
    found_area: cython.double = arrange(detection, detection, found)
    true_area: cython.double = arrange(truth, detection, true)
    a: cython.p_const_double = true
    shared: cython.double = 0
    if turn(a + 6, a, a + 2) >= 0 and turn(a + 2, a + 4, a + 6) >= 0:
        shared = area_inside(found, a, a + 2, a + 4, a + 6)
    else:
        # A concave shape is two triangles.
        shared = area_inside(found, a, a + 2, a + 4, a) + area_inside(found, a, a + 4, a + 6, a)
    return overlap_of(max(0.0, min(shared, found_area, true_area)), found_area, true_area, region)
