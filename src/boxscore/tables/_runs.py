"""Kernel: COCO's run lengths, read from strings, counts and dense masks, and written as strings.

Pixels are numbered down each column. A mask is held as the position at which each run ends, so
its foreground is `runs[0]:runs[1]`, `runs[2]:runs[3]` and so on, and its last entry is the number
of pixels. Callers keep that number below 2**32. A reader returns whether its input was sound.
"""

import cython
from cython.cimports.boxscore._util.views import Bytes, Runs
from cython.cimports.libc.string import memcmp, memcpy
from cython.cimports.libcpp.algorithm import sort
from cython.cimports.libcpp.vector import vector

# A character is "0" plus five bits of a value and a bit that says whether more follow.
ZERO = cython.declare(cython.const[cython.ulonglong], 48)
MORE = cython.declare(cython.const[cython.ulonglong], 32)
SIGN = cython.declare(cython.const[cython.ulonglong], 16)
MAX_CHARACTERS = cython.declare(cython.const[cython.int], 7)
LOW_BITS = cython.declare(cython.ulonglong, 0x0101010101010101)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def read_string(
    text: cython.p_const_uchar, length: cython.Py_ssize_t, pixels: cython.longlong, runs: Runs
) -> cython.int:
    runs.resize(length + 1)
    ends: cython.p_uint = runs.data()
    count: cython.Py_ssize_t = 0
    at: cython.Py_ssize_t = 0
    # Unsigned, so that a negative run is one of those that are too long.
    total: cython.ulonglong = 0
    all_runs: cython.ulonglong = 0
    previous: cython.ulonglong = 0
    before_previous: cython.ulonglong = 0
    while at < length:
        group: cython.ulonglong = text[at] - ZERO
        at += 1
        run: cython.ulonglong = (group ^ SIGN) - SIGN
        if group >= MORE:
            run = group - MORE
            shift: cython.int = 0
            while group >= MORE:
                shift += 5
                if group >= 2 * MORE or at == length or shift == 5 * MAX_CHARACTERS:
                    return False
                group = text[at] - ZERO
                at += 1
                run |= (group % MORE) << shift
            run -= (group & SIGN) << (shift + 1)
        # From the fourth run on, the string holds the difference from the run two before.
        if count > 2:
            run += before_previous
        before_previous, previous = previous, run
        all_runs |= run
        total += run
        ends[count] = total
        count += 1
    ends[count] = total
    runs.resize(max(count, 1))
    return all_runs >> 32 == 0 and total == cython.cast(cython.ulonglong, pixels)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def read_counts(
    counts: cython.p_const_uint, length: cython.Py_ssize_t, pixels: cython.longlong, runs: Runs
) -> cython.int:
    total: cython.longlong = 0
    index: cython.Py_ssize_t
    runs.resize(max(length, 1))
    runs[0][0] = 0
    for index in range(length):
        total += counts[index]
        runs[0][index] = total
    return total == pixels


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def settle_flips(runs: Runs, column_ends: Runs, pixels: cython.longlong) -> cython.int:
    """Turn the positions at which a mask changes into its runs, in place. Two at one place cancel.

    The positions come grouped by column, and are followed by one spare entry.
    """
    ends: cython.p_uint = runs.data()
    start: cython.uint = 0
    column: cython.size_t
    for column in range(column_ends.size()):
        end: cython.uint = column_ends[0][column]
        if end - start == 2:
            one: cython.uint = ends[start]
            other: cython.uint = ends[start + 1]
            ends[start] = min(one, other)
            ends[start + 1] = max(one, other)
        elif end > start:
            sort(ends + start, ends + end)
        start = end
    ends[start] = pixels
    kept: cython.size_t = 0
    at: cython.size_t = 0
    while ends[at] < pixels:
        if ends[at] == ends[at + 1]:
            at += 2
        else:
            ends[kept] = ends[at]
            kept += 1
            at += 1
    ends[kept] = pixels
    runs.resize(kept + 1)
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def word_at(pixels: cython.p_const_uchar) -> cython.ulonglong:
    word: cython.ulonglong = 0
    memcpy(cython.address(word), pixels, 8)
    return word


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def skip_words(
    mask: cython.p_const_uchar, at: cython.longlong, pixels: cython.longlong, inside: cython.bint
) -> cython.longlong:
    """Pass over whole words of eight pixels in which the current run goes on."""
    if inside:
        # The usual test for a zero byte in a word.
        while at + 8 <= pixels and not (word_at(mask + at) - LOW_BITS) & ~word_at(mask + at) & (
            LOW_BITS << 7
        ):
            at += 8
        return at
    while at + 32 <= pixels and not (
        word_at(mask + at) | word_at(mask + at + 8) | word_at(mask + at + 16) | word_at(mask + at + 24)
    ):
        at += 32
    while at + 8 <= pixels and not word_at(mask + at):
        at += 8
    return at


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def read_by_columns(mask: cython.p_const_uchar, pixels: cython.longlong, runs: Runs) -> cython.int:
    """Read a dense mask in Fortran order. Any byte but 0 is foreground."""
    at: cython.longlong = 0
    count: cython.size_t = 0
    inside: cython.bint = False
    while at < pixels:
        at = skip_words(mask, at, pixels, inside)
        if runs.size() < count + 8:
            runs.resize(2 * count + 8)
        ends: cython.p_uint = runs.data()
        stop: cython.longlong = min(at + 8, pixels)
        while at < stop:
            # Written always and kept only at a change, since a branch would often be mispredicted.
            foreground: cython.bint = mask[at] != 0
            ends[count] = at
            count += foreground != inside
            inside = foreground
            at += 1
    runs.resize(count + 1)
    runs[0][count] = pixels
    return True


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def read_by_rows(
    mask: cython.p_const_uchar, height: cython.longlong, width: cython.longlong, runs: Runs
) -> cython.int:
    """Read a dense mask in C order, by where each row differs from the one above: no transposition."""
    flips: vector[cython.uint] = cython.declare(vector[cython.uint])
    columns: vector[cython.uint] = cython.declare(vector[cython.uint])
    places: vector[cython.uint] = cython.declare(vector[cython.uint])
    places.resize(width + 1)
    blank: vector[cython.uchar] = cython.declare(vector[cython.uchar])
    blank.resize(width + 1)
    above: cython.p_const_uchar = blank.data()
    y: cython.longlong
    for y in range(height + 1):
        row: cython.p_const_uchar = blank.data()
        if y < height:
            row = mask + y * width
        x: cython.longlong = 0 if memcmp(row, above, width) else width
        while x < width:
            if x + 8 <= width and word_at(row + x) == word_at(above + x):
                x += 8
                continue
            stop: cython.longlong = min(x + 8, width)
            while x < stop:
                if (row[x] == 0) != (above[x] == 0):
                    flips.push_back(x * height + y)
                    columns.push_back(x)
                    places[x + 1] += 1
                x += 1
        above = row
    for x in range(width):
        places[x + 1] += places[x]
    runs.resize(flips.size() + 1)
    flip: cython.size_t
    for flip in range(flips.size()):
        runs[0][places[columns[flip]]] = flips[flip]
        places[columns[flip]] += 1
    settle_flips(runs, cython.address(places), height * width)
    return True


