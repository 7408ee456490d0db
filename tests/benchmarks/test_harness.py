import math
import sys
from functools import partial
from importlib import import_module
from operator import mul

import pytest

from benchmarks import table
from benchmarks.harness import Contender, Entry, Run, race


def entry(name, seconds, answer, **options):
    return Entry(Contender(name, print, **options), [Run(seconds, int(seconds * 1e8), answer)])


def test_ratios_are_to_the_fastest_peer():
    entries = [entry("boxscore", 1, [0.5]), entry("slow", 8, [0.5]), entry("fast", 4, [0.5])]
    row, _ = next(table.rows("val", entries))
    assert row == "| val | boxscore | 1.000 | one run | 4.00x | 100 | 0.25x | 0.500000 |"


@pytest.mark.parametrize(
    ("answer", "tolerance", "agrees"),
    [
        ([0.5, math.nan], 0, True),
        ([0.5001, math.nan], 1e-3, True),
        ([0.5001, math.nan], 1e-12, False),
        ([0.5, 0.0], 1e-3, False),
        ([0.5], 1e-3, False),
    ],
)
def test_answers_must_agree(answer, tolerance, agrees):
    entries = [entry("boxscore", 1, [0.5, math.nan]), entry("peer", 2, answer, tolerance=tolerance)]
    assert [agreed for _, agreed in table.rows("val", entries)] == [True, agrees]


@pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read from /proc")
def test_each_contender_has_its_own_peak_memory():
    ballast = b"x" * 200_000_000
    light = Contender("boxscore", partial(list, [1]))
    heavy = Contender("heavy", bytearray.clear, prepare=partial(mul, bytearray(b"x"), 100_000_000), slow=True)
    absent = Contender("absent", partial(import_module, "no_such_evaluator"))
    contenders = [light, heavy, absent]
    light, heavy, absent = race(contenders, contenders, repeats=2)
    assert light.runs[0].peak_bytes < 100_000_000 < heavy.runs[0].peak_bytes < len(ballast)
    assert (len(light.runs), len(heavy.runs), absent.missing) == (2, 1, "no_such_evaluator")
