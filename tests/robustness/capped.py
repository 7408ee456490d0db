"""Running boxscore in a process of its own, with caps on memory, time and the size of files."""

import json
import os
import resource
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from urllib.parse import urlsplit

MEMORY_BYTES = 2 << 30
CPU_SECONDS = 20
# Each thread reserves address space, which is what the cap on memory counts.
ENVIRONMENT = os.environ | {"BOXSCORE_THREADS": "2", "OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}
# Under a cap on file size, Python would leave cut-off bytecode behind for every later process.
ENVIRONMENT["PYTHONDONTWRITEBYTECODE"] = "1"


def _cap(file_bytes=None):
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    if file_bytes is None:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    else:  # The charts' JavaScript engine reserves more addresses than the cap on memory allows.
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))


def run_python(*arguments, file_bytes=None, **options):
    cap = partial(_cap, file_bytes)
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, preexec_fn=cap, env=ENVIRONMENT, text=True, timeout=300, **options)


def run(*arguments, **options):
    return run_python("-m", "boxscore", *arguments, **options)


def succeeded(*arguments, **options):
    finished = run(*arguments, **options)
    assert finished.returncode == 0, finished.stderr[-2000:]
    return finished


@contextmanager
def viewing(*arguments):
    """Yield the address of `boxscore view`, which must serve the block without a traceback."""
    command = [sys.executable, "-m", "boxscore", "view", *map(str, arguments), "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, preexec_fn=_cap, env=ENVIRONMENT, text=True, **pipes) as process:
        try:
            address = urlsplit(process.stdout.readline().strip())
            assert address.hostname == "127.0.0.1", process.stderr.read()[-2000:]
            yield address
        finally:
            process.kill()
        assert "Traceback" not in process.stderr.read()


def refusal(*arguments, **options):
    """Return the message of a command that must end with status 2."""
    finished = run(*arguments, **options)
    assert finished.returncode == 2, finished.stderr[-2000:]
    assert finished.stderr.startswith("Error: ")
    assert len(finished.stderr) < 1000
    return finished.stderr


def scored(*arguments):
    return json.loads(succeeded("eval", *arguments, "--json").stdout)


def perfect_pair(folder, records, side=10_000, of_image=lambda key: {}):
    """Write records as truth, and again as detections. Return the two paths."""
    records = [{"image_id": 1, "category_id": 1} | record for record in records]
    images, classes = (
        dict.fromkeys(record[key] for record in records) for key in ("image_id", "category_id")
    )
    truth = {
        "images": [{"id": key, "width": side, "height": side} | of_image(key) for key in images],
        "categories": [{"id": key, "name": f"class {key}"} for key in classes],
        "annotations": records,
    }
    detections = [record | {"score": 1 - row / len(records)} for row, record in enumerate(records)]
    paths = folder / "gt.json", folder / "dt.json"
    for path, content in zip(paths, (truth, detections), strict=True):
        path.write_text(json.dumps(content))
    return paths
