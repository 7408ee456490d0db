"""Kernel: picks the query, the document and the value out of each line of a TREC file.

Arrow's CSV reader cannot do this: it takes one delimiter, where these files mix tabs and runs of spaces.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.boxscore._util.views import Bytes, OutBytes, OutInts, OutLongs
from cython.cimports.libc.string import memcmp, memcpy

QUERY_FIELD = cython.declare(cython.int, 0)
DOCUMENT_FIELD = cython.declare(cython.int, 2)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def after_blanks(at: cython.p_const_uchar) -> cython.p_const_uchar:
    while at[0] <= ord(" ") and at[0] != ord("\n") and at[0] != ord("\r"):
        at += 1
    return at


@cython.final
@cython.cclass
class Column:
    """Texts end to end, as a `Ragged` holds them."""

    text: OutBytes
    offsets: OutLongs
    count: cython.Py_ssize_t

    def __init__(self, size: cython.Py_ssize_t, rows: cython.Py_ssize_t) -> None:
        self.text = np.empty(size, np.uint8)
        self.offsets = np.empty(rows + 1, np.int64)
        self.offsets[0] = 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def add(self, first: cython.p_const_uchar, length: cython.Py_ssize_t) -> cython.void:
        end: cython.longlong = self.offsets[self.count]
        memcpy(cython.address(self.text[end]), first, length)
        self.count += 1
        self.offsets[self.count] = end + length

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def ends_with(self, first: cython.p_const_uchar, length: cython.Py_ssize_t) -> cython.bint:
        if self.count == 0 or self.offsets[self.count] - self.offsets[self.count - 1] != length:
            return False
        return memcmp(cython.address(self.text[self.offsets[self.count - 1]]), first, length) == 0

    def arrays(self) -> Any:
        return np.asarray(self.text)[: self.offsets[self.count]], np.asarray(self.offsets)[: self.count + 1]


def split_lines(content: Bytes, fields: cython.int, value_field: cython.int) -> Any:
    """Split lines of so many `fields`, passing over blank lines and those that start with `#`.

    Return how many lines were read; the number of fields in the last one if that was wrong, else 0; each
    row's line number; the row at which each stretch of one query starts; then the texts and offsets of
    those queries, of the documents and of the values.
    """
    size: cython.Py_ssize_t = content.shape[0]
    # Every scan stops at a line feed, so none checks for the end.
    if size == 0 or content[size - 1] != ord("\n") or not DOCUMENT_FIELD < value_field < fields:
        raise ValueError("The content must end in a line feed, and the value must follow the document.")
    # A field and its separator take two bytes at least. Pages that stay untouched cost nothing.
    room: cython.Py_ssize_t = size // fields // 2 + 1
    line_numbers: OutInts = np.empty(room, np.int32)
    stretches: OutInts = np.empty(room, np.int32)
    queries: Column = Column(size, room)
    documents: Column = Column(size, room)
    values: Column = Column(size, room)

    at: cython.p_const_uchar = cython.address(content[0])
    end: cython.p_const_uchar = at + size
    query: cython.p_const_uchar = at
    document: cython.p_const_uchar = at
    value: cython.p_const_uchar = at
    query_length: cython.Py_ssize_t = 0
    document_length: cython.Py_ssize_t = 0
    value_length: cython.Py_ssize_t = 0
    line: cython.int = 0
    wrong: cython.Py_ssize_t = 0
    with cython.nogil:
        while at < end and not wrong:
            line += 1
            # Files that were joined have a byte order mark in the middle.
            if at[0] == 0xEF and at[1] == 0xBB and at[2] == 0xBF:
                at += 3
            at = after_blanks(at)
            is_comment: cython.bint = at[0] == ord("#")
            found: cython.Py_ssize_t = 0
            while at[0] > ord(" "):
                first: cython.p_const_uchar = at
                while at[0] > ord(" "):
                    at += 1
                if found == QUERY_FIELD:
                    query, query_length = first, at - first
                elif found == DOCUMENT_FIELD:
                    document, document_length = first, at - first
                elif found == value_field:
                    value, value_length = first, at - first
                found += 1
                at = after_blanks(at)
            at += 2 if at[0] == ord("\r") and at[1] == ord("\n") else 1
            if is_comment:
                continue
            if found != fields:
                wrong = found
                continue
            if not queries.ends_with(query, query_length):
                stretches[queries.count] = documents.count
                queries.add(query, query_length)
            line_numbers[documents.count] = line
            documents.add(document, document_length)
            values.add(value, value_length)
    rows = np.asarray(line_numbers)[: documents.count], np.asarray(stretches)[: queries.count]
    return line, wrong, *rows, queries.arrays(), documents.arrays(), values.arrays()
