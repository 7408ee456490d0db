"""A truth file, held as its bytes and the columns that scoring needs."""

import os
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from boxscore._util.errors import InputError
from boxscore.formats.coco.document import Document
from boxscore.pycocotools.annotations import ID, AnnotationTable, fields_of, table_of
from boxscore.pycocotools.files import HeldFile
from boxscore.pycocotools.index import index_annotations
from boxscore.pycocotools.lazy_annotations import IndexedRecords, LazyAnnotations


class TruthFile(LazyAnnotations):
    side = "truth"

    def __init__(self, file: HeldFile) -> None:
        """Raises `InputError` for a file that is not fit for scoring, such as one of captions."""
        self._file = file
        # Nearly every file has masks, wanted or not. One that has keypoints is there for them.
        document = self._document("keypoints")
        if document.header is None:
            raise InputError(f"{file.name} is a list.")
        self.header = {**document.header, "annotations": []}
        self._read: dict[str, AnnotationTable | None] = dict.fromkeys(
            ("bbox", "keypoints"), _with_ids(document)
        )
        _BEFORE_FORK.add(self)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if self.is_open or name != "built"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        _BEFORE_FORK.add(self)

    def _document(self, iou_type: str) -> Document:
        return self._file.document(*fields_of("truth", iou_type), ID)

    def annotations(self, iou_type: str) -> AnnotationTable | None:
        if iou_type not in self._read:
            try:
                self._read[iou_type] = _with_ids(self._document(iou_type))
            except InputError:
                self._read[iou_type] = None  # The faulty record may not be among those to score.
        return self._read[iou_type]

    def _build(self) -> IndexedRecords:
        records = self._file.value()["annotations"]
        return IndexedRecords(records, index_annotations(records, "categories" in self.header))


def _with_ids(document: Document) -> AnnotationTable | None:
    """Return None if an id is missing or repeated."""
    ids = document.columns.keys("id")[0]
    return AnnotationTable(table_of(document, "truth"), ids) if len(ids) == document.columns.rows else None


_BEFORE_FORK: WeakSet[LazyAnnotations] = WeakSet()


def _build_before_fork() -> None:
    """Forked data-loader workers then share one set of dicts, and do not each parse the file every epoch."""
    for lazy in list(_BEFORE_FORK):
        with suppress(InputError):
            lazy.built  # noqa: B018


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_build_before_fork)
