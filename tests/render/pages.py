"""Inputs for reports, and reading a report back."""

import json
import re

import boxscore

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
