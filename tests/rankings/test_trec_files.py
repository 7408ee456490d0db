"""Qrels and runs as people save them, and as they get them wrong."""

import gzip
import json
import os
import sys

import pandas as pd
import pytest
from click.testing import CliRunner

import boxscore
from boxscore.cli import main
from tests.pages import ROOT
from tests.refusals import refused

FILES = ROOT / "examples/rankings/qrels.txt", ROOT / "examples/rankings/run.txt"
QRELS, RUN = (path.read_text() for path in FILES)
# Airplanes has hits at ranks 1 and 3 of three; geese is perfect; kites has no run.
MAP = pytest.approx((5 / 9 + 1 + 0) / 3)


@pytest.fixture
def files(tmp_path):
    def write(qrels=QRELS, run=RUN, suffix=""):
        paths = tmp_path / f"qrels{suffix}", tmp_path / f"run{suffix}"
        for path, content in zip(paths, (qrels, run), strict=True):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return paths

    return write


def table(text, header, fields, delimiter=","):
    rows = [header.split(), *([line.split()[field] for field in fields] for line in text.splitlines())]
    return "".join(delimiter.join(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace(" ", " \t  ").replace("\n", " \n "),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: f"# made by hand, in 2024\n\n{text}\n\n  # the end",
        lambda text: text.rstrip(),
        lambda text: text.replace("\ngeese", "\n\ufeffgeese").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("demo", "my first run"),
        lambda text: text.replace("jet", "<dbpedia:Jet,_Ünïon#1>"),
        lambda text: text.replace(" 2\n", " 2.0\n").replace(" 1\n", " 1.00e+00\n").replace(" 0\n", " -2\n"),
        lambda text: text.replace("9.1", "inf").replace("3.2", "-inf").replace("8.4", "+84E-1"),
        lambda text: text.replace(".", ","),
        lambda text: ("qid Q0 docno rank score tag\n" if "Q0" in text else "qid iter docno rel\n") + text,
    ],
)
def test_ways_to_save(files, change):
    scored = boxscore.rank(*files(change(QRELS), change(RUN)), threshold=5)
    assert scored.map == MAP
    json.dumps(scored.to_json(tables=True), allow_nan=False)


def test_gzipped(files):
    assert boxscore.rank(*files(gzip.compress(QRELS.encode()), gzip.compress(RUN.encode()), ".gz")).map == MAP


@pytest.mark.skipif(sys.platform != "linux", reason="reads /dev/fd")
def test_a_run_from_a_pipe():
    reading, writing = os.pipe()
    os.write(writing, RUN.encode())
    os.close(writing)
    assert boxscore.rank(FILES[0], f"/dev/fd/{reading}").map == MAP
    os.close(reading)


BEIR = table(QRELS, "query-id corpus-id score", (0, 2, 3), "\t")
RUN_TABLE = table(RUN, "score qid docno", (4, 0, 2))


@pytest.mark.parametrize(("qrels", "run"), [(BEIR, RUN), (QRELS, RUN_TABLE), (BEIR, RUN_TABLE)])
def test_either_side_as_a_table(files, qrels, run):
    assert boxscore.rank(*files(qrels, run)).map == MAP


def test_a_table_with_ranks_alone(files):
    scored = boxscore.rank(*files(run=table(RUN, "qid pid rank", (0, 2, 3), "\t")))
    assert scored.lists["airplanes"].ap == pytest.approx(2 / 3)


def test_frames_with_numbers_for_ids_meet_text(files):
    run = pd.DataFrame({"qid": [7, 7], "query": "the words", "docno": [1e12, 9.0], "score": 0.5})[::-1]
    assert boxscore.rank(files("7 0 1000000000000 1\n")[0], run).map == 0.5


@pytest.mark.parametrize("first", ["", "id\t", "\t"])
def test_classes_called_by_numbers_are_no_trec_files(files, first):
    def tsv(*rows):
        ids = [first, *(f"{number}\t" * bool(first) for number in range(2))]
        return "".join(name + row.replace(" ", "\t") + "\n" for name, row in zip(ids, rows, strict=True))

    paths = files(tsv("0 1 2 3", "1 0 1 0", "0 1 0 1"), tsv("0 1 2 3", ".9 .1 .9 .1", ".1 .9 .1 .9"))
    assert list(boxscore.rank(*paths).lists) == ["0", "1", "2", "3"]


@pytest.mark.parametrize(
    ("labels", "scores"),
    [
        ("#a\tb\tc\n1\t0\t1\n0\t1\t0\n", "#a\tb\tc\n.9\t.1\t.9\n.1\t.9\t.1\n"),
        ("0\t1\t2\n1\t0\t1\n0\t1\t0\n", "0,1,2\n.9,.1,.9\n.1,.9,.1\n"),
    ],
)
def test_other_tables_that_resemble_trec_files(files, labels, scores):
    assert boxscore.rank(*files(labels, scores)).map == 1


