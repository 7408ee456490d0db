"""Files that earlier versions wrote open whole. Each folder is named after the commit that wrote it."""

import json
import shutil
from pathlib import Path

import pyarrow.parquet
import pytest

import boxscore

pytestmark = pytest.mark.parametrize(
    "folder",
    [path.parent for path in Path(__file__).parent.glob("*/result.json")],
    ids=lambda path: path.name,
)


def evaluated(folder):
    return boxscore.evaluate(folder / "truth.parquet", folder / "detections.parquet")


def assert_holds(now, stored, place="the result"):
    """Later versions may add keys, but neither drop nor change one."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert key in now, f"{place} has lost {key}"
            assert_holds(now[key], value, f"{place}.{key}")
    elif isinstance(stored, list):
        assert len(now) == len(stored), place
        for index, value in enumerate(stored):
            assert_holds(now[index], value, f"{place}[{index}]")
    else:
        assert now == (pytest.approx(stored, rel=1e-12, abs=0) if isinstance(stored, float) else stored), (
            place
        )


def test_the_tables_give_the_stored_result(folder):
    printed = json.loads(json.dumps(evaluated(folder).to_json()))
    assert_holds(printed, json.loads((folder / "result.json").read_text()))


@pytest.mark.parametrize("name", ["truth.parquet", "detections.parquet"])
def test_no_column_of_a_table_is_lost(folder, name, tmp_path):
    boxscore.convert(folder / name, tmp_path / name, "parquet")
    now, stored = (pyarrow.parquet.read_table(place / name).to_pydict() for place in (tmp_path, folder))
    assert_holds(now, stored, name)


def test_the_thresholds_open(folder):
    stored = json.loads((folder / "thresholds.json").read_text())
    read = boxscore.read_thresholds(folder / "thresholds.json")
    assert (read.default, read.classes) == (stored["default"], stored["classes"])
    names, scores = [*stored["classes"], "another"], [*stored["classes"].values(), stored["default"]]
    assert read.keeps(names, scores).all()
    assert not read.keeps(names, [score - 1e-9 for score in scores]).any()


def test_the_thresholds_are_written_again_over_the_stored_file(folder, tmp_path):
    path = Path(shutil.copyfile(folder / "thresholds.json", tmp_path / "thresholds.json"))
    boxscore.thresholds(evaluated(folder)).save(path)
    now, stored = (json.loads(file.read_text()) for file in (path, folder / "thresholds.json"))
    assert_holds(now, stored, path.name)
