"""Kernel: copies pieces of an array end to end, without an index for each element."""

import cython
from cython.cimports.boxscore._util.views import Bytes, Longs, OutBytes
from cython.cimports.libc.string import memcpy


def gather(source: Bytes, starts: Longs, lengths: Longs, out: OutBytes) -> None:
    at: cython.longlong = 0
    piece: cython.Py_ssize_t
    for piece in range(starts.shape[0]):
        start: cython.longlong = starts[piece]
        length: cython.longlong = lengths[piece]
        if start < 0 or not 0 <= length <= min(source.shape[0] - start, out.shape[0] - at):
            raise IndexError("A row lies outside its array.")
        if length:
            memcpy(cython.address(out[at]), cython.address(source[start]), length)
        at += length
