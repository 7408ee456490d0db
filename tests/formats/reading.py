"""Shorthand for the readers' tests."""

from boxscore import formats
from boxscore.formats.options import ReadOptions


def saved(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def truth_at(path, **options):
    return formats.read_truth(path, ReadOptions(side="truth", **options))


def detections_at(path, **options):
    return formats.read_detections(path, ReadOptions(side="detections", **options))


def objects(table):
    """Return each row as its image's key, its class's name and its corners."""
    rows = zip(table.image, table.label, table.boxes.xyxy.tolist(), strict=True)
    return [(table.images.keys[image], table.classes.name(label), *box) for image, label, box in rows]
