"""trec_eval's measures, against their definitions, pytrec_eval and stored results."""

import json
import math
import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
import pytrec_eval
from hypothesis import given, settings
from hypothesis import strategies as st

import boxscore
from boxscore.rankings import measures

exactly = partial(pytest.approx, abs=1e-12)

_queries = st.sampled_from(["1", "01", "10", "q"])
# Prefixes of each other, upper and lower case, and bytes above 127 all order ties.
_documents = st.text("01aBé", min_size=1, max_size=2) | st.text("ab", min_size=9, max_size=10)
_scores = st.sampled_from([0.0, -0.0, 1.5, -2.0]) | st.floats(-1e3, 1e3, width=32)
_qrels = st.dictionaries(_queries, st.dictionaries(_documents, st.integers(-1, 4), min_size=1), min_size=1)
_runs = st.dictionaries(_queries, st.dictionaries(_documents, _scores, min_size=1, max_size=30))


def by_definition(grades, scores, cutoffs=()):
    ranking = sorted(scores, key=lambda document: (scores[document], document.encode()), reverse=True)
    gains = [max(grades.get(document, 0), 0) for document in ranking]
    ideal = sorted((grade for grade in grades.values() if grade > 0), reverse=True)
    total = len(ideal) or math.inf

    def hits(k):
        return sum(gain > 0 for gain in gains[:k])

    def ap(k=None):
        return sum(hits(rank) / rank for rank, gain in enumerate(gains[:k], 1) if gain) / total

    def ndcg(k=None):
        found, best = (sum(g / math.log2(r) for r, g in enumerate(each[:k], 2)) for each in (gains, ideal))
        return found / best if best else 0

    values = {"map": ap(), "ndcg": ndcg(), "ndcg_cut_10": ndcg(10), "P_10": hits(10) / 10}
    values["recip_rank"] = next((1 / rank for rank, gain in enumerate(gains, 1) if gain), 0)
    values |= {"recall_100": hits(100) / total, "Rprec": hits(len(ideal)) / total}
    for k in cutoffs:
        values |= {f"map_cut_{k}": ap(k), f"ndcg_cut_{k}": ndcg(k)}
        values |= {f"P_{k}": hits(k) / k, f"recall_{k}": hits(k) / total}
    return values


def saved(folder, qrels, run, shuffle):
    judged = [f"{query} 0 {name} {grade}\n" for query in qrels for name, grade in qrels[query].items()]
    ranked = [f"{query} Q0 {name} 1 {score!r} x\n" for query in run for name, score in run[query].items()]
    for name, lines in ("qrels", judged), ("run", ranked):
        shuffle(lines)
        (folder / name).write_text("".join(lines), encoding="utf-8")
    return folder / "qrels", folder / "run"


def assert_agrees(scored, qrels, run, cutoffs):
    expected = {query: by_definition(qrels[query], run.get(query, {}), cutoffs) for query in qrels}
    assert scored.lists.keys() == expected.keys()
    for query, values in expected.items():
        assert scored.lists[query].metrics == exactly(values)
        assert scored.lists[query].ap == exactly(values["map"])
    assert scored.metrics == exactly(pd.DataFrame(expected).mean(axis=1).to_dict())
    assert scored.map == exactly(scored.metrics["map"])
    at_k = [scored.metrics[f"{name}_{cutoffs[0]}"] for name in ("P", "recall", "map_cut")]
    assert [scored.top_k.precision, scored.top_k.recall, scored.top_k.ap] == exactly(at_k)

    # pytrec_eval can hang on a query whose grades are all negative.
    usable = {query: grades for query, grades in qrels.items() if max(grades.values()) >= 0}
    for query, values in pytrec_eval.RelevanceEvaluator(usable, set(scored.metrics)).evaluate(run).items():
        assert scored.lists[query].metrics == exactly(values)


@settings(max_examples=60)
@given(_qrels, _runs, st.lists(st.integers(1, 12), min_size=1, max_size=2), st.randoms(use_true_random=True))
def test_small_runs(tmp_path, qrels, run, cutoffs, random):
    run.setdefault(next(iter(qrels)), {"a": 1.0})
    scored = boxscore.rank(*saved(tmp_path, qrels, run, random.shuffle), k=cutoffs)
    assert_agrees(scored, qrels, run, cutoffs)
    assert scored.queries.without_run == len(qrels.keys() - run.keys())
    assert scored.queries.without_judgements == len(run.keys() - qrels.keys())
    everything = scored.overall.at(-1e9)
    assert everything.accepted == sum(len(run.get(query, ())) for query in qrels)
    json.dumps(scored.to_json(tables=True), allow_nan=False)


