"""The real torchmetrics and torchvision run unchanged on the drop-in, with equal results."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.pages import ROOT

PROGRAM = Path(__file__).with_name("pycocotools_clients.py")


def output_of(*command, **options):
    finished = subprocess.run(command, capture_output=True, text=True, **options)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout.splitlines()[-1]


@pytest.fixture
def with_real_pycocotools(reference_python, tmp_path):
    """An environment in which this interpreter borrows that one package from the other."""
    package = output_of(reference_python, "-c", "import pycocotools; print(pycocotools.__path__[0])")
    (tmp_path / "pycocotools").symlink_to(package)
    return os.environ | {"PYTHONPATH": str(tmp_path)}


def test_equal_results(with_real_pycocotools, tmp_path):
    theirs = json.loads(output_of(sys.executable, PROGRAM, tmp_path, env=with_real_pycocotools))
    ours = json.loads(output_of(sys.executable, "-m", "boxscore.pycocotools", PROGRAM, tmp_path))
    assert (ours["library"], theirs["library"]) == ("boxscore.pycocotools.mask", "pycocotools.mask")
    assert len(ours["items"]) == 6
    assert ours["items"] == theirs["items"]
    assert 0.2 < ours["metrics"][0]["map"] < 0.9
    assert ours["metrics"] == theirs["metrics"]


def test_the_dataset_of_faster_coco_eval():
    program = """
from boxscore.faster_coco_eval.utils.pytorch import FasterCocoDetection
dataset = FasterCocoDetection("examples/shapes/images", "examples/shapes/truth.json")
print(type(dataset.coco).__module__, len(dataset), dataset[0][0].size)
"""
    assert output_of(sys.executable, "-c", program, cwd=ROOT) == "boxscore.pycocotools.coco 24 (480, 360)"


def test_install_says_when_torchmetrics_has_already_looked():
    program = "import torchmetrics.detection, boxscore.pycocotools as ours; ours.install()"
    finished = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "called too late: torchmetrics has been imported" in finished.stderr
