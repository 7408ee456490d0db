"""Nothing is deleted, no input is replaced, and an output replaces only its own kind."""

import json
import os
import shutil
import stat
import tempfile
from contextlib import chdir
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import boxscore
from boxscore.cli import main
from boxscore.formats import WRITERS
from boxscore.render.charts import files as chart_files
from tests.cli.test_analyses import run
from tests.formats.reading import saved
from tests.refusals import refused

BOX = {"image_id": 1, "category_id": 0, "bbox": [8, 8, 16, 8]}
TRUTH = {
    "images": [
        {"id": n, "file_name": f"{name}.png", "width": 64, "height": 32} for n, name in enumerate("ab", 1)
    ],
    "categories": [{"id": 0, "name": "cat"}],
    "annotations": [BOX | {"id": 1}],
}
INPUTS = "truth.json found.json"
# Each command lacks only its output, whose usual name follows it.
OWN_KINDS = {
    f"eval {INPUTS} --csv": "classes.csv",
    f"thresholds {INPUTS} -o": "thresholds.json",
    f"eval {INPUTS} --report": "report.html",
    f"compare {INPUTS} found.json --resamples 20 --report": "report.html",
    f"mistakes {INPUTS} --score 2 -o": "mistakes.csv",
    f"mistakes {INPUTS} --score 3 -o": "mistakes.jsonl",
    f"mistakes {INPUTS} -o": "mistakes.parquet",
    f"mistakes {INPUTS} --review": "review.json",
    f"mistakes {INPUTS} --top 1 --review": "review.xml",
}
PLOTTING = [
    f"{command} --plot-format svg --plots"
    for command in (
        *(f"{name} {INPUTS}" for name in ("eval", "thresholds", "errors", "explain", "slices --by size")),
        f"compare {INPUTS} found.json --resamples 20",
        f"compare {INPUTS} found.json found.json --resamples 20",
        "rank ranking.csv",
    )
]
CONVERTING = [f"convert truth.json --to {to}" for to in WRITERS]
DRAWING = [f"mistakes {INPUTS} --score 2 --images photos {flag}" for flag in ("--crops", "--pictures")]
WRITING = [*OWN_KINDS, *PLOTTING, *CONVERTING, f"eval {INPUTS} --tables", f"agree {INPUTS} --tables"]
WRITING += DRAWING


def write_inputs():
    Path("truth.json").write_text(json.dumps(TRUTH))
    Path("found.json").write_text(json.dumps([BOX | {"score": 0.5}]))
    Path("ranking.csv").write_text("relevant,score\n1,0.5\n0,0.4\n")
    Path("photos").mkdir()
    Image.new("L", (64, 32)).save("photos/a.png")


@pytest.fixture(autouse=True)
def _beside_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_inputs()
    # Drawing takes most of the time, and has its own tests.
    monkeypatch.setattr(chart_files, "converted", lambda chart, format: b"<svg></svg>")


def state():
    """Return all that lies in the current folder."""
    return {
        path: (path.lstat().st_mode, path.lstat().st_ino, path.is_file() and path.read_bytes())
        for path in Path().rglob("*")
    }


def refusal(command):
    before = state()
    message = run(*command.split(), status=2).stderr
    assert state() == before
    return message


def yolo_set():
    saved(Path("set/data.yaml"), "train: images/train\nval: images/val\nnames: [cat]\n")
    for split in "train", "val":
        Path("set/images", split).mkdir(parents=True)
        for name, rows in ("a", "0 0.25 0.375 0.25 0.25\n"), ("b", ""):
            Image.new("RGB", (64, 32)).save(f"set/images/{split}/{name}.png")
            saved(Path(f"set/labels/{split}/{name}.txt"), rows)
    saved(Path("predicted/a.txt"), "0 0.25 0.375 0.25 0.25 0.5\n")


FOREIGN_NAMES = [
    *("notes.txt", "pom.xml", ".hidden", ".DS_Store", "labels/train/c.txt", "a.txt", "b.xml", "labels/a.txt"),
    *("data.yaml", "classes.csv", "thresholds.json", "report.html", "precision-recall.svg", "confusion.svg"),
    *("protocols.svg", "miss-rate.svg", "slices.svg", "mistakes.csv", "mistakes.parquet", "objects.parquet"),
    *("review.json", "review.xml", "cat/Miss/a.jpg", "cat/Miss/a-object-0.jpg", "cat/Miss/notes.txt"),
]
FOREIGN_CONTENTS = [
    "notes\n",
    '{"format": "other", "note": "boxscore-thresholds"}',
    "name,ap,objects,detections,tp,fp,fn,remark\r\n",
    "<!doctype html><title>Notes on boxscore</title><style></style>",
    '<svg class="marks"></svg>',
]
REPLACEABLE = {"txt": {"a.txt"}, "voc": {"b.xml"}, "yolo": {"labels/a.txt", "data.yaml"}}


