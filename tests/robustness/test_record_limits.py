"""Nested records take time and memory in proportion to their size, or are refused."""

import json

import pytest

from tests.formats.reading import saved
from tests.robustness.capped import refusal, succeeded

CAT = {"label": "cat", "xyxy": [1, 2, 30, 40]}


def wrapped(value, depth):
    for _ in range(depth):
        value = {"in": value}
    return value


def with_fields(count):
    return {f"f{number}": number for number in range(count)}


def many(first):
    return [{"image": 0, "objects": [CAT], **first}, *({"image": image} for image in range(1, 100_000))]


WITHIN = {
    "depth": lambda: [{"image": "a", **wrapped([CAT], 12), "skipped": wrapped(1, 500)}],
    "fields": lambda: [{"image": "a", "objects": [CAT | with_fields(5000)], "header": with_fields(5000)}],
    "changing keys": lambda: [{"image": key, "objects": [CAT], "seen": {key: 1}} for key in range(50_000)],
    "mapping": lambda: {"results": {f"{key}.jpg": [CAT] for key in range(50_000)}, "version": 1},
}
PAST = {
    "depth": (lambda: [{"image": "a", **wrapped([CAT], 40)}], "no column holds the boxes"),
    "one wide record": (lambda: many(with_fields(20_000)), "under one in 50 is filled"),
    "wide at every level": (lambda: many(dict.fromkeys(with_fields(150), with_fields(150))), "one in 50"),
    "a long name repeated": (
        lambda: [{"image": "a" * 10**6, "objects": [CAT] * 20_000}],
        "200 times the size",
    ),
    "many lists": (
        lambda: [{"image": "a", **dict.fromkeys(with_fields(5000), (CAT,))}],
        "more than one reading",
    ),
}


@pytest.mark.parametrize("name", WITHIN)
def test_within_the_limits(tmp_path, name):
    source = saved(tmp_path / "gt.json", json.dumps(WITHIN[name]()))
    succeeded("convert", source, tmp_path / "gt.csv", "--to", "csv", "--side", "truth")


@pytest.mark.parametrize("name", PAST)
def test_past_the_limits(tmp_path, name):
    document, message = PAST[name]
    assert message in " ".join(refusal("check", saved(tmp_path / "gt.json", json.dumps(document()))).split())
