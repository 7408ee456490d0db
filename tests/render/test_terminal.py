"""Tables on a terminal that is too narrow for them."""

import pytest

from boxscore.render.terminal import as_text, table
from tests.analysis.examples import SHARP, TRUTH
from tests.cli.test_analyses import run


@pytest.mark.parametrize("columns", range(5, 10))
def test_a_wide_table_keeps_its_names_and_every_digit(columns):
    text = as_text(table(["Class", *["Count"] * columns], [["bicycle", *[123_456_789] * columns]]))
    assert text.splitlines()[-1].split() == ["bicycle", *["123,456,789"] * columns]


def test_a_narrow_terminal_shows_the_same_rows(monkeypatch):
    def rows(columns):
        monkeypatch.setenv("COLUMNS", str(columns))
        lines = run("eval", TRUTH, SHARP).stdout.splitlines()
        return [line.split() for line in lines if line.startswith(("circle", "star"))]

    assert len(rows(100)) == 2
    assert rows(30) == rows(100)