@pytest.mark.parametrize("command", WRITING)
@settings(max_examples=5)
@given(
    st.dictionaries(st.sampled_from(FOREIGN_NAMES), st.sampled_from(FOREIGN_CONTENTS), min_size=1),
    st.booleans(),
)
def test_foreign_files_stay_as_they_are(command, files, overwrite):
    to = command.split()[-1]
    overwrite &= command in CONVERTING
    with chdir(tempfile.mkdtemp(dir=".")):
        write_inputs()
        for name, content in files.items():
            saved(Path("out", name), content)
        for name in "", OWN_KINDS.get(command, min(files)):
            before = state()
            arguments = [*command.split(), f"out/{name}", *["--overwrite"] * overwrite]
            status = CliRunner().invoke(main, arguments, catch_exceptions=False).exit_code
            after = state()
            changed = {path for path in before if after.get(path) != before[path]}
            named = {Path("out", each) for each in REPLACEABLE.get(to, [name]) if overwrite}
            assert (status == 2 and after == before) or (status == 0 and changed <= named & after.keys())


def test_every_output_flag_is_tried():
    """A new flag that takes a path is listed here as an input, or joins the commands above."""
    inputs = "names dt-names images image-list image-labels hierarchy blacklist class-map truth metadata"
    flags = {
        (name, option.opts[0])
        for name in main.list_commands(None)
        for option in main.get_command(None, name).params
        if option.type.name == "path"
        and option.opts[0].startswith("-")
        and option.opts[0][2:] not in inputs.split()
    }
    assert flags <= {(command.split()[0], command.split()[-1]) for command in WRITING}


@pytest.mark.parametrize(
    ("target", "to"),
    [
        ("set/labels/val", "txt"),
        ("set/labels/val/a.txt", "coco"),
        ("set/images/val/b.png", "csv"),
        ("set/data.yaml", "parquet"),
        ("absent/../set/labels/val", "txt"),
        ("absent/../set/labels/val/a.txt", "coco"),
        ("link/val", "txt"),
        ("hard", "txt"),
        ("hard/a.txt", "csv"),
    ],
)
@pytest.mark.parametrize("source", ["set/data.yaml", "set"])
def test_convert_never_replaces_what_it_read(source, target, to):
    yolo_set()
    Path("link").symlink_to("set/labels")
    shutil.copytree("set/labels/val", "hard", copy_function=os.link)
    assert "one of the inputs" in refusal(f"convert {source} {target} --to {to} --overwrite")


@pytest.mark.parametrize(
    ("option", "given", "file", "content"),
    [
        ("names", "names.txt", "names.txt", "cat\n"),
        ("class_map", "map.txt", "map.txt", "0=cat\n"),
        ("image_list", "list.txt", "list.txt", "a\n"),
        ("images", "pictures", "pictures/a.png", "never opened, as the truth has its size"),
    ],
)
def test_nor_what_an_option_named(option, given, file, content):
    path = saved(Path(file), content)
    with refused("one of the inputs"):
        boxscore.convert("found.json", file, "csv", truth="truth.json", overwrite=True, **{option: given})
    assert path.read_text() == content


@pytest.mark.parametrize(("to", "file"), [("parquet", "0.parquet"), ("voc", "a.xml"), ("txt", "b.txt")])
def test_nor_a_part_of_a_folder(to, file):
    boxscore.convert("truth.json", f"parts/{file}" if to == "parquet" else "parts", to)
    assert "one of the inputs" in refusal(f"convert parts parts/{file} --to coco --overwrite")
    for command in "eval parts found.json --csv", "thresholds parts found.json -o":
        if Path("parts", file).stat().st_size:
            assert "not recognised" in refusal(f"{command} parts/{file}")


def test_nor_what_it_left_unread_in_a_folder_that_it_was_given():
    yolo_set()
    assert "one of the inputs" in refusal("convert set set/labels/train --to txt --overwrite")
    run("convert", "set", "set/new", "--to", "txt")


