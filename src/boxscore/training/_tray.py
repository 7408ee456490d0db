# cython: boundscheck=True
"""Kernel: the images of small batches wait to be read together, since reading a batch has a fixed cost.

A tray takes only what is like an image that was read before, and has values that nothing could be said
against. So reading it later refuses nothing, and all else goes the usual way at once.
"""

from collections.abc import Collection, Container
from typing import Any

import cython
import numpy as np
from cython.cimports.boxscore._util.views import Doubles

from boxscore._util.tensors import joined
from boxscore.formats.batches._samples import Samples
from boxscore.tables.catalogues import Key
from boxscore.tables.masks import MAX_COORDINATE

# Larger batches are read as fast at once.
SMALL_BATCH = 8
_LIMIT = cython.declare(cython.double, MAX_COORDINATE)


@cython.final
@cython.cclass
class Stack:
    """The copied `fields` of one side's images. `model` is an image with objects."""

    counts: list[int] = cython.declare(list, visibility="readonly")
    _arrays: list[Any]
    _keys: Any
    _fields: list[str]
    _row_shapes: list[tuple[int, ...]]
    _corners: cython.bint
    _labels: Any

    def __init__(self, model: Any, fields: Collection[str], corners: bool, labels: Collection[Key]) -> None:
        self._keys, self._fields = set(model), ["labels", *fields]
        self._row_shapes = [joined([model[field]]).shape[1:] for field in self._fields]
        self._corners, self._labels = corners, frozenset(labels)
        self.counts, self._arrays = [], []

    def emptied(self) -> tuple[dict[str, Any], list[int]]:
        """Return all rows as if they were of one image, and how many each image has."""
        step = len(self._fields)
        rows = {
            field: np.concatenate([np.empty((0, *self._row_shapes[place])), *self._arrays[place::step]])
            for place, field in enumerate(self._fields)
        }
        counts, self.counts, self._arrays = self.counts, [], []
        return rows, counts

    @cython.cfunc
    def copies(self, sample: Any) -> Any:
        """Return an image's fields, or None unless it is plainly sound."""
        if type(sample) is not dict or sample.keys() != self._keys:
            return None
        count: cython.Py_ssize_t = len(sample["labels"])
        copied = []
        place: cython.Py_ssize_t
        for place in range(len(self._fields)):
            field = self._fields[place]
            given = sample[field]
            if len(given) != count:
                return None
            if not count:
                continue
            array = given if type(given) is np.ndarray else joined([given])
            if array.shape[1:] != self._row_shapes[place] or array.dtype.kind not in (
                "biuf" if place else "iu"
            ):
                return None
            if not place and self._labels and not self._labels.issuperset(array.tolist()):
                return None
            copied.append(copy := array.astype(np.float64, "C"))
            if not self._are_sound(copy.ravel(), array.ndim > 1, field == "boxes"):
                return None
        return copied

    @cython.cfunc
    def add(self, copied: list[Any]) -> None:
        self.counts.append(len(copied[0]) if copied else 0)
        self._arrays.extend(copied)

    @cython.cfunc
    @cython.boundscheck(False)
    def _are_sound(self, values: Doubles, is_shape: cython.bint, is_box: cython.bint) -> cython.bint:
        """Padding has labels below 0 or boxes without area, so it is not taken either."""
        lowest: cython.double = -_LIMIT * is_shape
        sound: cython.bint = True
        at: cython.Py_ssize_t
        for at in range(values.shape[0]):
            sound &= (values[at] >= lowest) & (values[at] <= _LIMIT)
        for at in range(0, values.shape[0] * is_box, 4):
            sound &= values[at + 2] > values[at] * self._corners
            sound &= values[at + 3] > values[at + 1] * self._corners
        return sound


@cython.final
@cython.cclass
class Tray:
    found: Stack = cython.declare(Stack, visibility="readonly")
    true: Stack = cython.declare(Stack, visibility="readonly")
    ids: dict[Key, None] = cython.declare(dict, visibility="readonly")

    def __init__(self, found: Stack, true: Stack) -> None:
        self.found, self.true, self.ids = found, true, {}

    def takes(self, preds: Any, targets: Any, seen: Container[Key]) -> bool:
        """Copy a small batch, unless it needs a closer look or has an id that has been `seen`."""
        if type(preds) not in (list, tuple) or type(targets) not in (list, tuple):
            return False
        if not len(preds) == len(targets) <= SMALL_BATCH:
            return False
        copies = []
        ids: dict[Key, None] = {}
        for place in range(len(preds)):
            pred, target = preds[place], targets[place]
            try:
                found, true = self.found.copies(pred), self.true.copies(target)
                if found is None or true is None:
                    return False
                own_ids = {_id_of(sample) for sample in (pred, target) if "image_id" in sample}
            except (TypeError, ValueError, RuntimeError):
                return False
            for key in own_ids:
                if key is None or len(own_ids) > 1 or key in ids or key in self.ids or key in seen:
                    return False
                ids[key] = None
            copies.append((found, true))
        for found, true in copies:
            self.found.add(found)
            self.true.add(true)
        self.ids.update(ids)
        return True


@cython.cfunc
def _id_of(sample: Any) -> Any:
    if type(key := sample["image_id"]) is int or type(key) is str:
        return key
    ids = Samples("", [sample]).image_ids()
    return ids[0] if ids else None
