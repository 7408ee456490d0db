import json
import math
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import boxscore
from boxscore import InputError, average_precision

AIRPLANES = [rank in (1, 2, 4, 6, 10) for rank in range(1, 11)]
METHODS = ("step", "all-point", "11-point", "101-point")

exactly = partial(pytest.approx, abs=1e-12, nan_ok=True)
_scores = st.sampled_from([0.0, -0.0, 0.5, 1.0, -2.0]) | st.floats(-1e6, 1e6)
lists = st.lists(st.tuples(st.booleans(), _scores), min_size=1, max_size=60)


def by_definition(items, method, total=None):
    """Return AP in exact fractions, with one cutoff for each distinct score."""
    total = sum(hit for hit, _ in items) if total is None else total
    if not total:
        return math.nan
    accepted = [[hit for hit, score in items if score >= cut] for cut in sorted({s for _, s in items})[::-1]]
    points = [(Fraction(sum(hits), total), Fraction(sum(hits), len(hits))) for hits in accepted]

    def interpolated(recall):
        return max((precision for reached, precision in points if reached >= recall), default=0)

    if steps := {"11-point": 10, "101-point": 100}.get(method):
        return float(sum(interpolated(Fraction(step, steps)) for step in range(steps + 1)) / (steps + 1))
    return float(
        sum(
            (recall - before) * (precision if method == "step" else interpolated(recall))
            for (before, _), (recall, precision) in zip([(0, 0), *points], points, strict=False)
        )
    )


def test_the_worked_example():
    scored = boxscore.rank(AIRPLANES, k=4)
    assert (scored.top_k.precision, scored.top_k.recall) == (0.75, 0.6)
    assert scored.map == average_precision(AIRPLANES) == exactly(47 / 60)
    assert average_precision(AIRPLANES, method="11-point") == exactly(53 / 66)
    assert (scored.top_k.ap, scored.top_k.ap_of_reachable) == exactly((2.75 / 5, 2.75 / 4))
    table = scored.overall.table
    assert table.rank.tolist() == list(range(1, 11))
    assert table.recall_change.tolist() == [0.2 * hit for hit in AIRPLANES]
    assert table.precision @ table.recall_change == exactly(47 / 60)


def test_interpolation_lifts_an_early_hit():
    assert average_precision([0, 1, 1]) == exactly(7 / 12)
    assert average_precision([0, 1, 1], method="all-point") == exactly(2 / 3)


def test_a_recall_of_three_tenths_reaches_the_fourth_point():
    assert boxscore.rank([1, 1, 1], total_relevant=10, method="11-point").map == exactly(4 / 11)


@given(lists)
def test_every_method_by_both_routes(items):
    relevant, scores = zip(*items, strict=True)
    expected = {method: by_definition(items, method) for method in METHODS}
    assert {method: average_precision(relevant, scores, method) for method in METHODS} == exactly(expected)
    assert boxscore.rank(relevant, scores).map_by_method == exactly(expected)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.float16, np.int8])
@pytest.mark.parametrize("rows", [300, 40_000])
def test_a_matrix_equals_scikit_learn(dtype, rows):
    rng = np.random.default_rng(0)
    relevant = rng.random((rows, 11)) < np.linspace(0.05, 0.95, 11)
    scores = (5 * (rng.normal(size=relevant.shape) + relevant)).astype(dtype)
    # The same values, widened: newer scikit-learn computes in the precision of the scores.
    expected = metrics.average_precision_score(relevant, scores.astype(np.float64), average=None)
    assert average_precision(relevant, scores) == exactly(expected)
    assert [each.ap for each in boxscore.rank(relevant, scores).lists.values()] == exactly(expected)


