import pytest

import boxscore
from boxscore.analysis.findings import findings
from tests.analysis.examples import box, tables


def found(objects, detections):
    return findings(boxscore.errors(boxscore.evaluate(*tables(objects, detections))))


def test_a_faultless_detector_or_an_empty_truth_has_none():
    assert found([("cat", box(0))], [("cat", box(0), 0.9)]) == []
    assert found([], [("cat", box(0), 0.9)]) == []


def test_the_costliest_comes_first_and_names_its_class():
    objects = [("cat", box(0)), *(("dog", box(left)) for left in (20, 40, 60, 80))]
    first, second = found(objects, [("cat", box(200), 0.9), ("cat", box(0), 0.8), ("dog", box(20), 0.8)])
    assert (first.error_type, first.cost) == ("Miss", pytest.approx(75 / 101 / 2))
    assert first.evidence == "3 objects with no detection at any score. “dog” loses the most."
    assert (second.error_type, second.cost) == ("Bkg", pytest.approx(0.25))


def test_a_mix_up_names_both_classes():
    objects = [("cat", box(0)), ("dog", box(20))]
    (finding,) = found(objects, [("dog", box(0), 0.9), ("dog", box(20), 0.8)])
    assert finding.evidence.endswith("“cat” is taken for “dog”.")


def test_the_commonest_mix_up_is_among_all_that_are_counted():
    objects = [("cat", box(0)), ("cow", box(20)), ("cow", box(40)), ("dog", box(60))]
    mixed = [("dog", box(0), 0.9), ("dog", box(20), 0.1), ("dog", box(40), 0.1)]
    (finding,) = found(objects, [*mixed, ("dog", box(60), 0.8)])
    assert finding.evidence.startswith("3 detections")
    assert finding.evidence.endswith("“cow” is taken for “dog”.")


def test_loose_hits_cost_the_thresholds_that_they_fail():
    (finding,) = found([("cat", box(0, 100))], [("cat", box(0, 72), 0.9)])
    assert (finding.error_type, finding.cost) == (None, pytest.approx(0.5))
