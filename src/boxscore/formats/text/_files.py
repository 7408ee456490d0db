"""Kernel: reads many small files without the GIL, so that their system calls run side by side.

Reading them in Python adds 80 ms of CPU to the 260 ms of the `txt` benchmark.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.boxscore._util.views import OutLongs
from cython.cimports.libc.stdio import FILE, fclose, ferror, fopen, fread, setbuf
from cython.cimports.libc.string import memchr
from cython.cimports.libcpp.string import string
from cython.cimports.libcpp.vector import vector

BLOCK = cython.declare(cython.size_t, 1 << 16)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def append_file(
    path: cython.p_const_char, content: cython.pointer[string], block: cython.p_char
) -> cython.int:
    file: cython.pointer[FILE] = fopen(path, b"rb")
    if not file:
        return False
    setbuf(file, cython.NULL)
    size: cython.size_t = BLOCK
    try:
        while size == BLOCK:
            size = fread(block, 1, BLOCK, file)
            content.append(block, size)
        return not ferror(file)
    finally:
        fclose(file)


def read_plain_files(encoded_paths: list[bytes]) -> Any:
    """Return the files end to end, each closed by a line feed, and where each ends.

    Return None if one cannot be read this way, or holds a zero byte and so is not plain text.
    """
    paths: vector[string] = cython.cast(object, encoded_paths)
    ends = np.empty(paths.size(), np.int64)
    out_ends: OutLongs = ends
    content: string = cython.declare(string)
    block: vector[cython.char] = cython.declare(vector[cython.char])
    block.resize(BLOCK)
    index: cython.size_t
    plain: cython.bint = True
    with cython.nogil:
        for index in range(paths.size()):
            plain = plain and append_file(paths[index].c_str(), cython.address(content), block.data()) == 1
            content.push_back(ord("\n"))
            out_ends[index] = content.size()
        plain = plain and not memchr(content.data(), 0, content.size())
    return (cython.cast(bytes, content), ends) if plain else None
