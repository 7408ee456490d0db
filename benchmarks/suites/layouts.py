"""The same records, laid out as other programs write them."""

import json
import random
from functools import partial

from benchmarks.suites.files import on_files
from benchmarks.workloads import VAL

WORKLOADS = (VAL,)


def shuffled(rng, records):
    return rng.sample(records, len(records))


def with_shuffled_keys(rng, records):
    return [dict(shuffled(rng, list(record.items()))) for record in records]


def with_extra_fields(rng, records):
    """Nested objects, and text that looks like the end of a record, defeat a naive splitter."""

    def runners_up():
        return [{"category_id": rng.randint(1, 9), "score": round(rng.random(), 3)} for _ in range(2)]

    return [{"note": 'a "}, {" b'} | record | {"runners_up": runners_up()} for record in records]


def write(folder, truth, detections, change=None, indent=None):
    if change:
        rng = random.Random(0)
        truth["annotations"], detections = change(rng, truth["annotations"]), change(rng, detections)
    (folder / "gt.json").write_text(json.dumps(truth, indent=indent))
    (folder / "dt.json").write_text(json.dumps(detections, indent=indent))


LAYOUTS = {
    "shuffled": partial(write, change=shuffled),
    "key-order": partial(write, change=with_shuffled_keys),
    "indented": partial(write, indent=2),
    "extra-fields": partial(write, change=with_extra_fields),
}


def contenders(workload):
    for name, write_layout in LAYOUTS.items():
        folder = workload.derived(name, write_layout)
        yield from on_files(workload, (folder / "gt.json", folder / "dt.json"), task=name)