@given(st.lists(lists, min_size=1, max_size=4), st.integers(1, 12), st.integers(0, 3), st.randoms())
def test_shuffled_queries_at_k_with_items_never_retrieved(queries, k, unretrieved, random):
    rows = [(*item, f"q{number}") for number, items in enumerate(queries) for item in items]
    relevant, scores, names = zip(*random.sample(rows, len(rows)), strict=True)
    totals = {f"q{n}": sum(hit for hit, _ in items) + unretrieved for n, items in enumerate(queries)}
    scored = boxscore.rank(relevant, scores, queries=names, k=k, total_relevant=totals)
    for (name, total), items in zip(totals.items(), queries, strict=True):
        lowest = sorted((score for _, score in items), reverse=True)[:k][-1]
        top = [item for item in items if item[1] >= lowest]
        room, found = max(k, len(top)), scored.lists[name]
        assert found.ap == exactly(by_definition(items, "step", total))
        assert found.top_k.precision == sum(hit for hit, _ in top) / room
        assert found.top_k.ap == exactly(by_definition(top, "step", total))
        assert found.top_k.ap_of_reachable == exactly(by_definition(top, "step", min(total, room)))
    aps = [each.ap for each in scored.lists.values() if each.relevant]
    assert scored.map == exactly(np.mean(aps) if aps else math.nan)
    json.dumps(scored.to_json(tables=True), allow_nan=False)


@given(lists, _scores)
def test_confusion_matrices_and_the_best_cutoffs(items, threshold):
    relevant, scores = map(np.array, zip(*items, strict=True))
    ranking = boxscore.rank(relevant, scores).overall

    def matrix(lowest):
        accepted = scores >= lowest
        return [int((a & r).sum()) for a in (accepted, ~accepted) for r in (relevant, ~relevant)]

    for cutoff in ranking.at(threshold), ranking.best_f1, ranking.best_accuracy:
        assert [cutoff.tp, cutoff.fp, cutoff.fn, cutoff.tn] == matrix(cutoff.threshold)
    every = [matrix(lowest) for lowest in (*scores, math.inf)]
    assert ranking.best_accuracy.accuracy == max((tp + tn) / len(items) for tp, _, _, tn in every)
    if relevant.any():
        assert ranking.best_f1.f1 == max(2 * tp / (2 * tp + fp + fn) for tp, fp, fn, _ in every)


def test_nothing_relevant_has_no_ap_and_stays_out_of_the_mean():
    assert math.isnan(average_precision([], []))
    scored = boxscore.rank([[0, 0], [1, 0]], [[0.9, 0.9], [0.1, 0.1]], names=["cat", "dog"])
    assert math.isnan(scored.lists["dog"].ap)
    assert scored.map == 0.5
    assert "dog" in scored.warnings[0]


def test_a_query_that_retrieved_nothing_scores_zero():
    scored = boxscore.rank([1], queries=["cats"], total_relevant={"dogs": 3}, k=2)
    assert scored.map == 0.5
    assert scored.lists["dogs"].best_f1.fn == 3
    assert "dogs" in str(scored)


def test_unscored_queries_pool_by_rank():
    pooled = boxscore.rank([1, 0, 0, 1, 0, 0], queries=list("aaabbb")).overall
    assert (pooled.best_f1.tp, pooled.best_f1.fp) == (2, 0)


def test_minus_one_is_not_relevant():
    assert average_precision([-1, 1, 1]) == exactly(7 / 12)


def test_a_result_does_not_follow_the_callers_buffers():
    relevant, scores = np.array([[True, False], [False, True]], order="F"), np.eye(2, order="F")
    scored = boxscore.rank(relevant, scores)
    relevant[:], scores[:] = False, 0
    assert scored.overall.at(0.5).tp == 2


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([0.9, 0.1], [1, 0]), {}, r"relevant\[0\] is 0.9"),
        (([1, 0], [0.5, math.nan]), {}, r"scores\[1\] is nan"),
        (([1, 0], [0.5]), {}, "shape"),
        ((["yes", "no"],), {}, "array of numbers"),
        (([1],), {"method": "11point"}, "Did you mean '11-point'"),
        (([1],), {"k": 0}, "k is a whole number"),
        (([1],), {"threshold": 0.5}, "needs scores"),
        (([1, 1],), {"total_relevant": 1}, "stated total is 1"),
        (([1, 1],), {"total_relevant": 2.5}, "whole number"),
        (([1, 1],), {"queries": ["a"]}, "as many queries"),
        (([[1, 1]],), {"names": ["a", "a"]}, "distinct names"),
    ],
)
def test_bad_input(arguments, options, message):
    with pytest.raises(InputError, match=message):
        boxscore.rank(*arguments, **options)