@pytest.mark.parametrize(
    ("qrels", "run", "message"),
    [
        (RUN, QRELS, "qrels, line 1 has 6 fields.*looks like the run. Give the qrels first"),
        (QRELS, QRELS, "run, line 1 has 4 fields.*looks like the qrels"),
        (QRELS.replace(" ", "\t"), QRELS.replace(" ", "\t"), "looks like the qrels"),
        (RUN_TABLE, BEIR, "line 2: score is '9.1'. It must be a whole number.*qrels first"),
        (QRELS, RUN + "geese Q0 goose 4 0.1 demo\n", r"line 8: .*'geese'.*'goose' already \(.*run, line 5\)"),
        (QRELS, RUN + "\nowls Q0 a 1 2 x\nowls Q0 a 2 1 x\n", r"line 10: .*'a' already \(.*line 9\)"),
        (QRELS + "kites 0 kite 1\n", RUN, r"qrels, line 9: .*already \(.*qrels, line 8\)"),
        (QRELS, RUN.replace("s Q0", " Q0").replace("geese", "7"), "no query in common.*kites.*airplane, 7"),
        (QRELS, RUN.replace("gull", "sea gull"), "line 4 has 7 fields.*cannot hold a blank"),
        (QRELS, RUN.replace("jet 1", "jet 747 1"), "line 2 has 6 fields, but the first has 7"),
        (QRELS, RUN[:-7], "line 7 has 5 fields"),
        (QRELS, "geese\tgoose\t1\n", "has 3 fields.*names query, document and score or rank"),
        (QRELS.replace(" 0 ", " "), RUN, "qrels, line 1 has 3 fields"),
        (QRELS, RUN.replace(" ", ","), "run, line 1 has 1 field"),
        (QRELS, RUN.replace("3.2", "nan"), "line 4: score is nan"),
        (QRELS, RUN.replace("3.2", "high"), "line 4: score is 'high'"),
        (QRELS.replace("kite 1", "kite 0.5"), RUN, "line 8: grade is '0.5'"),
        (QRELS, "# nothing yet\n", "run is empty"),
        ("", RUN, "qrels is empty"),
        (QRELS, RUN.replace("gull", "möwe").encode("latin-1"), "not UTF-8"),
        (QRELS, gzip.compress(RUN.encode()), "not UTF-8"),
        (QRELS, "qid,score\ngeese,1\n", "no column holds the document"),
        (QRELS, "qid,doc,score\ngeese,,1\n", "line 2: doc is empty"),
    ],
)
def test_refusals(files, qrels, run, message):
    with refused(message):
        boxscore.rank(*files(qrels, run))


def test_line_numbers_run_on_from_block_to_block(files, monkeypatch):
    monkeypatch.setattr("boxscore.rankings.trec_files.BLOCK_BYTES", 31)
    spaced = RUN.replace("\n", "\r\n\r\n")
    assert boxscore.rank(*files(run=spaced)).map == MAP
    for last, message in ("geese Q0 goose 1 2 x", r"line 15: .*line 9\)"), ("geese", "line 15 has 1 field"):
        with refused(message):
            boxscore.rank(*files(run=spaced + last))


def test_what_is_missing_or_does_not_apply():
    with refused("Give two: the qrels first"):
        boxscore.rank(FILES[1])
    with refused("Cannot read nowhere"):
        boxscore.rank(FILES[0], "nowhere")
    with refused("Leave out --total-relevant"):
        boxscore.rank(*FILES, total_relevant=5)


def test_warnings_of_other_ids_and_of_distances(files):
    run = "".join(f"geese Q0 D{rank} {rank} {rank / 10} x\n" for rank in range(30))
    _, ids, distances = boxscore.rank(*files(run=run)).warnings
    assert "such as 'D0'" in ids
    assert "negate the scores" in distances


def command(*arguments):
    finished = CliRunner().invoke(main, ["rank", *map(str, arguments)])
    assert finished.exit_code == 0, finished.output
    return finished


def test_the_command():
    finished = command(*FILES, "--threshold", "7", "--method", "all-point")
    lines = [" ".join(line.split()) for line in finished.stdout.splitlines()]
    assert {"1 without a run (scored 0)", "map 0.5185", "mAP 0.5185 all-point", "TP 3 4 4"} <= set(lines)
    assert "airplanes 0.5556 0.6646 0.6646 1.0000 0.2000 0.6667 0.6667" in lines
    assert "1 of the 3 judged queries: kites" in finished.stderr

    stored = json.loads(command(*FILES, "--json", "-k", "1,2", "-k", "3").stdout)
    assert stored["map"] == stored["metrics"]["map"] == MAP
    assert [stored["metrics"][f"P_{k}"] for k in (1, 2, 3)] == pytest.approx([2 / 3, 1 / 2, 4 / 9])
    assert stored["queries"] == {
        "scored": 3,
        "without_run": 1,
        "nothing_relevant": 0,
        "without_judgements": 0,
    }
    assert {each["name"]: each["metrics"]["recip_rank"] for each in stored["lists"]}["kites"] == 0


def test_queries_are_shown_as_text(files):
    shown = command(*files(*(text.replace("geese", "[red]\x9bg") for text in (QRELS, RUN)))).stdout
    assert "[red]\\x9bg" in shown