@cython.cfunc
def to_string(runs: Runs) -> bytes:
    text: vector[cython.char] = cython.declare(vector[cython.char])
    text.resize(MAX_CHARACTERS * runs.size() + 1)
    out: cython.p_char = text.data()
    ends: cython.p_uint = runs.data()
    count: cython.size_t = runs.size()
    length: cython.Py_ssize_t = 0
    index: cython.size_t
    end: cython.longlong = 0
    previous: cython.longlong = 0
    before_previous: cython.longlong = 0
    for index in range(count):
        run: cython.longlong = ends[index] - end
        value: cython.longlong = run - before_previous
        end += run
        before_previous = previous
        previous = run if index else 0
        while not -16 <= value < 16:
            out[length] = ZERO + MORE + (value & 31)
            length += 1
            value >>= 5
        out[length] = ZERO + (value & 31)
        length += 1
    written: bytes = out[:length]
    return written


def encode(pixels: Bytes, height: cython.longlong, width: cython.longlong, by_rows: cython.bint) -> bytes:
    """Return the string of one flattened dense mask."""
    runs: vector[cython.uint] = cython.declare(vector[cython.uint])
    mask: cython.p_const_uchar = cython.address(pixels[0]) if pixels.shape[0] else cython.NULL
    with cython.nogil:
        if by_rows:
            read_by_rows(mask, height, width, cython.address(runs))
        else:
            read_by_columns(mask, height * width, cython.address(runs))
    return to_string(cython.address(runs))


def encode_interleaved(stack: Bytes, count: cython.Py_ssize_t) -> list[bytes]:
    """Return the strings of `count` masks whose bytes alternate, as in an (n, h, w) Fortran array."""
    masks: vector[vector[cython.uint]] = cython.declare(vector[vector[cython.uint]])
    masks.resize(count)
    pixels: cython.Py_ssize_t = stack.shape[0] // count
    position: cython.Py_ssize_t
    mask: cython.Py_ssize_t
    with cython.nogil:
        for position in range(pixels):
            values: cython.p_const_uchar = cython.address(stack[position * count])
            if position == 0 or memcmp(values, values - count, count):
                for mask in range(count):
                    if (values[mask] != 0) != masks[mask].size() & 1:
                        masks[mask].push_back(position)
        for mask in range(count):
            masks[mask].push_back(pixels)
    return [to_string(masks.data() + mask) for mask in range(count)]
