import subprocess
import sys

FIND_PYCOCOTOOLS = "from importlib.metadata import version; version('pycocotools')"


def has_pycocotools(interpreter):
    return subprocess.run([interpreter, "-c", FIND_PYCOCOTOOLS], capture_output=True).returncode == 0


def test_frameworks_cannot_fall_back_on_the_real_pycocotools(reference_python):
    assert has_pycocotools(reference_python)
    assert not has_pycocotools(sys.executable)
