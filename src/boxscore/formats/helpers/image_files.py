"""Writing a folder of one file an image. Arrow spells the numbers, with every digit and without the GIL."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boxscore._util.arrays import Floats, Rows
from boxscore._util.errors import InputError
from boxscore._util.ordering import grouped
from boxscore._util.threads import in_parallel, spans
from boxscore.formats.helpers.arrow import from_numbers, from_texts
from boxscore.tables.catalogues import Images
from boxscore.tables.naming import image_key
from boxscore.tables.objects import Table

Piece = str | Floats | tuple[Sequence[str], Rows]
"""A part of each row's text: the same for all, a number, or one of some texts and each row's choice."""

_TASK_ROWS = 8192
_FORBIDDEN_IN_NAMES = re.compile(r'[\x00-\x1f<>:"|?*]|^(?:\.|~(?=\$)|_(?=_MACOSX))')


def write_image_files(
    folder: Path, suffix: str, table: Table, row: Sequence[Piece], heads: Sequence[str] = (), tail: str = ""
) -> None:
    """Write each image's head, its rows and the tail. An image without rows gets a file too."""
    paths, by_image = output_paths(folder, table.images, suffix), grouped(table.image, len(table.images))
    spellers = [_speller(piece) for piece in [*row, ""]]  # The last is what Arrow puts between the others.

    def write(images: range) -> None:
        starts = by_image.starts_of(images)
        rows = by_image.rows[starts[0] : starts[-1]]
        texts = pc.binary_join_element_wise(*(spell(rows) for spell in spellers))
        _, offsets, characters = texts.buffers()
        cuts = np.frombuffer(offsets, np.int64, len(rows) + 1)[starts - starts[0]].tolist()
        for image, start, end in zip(images, cuts, cuts[1:], strict=False):
            head = heads[image].encode() if heads else b""
            paths[image].write_bytes(b"".join([head, characters[start:end], tail.encode()]))

    in_parallel(write, spans(by_image.starts, _TASK_ROWS), len(table))


def _speller(piece: Piece) -> Callable[[Rows], pa.Array | pa.Scalar]:
    if isinstance(piece, np.ndarray):
        return lambda rows: from_numbers(piece[rows]).cast(pa.large_string())
    texts = from_texts([piece] if isinstance(piece, str) else piece[0])
    return lambda rows: texts[0] if isinstance(piece, str) else texts.take(from_numbers(piece[1][rows]))


def spaced(numbers: Floats) -> list[Piece]:
    """Return the columns, each after a space."""
    return [piece for column in numbers.T for piece in (" ", column)]


def output_path(folder: Path, image_name: str, suffix: str) -> Path:
    """Return the path of an image's file inside `folder`, whatever the name holds. Subfolders are kept."""
    parts = [part for part in image_key(image_name).split("/") if part.strip(". ")] or ["_"]
    *subfolders, stem = (_FORBIDDEN_IN_NAMES.sub("_", part) for part in parts)
    return folder.joinpath(*subfolders, stem + suffix)


def output_paths(folder: Path, images: Images, suffix: str) -> list[Path]:
    """Return a path of its own for each image, and create the folders that they lie in."""
    paths = [output_path(folder, images.name(index), suffix) for index in range(len(images))]
    owners: dict[str, int] = {}
    for index, path in enumerate(paths):
        # Some file systems ignore case.
        if (owner := owners.setdefault(str(path).casefold(), index)) != index:
            raise InputError(
                f"The images {images.name(owner)!r} and {images.name(index)!r} would share the file "
                f"{path.name}. Rename one, or choose a format that is a single file."
            )
    for parent in {folder, *(path.parent for path in paths)}:
        parent.mkdir(parents=True, exist_ok=True)
    return paths
