"""Annotations whose dicts and look-up tables are built only when a caller reads them.

Most callers only score. In the `dropin` benchmark, building the dicts would make that 20 times as slow.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from boxscore.pycocotools.annotations import AnnotationTable, Record
from boxscore.pycocotools.index import Index
from boxscore.tables.objects import Side


@dataclass(frozen=True)
class IndexedRecords:
    annotations: list[Record]
    index: Index


class LazyAnnotations(ABC):
    side: Side
    header: dict[str, Any]
    """The dataset, which gets its `annotations` when it is opened."""
    is_open = False
    """Whether the dicts have been handed out, after which they may have been edited."""

    @abstractmethod
    def annotations(self, iou_type: str) -> AnnotationTable | None:
        """Return the table for a kind of overlap, or None if that takes the dicts."""

    @abstractmethod
    def _build(self) -> IndexedRecords: ...

    @cached_property
    def built(self) -> IndexedRecords:
        return self._build()

    def open(self) -> Index:
        """Hand out the dicts, and free the bytes and columns, which edits would make stale."""
        if not self.is_open:
            self.header["annotations"] = self.built.annotations
            self.__dict__ = {"header": self.header, "built": self.built, "is_open": True}
        return self.built.index
