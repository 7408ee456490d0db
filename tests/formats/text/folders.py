"""Laying out text files, and reading them back as plain values."""

from boxscore import formats
from boxscore.formats.options import ReadOptions


def lay_out(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def read_truth(path, **options):
    return formats.read_truth(path, ReadOptions(side="truth", **options))


def read_detections(path, **options):
    return formats.read_detections(path, ReadOptions(side="detections", **options))


def rows_of(table):
    """Return each row as its image, class, corners and any score."""
    scores = [[score] for score in table.score.tolist()] if hasattr(table, "score") else [[]] * len(table)
    return [
        (table.images.name(image), table.classes.name(label), *box, *score)
        for image, label, box, score in zip(
            table.image, table.label, table.boxes.xyxy.tolist(), scores, strict=True
        )
    ]
