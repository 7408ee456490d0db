"""Score many detections on a local Dask cluster whose workers cannot hold them, then in one process.

Run as `python -m benchmarks.cluster`. Needs the `dask` extra and Linux. Exits with 1 if the results differ.
"""

import argparse
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow.parquet import write_table

import boxscore
from benchmarks.harness import own_peak_bytes

CLASSES = 80
DETECTIONS_AN_IMAGE = 100
OBJECTS_AN_IMAGE = 7
FILE_ROWS = 250_000
BOX = ("left", "top", "width", "height")


def write_workload(folder, count):
    """Write files in which any row may be of any image. Return the detections' bytes as columns."""
    rng = np.random.default_rng(0)
    objects = count // DETECTIONS_AN_IMAGE * OBJECTS_AN_IMAGE
    image = rng.permutation(objects) // OBJECTS_AN_IMAGE
    # A few classes hold most objects, as in real data.
    label = (CLASSES * rng.random(objects) ** 2).astype(np.int64)
    boxes = np.hstack([rng.uniform(0, 400, (objects, 2)), rng.uniform(10, 200, (objects, 2))])

    def write(side, first, rows, boxes, **more):
        table = pa.table(
            {"image_id": image[rows], "class_id": label[rows], **dict(zip(BOX, boxes.T, strict=True)), **more}
        )
        (folder / side).mkdir(exist_ok=True)
        write_table(table, folder / side / f"part-{first // FILE_ROWS:05}.parquet", use_dictionary=False)
        return table.nbytes

    for first in range(0, objects, FILE_ROWS):
        write("truth", first, slice(first, first + FILE_ROWS), boxes[first : first + FILE_ROWS])
    size = 0
    for first in range(0, count, FILE_ROWS):
        rows = rng.integers(0, objects, min(FILE_ROWS, count - first))
        close = rng.random(len(rows)) < 0.08
        spread = np.where(close, 0.04, 1)[:, None] * np.tile(boxes[rows, 2:], 2)
        found = np.abs(boxes[rows] + spread * rng.normal(size=(len(rows), 4)))
        scores = (0.6 * rng.random(len(rows)) + 0.35 * close).round(3)  # Rounded, so that ties matter.
        size += write("detections", first, rows, found, score=scores)
    return size


def timed(folder, client=None):
    start = time.perf_counter()
    result = boxscore.evaluate(folder / "truth", folder / "detections", client=client)
    seconds = time.perf_counter() - start
    arrays = {name: array.tobytes() for name, array in vars(result.totals).items()}
    return (arrays, result.to_json()), seconds, own_peak_bytes()


def on_cluster(folder, workers, memory_limit):
    from distributed import Client

    from boxscore.cluster.connection import local_cluster

    with local_cluster(n_workers=workers, memory_limit=memory_limit) as cluster, Client(cluster) as client:
        before = client.run(own_peak_bytes)
        measured = timed(folder, client)
        peaks = client.run(own_peak_bytes)
    return *measured, max(peaks.values()), len(before.keys() - peaks.keys())


def apart(function, *arguments):
    """Call a function in a fresh process, so that its peak of memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.cluster", description=__doc__)
    parser.add_argument("--detections", type=int, default=20_000_000)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--memory-limit", default="900MB", help="for each worker")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        size = write_workload(folder, arguments.detections)
        stored = sum(file.stat().st_size for file in (folder / "detections").iterdir())
        print(f"{arguments.detections:,} detections: {size / 1e6:.0f} MB, {stored / 1e6:.0f} MB on disk")
        together, seconds, peak, worker_peak, lost = apart(
            on_cluster, folder, arguments.workers, arguments.memory_limit
        )
        print(
            f"cluster: {seconds:.1f} s, driver and scheduler {peak / 1e6:.0f} MB, "
            f"largest worker {worker_peak / 1e6:.0f} MB, {lost} workers restarted",
            flush=True,
        )
        alone, seconds, peak = apart(timed, folder)
    print(f"one process: {seconds:.1f} s, {peak / 1e6:.0f} MB")
    print(f"mAP {alone[1]['map']!r}; the results {'are identical' if together == alone else 'DIFFER'}")
    return int(together != alone)


if __name__ == "__main__":
    sys.exit(main())
