"""Inputs for reports, and reading a report back."""

import base64
import json
import re
import threading
import zlib
from contextlib import contextmanager

import numpy as np

import boxscore
from boxscore.analysis.bootstrap import Bootstrap
from boxscore.cli.flags import as_flag
from boxscore.render.report.contents import Page
from boxscore.render.report.server import Server

AWKWARD_NAMES = [
    "</script><b>",
    "<!--<script>",
    "constructor",
    "__proto__",
    "a\"b'c\\{{ 1 }}",
    "猫 & co",
    "(missed)",
]


def named(classes, file_names=("one.png",), size=(200, 100)):
    """Evaluate a hit, a miss and a false positive of each class in each image."""
    places = [{"image_id": i, "category_id": c} for i in range(len(file_names)) for c in range(len(classes))]
    objects = [
        place | {"bbox": [12 * place["category_id"], top, 10, 10]} for place in places for top in (0, 20)
    ]
    truth = {
        "images": [
            {"id": i, "file_name": name, "width": size[0], "height": size[1]}
            for i, name in enumerate(file_names)
        ],
        "categories": [{"id": c, "name": name} for c, name in enumerate(classes)],
        "annotations": [record | {"id": n} for n, record in enumerate(objects, 1)],
    }
    found = [
        place | {"bbox": [12 * place["category_id"], top, 10, 10], "score": score}
        for place in places
        for top, score in ((0, 0.6), (50, 0.9))
    ]
    return boxscore.evaluate(truth, found)


def written(subject, folder, **options):
    boxscore.write_report(subject, folder / "report.html", **options)
    return folder / "report.html"


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page.read_text(encoding="utf-8"))[1])


def part_of(page, name):
    text = re.search(f'id="part/{name}">(.*?)</script>', page.read_text(encoding="utf-8"))[1]
    header, _, rest = zlib.decompress(base64.b64decode(text)).partition(b"\n")
    described = json.loads(header)
    fields = described["values"]
    for column, kind, length in described["columns"]:
        size = np.dtype(kind).itemsize
        planes, rest = np.frombuffer(rest[: size * length], np.uint8), rest[size * length :]
        fields[column] = planes.reshape(size, length).T.copy().view(kind).ravel()
    return fields


@contextmanager
def serving(subject, images=None):
    with Server() as server:
        server.show(Page(subject, images, Bootstrap(20), as_flag, served=True))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
