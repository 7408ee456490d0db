"""Kernel: numbers integers and strings in the order in which they first appear."""

from typing import Any

import cython
import numpy as np
from cython.cimports.boxscore._util.hash_map import HashMap
from cython.cimports.boxscore._util.views import Bytes, Ints, Longs, OutInts
from cython.cimports.libcpp.string import string
from cython.cimports.libcpp.vector import vector

CACHE_SLOTS = cython.declare(cython.int, 4096)


@cython.final
@cython.cclass
class Numbering:
    """Keeps its numbers from call to call, so that a column can arrive in pieces."""

    # The maps hold a key's number plus one, which leaves their default of 0 to mean "new".
    by_integer: HashMap[cython.longlong, cython.int]
    by_text: HashMap[string, cython.int]
    cached_keys: vector[cython.longlong]
    cached_numbers: vector[cython.int]
    integers: vector[cython.longlong]
    texts: vector[string]
    is_text: vector[cython.char]

    def __init__(self) -> None:
        self.cached_keys.resize(CACHE_SLOTS)
        self.cached_numbers.resize(CACHE_SLOTS)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def number_of_integer(self, key: cython.longlong) -> cython.int:
        slot: cython.int = key & (CACHE_SLOTS - 1)
        if self.cached_keys[slot] != key or self.cached_numbers[slot] == 0:
            entry: cython.p_int = cython.address(self.by_integer.entry(key))
            if entry[0] == 0:
                self.integers.push_back(key)
                self.is_text.push_back(False)
                entry[0] = self.is_text.size()
            self.cached_keys[slot] = key
            self.cached_numbers[slot] = entry[0]
        return self.cached_numbers[slot] - 1

    def of_integers(self, keys: Longs) -> Any:
        """Return the number of each integer."""
        numbers = np.empty(keys.shape[0], np.int32)
        out: OutInts = numbers
        row: cython.Py_ssize_t
        cached_keys: cython.p_longlong = self.cached_keys.data()
        cached_numbers: cython.p_int = self.cached_numbers.data()
        mask: cython.int = CACHE_SLOTS - 1
        with cython.nogil:
            for row in range(keys.shape[0]):
                number: cython.int = cached_numbers[keys[row] & mask]
                is_cached: cython.bint = cached_keys[keys[row] & mask] == keys[row] and number != 0
                out[row] = number - 1 if is_cached else self.number_of_integer(keys[row])
        return numbers

    def of_mixed(self, integers: Longs, characters: Bytes, lengths: Ints) -> Any:
        """Return the number of each key: its UTF-8 text, or its integer where the length is negative."""
        numbers = np.empty(lengths.shape[0], np.int32)
        out: OutInts = numbers
        row: cython.Py_ssize_t
        start: cython.Py_ssize_t = 0
        text: string = cython.declare(string)
        entry: cython.p_int
        with cython.nogil:
            for row in range(lengths.shape[0]):
                if lengths[row] < 0:
                    out[row] = self.number_of_integer(integers[row])
                    continue
                text.clear()
                if lengths[row]:
                    text.append(
                        cython.cast(cython.p_const_char, cython.address(characters[start])), lengths[row]
                    )
                start += lengths[row]
                entry = cython.address(self.by_text.entry(text))
                if entry[0] == 0:
                    self.texts.push_back(text)
                    self.is_text.push_back(True)
                    entry[0] = self.is_text.size()
                out[row] = entry[0] - 1
        return numbers

    def keys(self) -> list[Any]:
        """Return the keys seen so far, by number."""
        integers: list[Any] = cython.cast(object, self.integers)
        if self.texts.empty():
            return integers
        encoded: list[bytes] = cython.cast(object, self.texts)
        texts = [text.decode("utf-8", "replace") for text in encoded]
        if not integers:
            return texts
        kinds = iter(integers), iter(texts)
        return [next(kinds[is_text]) for is_text in cython.cast(object, self.is_text)]
