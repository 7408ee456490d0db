"""Choosing the tool by the file's name, and writing the review."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from boxscore._util.errors import InputError
from boxscore._util.files import PathLike, check_file
from boxscore._util.messages import Remedy
from boxscore._util.output_kinds import OutputKind
from boxscore._util.reads import recording_reads
from boxscore.analysis.mistakes import Mistakes
from boxscore.render.review import cvat, label_studio
from boxscore.render.review.contents import Review
from boxscore.tables.inputs import note_inputs


class _Tool(Protocol):
    KIND: OutputKind

    def text_of(self, review: Review) -> str: ...

    def notes_on(self, review: Review) -> Iterator[str]:
        """Say what to do in the tool before the import."""


_TOOLS: dict[str, _Tool] = {".json": label_studio, ".xml": cvat}


@dataclass(frozen=True)
class Reviewed:
    suspects: int
    images: int
    """How many have a suspect."""
    notes: list[str]


def check_review_file(path: PathLike) -> _Tool:
    """Refuse a path that may not be written. Call this before slow work."""
    check_file(path)
    if (tool := _TOOLS.get(Path(path).suffix.lower())) is None:
        raise InputError(
            f"Cannot tell which tool {path} is for. End its name in .json for Label Studio, or .xml for CVAT."
        )
    tool.KIND.check(path)
    return tool


@recording_reads()
def save_review(mistakes: Mistakes, path: PathLike, top: int | None, pictures: Path | None) -> Reviewed:
    result = mistakes.result
    note_inputs([result.dataset])
    tool = check_review_file(path)
    if not (result.protocol.shape.is_box or result.protocol.shape.is_outline):
        raise InputError(
            f"A review holds boxes, oriented boxes or masks, but no {result.protocol.shape.plural}.",
            Remedy("iou_type", "bbox", "To review the boxes, use {}."),
        )
    review = Review(result, mistakes.suspects(top), pictures)
    tool.KIND.write_text(path, tool.text_of(review))
    return Reviewed(len(review.suspects), len(review.doubts), list(tool.notes_on(review)))