def test_a_run_of_many_blocks_and_long_ties(tmp_path, monkeypatch):
    monkeypatch.setattr("boxscore.rankings.trec_files.BLOCK_BYTES", 50_000)
    rng = np.random.default_rng(0)

    def drawn(count, low, high):
        names = (f"doc{number}" for number in rng.choice(3000, count, replace=False))
        return dict(zip(names, rng.integers(low, high, count).tolist(), strict=True))

    qrels = {str(query): drawn(200, -1, 4) for query in range(40)}
    run = {str(query): drawn(1000, 0, 2 + query**2) for query in range(2, 44)}
    assert_agrees(
        boxscore.rank(*saved(tmp_path, qrels, run, rng.shuffle), k=[5, 1000]), qrels, run, [5, 1000]
    )


def test_stored_results_of_trec_eval(reference):
    expected = json.loads((reference / "trec/expected.json").read_text())
    scored = boxscore.rank(reference / "trec/qrels.txt", reference / "trec/run.txt")
    assert scored.metrics == exactly(expected["mean_complete"])
    for query, values in expected["per_query"].items():
        assert scored.lists[query].metrics == exactly(values)
    assert list(vars(scored.queries).values()) == [29, 1, 1, 1]


def test_scores_are_compared_in_double_precision(tmp_path):
    files = saved(tmp_path, {"q": {"a": 1}}, {"q": {"a": 1 + 1e-12, "b": 1.0}}, list.sort)
    assert boxscore.rank(*files).map == 1


@settings(max_examples=40)
@given(
    st.dictionaries(
        _queries, st.dictionaries(_documents, st.tuples(st.integers(-1, 3), _scores), min_size=1), min_size=1
    )
)
def test_one_table_with_grades(queries):
    rows = [(query, name, *cells) for query in queries for name, cells in queries[query].items()]
    frame = pd.DataFrame(rows, columns=["query", "doc_id", "relevance", "score"])
    scored = boxscore.rank(frame, k=3)
    for query, part in frame.set_index("doc_id").groupby("query"):
        expected = by_definition(part.relevance.to_dict(), part.score.to_dict(), [3])
        assert scored.lists[query].metrics == exactly(expected)
    assert boxscore.rank(frame, frame, k=3).metrics == exactly(scored.metrics)
    binary = boxscore.rank(frame.assign(relevance=frame.relevance > 0))
    assert scored.map == exactly(binary.map, nan_ok=True)


@pytest.mark.parametrize("grades", [[2, 1, 0], [0, 2, 1]])
def test_ties_without_ids_put_the_lower_grade_first(grades):
    scored = boxscore.rank(grades, [0.5] * 3, queries=["q"] * 3)
    assert scored.metrics == exactly(by_definition({"b": 1, "c": 2}, {"a": 3, "b": 2, "c": 1}))
    assert scored.map == exactly(2 / 3)
    assert "ties are broken" in str(scored)


def test_items_never_retrieved_have_grade_one():
    scored = boxscore.rank([0, 3], queries=["q", "q"], total_relevant=3, k=2)
    assert scored.metrics == exactly(by_definition({"b": 3, "c": 1, "d": 1}, {"a": 2, "b": 1}, [2]))
    assert "grade 1" in scored.warnings[0]


def test_a_huge_total_is_not_summed_rank_by_rank():
    total = 3 * measures._SUMMED_RANKS
    ideal = (1 / np.log2(np.arange(total) + 2)).sum()
    assert 1 / boxscore.rank([1], total_relevant=total).metrics["ndcg"] == pytest.approx(ideal, rel=1e-12)
    assert 0 < boxscore.rank([1], total_relevant=2**31 - 1).metrics["ndcg"] < 1e-7


def test_a_result_can_be_pickled():
    scored = pickle.loads(pickle.dumps(boxscore.rank([1, 0, 1], queries=list("aab"))))
    assert scored.lists["a"].curve.tp.tolist() == [1, 1]
