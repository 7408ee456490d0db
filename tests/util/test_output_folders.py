import os
import stat
from pathlib import Path

import pytest

from boxscore._util.files import replacing
from boxscore._util.output_folders import filling
from tests.formats.reading import saved


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_text() for path in folder.rglob("*")}


def fill(folder):
    with filling(folder, overwrite=True) as scratch:
        for name in "a", "b/c", "d":
            saved(scratch / name, "new")


def test_the_folder_and_its_files_keep_their_permissions(tmp_path):
    saved(tmp_path / "a", "old").chmod(0o640)
    saved(tmp_path / ".DS_Store", "old")
    folder = tmp_path.stat()
    fill(tmp_path)
    assert contents(tmp_path) == {".DS_Store": "old", "a": "new", "b": False, "b/c": "new", "d": "new"}
    assert stat.S_IMODE((tmp_path / "a").stat().st_mode) == 0o640
    assert tmp_path.stat()[:2] == folder[:2]


def test_new_outputs_get_the_usual_permissions(tmp_path):
    fill(tmp_path / "new")
    with replacing(tmp_path / "file") as scratch:
        scratch.write_text("new")
    usual = saved(tmp_path / "usual" / "file", "")
    assert (tmp_path / "new").stat().st_mode == usual.parent.stat().st_mode
    assert (tmp_path / "file").stat().st_mode == usual.stat().st_mode


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid() != 0, reason="Only root may give files away.")
def test_a_file_keeps_its_owner(tmp_path):
    os.chown(path := saved(tmp_path / "a", "old"), 1234, 5678)
    fill(tmp_path)
    assert (path.read_text(), path.stat().st_uid, path.stat().st_gid) == ("new", 1234, 5678)


@pytest.mark.parametrize("done", [False, True])
@pytest.mark.parametrize("step", range(5))
def test_an_interrupt_at_any_step_puts_all_back(tmp_path, monkeypatch, step, done):
    for name in "a", "d":
        saved(tmp_path / name, "old")
    rename, steps = Path.rename, iter(range(5))

    def interrupted(source, target):
        now = next(steps) == step
        if done or not now:
            rename(source, target)
        if now:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fill(tmp_path)
    assert contents(tmp_path) == {"a": "old", "d": "old"}
