"""Kernels: each class's hits, and the area under its precision-recall curve.

Precision only peaks at a hit, so a curve is known from the hits alone: how many there have been
(`found`), and among how many detections (`seen`).
"""

from typing import Any

import cython
from cython.cimports.boxscore._util.views import Bytes, Doubles, Ints, Longs, OutDoubleRows, OutDoubles, Words
from cython.cimports.libc.math import NAN, pow
from cython.cimports.libcpp.vector import vector

METHODS = ("step", "all-point", "sampled", "trapezoid", "trapezoid-ramp", "raw-trapezoid", "miss-rate")
STEP = cython.declare(cython.int, 0)
ALL_POINT = cython.declare(cython.int, 1)
SAMPLED = cython.declare(cython.int, 2)
TRAPEZOID_RAMP = cython.declare(cython.int, 4)
RAW_TRAPEZOID = cython.declare(cython.int, 5)
MISS_RATE = cython.declare(cython.int, 6)
BLOCK = cython.declare(cython.int, 1024)

if cython.compiled:
    # A detection whose outcome is not the same plain miss, or the same ignoring, at every threshold.
    Event = cython.struct(
        misses_before=cython.longlong, word=cython.uint, weight=cython.int, row=cython.int, cuts=cython.int
    )
    Point = cython.struct(
        found=cython.longlong, seen=cython.longlong, precision=cython.double, row=cython.int
    )
else:
    Event = Any
    Point = Any


