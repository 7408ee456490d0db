import json

import pandas as pd
import pytest
from click.testing import CliRunner

import boxscore
from boxscore.cli import main
from tests.pages import ROOT
from tests.refusals import refused

LABELS = "id,cat,dog\n1,0,1\n2,1,0\n3,1,0\n"
SCORES = "id,cat,dog\n1,0.9,0.8\n2,0.8,0.1\n3,0.7,0.2\n"


@pytest.fixture
def files(tmp_path):
    def write(*texts):
        paths = [tmp_path / f"{number}.csv" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, encoding="utf-8")
        return paths

    return write


@pytest.mark.parametrize(
    "text",
    [
        "relevant\n0\n1\n1\n",
        "relevant\r\nNo\r\nYES\r\ntrue\r\n",
        "relevant,score\n1,0.1\n0,0.9\n1,0.5\n",
        "Results;;\n\nDoc;Relevant?;Score\na;yes;0,1\nb;no;0,9\nc;yes;0,5\n",
        "rank,relevant\n3,1\n1,0\n2,1\n",
        "doc,relevant\na,\nb,1\nc,1\n",
        "query,relevant\n7,0\n8,0\n7,1\n8,1\n8,1\n7,1\n",
        "class,relevant,confidence\ncat,1,10%\ncat,0,90%\ncat,1,50%\n",
    ],
)
def test_one_table(files, text):
    assert boxscore.rank(*files(text)).map == pytest.approx(7 / 12)


def test_totals_in_a_column(files):
    scored = boxscore.rank(*files("query,relevant,total_relevant\na,1,4\na,1,\nb,1,\n"))
    assert {name: each.ap for name, each in scored.lists.items()} == {"a": 0.5, "b": 1}


@pytest.mark.parametrize(
    ("labels", "scores"),
    [
        (LABELS, SCORES),
        (LABELS, "id,cat,dog,remarks\n1,0.9,0.8,blurry\n2,0.8,0.1,\n3,0.7,0.2,\n"),
        (LABELS, "Dog,ID,Cat\n0.2,3,0.7\n0.8,1,0.9\n0.1,2,0.8\n"),
        (LABELS, "cat,dog\n0.9,0.8\n0.8,0.1\n0.7,0.2\n"),
        ("cat,dog\nno,yes\nyes,no\nyes,no\n", SCORES),
        ("photo,cat,dog\na,0,1\nb,1,0\nc,1,0\n", "photo,cat,dog\nc,0.7,0.2\nb,0.8,0.1\na,0.9,0.8\n"),
        (",cat,dog\n0,0,1\n1,1,0\n2,1,0\n", ",cat,dog\n2,0.7,0.2\n1,0.8,0.1\n0,0.9,0.8\n"),
        ("cat,dog,photo\n0,1,a\n1,0,b\n1,0,c\n", "cat,dog,photo\n0.7,0.2,c\n0.8,0.1,b\n0.9,0.8,a\n"),
    ],
)
def test_two_tables(files, labels, scores):
    scored = boxscore.rank(*files(labels, scores))
    assert {name: each.ap for name, each in scored.lists.items()} == pytest.approx({"cat": 7 / 12, "dog": 1})


def test_data_frames(files):
    assert boxscore.rank(pd.DataFrame({"relevant": [False, True, True]})).map == pytest.approx(7 / 12)
    labels, scores = (pd.read_csv(path) for path in files(LABELS, SCORES))
    assert boxscore.rank(labels, scores[::-1]).map == pytest.approx(19 / 24)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["relevant,score\n"], "no row below"),
        (["hit,score\n1,0.5\n"], "Call it relevant"),
        (["relevant,score\n1,0.5\nmaybe,0.4\n"], "line 3: relevant is 'maybe'"),
        (["relevant,score\n1,0.5\n1,\n"], "line 3: score is empty"),
        (["doc,relevant,score\na,1,0.5\nb,0,0.4\nTotal,,0.9\n"], "line 4: relevant is empty"),
        (["relevant,distance\n1,0.5\n0,0.2\n"], "distance holds fractions"),
        (["query,relevant\na,1\n,0\n"], "line 3: query is empty"),
        (["relevant,total_relevant\n1,4\n1,5\n"], "line 2: total_relevant"),
        ([SCORES, LABELS], "labels first"),
        ([LABELS, "id,cat\n1,0.9\n2,0.8\n3,0.7\n"], "scores for dog"),
        ([LABELS, "cat,dog,owl\n0.9,0.8,0.1\n"], "labels for owl"),
        ([LABELS, "cat,dog\n0.9,0.8\n"], "has 3 rows"),
        ([LABELS, SCORES.replace("\n3,", "\n4,")], "line 4: id is '3'"),
        ([LABELS, SCORES + "3,0.1,0.1\n"], "line 5: id is '3'. An earlier row"),
    ],
)
def test_refusals(files, texts, message):
    with refused(message):
        boxscore.rank(*files(*texts))


def run(*arguments):
    finished = CliRunner().invoke(main, ["rank", *map(str, arguments)])
    assert finished.exit_code == 0, finished.output
    return finished.stdout


def test_the_command_on_the_worked_example():
    example = ROOT / "examples/rankings/airplanes.csv"
    assert "AP 78.33%" in run(example)
    stored = json.loads(run(example, "--json", "--method", "11-point", "--threshold", "0.75"))
    assert stored["map"] == pytest.approx(53 / 66)
    assert [stored["at_threshold"][name] for name in ("tp", "fp", "fn", "tn")] == [3, 1, 2, 4]
    assert stored["lists"][0]["cutoffs"][3]["precision"] == 0.75
    assert json.loads(run(example, "--json", "--total-relevant", "10"))["map"] == pytest.approx(47 / 120)


def test_the_command_shows_names_as_text(files):
    shown = run(*files("query,relevant\n[red]a,1\nb\x1b[2J,1\n"), "--all", "-k", "1")
    assert "[red]a" in shown
    assert "\x1b" not in shown
