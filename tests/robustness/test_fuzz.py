"""A short run of each fuzzing target."""

import pytest

from fuzz.runner import SHARES, TARGETS, is_accepted


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_input_gives_an_answer_or_a_refusal(name, tmp_path):
    target = TARGETS[name]
    accepted = [is_accepted(target, number, tmp_path) for number in range(40 + 5 * SHARES[target])]
    assert any(accepted), "The damage is too heavy for any input to get past the first check."


def test_an_error_that_is_only_reported_is_a_finding(tmp_path):
    class Swallowing:
        def __init__(self, rng, folder):
            pass

        def __del__(self):
            raise IndexError

    with pytest.raises(IndexError):
        is_accepted(Swallowing, 0, tmp_path)
