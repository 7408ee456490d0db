"""Annotations that nobody has looked at. They can be scored without building or indexing their dicts."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from boxscore.pycocotools.annotations import Annotations, Record
from boxscore.pycocotools.index import Index
from boxscore.tables.objects import Side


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
