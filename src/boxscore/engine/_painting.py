"""Kernel: which boxes lie half in the union of their image's regions."""

import cython
from cython.cimports.boxscore._util.views import DoubleRows, Ints, Longs, OutBytes
from cython.cimports.libc.math import floor
from cython.cimports.libcpp.algorithm import sort
from cython.cimports.libcpp.vector import vector


@cython.final
@cython.cclass
class Canvas:
    """One image's regions as a summed-area table, on the grid that their edges make."""

    xs: vector[cython.double]
    ys: vector[cython.double]
    sums: vector[cython.double]
    columns: cython.Py_ssize_t
    rows: cython.Py_ssize_t

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def paint(self, corners: DoubleRows, first: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.int:
        region: cython.Py_ssize_t
        self.xs.clear()
        self.ys.clear()
        for region in range(first, end):
            self.xs.push_back(corners[region, 0])
            self.xs.push_back(corners[region, 2])
            self.ys.push_back(corners[region, 1])
            self.ys.push_back(corners[region, 3])
        self.columns = _sort_distinct(self.xs.data(), self.xs.size())
        self.rows = _sort_distinct(self.ys.data(), self.ys.size())
        self.sums.clear()
        self.sums.resize(self.rows * self.columns)
        sums: cython.p_double = self.sums.data()
        # Each region is marked at its corners, so that summing up counts the regions over each cell.
        for region in range(first, end):
            left: cython.Py_ssize_t = _place(self.xs.data(), self.columns, corners[region, 0])
            right: cython.Py_ssize_t = _place(self.xs.data(), self.columns, corners[region, 2])
            top: cython.Py_ssize_t = _place(self.ys.data(), self.rows, corners[region, 1])
            bottom: cython.Py_ssize_t = _place(self.ys.data(), self.rows, corners[region, 3])
            sums[top * self.columns + left] += 1
            sums[top * self.columns + right] -= 1
            sums[bottom * self.columns + left] -= 1
            sums[bottom * self.columns + right] += 1
        self.sum_up()
        # A cell's area moves to its lower right corner. Going backwards, no count is lost before it is read.
        cell: cython.Py_ssize_t
        for cell in range(self.rows * self.columns - 1, -1, -1):
            row: cython.Py_ssize_t = cell // self.columns
            column: cython.Py_ssize_t = cell % self.columns
            sums[cell] = 0
            if row and column and sums[cell - self.columns - 1] > 0:
                sums[cell] = (self.xs[column] - self.xs[column - 1]) * (self.ys[row] - self.ys[row - 1])
        self.sum_up()
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sum_up(self) -> cython.void:
        row: cython.Py_ssize_t
        cell: cython.Py_ssize_t
        for row in range(self.rows):
            so_far: cython.double = 0
            for cell in range(row * self.columns, (row + 1) * self.columns):
                so_far += self.sums[cell]
                self.sums[cell] = so_far + (self.sums[cell - self.columns] if row else 0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def before(self, x: cython.double, y: cython.double) -> cython.double:
        """Return the painted area above and left of a point. On whole pixels every quotient is exact."""
        if x <= self.xs[0] or y <= self.ys[0]:
            return 0
        column: cython.Py_ssize_t = _place(self.xs.data(), self.columns - 1, x)
        row: cython.Py_ssize_t = _place(self.ys.data(), self.rows - 1, y)
        width: cython.double = self.xs[column + 1] - self.xs[column]
        height: cython.double = self.ys[row + 1] - self.ys[row]
        across: cython.double = min(x - self.xs[column], width)
        down: cython.double = min(y - self.ys[row], height)
        at: cython.Py_ssize_t = row * self.columns + column
        below: cython.Py_ssize_t = at + self.columns
        upper: cython.double = self.sums[at] + (self.sums[at + 1] - self.sums[at]) / width * across
        lower: cython.double = self.sums[below] + (self.sums[below + 1] - self.sums[below]) / width * across
        return upper + (lower - upper) / height * down

    def mark_half_inside(
        self,
        regions: DoubleRows,
        region_starts: Longs,
        boxes: DoubleRows,
        rows: Ints,
        starts: Longs,
        inside: OutBytes,
    ) -> None:
        """`regions` are corners with some area, by image. `boxes` are xywh, which `rows` group by image."""
        image: cython.Py_ssize_t
        position: cython.Py_ssize_t
        with cython.nogil:
            for image in range(starts.shape[0] - 1):
                if region_starts[image] == region_starts[image + 1]:
                    continue
                self.paint(regions, region_starts[image], region_starts[image + 1])
                for position in range(starts[image], starts[image + 1]):
                    row: cython.int = rows[position]
                    x: cython.double = _whole(boxes[row, 0])
                    y: cython.double = _whole(boxes[row, 1])
                    width: cython.double = _whole(boxes[row, 2])
                    height: cython.double = _whole(boxes[row, 3])
                    painted: cython.double = self.before(x + width, y + height) - self.before(x, y + height)
                    if painted > 0:
                        painted -= self.before(x + width, y) - self.before(x, y)
                    inside[row] = 2 * painted >= width * height


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _whole(value: cython.double) -> cython.double:
    return max(floor(value + 0.5), 1)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _sort_distinct(values: cython.p_double, count: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """Put the distinct values first, rising, and return how many there are."""
    sort(values, values + count)
    kept: cython.Py_ssize_t = 1
    index: cython.Py_ssize_t
    for index in range(1, count):
        if values[index] > values[kept - 1]:
            values[kept] = values[index]
            kept += 1
    return kept


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _place(edges: cython.p_double, count: cython.Py_ssize_t, value: cython.double) -> cython.Py_ssize_t:
    """Return the last of so many rising edges that is at most the value, or else the first."""
    first: cython.Py_ssize_t = 0
    while count > 1:
        half: cython.Py_ssize_t = count // 2
        first += half * (edges[first + half] <= value)
        count -= half
    return first
