# cython: boundscheck=True
# ruff: noqa: N802, N803
"""Kernel: the functions of `pycocotools.mask`, compiled whole because callers make many tiny calls."""

from itertools import chain
from typing import Any

import cython
import numpy as np
from cython.cimports.boxscore._util.views import (
    Bytes,
    DoubleRows,
    Four,
    OutBytes,
    OutDoubleRows,
    OutDoubles,
    OutWords,
    Runs,
    Size,
)
from cython.cimports.boxscore.geometry._regions import (
    area_of,
    check_and_draw,
    combine,
    draw_rectangle,
    find_bounds,
    overlap_of,
    shared_area,
    shared_box_area,
)
from cython.cimports.boxscore.tables._runs import read_by_columns, read_counts, read_string, to_string
from cython.cimports.libc.string import memset
from cython.cimports.libcpp.vector import vector

from boxscore._util.errors import InputError
from boxscore.tables.masks import BAD_POLYGON, BAD_RUNS, MAX_PIXELS, MAX_SIDE, SIZE_LIMITS

SIDE_LIMIT = cython.declare(cython.longlong, MAX_SIDE)
PIXEL_LIMIT = cython.declare(cython.longlong, MAX_PIXELS)


@cython.cfunc
def checked_size(height: Any, width: Any) -> Size:
    rows: cython.longlong = int(height)
    columns: cython.longlong = int(width)
    if not (0 <= rows <= SIDE_LIMIT and 0 <= columns <= SIDE_LIMIT and rows * columns <= PIXEL_LIMIT):
        raise InputError(f"A mask is {width} x {height} pixels, but {SIZE_LIMITS}.")
    size: Size = cython.declare(Size)
    size.first, size.second = rows, columns
    return size


@cython.cfunc
def stated_size(rle: Any) -> Size:
    stated = rle["size"]
    if len(stated) < 2:
        raise InputError(f"A mask's `size` must be its height and width, not {stated!r}.")
    return checked_size(stated[0], stated[1])


@cython.cfunc
def read(rle: Any, runs: Runs) -> Size:
    """Fill `runs` from a dict, and return its height and width."""
    size: Size = stated_size(rle)
    counts = rle["counts"]
    text: bytes = counts.encode() if isinstance(counts, str) else counts
    if text is None or not read_string(text, len(text), size.first * size.second, runs):
        raise InputError(f"Invalid RLE mask representation: {BAD_RUNS}.")
    return size


@cython.cfunc
def written(runs: Runs, size: Size) -> Any:
    return {"size": [size.first, size.second], "counts": to_string(runs)}


def encode(bimask: Any) -> Any:
    """Compress a (height, width) array to a dict, or a (height, width, n) array to a list of them."""
    if bimask.ndim not in (2, 3) or bimask.itemsize != 1:
        raise InputError(f"Expected a 2-D or 3-D array of uint8 or bool, not {bimask.dtype} {bimask.shape}.")
    shape = bimask.shape
    size: Size = checked_size(shape[0], shape[1])
    pixels: cython.longlong = size.first * size.second
    flat: Bytes = bimask.ravel("F").view(np.uint8)
    runs: vector[cython.uint] = cython.declare(vector[cython.uint])
    rles = []
    index: cython.Py_ssize_t
    for index in range(shape[2] if len(shape) == 3 else 1):
        read_by_columns(
            cython.address(flat[index * pixels]) if pixels else cython.NULL, pixels, cython.address(runs)
        )
        rles.append(written(cython.address(runs), size))
    return rles if len(shape) == 3 else rles[0]


def decode(rleObjs: Any) -> Any:
    """Expand a dict to a (height, width) uint8 array in Fortran order, or a list to (height, width, n)."""
    many: cython.bint = isinstance(rleObjs, list)
    rles = rleObjs if many else [rleObjs]
    if not rles:
        return np.zeros((0, 0, 0), np.uint8, "F")
    runs: vector[cython.uint] = cython.declare(vector[cython.uint])
    size: Size = read(rles[0], cython.address(runs))
    pixels: cython.longlong = size.first * size.second
    flat = np.zeros(pixels * len(rles), np.uint8)
    out: OutBytes = flat
    index: cython.Py_ssize_t
    run: cython.size_t
    for index in range(len(rles)):
        if index and read(rles[index], cython.address(runs)) != size:
            raise InputError("Masks that are decoded together must have the same size.")
        for run in range(1, runs.size(), 2):
            if runs[run] > runs[run - 1]:
                memset(cython.address(out[index * pixels + runs[run - 1]]), 1, runs[run] - runs[run - 1])
    return (
        flat.reshape(len(rles), size.second, size.first) if many else flat.reshape(size.second, size.first)
    ).T


