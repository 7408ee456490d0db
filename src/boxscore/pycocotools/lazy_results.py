"""The lazy annotations that `loadRes` returns: the caller's list, or a file's columns."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from boxscore._util.errors import InputError
from boxscore.formats.coco.document import Document
from boxscore.pycocotools import results
from boxscore.pycocotools.annotations import RESULT_FIELDS, AnnotationTable, Record, read_records, table_of
from boxscore.pycocotools.files import HeldFile, PlainFile, can_rebuild, rebuilt_records, seems_plain
from boxscore.pycocotools.index import index_annotations
from boxscore.pycocotools.lazy_annotations import IndexedRecords, LazyAnnotations


class ResultsList(LazyAnnotations):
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

    def annotations(self, iou_type: str) -> AnnotationTable | None:
        if self._kind not in ("bbox", iou_type):
            return None
        return AnnotationTable(read_records(self._name, self._records, "detections", iou_type))

    def _build(self) -> IndexedRecords:
        results.complete(self._records, self._kind, self._images)
        return IndexedRecords(self._given, index_annotations(self._records, "categories" in self.header))


class ResultsFile(LazyAnnotations):
    side = "detections"

    def __init__(
        self, file: HeldFile | PlainFile, table: Any, kind: str, header: dict[str, Any], images: Any
    ) -> None:
        self._file, self._table, self._kind, self._images = file, table, kind, images
        self.header = header

    def annotations(self, iou_type: str) -> AnnotationTable | None:
        return AnnotationTable(self._table) if self._kind in ("bbox", iou_type) else None

    def _build(self) -> IndexedRecords:
        records = self._file.value() or rebuilt_records(self._table)
        return ResultsList(self._file.name, records, self.header, self._images).built


def load_results(path: Path, header: dict[str, Any], images: Mapping[Any, Record]) -> LazyAnnotations:
    """Read a file as columns. If that fails, read its dicts, which can be scored or show the fault."""
    file = PlainFile(path) if seems_plain(path) else HeldFile(path)
    with suppress(InputError):
        document = file.document(*RESULT_FIELDS)
        table = table_of(document, "detections")
        kind = _common_kind(document, table) if document.header is None else None
        if kind is not None and all(key in images for key in table.images.keys):
            if isinstance(file, PlainFile) and not can_rebuild(document.columns, table):
                file = HeldFile(path)
            return ResultsFile(file, table, kind, header, images)
    held = file if isinstance(file, HeldFile) else HeldFile(path)
    return ResultsList(held.name, held.value(), header, images)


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