@cython.final
@cython.cclass
class Integrator:
    """Scratch space and settings for one thread."""

    method: cython.int
    grid: Doubles
    epsilon: cython.double
    words: vector[cython.uint]
    events: vector[Event]
    event_count: cython.Py_ssize_t
    plain_misses: cython.longlong
    points: vector[Point]
    point_count: cython.Py_ssize_t
    found: cython.longlong
    seen: cython.longlong
    needed: vector[cython.longlong]

    def __init__(self, method: str, grid: Doubles, epsilon: cython.double) -> None:
        self.method = METHODS.index(method)
        self.grid = grid
        self.epsilon = epsilon
        self.words.resize(BLOCK)
        self.needed.resize(grid.shape[0])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def collect_events(
        self,
        rows: Ints,
        first: cython.Py_ssize_t,
        end: cython.Py_ssize_t,
        lane: Words,
        bits: cython.int,
        units: Ints,
        weights: Ints,
        scores: Doubles,
        merge_ties: cython.bint,
    ) -> cython.int:
        """Boil a ranking down to its events, once for all thresholds."""
        all_ignored: cython.uint = ((1 << bits) - 1) << 16
        weighted: cython.bint = weights.shape[0] > 0
        plain: cython.bint = not (weighted or merge_ties)
        misses: cython.longlong = 0
        count: cython.Py_ssize_t = 0
        uncut: cython.bint = False
        position: cython.Py_ssize_t
        words: cython.p_uint = self.words.data()
        self.events.reserve(end - first)
        while first < end:
            stop: cython.Py_ssize_t = min(first + BLOCK, end)
            if cython.cast(cython.Py_ssize_t, self.events.size()) < count + stop - first:
                self.events.resize(count + stop - first)
            events: cython.pointer[Event] = self.events.data()
            # Fetched in a loop of their own, so that the cache misses overlap.
            for position in range(first, stop):
                words[position - first] = lane[rows[position]]
            for position in range(first, stop):
                word: cython.uint = words[position - first]
                if plain & ((word == 0) | (word == all_ignored)):
                    misses += word == 0
                    continue
                row: cython.int = rows[position]
                weight: cython.int = weights[units[row]] if weighted else 1
                is_event: cython.bint = (word != 0) & (word != all_ignored) & (weight != 0)
                cuts: cython.bint = True
                if merge_ties:
                    cuts = position + 1 == end or scores[rows[position + 1]] != scores[row]
                    is_event |= uncut & cuts
                    uncut = (uncut | is_event) & (not cuts)
                if is_event:
                    events[count] = Event(misses, word, weight, row, cuts)
                    count += 1
                else:
                    misses += weight * (word == 0)
            first = stop
        self.event_count = count
        self.plain_misses = misses
        if self.points.size() <= self.events.size():
            self.points.resize(self.events.size() + 1)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def trace(self, bit: cython.int) -> cython.void:
        """List the cutoffs at which recall rises at one threshold."""
        found: cython.longlong = 0
        seen: cython.longlong = 0
        listed: cython.longlong = 0
        count: cython.Py_ssize_t = 0
        index: cython.Py_ssize_t
        points: cython.pointer[Point] = self.points.data()
        for index in range(self.event_count):
            event: Event = self.events[index]
            found += event.weight * (event.word >> bit & 1)
            seen += event.weight * (~event.word >> (bit + 16) & 1)
            points[count].found = found
            points[count].seen = seen + event.misses_before
            points[count].row = event.row
            count += event.cuts & (found > listed)
            listed = found if event.cuts else listed
        self.point_count = count
        self.found = found
        self.seen = seen + self.plain_misses

        best: cython.double = 0
        for index in range(count - 1, -1, -1):
            precision: cython.double = points[index].found / (points[index].seen + self.epsilon)
            best = max(best, precision)
            points[index].precision = precision if self.method == STEP else best

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def count_needed(self, objects: cython.double) -> cython.void:
        """Find how many hits reach each recall of the grid; for the trapezoid rule, how many pass it."""
        index: cython.Py_ssize_t
        for index in range(self.grid.shape[0]):
            recall: cython.double = self.grid[index]
            hits: cython.longlong = cython.cast(cython.longlong, recall * objects) - 1
            while hits / objects < recall or (self.method != SAMPLED and hits / objects == recall):
                hits += 1
            self.needed[index] = hits

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def exact_area(self, objects: cython.double) -> cython.double:
        total: cython.double = 0
        found: cython.longlong = 0
        index: cython.Py_ssize_t
        for index in range(self.point_count):
            total += (self.points[index].found - found) * self.points[index].precision
            found = self.points[index].found
        return total / objects

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def raw_area(self, objects: cython.double) -> cython.double:
        """Join each detection's point to the next. The curve starts at the first, and not at no recall.

        The grid holds the weight of one detection.
        """
        total: cython.double = 0
        found: cython.double = 0
        index: cython.Py_ssize_t
        for index in range(self.point_count):
            wrong: cython.double = self.points[index].seen - self.points[index].found
            while found < self.points[index].found:
                before: cython.double = found
                found = min(found + self.grid[0], self.points[index].found)
                if before + wrong > 0:
                    total += (found - before) * (found / (found + wrong) + before / (before + wrong)) / 2
        return total / objects

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def miss_rate(self, objects: cython.double) -> cython.double:
        """Return the geometric mean of the miss rates at the grid's numbers of false positives."""
        product: cython.double = 1
        point: cython.Py_ssize_t = 0
        index: cython.Py_ssize_t
        for index in range(self.grid.shape[0]):
            while (
                point < self.point_count
                and self.points[point].seen - self.points[point].found <= self.grid[index]
            ):
                point += 1
            product *= 1 - (self.points[point - 1].found if point else 0) / objects
        return pow(product, 1.0 / self.grid.shape[0])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sampled_area(
        self, objects: cython.double, scores: Doubles, precisions: cython.p_double, cutoffs: cython.p_double
    ) -> cython.double:
        """Integrate on the grid. The two pointers, unless null, get each sample's precision and score."""
        total: cython.double = 0
        previous: cython.double = 0
        point: cython.Py_ssize_t = 0
        index: cython.Py_ssize_t
        for index in range(self.grid.shape[0]):
            while point < self.point_count and self.points[point].found < self.needed[index]:
                point += 1
            reached: cython.bint = point < self.point_count
            if not reached and self.method == SAMPLED and not precisions:
                break
            precision: cython.double = self.points[point].precision if reached else 0
            if not reached and self.method == TRAPEZOID_RAMP and 0 < self.found < objects:
                precision = self.found / (self.seen + self.epsilon)
                precision *= (1 - self.grid[index]) / (1 - self.found / objects)
            if self.method == SAMPLED:
                total += precision
            elif index:
                total += (self.grid[index] - self.grid[index - 1]) * (precision + previous) / 2
            previous = precision
            if precisions:
                precisions[index] = precision
                cutoffs[index] = scores[self.points[point].row] if reached else 0
        return total / self.grid.shape[0] if self.method == SAMPLED else total

    def integrate(
        self,
        rows: Ints,
        starts: Longs,
        objects: Longs,
        lane: Words,
        units: Ints,
        weights: Ints,
        scores: Doubles,
        merge_ties: cython.bint,
        ap: OutDoubleRows,
        found: OutDoubleRows,
        seen: OutDoubleRows,
        precisions: OutDoubles,
        cutoffs: OutDoubles,
    ) -> None:
        """Fill one lane's (classes, thresholds) arrays, and flat (..., grid) samples unless empty."""
        label: cython.Py_ssize_t
        bit: cython.int
        bits: cython.int = ap.shape[1]
        with cython.nogil:
            for label in range(objects.shape[0]):
                self.collect_events(
                    rows, starts[label], starts[label + 1], lane, bits, units, weights, scores, merge_ties
                )
                if objects[label] and self.method < RAW_TRAPEZOID:
                    self.count_needed(objects[label])
                for bit in range(bits):
                    self.trace(bit)
                    found[label, bit] = self.found
                    seen[label, bit] = self.seen
                    if objects[label] == 0:
                        ap[label, bit] = NAN
                    elif self.method <= ALL_POINT:
                        ap[label, bit] = self.exact_area(objects[label])
                    elif self.method == RAW_TRAPEZOID:
                        ap[label, bit] = self.raw_area(objects[label])
                    elif self.method == MISS_RATE:
                        ap[label, bit] = self.miss_rate(objects[label])
                    elif precisions.shape[0] == 0:
                        ap[label, bit] = self.sampled_area(objects[label], scores, cython.NULL, cython.NULL)
                    else:
                        at: cython.Py_ssize_t = (label * bits + bit) * self.grid.shape[0]
                        ap[label, bit] = self.sampled_area(
                            objects[label],
                            scores,
                            cython.address(precisions[at]),
                            cython.address(cutoffs[at]),
                        )


def count_hits(
    lane: Words, labels: Ints, admitted: Bytes, hits: OutDoubleRows, first: cython.int, end: cython.int
) -> None:
    """Add the admitted detections' hits to (classes, thresholds), of which the lane covers `first:end`."""
    row: cython.Py_ssize_t
    threshold: cython.int
    with cython.nogil:
        for row in range(lane.shape[0]):
            word: cython.uint = (lane[row] & 0xFFFF) * admitted[row]
            if word:
                for threshold in range(first, end):
                    hits[labels[row], threshold] += word >> (threshold - first) & 1
