"""Kernel: walks each image's detections in score order, and applies caps and image-level labels."""

import cython
from cython.cimports.boxscore._util.views import Bytes, Ints, Longs, OutBytes, OutInts
from cython.cimports.libcpp.vector import vector


def rank_and_admit(
    rows: Ints,
    starts: Longs,
    labels: Ints,
    classes: cython.int,
    listed_rows: Ints,
    listed_starts: Longs,
    listed_classes: Ints,
    image_labels: Bytes,
    status_by_presence: Bytes,
    image_cap: cython.int,
    class_cap: cython.int,
    capped: cython.uchar,
    ranks: OutInts,
    statuses: OutBytes,
) -> None:
    """Fill each detection's rank in its image and class, and its status.

    `status_by_presence` is indexed by what is known of the class in the image, one bit a `Presence`.
    """
    seen: vector[cython.int] = cython.declare(vector[cython.int])
    known: vector[cython.uchar] = cython.declare(vector[cython.uchar])
    image: cython.Py_ssize_t
    position: cython.Py_ssize_t
    with cython.nogil:
        seen.resize(classes)
        known.resize(classes)
        for image in range(starts.shape[0] - 1):
            for position in range(listed_starts[image], listed_starts[image + 1]):
                known[listed_classes[listed_rows[position]]] |= 1 << image_labels[listed_rows[position]]
            for position in range(starts[image], starts[image + 1]):
                row: cython.int = rows[position]
                label: cython.int = labels[row]
                ranks[row] = seen[label]
                beyond: cython.bint = position - starts[image] >= image_cap or seen[label] >= class_cap
                statuses[row] = capped if beyond else status_by_presence[known[label]]
                seen[label] += 1
            for position in range(starts[image], starts[image + 1]):
                seen[labels[rows[position]]] = 0
            for position in range(listed_starts[image], listed_starts[image + 1]):
                known[listed_classes[listed_rows[position]]] = 0
