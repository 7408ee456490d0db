"""Kernel: walks each image's detections in score order, and applies caps and image-level facts."""

import cython
from cython.cimports.boxscore.data.views import Bytes, Ints, Longs, OutBytes, OutInts
from cython.cimports.libcpp.vector import vector


def screen(
    rows: Ints,
    starts: Longs,
    labels: Ints,
    classes: cython.int,
    fact_rows: Ints,
    fact_starts: Longs,
    fact_labels: Ints,
    facts: Bytes,
    status_by_facts: Bytes,
    image_cap: cython.int,
    class_cap: cython.int,
    capped: cython.uchar,
    ranks: OutInts,
    statuses: OutBytes,
) -> None:
    """Fill each detection's rank in its image and class, and its status.

    `status_by_facts` is indexed by the set of facts about the image and class, one bit a fact.
    """
    seen: vector[cython.int] = cython.declare(vector[cython.int])
    known: vector[cython.uchar] = cython.declare(vector[cython.uchar])
    image: cython.Py_ssize_t
    position: cython.Py_ssize_t
    with cython.nogil:
        seen.resize(classes)
        known.resize(classes)
        for image in range(starts.shape[0] - 1):
            for position in range(fact_starts[image], fact_starts[image + 1]):
                known[fact_labels[fact_rows[position]]] |= 1 << facts[fact_rows[position]]
            for position in range(starts[image], starts[image + 1]):
                row: cython.int = rows[position]
                label: cython.int = labels[row]
                ranks[row] = seen[label]
                beyond: cython.bint = position - starts[image] >= image_cap or seen[label] >= class_cap
                statuses[row] = capped if beyond else status_by_facts[known[label]]
                seen[label] += 1
            for position in range(starts[image], starts[image + 1]):
                seen[labels[rows[position]]] = 0
            for position in range(fact_starts[image], fact_starts[image + 1]):
                known[fact_labels[fact_rows[position]]] = 0
