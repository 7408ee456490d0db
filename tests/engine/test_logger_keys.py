"""`Result.to_dict` gives keys that MLflow, with its file store, and TensorBoard take."""

import posixpath
import re
import unicodedata
from dataclasses import replace

from hypothesis import example, given, settings
from hypothesis import strategies as st

import boxscore
from boxscore.engine.logger_keys import class_keys, metric_keys
from boxscore.protocols.rules import Metric
from tests.analysis.examples import SHARP, TRUTH
from tests.render.pages import named

AWKWARD = [
    *(
        "cat",
        "Cat",
        "CAT",
        "cat/",
        "cat/young",
        "cat_young",
        "cat young",
        "cat@young",
        "cat.",
        "cat ",
        "cat\n",
    ),
    *(
        "",
        " ",
        ".",
        "..",
        "../up",
        "/",
        "a//b",
        "a\\b",
        "a:b",
        "nul",
        "NUL.txt",
        "class_AP",
        "🐱",
        "🐶",
        "猫",
    ),
    *("caf\u00e9", "cafe\u0301", "straße", "STRASSE", "a\ud800", "a\ud801", "x" * 300, "x" * 301, "猫" * 100),
]


def assert_suitable(keys):
    for key in keys:
        assert re.fullmatch(r"[/\w.\- ]{1,250}", key)
        assert posixpath.normpath(key) == key
        assert not key.startswith(("/", ".."))
        for part in key.split("/"):
            assert len(part.encode()) <= 255
            assert part == part.rstrip(". ")
            assert part.partition(".")[0].lower() not in ("con", "prn", "aux", "nul")
    files = {unicodedata.normalize("NFD", key).casefold().replace(" ", "_") for key in keys}
    assert len(files) == len(keys)
    assert not files & {posixpath.dirname(file) for file in files}


@settings(max_examples=40)
@given(st.lists(st.sampled_from(AWKWARD) | st.text("aA_ ./@") | st.text(), unique=True))
@example(AWKWARD)
@example(["cat", "Cat", class_keys(["cat", "Cat"])["Cat"].removeprefix("class_AP/")])
def test_any_names_get_suitable_keys_of_their_own(names):
    keys = [*metric_keys(names).values(), *class_keys(names).values()]
    assert len(keys) == 2 * len(names)
    for prefix in "", "p" * 99 + "/":
        assert_suitable([prefix + key for key in keys])
    assert class_keys(reversed(names)) == class_keys(names)


def test_ordinary_names_stay():
    names = ["traffic light", "St. Bernard", "t-shirt", "Person", "3", "猫", "vélo"]
    assert class_keys(names) == {name: f"class_AP/{name}" for name in names}


def test_other_names_change_little():
    assert class_keys(["tv/monitor", "Cat", "cat", "a b", "a/b"]) == {
        "tv/monitor": "class_AP/tv_monitor",
        "cat": "class_AP/cat",
        "Cat": "class_AP/Cat-a6130548",
        "a b": "class_AP/a b",
        "a/b": "class_AP/a_b-07f4401c",
    }


def test_each_class_keeps_its_own_score():
    result = named([name for name in AWKWARD if name.strip()])
    flat, keys = result.to_dict("val/"), class_keys(result.classes)
    assert_suitable(list(flat))
    assert len(flat) == len(result.metrics) + len(result.classes)
    assert all(flat[f"val/{keys[name]}"] == scores.ap for name, scores in result.classes.items())


def test_metrics_of_any_name():
    areas = {"a/b": (0, 900), "A/B": (900, 2000), "..": (2000, 1e9)}
    metrics = (*boxscore.PROTOCOLS["coco"].metrics, Metric("AR@{cap}", "recall"), Metric("class_AP"))
    protocol = replace(boxscore.PROTOCOLS["coco"], metrics=metrics)
    result = boxscore.evaluate(TRUTH, SHARP, protocol, area_ranges=areas)
    flat = result.to_dict("val/")
    assert_suitable(list(flat))
    assert next(iter(flat.items())) == ("val/AP", result.map)
    assert (flat["val/AR_100"], flat["val/AP_a_b"]) == (result.metrics["AR@100"], result.metrics["AP_a/b"])
    assert list(result.to_dict(per_class=False).values()) == list(result.metrics.values())