def area(rleObjs: Any) -> Any:
    """Count the foreground pixels of a dict, or of each in a list, as uint32."""
    runs: vector[cython.uint] = cython.declare(vector[cython.uint])
    if not isinstance(rleObjs, list):
        read(rleObjs, cython.address(runs))
        return np.uint32(area_of(cython.address(runs)))
    areas = np.empty(len(rleObjs), np.uint32)
    out: OutWords = areas
    index: cython.Py_ssize_t
    for index in range(out.shape[0]):
        read(rleObjs[index], cython.address(runs))
        out[index] = area_of(cython.address(runs))
    return areas


def toBbox(rleObjs: Any) -> Any:
    """Return x, y, width and height of the box around a dict's foreground, or an (n, 4) array for a list."""
    many: cython.bint = isinstance(rleObjs, list)
    rles = rleObjs if many else [rleObjs]
    boxes = np.empty(4 * len(rles))
    out: OutDoubles = boxes
    runs: vector[cython.uint] = cython.declare(vector[cython.uint])
    index: cython.Py_ssize_t
    for index in range(out.shape[0] // 4):
        size: Size = read(rles[index], cython.address(runs))
        box: cython.p_double = cython.address(out[4 * index])
        find_bounds(cython.address(runs), size.first, box)
        box[2] -= box[0]
        box[3] -= box[1]
    return boxes.reshape(-1, 4) if many else boxes


def merge(rleObjs: Any, intersect: Any = 0) -> Any:
    """Unite or intersect a list of masks. No masks, or masks of unequal size, give one of size 0 x 0."""
    masks: vector[vector[cython.uint]] = cython.declare(vector[vector[cython.uint]])
    masks.resize(len(rleObjs))
    size: Size = cython.declare(Size)
    index: cython.size_t
    for index in range(masks.size()):
        own: Size = read(rleObjs[index], masks.data() + index)
        if index and own != size:
            masks.clear()
            break
        size = own
    if masks.empty():
        return {"size": [0, 0], "counts": b""}
    runs: vector[cython.uint] = cython.declare(vector[cython.uint])
    combine(cython.address(masks), bool(intersect), cython.address(runs))
    return written(cython.address(runs), size)


@cython.final
@cython.cclass
class Operands:
    """One side of `iou`: boxes, or masks with the boxes around them."""

    corners: vector[cython.double]
    areas: vector[cython.double]
    sizes: vector[Size]
    masks: vector[vector[cython.uint]]

    def __init__(self, objects: Any) -> None:
        count: cython.Py_ssize_t = len(objects)
        self.corners.resize(4 * count)
        self.areas.resize(count)
        index: cython.Py_ssize_t
        if isinstance(objects[0], dict):
            self.masks.resize(count)
            for index in range(count):
                runs: Runs = self.masks.data() + index
                self.sizes.push_back(read(objects[index], runs))
                self.areas[index] = area_of(runs)
                find_bounds(runs, self.sizes[index].first, self.corners.data() + 4 * index)
            return
        boxes: DoubleRows = box_rows(objects)
        for index in range(count):
            find_corners(cython.address(boxes[index, 0]), self.corners.data() + 4 * index)
            self.areas[index] = boxes[index, 2] * boxes[index, 3]


@cython.cfunc
def box_rows(boxes: Any) -> Any:
    if type(boxes) is list and {len(box) if type(box) is list else 0 for box in boxes} == {4}:
        # This takes half the time that NumPy needs to find the shape and fill it.
        return np.fromiter(chain.from_iterable(boxes), np.float64, 4 * len(boxes)).reshape(-1, 4)
    rows = np.ascontiguousarray(boxes, np.float64)
    if rows.shape != (len(boxes), 4):
        raise InputError(f"Boxes must have the shape (n, 4), not {rows.shape}.")
    return rows


@cython.cfunc
@cython.exceptval(check=False)
def find_corners(xywh: cython.p_const_double, corners: cython.p_double) -> cython.void:
    corners[0], corners[1], corners[2], corners[3] = xywh[0], xywh[1], xywh[0] + xywh[2], xywh[1] + xywh[3]


def iou(dt: Any, gt: Any, pyiscrowd: Any) -> Any:
    """Return the (detections, truths) overlaps of two lists of masks, or of xywh boxes; `[]` if one is empty.

    Against a crowd the overlap is the share of the detection inside it. Masks of unequal size
    whose boxes intersect give -1.
    """
    if len(dt) == 0 or len(gt) == 0:
        return []
    crowds: Bytes = np.array(pyiscrowd, np.uint8)
    if crowds.shape[0] != len(gt):
        raise AssertionError("iou(iscrowd=) must have the same length as gt")
    found: Operands = Operands(dt)
    true: Operands = Operands(gt)
    if found.masks.empty() != true.masks.empty():
        raise InputError("Detections and truths must both be masks, or both be boxes.")
    overlaps = np.zeros((true.areas.size(), found.areas.size()))
    out: OutDoubleRows = overlaps
    g: cython.Py_ssize_t
    d: cython.Py_ssize_t
    for g in range(out.shape[0]):
        other: cython.p_double = true.corners.data() + 4 * g
        for d in range(out.shape[1]):
            box: cython.p_double = found.corners.data() + 4 * d
            # Most pairs lie apart. One branch for that is far easier to predict than several.
            if (box[0] >= other[2]) | (box[2] <= other[0]) | (box[1] >= other[3]) | (box[3] <= other[1]):
                continue
            shared: cython.double = shared_box_area(box, other)
            if shared == 0:
                continue
            if not true.masks.empty():
                if found.sizes[d] != true.sizes[g]:
                    out[g, d] = -1
                    continue
                shared = shared_area(found.masks.data() + d, true.masks.data() + g)
            out[g, d] = overlap_of(shared, found.areas[d], true.areas[g], crowds[g])
    return overlaps.T


@cython.cfunc
def as_list(numbers: Any) -> Any:
    return numbers.ravel().tolist() if isinstance(numbers, np.ndarray) else numbers


@cython.cfunc
def from_counts(rle: Any) -> Any:
    size: Size = stated_size(rle)
    if isinstance(rle["counts"], str | bytes):
        raise InputError("This mask is compressed already: its counts are not a list.")
    counts: vector[cython.uint] = as_list(rle["counts"])
    runs: vector[cython.uint] = cython.declare(vector[cython.uint])
    if not read_counts(counts.data(), counts.size(), size.first * size.second, cython.address(runs)):
        raise InputError(f"Invalid RLE mask representation: {BAD_RUNS}.")
    return written(cython.address(runs), size)


@cython.cfunc
def drawn(within_limits: cython.bint, runs: Runs, size: Size) -> Any:
    if not within_limits:
        raise InputError(f"Invalid polygon: {BAD_POLYGON}.")
    return written(runs, size)


@cython.ccall
def frUncompressedRLE(ucRles: Any, h: Any, w: Any) -> Any:
    """Compress a list of dicts of plain run lengths, which state their own size."""
    return [from_counts(rle) for rle in ucRles]


@cython.ccall
def frBbox(bb: Any, h: Any, w: Any) -> Any:
    """Compress an (n, 4) array of xywh boxes."""
    size: Size = checked_size(h, w)
    runs: vector[cython.uint] = cython.declare(vector[cython.uint])
    out: Runs = cython.address(runs)
    boxes: DoubleRows = np.ascontiguousarray(bb, np.float64)
    if boxes.shape[1] < 4:
        raise InputError("A box is x, y, width and height.")
    corners: Four = [0, 0, 0, 0]
    rles = []
    index: cython.Py_ssize_t
    for index in range(boxes.shape[0]):
        find_corners(cython.address(boxes[index, 0]), corners)
        rles.append(drawn(draw_rectangle(corners, size.first, size.second, out) == 1, out, size))
    return rles


@cython.ccall
def frPoly(poly: Any, h: Any, w: Any) -> Any:
    """Compress a list of polygons."""
    size: Size = checked_size(h, w)
    runs: vector[cython.uint] = cython.declare(vector[cython.uint])
    out: Runs = cython.address(runs)
    rles = []
    for polygon in poly:
        xy: vector[cython.double] = as_list(polygon)
        rles.append(
            drawn(check_and_draw(xy.data(), xy.size() // 2, size.first, size.second, out) == 1, out, size)
        )
    return rles


def frPyObjects(pyobj: Any, h: Any, w: Any) -> Any:
    """Compress a list of polygons, an (n, 4) array of xywh boxes, or dicts of plain run lengths."""
    if isinstance(pyobj, dict):
        return from_counts(pyobj)
    if len(pyobj) and isinstance(pyobj[0], dict):
        return frUncompressedRLE(pyobj, h, w)
    # Only an array holds boxes: in a list, four numbers are a polygon of two points.
    return frBbox(pyobj, h, w) if isinstance(pyobj, np.ndarray) else frPoly(pyobj, h, w)