def test_an_empty_input_is_not_filled():
    yolo_set()
    empty = "set/labels/val/b.txt"
    for command in "eval set/data.yaml predicted --csv", "thresholds set/data.yaml predicted -o":
        assert "one of the inputs" in refusal(f"{command} {empty}")
    with refused("one of the inputs"):
        boxscore.thresholds(boxscore.evaluate("set/data.yaml", "predicted")).save(empty)
    assert Path(empty).read_text() == ""


def test_a_table_protects_the_files_that_it_came_from():
    yolo_set()
    truth = boxscore.evaluate("set/data.yaml", "predicted").tables.truth
    with refused("one of the inputs"):
        boxscore.convert(truth, "set/labels/val", "txt", overwrite=True)


def test_what_one_run_read_does_not_bind_the_next():
    run("convert", "truth.json", "copy.json", "--to", "coco")
    run("convert", "copy.json", "truth.json", "--to", "coco", "--overwrite")


@pytest.mark.parametrize(
    ("target", "to", "other"),
    [("set/labels", "yolo", "train/"), ("notes", "txt", "ideas.txt"), ("java", "voc", "pom.xml")],
)
def test_overwrite_refuses_a_folder_that_holds_anything_else(target, to, other):
    yolo_set()
    for file in "notes/a.txt", "notes/ideas.txt", "java/pom.xml":
        saved(Path(file), "mine")
    assert f"holds {other}," in refusal(f"convert truth.json {target} --to {to} --overwrite")


def test_overwrite_follows_no_link_out_of_the_folder():
    Path("out").mkdir()
    Path("out/a.txt").symlink_to("../found.json")
    assert "holds a.txt," in refusal("convert truth.json out --to txt --overwrite")


@pytest.mark.parametrize(("command", "name"), OWN_KINDS.items())
def test_an_output_replaces_its_own_kind_or_an_empty_file_and_keeps_the_permissions(command, name):
    (path := Path(name)).touch()
    for mode in 0o600, 0o464:
        path.chmod(mode)
        os.utime(path, (0, 0))
        run(*command.split(), name)
        assert (stat.S_IMODE(path.stat().st_mode), path.stat().st_size > 0) == (mode, True)
        assert path.stat().st_mtime > 0


def test_an_output_replaces_no_other_kind_and_says_so_before_reading():
    run(*f"eval {INPUTS} --csv classes.html --report report.html".split())
    run(*f"thresholds {INPUTS} -o thresholds.html".split())
    shutil.copy("found.json", "other-model.html")
    own = {"eval --csv": "classes", "eval --report": "report", "thresholds -o": "thresholds"}
    for command, kind in own.items():
        for other in {*own.values(), "other-model"} - {kind}:
            assert "not recognised" in refusal(f"{command} {other}.html absent.json absent.json")


def test_python_keeps_the_same_rule():
    result = boxscore.evaluate("truth.json", "found.json")
    saved(Path("mine.html"), "mine")
    saved(Path("plots/confusion.svg"), "mine")
    before = state()
    for write in (
        lambda: boxscore.thresholds(result).save("mine.html"),
        lambda: boxscore.write_report(result, "mine.html"),
        lambda: boxscore.write_plots(result, "plots", "svg"),
    ):
        with refused("not recognised"):
            write()
    assert state() == before


def test_a_link_to_an_earlier_output_stays_a_link():
    Path("latest.csv").symlink_to(saved(Path("runs/1.csv"), ""))
    run(*f"eval {INPUTS} --csv latest.csv".split())
    assert Path("latest.csv").is_symlink()
    assert Path("runs/1.csv").read_text().startswith("name,ap")


@pytest.mark.parametrize("command", WRITING)
@pytest.mark.parametrize("target", ["loop.html", "loop.html/a.html", "truth.json/a.html"])
def test_an_impossible_path_is_refused_before_reading(command, target):
    Path("truth.json").write_text("never read")
    Path("loop.html").symlink_to("loop.html")
    assert "Cannot write" in refusal(f"{command} {target}")


@pytest.mark.parametrize("path", ["a\0", "a\ud800"])
@pytest.mark.parametrize("to", ["coco", "voc"])
def test_a_path_that_the_system_cannot_spell(path, to):
    with refused("Cannot write"):
        boxscore.convert("truth.json", path, to)
