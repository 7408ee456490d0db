"""The whole `boxscore eval --report` process, with pictures, against pycocotools' 12 numbers alone.

The run fails if the report is larger than 15 MB.
"""

import tempfile
from functools import partial
from pathlib import Path

from benchmarks import commands, evaluators
from benchmarks.harness import Contender
from benchmarks.workloads import HEIGHT, VAL, WIDTH

WORKLOADS = (VAL,)
MOST_BYTES = 15_000_000


def write_pictures(folder, truth, _):
    """Link every image to one picture of coarse noise, which compresses worse than a photograph."""
    import numpy as np
    from PIL import Image

    pixels = np.random.default_rng(0).integers(256, size=(HEIGHT // 6, WIDTH // 6, 3), dtype=np.uint8)
    first, *others = (folder / image["file_name"] for image in truth["images"])
    Image.fromarray(pixels).resize((WIDTH, HEIGHT)).save(first)
    for path in others:
        path.symlink_to(first.name)


def boxscore(truth, detections, pictures):
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "report.html")
        metrics = commands.boxscore(truth, detections, "bbox", "coco", "--images", pictures, "--report", page)
        if (size := page.stat().st_size) > MOST_BYTES:
            raise ValueError(f"The report takes {size:,} bytes.")
    return metrics


def contenders(workload):
    pictures = workload.derived("report-pictures", write_pictures)
    yield Contender("boxscore", partial(boxscore, *workload.files, pictures))
    yield Contender("pycocotools", partial(evaluators.pycocotools, *workload.files), slow=True)
