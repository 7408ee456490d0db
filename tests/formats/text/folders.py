"""Laying out text files, and reading them back as plain values."""

from tests.formats.reading import objects, saved


def lay_out(folder, files):
    for name, content in files.items():
        saved(folder / name, content)
    return folder


def rows_of(table):
    """Return each row as its image, class, corners and any score."""
    if not hasattr(table, "score"):
        return objects(table)
    return [(*row, score) for row, score in zip(objects(table), table.score.tolist(), strict=True)]
