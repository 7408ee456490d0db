"""Kernel: splits each line into one piece of text and a run of numbers.

The content ends in a line feed, at which every scan stops, so no scan checks for the end.

Numbers are converted here and only the rare ones by `strtod`. Using it for all would add 100 ms of CPU to
the 260 ms of the `txt` benchmark, and 165 ms where floats are printed in full. `std::from_chars` reads no
floats on most versions of macOS.

Decimal commas follow the rule of `tabular/numerals.py`. They are read in this scan because only the rest of
the line tells them from commas that separate numbers.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.boxscore._util.views import Bytes, Longs, OutBytes, OutDoubles, OutInts
from cython.cimports.libc.math import fma, isfinite
from cython.cimports.libc.stdio import snprintf
from cython.cimports.libc.stdlib import strtod
from cython.cimports.libc.string import memcpy
from cython.cimports.libcpp.vector import vector

# Bits of a line's marks. `1,234` may be one thousand or one; `0,234` and `1,23` can only be decimals.
DIFFICULT = cython.declare(cython.uchar, 1)
DECIMAL_COMMA = cython.declare(cython.uchar, 2)
DOUBTFUL_COMMA = cython.declare(cython.uchar, 4)
MARKS = {"difficult": DIFFICULT, "decimal comma": DECIMAL_COMMA, "doubtful comma": DOUBTFUL_COMMA}

# Every format has at least a box on each line.
FEWEST_NUMBERS = cython.declare(cython.int, 4)
# What fits in 64 bits, and the largest power of ten that a double holds exactly.
MOST_DIGITS = cython.declare(cython.int, 19)
EXACT_POWERS = cython.declare(cython.int, 22)
# A tie between two doubles has at most this many digits. Later digits matter only by being zero or not.
DECIDING_DIGITS = cython.declare(cython.int, 768)

if cython.compiled:  # noqa: SIM108
    DecimalText = cython.typedef(cython.char[800])  # with room for an exponent
else:
    DecimalText = Any


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_digit(byte: cython.uchar) -> cython.bint:
    return ord("0") <= byte <= ord("9")


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def ends_line(byte: cython.uchar) -> cython.bint:
    return byte == ord("\n") or byte == ord("\r")


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def slow_decimal(
    first: cython.p_const_uchar, last: cython.p_const_uchar, power: cython.longlong
) -> cython.double:
    """Return the digits in `first:last` times `10**power`. `strtod` sees no point, whatever the locale."""
    spelling: DecimalText = cython.declare(DecimalText)
    length: cython.int = 0
    inexact: cython.int = 0
    while first < last:
        if is_digit(first[0]) and length == DECIDING_DIGITS:
            inexact |= first[0] != ord("0")
            power += 1
        elif is_digit(first[0]) and (length or first[0] != ord("0")):
            spelling[length] = first[0]
            length += 1
        first += 1
    snprintf(spelling + length, 32, b"%de%lld", inexact, power - 1)
    return strtod(spelling, cython.NULL)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def quotient(digits: cython.ulonglong, divisor: cython.double) -> cython.double:
    """Return the double nearest to `digits / divisor`, or -1 if the quotient is too near a tie to be sure."""
    high: cython.double = digits
    estimate: cython.double = high / divisor
    if digits >> 53 == 0:  # Both operands are exact, so the division rounded correctly.
        return estimate
    # A float printed in full has more than 53 bits of digits. Correct the estimate by its remainder.
    low: cython.double = cython.cast(cython.longlong, digits - cython.cast(cython.ulonglong, high))
    correction: cython.double = (fma(-estimate, divisor, high) + low) / divisor
    nearest: cython.double = estimate + correction * (1 - 1e-9)
    return nearest if nearest == estimate + correction * (1 + 1e-9) else -1


@cython.final
@cython.cclass
class Scanner:
    """Reads one line at a time, and holds what it found there."""

    powers: vector[cython.double]
    text_first: cython.bint
    most: cython.Py_ssize_t
    commas_separate: cython.bint
    number: cython.double
    count: cython.Py_ssize_t
    marks: cython.uchar
    text_start: cython.p_const_uchar
    text_end: cython.p_const_uchar

    def __init__(self, text_first: cython.bint, most: cython.Py_ssize_t) -> None:
        self.text_first = text_first
        self.most = most
        for power in range(EXACT_POWERS + 1):
            self.powers.push_back(float(f"1e{power}"))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def gap(self, at: cython.p_const_uchar) -> cython.int:
        """Return the length of the separator here, if any: blanks, also no-break ones, or a BOM."""
        if at[0] == ord(" ") or at[0] == ord("\t") or at[0] == ord(";"):
            return 1
        if at[0] < 0x80:
            return self.commas_separate and at[0] == ord(",")
        if at[0] == 0xC2 and at[1] == 0xA0:
            return 2
        return 3 if at[0] == 0xEF and at[1] == 0xBB and at[2] == 0xBF else 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def after_gaps(self, at: cython.p_const_uchar) -> cython.p_const_uchar:
        length: cython.int = self.gap(at)
        while length:
            at += length
            length = self.gap(at)
        return at

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def after_token(self, at: cython.p_const_uchar) -> cython.p_const_uchar:
        while not ends_line(at[0]) and not self.gap(at):
            at += 1
        return at

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def after_number(self, at: cython.p_const_uchar) -> cython.p_const_uchar:
        """Read a token into `number` and return its end; NULL if it is not a finite number."""
        quoted: cython.bint = at[0] == ord('"')
        at += quoted
        negative: cython.bint = at[0] == ord("-")
        at += negative or at[0] == ord("+")

        first: cython.p_const_uchar = at
        digits: cython.ulonglong = 0
        while is_digit(at[0]):
            digits = digits * 10 + (at[0] - ord("0"))
            at += 1
        whole: cython.Py_ssize_t = at - first
        decimals: cython.Py_ssize_t = 0
        comma: cython.bint = at[0] == ord(",") and not self.commas_separate and is_digit(at[1])
        if at[0] == ord(".") or comma:
            at += 1
            while is_digit(at[0]):
                digits = digits * 10 + (at[0] - ord("0"))
                at += 1
            decimals = at - first - whole - 1
        if whole + decimals == 0:
            return cython.NULL
        last: cython.p_const_uchar = at

        power: cython.longlong = 0
        if at[0] == ord("e") or at[0] == ord("E"):
            downward: cython.bint = at[1] == ord("-")
            at += 2 if downward or at[1] == ord("+") else 1
            if not is_digit(at[0]):
                return cython.NULL
            while is_digit(at[0]):
                power = min(power * 10 + (at[0] - ord("0")), 1_000_000_000)
                at += 1
            power = -power if downward else power
        power -= decimals
        if quoted and at[0] != ord('"'):
            return cython.NULL
        at += quoted
        if not self.gap(at) and not ends_line(at[0]):
            return cython.NULL

        if comma:
            doubtful: cython.bint = decimals == 3 and 1 <= whole <= 3 and first[0] != ord("0")
            self.marks |= DOUBTFUL_COMMA if doubtful else DECIMAL_COMMA
        significant: cython.Py_ssize_t = whole + decimals
        while significant > MOST_DIGITS and (first[0] == ord("0") or not is_digit(first[0])):
            significant -= is_digit(first[0])
            first += 1
        value: cython.double = -1
        if significant <= MOST_DIGITS and -EXACT_POWERS <= power <= 0:
            value = quotient(digits, self.powers[-power])
        if value < 0:
            value = slow_decimal(first, last, power)
            if not isfinite(value):
                return cython.NULL
        self.number = -value if negative else value
        return at

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def is_difficult(self, first: cython.p_const_uchar, last: cython.p_const_uchar) -> cython.bint:
        word: cython.p_const_char = b"difficult"
        index: cython.int
        if last - first != 9 or not ends_line(self.after_gaps(last)[0]):
            return False
        for index in range(9):  # noqa: SIM110
            if first[index] | 0x20 != word[index]:
                return False
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def text_then_numbers(self, at: cython.p_const_uchar, out: cython.p_double) -> cython.p_const_uchar:
        """The text is the first token, and all that stands before the last `most` numbers."""
        end: cython.p_const_uchar
        index: cython.Py_ssize_t
        self.text_start = at
        self.text_end = self.after_token(at)
        at = self.after_gaps(self.text_end)
        while not ends_line(at[0]):
            end = self.after_number(at)
            if end:
                out[self.count] = self.number
                self.count += 1
            else:
                end = self.after_token(at)
                if self.count >= FEWEST_NUMBERS and self.is_difficult(at, end):
                    self.marks |= DIFFICULT
                else:
                    self.text_end, self.count, self.marks = end, 0, 0
            at = self.after_gaps(end)
        if self.count > self.most:
            for index in range(self.count - self.most):  # noqa: B007
                self.text_end = self.after_token(self.after_gaps(self.text_end))
            for index in range(self.most):
                out[index] = out[index + self.count - self.most]
            self.count = self.most
        return at

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def numbers_then_text(self, at: cython.p_const_uchar, out: cython.p_double) -> cython.p_const_uchar:
        """The text is all that follows the first `most` numbers."""
        end: cython.p_const_uchar
        while self.count < self.most:
            end = self.after_number(at)
            if not end:
                break
            out[self.count] = self.number
            self.count += 1
            at = self.after_gaps(end)
        self.text_start = self.text_end = at
        while not ends_line(at[0]):
            self.text_end = self.after_token(at)
            at = self.after_gaps(self.text_end)
        return at

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def split(
        self, at: cython.p_const_uchar, out: cython.p_double, commas_separate: cython.bint
    ) -> cython.p_const_uchar:
        self.commas_separate, self.count, self.marks = commas_separate, 0, 0
        at = self.after_gaps(at)
        return self.text_then_numbers(at, out) if self.text_first else self.numbers_then_text(at, out)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def after_line(self, at: cython.p_const_uchar, out: cython.p_double) -> cython.p_const_uchar:
        """Read a line. Commas are decimal marks, unless that leaves too few numbers for a box."""
        end: cython.p_const_uchar = self.split(at, out, False)
        if self.count < FEWEST_NUMBERS and not self.marks:
            self.split(at, out, True)
            if self.count < FEWEST_NUMBERS and (self.count or self.text_end > self.text_start):
                self.split(at, out, False)
        return end + (2 if end[0] == ord("\r") and end[1] == ord("\n") else 1)


def tokenise(content: Bytes, ends: Longs, text_first: cython.bint, most: cython.Py_ssize_t) -> Any:
    """Split files that lie end to end, each closed by a line feed. Blank lines give no row.

    Return the rows in each file; each row's line number, marks, count of numbers and length of text;
    then all the numbers and all the text.
    """
    size: cython.Py_ssize_t = content.shape[0]
    if size == 0 or content[size - 1] != ord("\n") or np.max(ends, initial=0) > size or most < 0:
        raise ValueError("The content must hold every file and end in a line feed.")
    # A token and its separator take two bytes at least. Pages that stay untouched cost nothing.
    room: cython.Py_ssize_t = size // 2 + 1
    file_rows = np.zeros(ends.shape[0], np.int32)
    line_numbers, counts, lengths = np.empty((3, room), np.int32)
    marks, numbers, texts = np.empty(room, np.uint8), np.empty(room), np.empty(size, np.uint8)
    out_file_rows: OutInts = file_rows
    out_line_numbers: OutInts = line_numbers
    out_counts: OutInts = counts
    out_lengths: OutInts = lengths
    out_marks: OutBytes = marks
    out_numbers: OutDoubles = numbers
    out_texts: OutBytes = texts

    scanner: Scanner = Scanner(text_first, most)
    start: cython.p_const_uchar = cython.address(content[0])
    at: cython.p_const_uchar = start
    file: cython.Py_ssize_t
    length: cython.Py_ssize_t
    line: cython.int
    rows: cython.Py_ssize_t = 0
    filled: cython.Py_ssize_t = 0
    written: cython.Py_ssize_t = 0
    with cython.nogil:
        for file in range(ends.shape[0]):
            line = 0
            while at - start < ends[file]:
                at = scanner.after_line(at, cython.address(out_numbers[filled]))
                line += 1
                length = scanner.text_end - scanner.text_start
                if length == 0 and scanner.count == 0:
                    continue
                memcpy(cython.address(out_texts[written]), scanner.text_start, length)
                out_line_numbers[rows] = line
                out_marks[rows] = scanner.marks
                out_counts[rows] = scanner.count
                out_lengths[rows] = length
                out_file_rows[file] += 1
                rows += 1
                filled += scanner.count
                written += length
    per_row = line_numbers[:rows], marks[:rows], counts[:rows], lengths[:rows]
    return file_rows, *per_row, numbers[:filled], texts[:written]
