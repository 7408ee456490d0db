"""`boxscore compare`, and `eval --interval`."""

import json

import pytest

import boxscore
from tests.analysis.examples import BLURRY, SHARP, TRUTH
from tests.cli.test_analyses import run


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ((SHARP, BLURRY), 0),
        ((SHARP, BLURRY, "--fail-if-worse"), 1),
        ((SHARP, BLURRY, "--fail-if-worse", "--json"), 1),
        ((SHARP, BLURRY, "--fail-if-worse", "5%"), 1),
        ((SHARP, BLURRY, "--fail-if-worse", "0.2"), 0),
        ((BLURRY, SHARP, "--fail-if-worse"), 0),
        ((SHARP, BLURRY, "--fail-if-worse", "1"), 2),
    ],
)
def test_the_gate(arguments, status):
    finished = run("compare", TRUTH, *arguments, "--resamples", 100, status=status)
    assert ("Failed" in finished.stderr) == (status == 1)


def test_the_commands_print_what_the_functions_return():
    compared = boxscore.compare(TRUTH, SHARP, BLURRY, confidence=0.9, seed=3)
    settings = "--confidence", "90%", "--seed", 3
    stored = json.loads(run("compare", TRUTH, SHARP, BLURRY, "--json", *settings).stdout)
    assert (stored["verdict"], stored["map"]) == ("worse", compared.map.to_json())
    intervals = boxscore.interval(compared.a, confidence=0.9, seed=3)
    stored = json.loads(run("eval", TRUTH, SHARP, "--interval", "--json", *settings).stdout)
    assert stored["interval"] == intervals.to_json()
    assert (
        f"90% interval {100 * intervals.map.low:.2f}"
        in run("eval", TRUTH, SHARP, "--interval", *settings).stdout
    )
