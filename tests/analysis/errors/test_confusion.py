import tracemalloc

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import boxscore
from tests.analysis.examples import box, box_protocols, counts_above, flagged_scenes, tables


@given(flagged_scenes, box_protocols, st.sampled_from([0, 0.3, 0.5, 0.95]))
def test_totals_reconcile_with_the_counts(scene, protocol, score):
    errors = boxscore.errors(boxscore.evaluate(*scene, protocol), score=score)
    tp, fp, fn = np.array(list(counts_above(*scene, protocol, score).values())).T
    matrix, totals = errors.confusion.matrix(), errors.confusion.totals()
    assert matrix.diagonal().tolist() == [*tp, 0]
    assert matrix.sum(axis=0)[:-1].tolist() == (tp + fp).tolist()
    assert matrix.sum(axis=1)[:-1].tolist() == (tp + fn).tolist()
    assert totals["confused"] + totals["background"] == errors.images.fp.sum() == fp.sum()
    assert totals["confused"] + totals["missed"] == errors.images.fn.sum() == fn.sum()
    assert totals["correct"] == errors.images.tp.sum() == tp.sum()


def test_an_object_is_confused_once_and_only_if_it_was_not_found():
    objects = [("cat", box(0)), ("cat", box(100)), ("fox", box(200))]
    detections = [("dog", box(0), 0.6), ("fox", box(1), 0.7), ("dog", box(100), 0.9), ("cat", box(100), 0.2)]
    result = boxscore.evaluate(*tables(objects, detections))
    confusion = boxscore.errors(result, score=0).confusion
    order = [confusion.names.index(name) for name in ("cat", "dog", "fox")]
    # The truth does not label dogs, so those that are not taken for an object are in no count.
    assert confusion.matrix(order).tolist() == [[1, 0, 1, 0], [0, 0, 0, 0], [0, 0, 0, 1], [0, 0, 0, 0]]
    assert sorted(boxscore.errors(result, score=0.5).confusion.most_confused()) == [
        ("cat", "dog", 1),
        ("cat", "fox", 1),
    ]


def test_memory_does_not_grow_with_the_square_of_the_classes():
    rows = np.arange(20_000)
    common = {"images": rows // 10, "boxes": [box(20 * (row % 10)) for row in rows]}
    result = boxscore.evaluate(
        boxscore.Truth.from_arrays(labels=rows, **common),
        boxscore.Detections.from_arrays(labels=np.roll(rows, 1), scores=rows / len(rows), **common),
        "voc12",
        class_map=0,
    )
    tracemalloc.start()
    errors = boxscore.errors(result)
    confused, cost = errors.confusion.totals()["confused"], errors.costs.by_type["Cls"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (confused, cost) == (20_000, 1)
    assert peak < 30e6
