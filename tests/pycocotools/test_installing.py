"""`install` and `python -m boxscore.pycocotools`, in fresh interpreters that also have the real library."""

import subprocess
import sys

import pytest

WORKERS = """
import multiprocessing, sys
from concurrent.futures import ProcessPoolExecutor
{imports}

def origins():
    import pycocotools.mask as mask
    from pycocotools import cocoeval
    from pycocotools.coco import COCO
    return {{name.split(".")[0] for name in (mask.__name__, cocoeval.__name__, COCO.__module__)}}

if __name__ == "__main__":
    {setup}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        print(origins(), pool.submit(origins).result(), sys.argv[1:])
    sys.exit(3)
"""


def python(folder, *arguments):
    return subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)


def test_install_reaches_spawned_workers(tmp_path):
    setup = "from boxscore.pycocotools import install; install(); install()"
    (tmp_path / "train.py").write_text(WORKERS.format(imports="", setup=setup))
    assert python(tmp_path, "train.py").stdout == "{'boxscore'} {'boxscore'} []\n"


@pytest.mark.parametrize(("folder", "program"), [(".", ["project/train.py"]), ("project", ["-m", "train"])])
def test_an_unchanged_program(folder, program, tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project" / "neighbour.py").write_text("import pycocotools.coco")
    (tmp_path / "project" / "train.py").write_text(WORKERS.format(imports="import neighbour", setup=""))
    finished = python(tmp_path / folder, "-m", "boxscore.pycocotools", *program, "--help", "-m")
    assert (finished.returncode, finished.stdout) == (3, "{'boxscore'} {'boxscore'} ['--help', '-m']\n")


CHILD = """
from importlib.metadata import metadata, version
print(version("pycocotools"), version("faster-coco-eval"), metadata("pycocotools")["Summary"][:8])
import faster_coco_eval.core.mask as mask
from faster_coco_eval import COCOeval_faster, init_as_pycocotools
init_as_pycocotools()
import pycocotools._mask, pycocotools.coco
print(mask.__name__, COCOeval_faster.__module__, pycocotools.coco.COCO.__module__)
try:
    from faster_coco_eval.extra import Curves
except ImportError as error:
    print(error)
"""
SERVED = """2.0.11 1.8.1 boxscore
boxscore.faster_coco_eval.core.mask boxscore.faster_coco_eval.core.faster_eval_api boxscore.pycocotools.coco
boxscore's drop-in has no module 'faster_coco_eval.extra'.
"""


def test_both_libraries_and_their_metadata_are_served_here_and_in_a_new_interpreter(tmp_path):
    """Lightning starts the other ranks so."""
    (tmp_path / "child.py").write_text(CHILD)
    (tmp_path / "train.py").write_text(
        "import child, subprocess, sys; subprocess.run([sys.executable, 'child.py'])"
    )
    finished = python(tmp_path, "-u", "-m", "boxscore.pycocotools", "train.py")
    assert (finished.stdout, finished.stderr) == (2 * SERVED, "")


def test_install_says_when_it_is_too_late(tmp_path):
    finished = python(tmp_path, "-c", "import pycocotools, boxscore.pycocotools as ours; ours.install()")
    assert "called too late: the real pycocotools has been imported" in finished.stderr


@pytest.mark.parametrize(
    ("arguments", "message"), [([], "usage:"), (["gone.py"], "There is no script 'gone.py'")]
)
def test_a_missing_script(arguments, message, tmp_path):
    finished = python(tmp_path, "-m", "boxscore.pycocotools", *arguments)
    assert finished.returncode == 2
    assert message in finished.stderr
