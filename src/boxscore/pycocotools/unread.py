"""Annotations that nobody has looked at. They can be scored without building or indexing their dicts."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from weakref import WeakSet

from boxscore.data.errors import InputError
from boxscore.formats.coco.document import Document
from boxscore.pycocotools import results
from boxscore.pycocotools.annotations import (
    ID,
    RESULT_FIELDS,
    Annotations,
    Record,
    Side,
    fields_of,
    read_records,
    table_of,
)
from boxscore.pycocotools.held_file import HeldFile
from boxscore.pycocotools.index import Index, index_annotations
from boxscore.pycocotools.plain_boxes import PlainBoxes


@dataclass(frozen=True)
class Contents:
    annotations: list[Record]
    index: Index


class Unread(ABC):
    side: Side
    header: dict[str, Any]
    """The dataset, which gets its `annotations` when it is opened."""
    is_open = False
    """Whether the dicts have been handed out, after which only they count."""

    @abstractmethod
    def annotations(self, iou_type: str) -> Annotations | None:
        """Return the table for a kind of overlap, or None if that takes the dicts."""

    @abstractmethod
    def _contents(self) -> Contents: ...

    @cached_property
    def contents(self) -> Contents:
        return self._contents()

    def open(self) -> Index:
        if not self.is_open:
            self.header["annotations"] = self.contents.annotations
            self.__dict__ = {"header": self.header, "contents": self.contents, "is_open": True}
        return self.contents.index


class TruthFile(Unread):
    side = "truth"

    def __init__(self, file: HeldFile) -> None:
        """Raises `InputError` for a file that is not fit for scoring, such as one of captions."""
        self._file = file
        document = self._document("bbox")
        if document.header is None:
            raise InputError(f"{file.name} is a list.")
        self.header = {**document.header, "annotations": []}
        self._read = {"bbox": _with_ids(document)}
        _BEFORE_FORK.add(self)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if self.is_open or name != "contents"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        _BEFORE_FORK.add(self)

    def _document(self, iou_type: str) -> Document:
        return self._file.document(*fields_of("truth", iou_type), ID)

    def annotations(self, iou_type: str) -> Annotations | None:
        if iou_type not in self._read:
            try:
                self._read[iou_type] = _with_ids(self._document(iou_type))
            except InputError:
                self._read[iou_type] = None  # The faulty record may not be among those to score.
        return self._read[iou_type]

    def _contents(self) -> Contents:
        records = self._file.value()["annotations"]
        return Contents(records, index_annotations(records, "categories" in self.header))


def _with_ids(document: Document) -> Annotations | None:
    """Return None if an id is missing or repeated."""
    ids = document.columns.keys("id")[0]
    return Annotations(table_of(document, "truth"), ids) if len(ids) == document.columns.rows else None


class ResultsList(Unread):
    """The caller's own records, which are read when they are scored, so that edits count."""

    side = "detections"

    def __init__(self, name: str, given: Any, header: dict[str, Any], images: Mapping[Any, Record]) -> None:
        if not isinstance(given, list):
            raise InputError(f"{name} must be a list of results, not a {type(given).__name__}.")
        self._name, self._given, self._records, self._images = name, given, list(given), images
        self._kind = results.kind_of(name, given)
        results.size(name, self._records, self._kind, images)
        self.header = header
        if self._kind == "caption":
            captioned = {record["image_id"] for record in given}
            header["images"] = [image for image in header["images"] if image["id"] in captioned]
            del header["categories"]

    def annotations(self, iou_type: str) -> Annotations | None:
        if self._kind not in ("bbox", iou_type):
            return None
        return Annotations(read_records(self._name, self._records, "detections", iou_type))

    def _contents(self) -> Contents:
        results.complete(self._records, self._kind, self._images)
        return Contents(self._given, index_annotations(self._records, "categories" in self.header))


class ResultsFile(Unread):
    side = "detections"

    def __init__(
        self, file: HeldFile | PlainBoxes, table: Any, kind: str, header: dict[str, Any], images: Any
    ) -> None:
        results.require_known_images(file.name, table.images.keys, images)
        self._file, self._table, self._kind, self._images = file, table, kind, images
        self.header = header

    def annotations(self, iou_type: str) -> Annotations | None:
        return Annotations(self._table) if self._kind in ("bbox", iou_type) else None

    def _contents(self) -> Contents:
        return ResultsList(self._file.name, self._file.value(), self.header, self._images).contents


def load_results(path: Path, header: dict[str, Any], images: Mapping[Any, Record]) -> Unread:
    if plain := PlainBoxes.read(path):
        return ResultsFile(plain, plain.table, "bbox", header, images)
    file = HeldFile(path)
    try:
        document = file.document(*RESULT_FIELDS)
        table = table_of(document, "detections")
        kind = _common_kind(document, table) if document.header is None else None
    except InputError:
        kind = None
    if kind is None:
        return ResultsList(file.name, file.value(), header, images)
    return ResultsFile(file, table, kind, header, images)


def _common_kind(document: Document, table: Any) -> str | None:
    """Return the shape that sizes the results, if all records have it and none would take precedence."""
    if table.boxes is not None:
        return "bbox"
    if document.columns.numbers("bbox") is not None:
        return None
    if table.masks is not None:
        return "segm" if table.masks.run_coded.all() else None
    poses = document.columns.lists("keypoints")
    return "keypoints" if poses and poses.lengths.all() else None


_BEFORE_FORK: WeakSet[Unread] = WeakSet()


def _build_before_fork() -> None:
    """Forked data-loader workers then share one set of dicts, and do not each parse the file every epoch."""
    for unread in list(_BEFORE_FORK):
        with suppress(InputError):
            unread.contents  # noqa: B018


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_build_before_fork)
