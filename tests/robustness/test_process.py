"""Interruptions, output that cannot be written, threads, forks and the settings of the process."""

import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import boxscore
from tests.robustness.capped import ENVIRONMENT, perfect_pair, refusal, run, run_python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses signals, /dev/full and fork")

EXAMPLE = [Path(__file__).parents[2] / "examples/shapes" / name for name in ("truth.json", "sharp.json")]
PRINTING = [["eval", *EXAMPLE], ["eval", *EXAMPLE, "--json"], ["--help"]]

# Says when threads are at work, on tasks that would take minutes in all.
BUSY_COMMAND = """
import signal, time
import boxscore.cli.eval
from boxscore.cli import main
from boxscore._util.threads import in_parallel

def work(task):
    if task == 4:
        print("busy", flush=True)
    time.sleep(0.05)

signal.signal(signal.SIGINT, signal.default_int_handler)
boxscore.cli.eval.evaluate = lambda *inputs, **options: in_parallel(work, range(10_000))
main()
"""


def test_ctrl_c_drops_waiting_work_and_gives_status_130():
    command = [sys.executable, "-c", BUSY_COMMAND, "eval", *EXAMPLE]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=ENVIRONMENT
    ) as process:
        assert process.stdout.readline() == b"busy\n"
        process.send_signal(signal.SIGINT)
        try:
            assert process.communicate(timeout=30) == (b"", b"")
        finally:
            process.kill()
    assert process.returncode == 130


def test_ctrl_c_during_the_imports(tmp_path):
    (tmp_path / "numpy.py").write_text("raise KeyboardInterrupt")
    finished = run("eval", *EXAMPLE, cwd=tmp_path)
    assert (finished.returncode, finished.stderr) == (130, "")


@pytest.mark.parametrize("arguments", PRINTING)
def test_a_closed_pipe_is_no_failed_gate(arguments):
    reading, writing = os.pipe()
    os.close(reading)
    finished = run(*arguments, stdout=writing)
    os.close(writing)
    assert (finished.returncode, finished.stderr) == (141, "")


@pytest.mark.parametrize("arguments", PRINTING)
def test_printing_to_a_full_disk(arguments):
    with Path("/dev/full").open("wb") as full:
        assert refusal(*arguments, stdout=full) == "Error: Cannot use the output: No space left on device.\n"


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("out.csv", ["eval", *EXAMPLE, "--csv", "OUT"]),
        ("out.html", ["eval", *EXAMPLE, "--report", "OUT"]),
        ("out.json.gz", ["convert", EXAMPLE[0], "OUT", "--to", "coco"]),
        ("out.csv", ["convert", EXAMPLE[0], "OUT", "--to", "csv"]),
        ("out.parquet", ["convert", EXAMPLE[0], "OUT", "--to", "parquet"]),
        ("out", ["convert", EXAMPLE[0], "OUT", "--to", "voc"]),
    ],
)
def test_a_write_that_fails_halfway_leaves_nothing(name, arguments, tmp_path):
    arguments = [tmp_path / name if argument == "OUT" else argument for argument in arguments]
    assert f"Cannot write {tmp_path / name}" in refusal(*arguments, file_bytes=100)
    assert list(tmp_path.iterdir()) == []


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    """Files that are large enough for every stage to use threads, and whose score is not a round one."""
    rng = np.random.default_rng(0)
    records = [
        {"image_id": row % 500, "category_id": row % 7, "bbox": box}
        for row, box in enumerate(rng.integers(5, 60, (40_000, 4)).tolist())
    ]
    truth, _ = perfect_pair(tmp_path_factory.mktemp("truth"), records[:10_000])
    return truth, perfect_pair(tmp_path_factory.mktemp("detections"), records[::-1])[1]


def metrics_of(paths):
    return repr(dict(boxscore.evaluate(*paths).metrics))


def test_several_threads_at_once(paths, monkeypatch):
    monkeypatch.setenv("BOXSCORE_THREADS", "3")
    with ThreadPoolExecutor(4) as pool:
        assert (
            list(pool.map(metrics_of, [paths, EXAMPLE] * 4)) == [metrics_of(paths), metrics_of(EXAMPLE)] * 4
        )


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("format_name", ["coco", "csv", "parquet"])
def test_after_a_fork(format_name, paths, tmp_path, monkeypatch):
    monkeypatch.setenv("BOXSCORE_THREADS", "3")
    if format_name != "coco":
        boxscore.convert(paths[0], truth := tmp_path / f"gt.{format_name}", to=format_name)
        paths = truth, paths[1]
    before = metrics_of(paths)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(metrics_of, [paths]).get(timeout=120) == before


WATCHING_SETTINGS = """
import gc, locale, logging, os, signal, sys, warnings
import numpy, pyarrow.compute, pyarrow.csv, pyarrow.json, pyarrow.parquet
from pathlib import Path
from PIL import Image, ImageFile

def settings():
    return (
        pyarrow.default_memory_pool().backend_name, pyarrow.cpu_count(), pyarrow.io_thread_count(),
        Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES, gc.isenabled(), gc.get_threshold(),
        gc.get_freeze_count(), list(warnings.filters), signal.getsignal(signal.SIGINT), os.getcwd(),
        dict(os.environ), sys.getrecursionlimit(), sys.getswitchinterval(), sys.stdout,
        locale.setlocale(locale.LC_ALL), list(logging.root.handlers),
    )

def watch(frame, event, _):
    # A setting that is changed and put back still affects other threads, so look on every return.
    if event == "return" and frame.f_globals["__name__"].startswith("boxscore") and settings() != usual:
        changed_in.append(frame.f_code.co_qualname)

truth, detections, folder = map(Path, sys.argv[1:])
pictures, usual, changed_in = truth.with_name("images"), settings(), []
sys.setprofile(watch)

import boxscore
from boxscore.render.report.thumbnails import thumbnails

for to in "csv", "parquet", "txt":
    boxscore.convert(truth, folder / f"gt.{to}", to)
    boxscore.read_truth(folder / f"gt.{to}", images=pictures)
boxscore.evaluate(truth, detections)
assert all(thumbnails([next(pictures.iterdir())], numpy.ones((1, 2))))
sys.setprofile(None)
assert not changed_in, changed_in[:5]
"""


def test_the_library_changes_no_setting_of_the_process(tmp_path):
    finished = run_python("-c", WATCHING_SETTINGS, *EXAMPLE, tmp_path)
    assert finished.returncode == 0, finished.stderr[-2000:]


def test_the_command_hides_pillows_warnings(tmp_path):
    damaged_exif = b"Exif\0\0II*\0\x08\0\0\0\x05\0"
    Image.new("L", (30, 20)).save(tmp_path / "a.jpg", exif=damaged_exif)
    (truth := tmp_path / "gt.csv").write_text("image,class,x1,y1,x2,y2\na,cat,1,2,9,9\n")
    with pytest.warns(UserWarning, match="EXIF"):
        assert boxscore.read_truth(truth, images=tmp_path).images.sizes.tolist() == [[30, 20]]
    finished = run("check", truth, "--images", tmp_path)
    assert (finished.returncode, finished.stderr) == (0, "")
