import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from boxscore._util.ordering import ranked


@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=40), st.integers(0, 3000), st.integers(1, 4))
def test_groups_are_ranked_as_a_stable_sort_would(values, size, count):
    rng = np.random.default_rng(size)
    scores = np.where(rng.random(size) < 0.5, rng.choice(values, size), rng.normal(size=size).round(2))
    labels = rng.integers(count, size=size, dtype=np.int32)
    order = rng.permutation(size).astype(np.int32)[: size - size % 3]
    groups = ranked(labels, count, scores, order)
    assert groups.rows.tolist() == order[np.lexsort((-scores[order], labels[order]))].tolist()
    assert np.diff(groups.starts).tolist() == np.bincount(labels[order], minlength=count).tolist()
