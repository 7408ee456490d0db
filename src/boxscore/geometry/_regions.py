"""Kernel: drawing polygons as runs, and combining and measuring runs.

COCO traces a polygon's outline on a grid five times as fine as the pixels, and flips the mask
wherever the trace crosses the middle of a column. Here only those crossings are computed, so an
edge costs one step for each column of the image that it spans, however long it is.
"""

import cython
from cython.cimports.boxscore._util.views import Eight, Four, ManyRuns, Runs
from cython.cimports.boxscore.tables._runs import settle_flips
from cython.cimports.libc.math import fabs
from cython.cimports.libcpp.vector import vector

from boxscore.tables.masks import MAX_COORDINATE, MAX_CROSSINGS

COORDINATE_LIMIT = cython.declare(cython.double, MAX_COORDINATE)
CROSSING_LIMIT = cython.declare(cython.longlong, MAX_CROSSINGS)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def fine(coordinate: cython.double) -> cython.longlong:
    truncated: cython.longlong = cython.cast(cython.longlong, 5 * coordinate + 0.5)
    return truncated


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def next_pixel(position: cython.longlong, size: cython.longlong) -> cython.longlong:
    """Return the first pixel whose middle, 5 * pixel + 2.5 on the fine grid, lies past a position."""
    return min(max(position + 2, 0) // 5, size)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def count_crossings(
    xy: cython.p_const_double, corners: cython.Py_ssize_t, width: cython.longlong, bounds: cython.p_double
) -> cython.longlong:
    """Return how often a polygon crosses a column, or -1 past the limits. Widen `bounds` to hold it."""
    left: cython.double = bounds[0]
    top: cython.double = bounds[1]
    right: cython.double = bounds[2]
    bottom: cython.double = bounds[3]
    crossings: cython.longlong = 0
    previous: cython.longlong = -1
    corner: cython.Py_ssize_t
    # The last corner comes twice, which closes the ring.
    for corner in range(-1 if corners else 0, corners):
        x: cython.double = xy[2 * (corner if corner >= 0 else corners - 1)]
        y: cython.double = xy[2 * (corner if corner >= 0 else corners - 1) + 1]
        if not (fabs(x) <= COORDINATE_LIMIT and fabs(y) <= COORDINATE_LIMIT):
            return -1
        left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
        column: cython.longlong = next_pixel(fine(x), width)
        crossings += max(column - previous, previous - column) if corner >= 0 else 0
        previous = column
    bounds[0], bounds[1], bounds[2], bounds[3] = left, top, right, bottom
    return crossings if crossings <= CROSSING_LIMIT else -1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def trace_edge(
    start: cython.p_const_double,
    end: cython.p_const_double,
    height: cython.longlong,
    width: cython.longlong,
    flips: cython.p_uint,
    places: cython.p_uint,
    left: cython.longlong,
) -> cython.void:
    """Write an edge's flips. `places` says where the next one goes for each column from `left` on."""
    x0: cython.longlong = fine(start[0])
    y0: cython.longlong = fine(start[1])
    x1: cython.longlong = fine(end[0])
    y1: cython.longlong = fine(end[1])
    first: cython.longlong = next_pixel(min(x0, x1), width)
    last: cython.longlong = next_pixel(max(x0, x1), width)
    if first == last:
        return
    flat: cython.bint = max(x1 - x0, x0 - x1) >= max(y1 - y0, y0 - y1)
    # Rounding depends on the direction, which is always up the longer axis.
    if x0 > x1 if flat else y0 > y1:
        x0, y0, x1, y1 = x1, y1, x0, y0
    run: cython.double = x1 - x0
    rise: cython.double = y1 - y0
    slope: cython.double = rise / run if flat else run / rise
    column: cython.longlong
    for column in range(first, last):
        steps: cython.longlong
        y: cython.longlong
        if flat:
            # Of the two points astride the column's middle, the upper one counts.
            steps = 5 * column + 2 - x0 + (slope < 0)
            y = cython.cast(cython.longlong, y0 + slope * steps + 0.5)
        else:
            # The last step before the middle: estimate it, then let the trace's own rounding decide.
            past: cython.double = 5 * column + 3
            steps = cython.cast(cython.longlong, (past - 0.5 - x0) / slope)
            while (x0 + slope * steps + 0.5 >= past) == (slope > 0):
                steps -= 1
            while (x0 + slope * (steps + 1) + 0.5 >= past) != (slope > 0):
                steps += 1
            y = y0 + steps
        flips[places[column - left]] = column * height + next_pixel(y, height)
        places[column - left] += 1


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def draw_polygon(
    xy: cython.p_const_double,
    corners: cython.Py_ssize_t,
    height: cython.longlong,
    width: cython.longlong,
    runs: Runs,
) -> cython.int:
    """Draw a polygon that `count_crossings` has found to be within the limits."""
    columns: vector[cython.uint] = cython.declare(vector[cython.uint])
    columns.resize(corners)
    left: cython.uint = width
    right: cython.uint = 0
    corner: cython.Py_ssize_t
    for corner in range(corners):
        columns[corner] = next_pixel(fine(xy[2 * corner]), width)
        left, right = min(left, columns[corner]), max(right, columns[corner])
    if left >= right:
        runs.clear()
        runs.push_back(height * width)
        return 0

    # Mark where edges begin and end. Summed once that counts each column's flips; twice, it places them.
    places: vector[cython.uint] = cython.declare(vector[cython.uint])
    places.resize(right - left + 1)
    before: cython.Py_ssize_t = corners - 1
    for corner in range(corners):
        places[min(columns[before], columns[corner]) - left] += 1
        places[max(columns[before], columns[corner]) - left] -= 1
        before = corner
    edges: cython.uint = 0
    flips: cython.uint = 0
    column: cython.size_t
    for column in range(places.size()):
        edges += places[column]
        places[column] = flips
        flips += edges

    runs.resize(flips + 1)
    for corner in range(corners):
        trace_edge(xy + 2 * before, xy + 2 * corner, height, width, runs.data(), places.data(), left)
        before = corner
    settle_flips(runs, cython.address(places), height * width)
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def check_and_draw(
    xy: cython.p_const_double,
    corners: cython.Py_ssize_t,
    height: cython.longlong,
    width: cython.longlong,
    runs: Runs,
) -> cython.int:
    """Return whether a polygon is within the limits, and if so draw it."""
    unused: Four = [0, 0, 0, 0]
    if count_crossings(xy, corners, width, unused) < 0:
        return False
    draw_polygon(xy, corners, height, width, runs)
    return True


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def draw_rectangle(
    xyxy: cython.p_const_double, height: cython.longlong, width: cython.longlong, runs: Runs
) -> cython.int:
    xy: Eight = [xyxy[0], xyxy[1], xyxy[0], xyxy[3], xyxy[2], xyxy[3], xyxy[2], xyxy[1]]
    return check_and_draw(xy, 4, height, width, runs)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def combine_two(first: Runs, second: Runs, intersect: cython.bint, runs: Runs) -> cython.int:
    runs.resize(first.size() + second.size())
    ends: cython.p_uint = runs.data()
    a: cython.p_uint = first.data()
    b: cython.p_uint = second.data()
    pixels: cython.uint = first.back()
    i: cython.Py_ssize_t = 0
    j: cython.Py_ssize_t = 0
    count: cython.Py_ssize_t = 0
    position: cython.uint = min(a[0], b[0])
    while position < pixels:
        while a[i] == position:
            i += 1
        while b[j] == position:
            j += 1
        # Odd runs are foreground, so a run ends here if the parity changes.
        ends[count] = position
        count += ((i & j if intersect else i | j) ^ count) & 1
        position = min(a[i], b[j])
    ends[count] = pixels
    runs.resize(count + 1)
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def combine(masks: ManyRuns, intersect: cython.bint, runs: Runs) -> cython.int:
    """Unite or intersect one or more masks of one size, which are used up. Pairing off avoids n² work."""
    gap: cython.size_t = 1
    while gap < masks.size():
        index: cython.size_t = 0
        while index + gap < masks.size():
            combine_two(masks.data() + index, masks.data() + index + gap, intersect, runs)
            runs.swap(masks[0][index])
            index += 2 * gap
        gap *= 2
    runs.swap(masks[0][0])
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def subtract(first: Runs, second: Runs, runs: Runs) -> cython.int:
    """Write the first mask without the second. Its runs before and after the second are only copied."""
    runs.resize(first.size() + second.size())
    ends: cython.p_uint = runs.data()
    a: cython.p_uint = first.data()
    b: cython.p_uint = second.data()
    pixels: cython.uint = first.back()
    i: cython.Py_ssize_t = 0
    j: cython.Py_ssize_t = 0
    while a[i] < b[0]:
        ends[i] = a[i]
        i += 1
    count: cython.Py_ssize_t = i
    position: cython.uint = b[0]
    while position < pixels and (j & 1 or b[j] < pixels):
        while a[i] == position:
            i += 1
        while b[j] == position:
            j += 1
        ends[count] = position
        count += ((i & ~j) ^ count) & 1
        position = min(a[i], b[j])
    while a[i] < pixels:
        ends[count] = a[i]
        count += 1
        i += 1
    ends[count] = pixels
    runs.resize(count + 1)
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def fill_holes(runs: Runs, height: cython.longlong) -> cython.int:
    """Fill the background that no path of steps across and down joins to the image's edge.

    Runs of background in neighbouring columns are joined into sets. Set 0 is the outside.
    """
    given: vector[cython.uint] = cython.declare(vector[cython.uint])
    given.swap(runs[0])
    combine_two(cython.address(given), cython.address(given), False, runs)  # No run is now empty.
    ends: cython.p_uint = runs.data()
    pixels: cython.longlong = runs.back()
    gaps: cython.size_t = (runs.size() + 1) // 2
    parents: vector[cython.uint] = cython.declare(vector[cython.uint])
    parents.resize(gaps)
    enclosed: cython.bint = False
    gap: cython.size_t
    for gap in range(1, gaps):
        start: cython.longlong = ends[2 * gap - 1]
        end: cython.longlong = ends[2 * gap]
        # The first test is cheap, and settles most gaps of most masks.
        if end - start < height - 1 and height < start and end < pixels - height:
            top: cython.longlong = start % height
            if top and top + end - start < height:
                parents[gap], enclosed = gap, True
    if not enclosed:
        return 0

    left: cython.size_t = 0
    gap = 0
    while gap < gaps:
        # The gap `left`, moved one column to the right, is compared with the gap `gap`.
        moved_start: cython.longlong = (ends[2 * left - 1] if left else 0) + height
        moved_end: cython.longlong = ends[2 * left] + height
        start, end = ends[2 * gap - 1] if gap else 0, ends[2 * gap]
        if max(start, moved_start) < min(end, moved_end):
            one: cython.uint = root_of(parents.data(), left)
            other: cython.uint = root_of(parents.data(), gap)
            parents[max(one, other)] = min(one, other)
        if moved_end < end:
            left += 1
        else:
            gap += 1

    kept: cython.size_t = 1
    for gap in range(1, gaps):
        if root_of(parents.data(), gap) == 0:
            ends[kept], ends[kept + 1] = ends[2 * gap - 1], ends[2 * gap]
            kept += 2
    if ends[kept - 1] < pixels:
        ends[kept] = pixels
        kept += 1
    runs.resize(kept)
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def root_of(parents: cython.p_uint, member: cython.uint) -> cython.uint:
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def area_of(runs: Runs) -> cython.longlong:
    ends: cython.p_uint = runs.data()
    area: cython.uint = 0
    index: cython.size_t
    for index in range(runs.size() // 2):
        area += ends[2 * index + 1] - ends[2 * index]
    return area


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def find_bounds(runs: Runs, height: cython.longlong, bounds: cython.p_double) -> cython.void:
    """Write the corners of the box around the foreground, or zeros if there is none."""
    ends: cython.p_uint = runs.data()
    first: cython.longlong = -1
    last: cython.longlong = 0
    top: cython.longlong = height
    bottom: cython.longlong = 0
    column_start: cython.longlong = -2 * height
    index: cython.size_t
    for index in range(runs.size() // 2):
        start: cython.longlong = ends[2 * index]
        end: cython.longlong = ends[2 * index + 1]
        if start == end:
            continue
        # Most runs lie in the same column as the last or in the next, which spares a division.
        if start - column_start >= height:
            column_start += height
            if start - column_start >= height:
                column_start = start - start % height
                first = start if first < 0 else first
        top = min(top, start - column_start)
        bottom = max(bottom, end - column_start)
        last = end
    if first < 0:
        bounds[0] = bounds[1] = bounds[2] = bounds[3] = 0
        return
    bounds[0] = first // height
    bounds[1] = top if bottom <= height else 0
    bounds[2] = (last - 1) // height + 1
    bounds[3] = min(bottom, height)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def shared_area(first: Runs, second: Runs) -> cython.longlong:
    a: cython.p_uint = first.data()
    b: cython.p_uint = second.data()
    a_end: cython.p_uint = a + first.size() // 2 * 2
    b_end: cython.p_uint = b + second.size() // 2 * 2
    area: cython.longlong = 0
    while a < a_end and b < b_end:
        start: cython.uint = max(a[0], b[0])
        end: cython.uint = min(a[1], b[1])
        area += max(start, end) - start
        if a[1] == end:
            a += 2
        else:
            b += 2
    return area


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def shared_box_area(first: cython.p_const_double, second: cython.p_const_double) -> cython.double:
    width: cython.double = min(first[2], second[2]) - max(first[0], second[0])
    height: cython.double = min(first[3], second[3]) - max(first[1], second[1])
    return 0 if width <= 0 or height <= 0 else width * height


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def overlap_of(
    shared: cython.double, detection: cython.double, truth: cython.double, region: cython.bint
) -> cython.double:
    """Return the IoU of two areas or, against a region, the share of the detection inside it."""
    if shared == 0:
        return 0
    return shared / (detection if region else detection + truth - shared)
