"""Kernel: the masks of a table, each turned into runs only when it is needed."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython.cimports.boxscore._util.hash_map import HashMap
from cython.cimports.boxscore._util.views import (
    Bytes,
    DoubleRows,
    Doubles,
    IntRows,
    Ints,
    Longs,
    ManyRuns,
    OutDoubleRows,
    OutDoubles,
    OutLongs,
    OutWords,
    Runs,
    Words,
)
from cython.cimports.boxscore.geometry._regions import (
    area_of,
    combine,
    count_crossings,
    draw_polygon,
    draw_rectangle,
    fill_holes,
    find_bounds,
    overlap_of,
    shared_area,
    shared_box_area,
    subtract,
)
from cython.cimports.boxscore.tables._runs import read_counts, read_string
from cython.cimports.libc.math import INFINITY, NAN, isnan
from cython.cimports.libcpp.algorithm import sort
from cython.cimports.libcpp.vector import vector

from boxscore.tables.masks import MAX_CROSSINGS

CROSSING_LIMIT = cython.declare(cython.longlong, MAX_CROSSINGS)
# Runs of true masks that one thread keeps for the next detections of the same image.
CACHED_RUNS = cython.declare(cython.size_t, 1 << 22)
# For the masks of one image that are cut, which are all held at once: 256 MB.
MAX_IMAGE_RUNS = 1 << 26
IMAGE_RUN_LIMIT = cython.declare(cython.size_t, MAX_IMAGE_RUNS)


class TooManyRunsError(Exception):
    """Its argument is the row at which an image passed the limit."""


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def append_lengths(runs: Runs, lengths: Runs) -> cython.int:
    lengths.resize(lengths.size() + runs.size())
    out: cython.p_uint = lengths.data() + lengths.size() - runs.size()
    ends: cython.p_uint = runs.data()
    index: cython.size_t
    out[0] = ends[0]
    for index in range(1, runs.size()):
        out[index] = ends[index] - ends[index - 1]
    return 0


@cython.final
@cython.cclass
class MaskColumn:
    """Encoded masks on images of known (height, width). A row without one is its box, if it has one."""

    image: Ints
    frames: IntRows
    sizes: IntRows
    strings: Bytes
    string_starts: Longs
    counts: Words
    count_starts: Longs
    points: Doubles
    point_starts: Longs
    rings: Ints
    ring_starts: Longs
    boxes: DoubleRows
    bounds: OutDoubleRows
    areas: OutDoubles

    def __init__(self, masks: Any, boxes: DoubleRows, image: Ints, frames: IntRows) -> None:
        self.image, self.frames, self.sizes, self.boxes = image, frames, masks.sizes, boxes
        self.strings, self.string_starts = masks.strings.values, masks.strings.offsets
        self.counts, self.count_starts = masks.runs.values, masks.runs.offsets
        self.points, self.point_starts = masks.points.values, masks.points.offsets
        self.rings, self.ring_starts = masks.rings.values, masks.rings.offsets
        self.bounds = np.zeros((image.shape[0], 4))
        self.areas = np.zeros(image.shape[0])

    def surveyed(self) -> tuple[Any, Any]:
        """Return the bounds and areas that `survey` has found."""
        return np.asarray(self.bounds), np.asarray(self.areas)

    def survey(self, first: cython.Py_ssize_t, last: cython.Py_ssize_t, exact: Bytes) -> cython.Py_ssize_t:
        """Check rows and note their bounds and areas. Return the first that is unsound, or -1.

        Polygons are drawn only where `exact` says; the others get loose bounds and no area.
        """
        runs: vector[cython.uint] = cython.declare(vector[cython.uint])
        row: cython.Py_ssize_t = first
        with cython.nogil:
            while row < last and self.survey_row(row, exact[row], cython.address(runs)):
                row += 1
        return row if row < last else -1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def survey_row(self, row: cython.Py_ssize_t, exact: cython.bint, runs: Runs) -> cython.int:
        bounds: cython.p_double = cython.address(self.bounds[row, 0])
        if self.has_polygons(row):
            if not self.check_polygons(row, bounds):
                return False
            if not exact:
                self.areas[row] = NAN
                return True
        if not self.read(row, runs):
            return False
        find_bounds(runs, self.frames[self.image[row], 0], bounds)
        self.areas[row] = area_of(runs)
        return True

    def run_lengths(self, row: cython.Py_ssize_t) -> Any:
        """Return the run lengths of a surveyed row."""
        runs: vector[cython.uint] = cython.declare(vector[cython.uint])
        self.read(row, cython.address(runs))
        return np.diff(cython.cast(object, runs), prepend=0)

    def reshaped(self, rows: Ints, starts: Longs, cuts: cython.bint, fills: Bytes, lengths: OutLongs) -> Any:
        """Cut smaller masks out of larger ones in each image, then fill the holes where `fills` says.

        `rows` are surveyed, and grouped by image. Those that may change are drawn, and their areas noted.
        Return the run lengths of the masks that changed, in the order of `rows`, and write the number of
        each to `lengths`, which has an entry for every row of the table.
        """
        masks: vector[vector[cython.uint]] = cython.declare(vector[vector[cython.uint]])
        counts: vector[cython.uint] = cython.declare(vector[cython.uint])
        image: cython.Py_ssize_t
        place: cython.size_t
        index: cython.size_t
        with cython.nogil:
            for image in range(starts.shape[0] - 1):
                if starts[image] == starts[image + 1]:
                    continue
                members: cython.p_const_int = cython.address(rows[starts[image]])
                masks.resize(starts[image + 1] - starts[image])
                filled: cython.bint = fills[self.image[members[0]]]
                self.read_all(members, filled, cython.address(masks))
                if cuts:
                    self.cut(members, cython.address(masks))
                for place in range(masks.size()):
                    row: cython.int = members[place]
                    runs: Runs = masks.data() + place
                    if runs.empty():
                        continue
                    area: cython.longlong = area_of(runs)
                    if filled:
                        fill_holes(runs, self.frames[self.image[row], 0])
                    if area != self.areas[row] or area != area_of(runs):
                        lengths[row] = runs.size()
                        append_lengths(runs, cython.address(counts))
        changed = np.empty(counts.size(), np.uint32)
        out: OutWords = changed
        with cython.nogil:
            for index in range(counts.size()):
                out[index] = counts[index]
        return changed

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def read_all(self, members: cython.p_const_int, lone_too: cython.bint, masks: ManyRuns) -> cython.int:
        """Read the masks whose bounds meet another's, or all. The others are left without any run."""
        held: cython.size_t = 0
        place: cython.size_t
        for place in range(masks.size()):
            row: cython.int = members[place]
            runs: Runs = masks.data() + place
            runs.clear()
            other: cython.size_t = 0
            while (
                not lone_too
                and other < masks.size()
                and (other == place or not self.meet(row, members[other]))
            ):
                other += 1
            if other == masks.size():
                continue
            self.read(row, runs)
            self.areas[row] = area_of(runs)
            held += runs.size()
            if held > IMAGE_RUN_LIMIT:
                with cython.gil:
                    raise TooManyRunsError(row)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def cut(self, members: cython.p_const_int, masks: ManyRuns) -> cython.int:
        """Leave each pixel to the smallest mask that covers it, and among equals to the last."""
        last: cython.ulonglong = masks.size() - 1
        # The area in the upper half, and the place from the end in the lower.
        order: vector[cython.ulonglong] = cython.declare(vector[cython.ulonglong])
        rest: vector[cython.uint] = cython.declare(vector[cython.uint])
        visible: vector[cython.size_t] = cython.declare(vector[cython.size_t])
        place: cython.size_t
        rank: cython.size_t
        smaller: cython.size_t
        for place in range(masks.size()):
            if not masks[0][place].empty():
                order.push_back(
                    cython.cast(cython.ulonglong, self.areas[members[place]]) << 32 | (last - place)
                )
        sort(order.begin(), order.end())
        for rank in range(order.size()):
            place = last - cython.cast(cython.uint, order[rank])
            runs: Runs = masks.data() + place
            for smaller in range(visible.size()):
                other: cython.size_t = visible[smaller]
                if self.meet(members[place], members[other]):
                    subtract(runs, masks.data() + other, cython.address(rest))
                    runs.swap(rest)
            if runs.size() > 1:
                visible.push_back(place)
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def meet(self, row: cython.int, other: cython.int) -> cython.bint:
        return shared_box_area(cython.address(self.bounds[row, 0]), cython.address(self.bounds[other, 0])) > 0

    def overlaps(
        self, truth: MaskColumn, rows: Ints, truth_rows: Ints, regions: Bytes, floor: cython.double
    ) -> Any:
        """Measure these detections, surveyed exactly, against surveyed truths; see `Measure`."""
        overlaps = np.zeros(rows.shape[0])
        out: OutDoubles = overlaps
        found: vector[cython.uint] = cython.declare(vector[cython.uint])
        cache: HashMap[cython.int, vector[cython.uint]] = cython.declare(
            HashMap[cython.int, vector[cython.uint]]
        )
        cached: cython.size_t = 0
        current: cython.int = -1
        pair: cython.Py_ssize_t
        with cython.nogil:
            for pair in range(rows.shape[0]):
                row: cython.int = rows[pair]
                other: cython.int = truth_rows[pair]
                if self.image[row] != truth.image[other] or self.cannot_reach(
                    row, truth, other, regions[other], floor
                ):
                    continue
                if cached > CACHED_RUNS or (cached and self.image[row] != self.image[current]):
                    cache.clear()
                    cached = 0
                if row != current:
                    self.read(row, cython.address(found))
                    current = row
                true: Runs = cython.address(cache.entry(other))
                if true.empty():
                    truth.read(other, true)
                    truth.areas[other] = area_of(true)
                    cached += true.size()
                shared: cython.double = shared_area(cython.address(found), true)
                out[pair] = overlap_of(shared, self.areas[row], truth.areas[other], regions[other])
        return overlaps

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def cannot_reach(
        self,
        row: cython.int,
        truth: MaskColumn,
        other: cython.int,
        region: cython.bint,
        floor: cython.double,
    ) -> cython.bint:
        """Whether bounds and areas alone show that an overlap is 0 or under the floor."""
        most: cython.double = min(
            shared_box_area(cython.address(self.bounds[row, 0]), cython.address(truth.bounds[other, 0])),
            self.areas[row],
        )
        true_area: cython.double = most if isnan(truth.areas[other]) else truth.areas[other]
        most = min(most, true_area)
        return most == 0 or overlap_of(most, self.areas[row], true_area, region) < floor

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def has_polygons(self, row: cython.Py_ssize_t) -> cython.bint:
        rings: cython.longlong = self.ring_starts[row + 1] - self.ring_starts[row]
        return rings > 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def check_polygons(self, row: cython.Py_ssize_t, bounds: cython.p_double) -> cython.bint:
        """Return whether a row's polygons are within the limits, and write bounds that hold their pixels."""
        bounds[0] = bounds[1] = INFINITY
        bounds[2] = bounds[3] = -INFINITY
        at: cython.longlong = self.point_starts[row]
        total: cython.longlong = 0
        ring: cython.longlong
        for ring in range(self.ring_starts[row], self.ring_starts[row + 1]):
            if not 0 <= self.rings[ring] <= self.point_starts[row + 1] - at:
                return False
            crossings: cython.longlong = count_crossings(
                self.points_from(at), self.rings[ring] // 2, self.frames[self.image[row], 1], bounds
            )
            total += crossings
            if crossings < 0 or total > CROSSING_LIMIT:
                return False
            at += self.rings[ring]
        if total == 0:
            bounds[0] = bounds[1] = bounds[2] = bounds[3] = 0
        else:
            # Rounding moves an outline by less than a pixel.
            bounds[0], bounds[1], bounds[2], bounds[3] = (
                bounds[0] - 1,
                bounds[1] - 1,
                bounds[2] + 1,
                bounds[3] + 1,
            )
        return True

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def points_from(self, at: cython.longlong) -> cython.p_const_double:
        return cython.address(self.points[at]) if at < self.points.shape[0] else cython.NULL

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def read(self, row: cython.Py_ssize_t, runs: Runs) -> cython.int:
        """Fill `runs` with a row's mask, and return whether it is sound. Polygons must have been checked."""
        height: cython.longlong = self.frames[self.image[row], 0]
        width: cython.longlong = self.frames[self.image[row], 1]
        if self.has_polygons(row):
            return self.draw(row, height, width, runs)
        start: cython.longlong = self.string_starts[row]
        length: cython.longlong = self.string_starts[row + 1] - start
        if length:
            return read_string(cython.address(self.strings[start]), length, height * width, runs)
        start = self.count_starts[row]
        length = self.count_starts[row + 1] - start
        if length:
            return read_counts(cython.address(self.counts[start]), length, height * width, runs)
        if self.sizes[row, 0] or self.sizes[row, 1]:
            return False
        if self.boxes.shape[0]:
            return draw_rectangle(cython.address(self.boxes[row, 0]), height, width, runs)
        runs.clear()
        runs.push_back(height * width)
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def draw(
        self, row: cython.Py_ssize_t, height: cython.longlong, width: cython.longlong, runs: Runs
    ) -> cython.int:
        parts: vector[vector[cython.uint]] = cython.declare(vector[vector[cython.uint]])
        parts.resize(self.ring_starts[row + 1] - self.ring_starts[row])
        at: cython.longlong = self.point_starts[row]
        part: cython.size_t
        for part in range(parts.size()):
            numbers: cython.int = self.rings[self.ring_starts[row] + part]
            draw_polygon(self.points_from(at), numbers // 2, height, width, parts.data() + part)
            at += numbers
        combine(cython.address(parts), False, runs)
        return True
