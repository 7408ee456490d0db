"""What users give as truth and detections."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol

from boxscore._util.files import PathLike, located
from boxscore._util.reads import note_reads
from boxscore.tables.dataset import Dataset
from boxscore.tables.objects import Detections, Table, Truth


class _HasColumns(Protocol):
    @property
    def columns(self) -> Any: ...


class _ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Frame = _HasColumns | _ArrowStream
"""A pandas, Polars or Arrow table."""
Samples = Sequence[Any] | Mapping[Any, Any] | Iterator[Any]
"""An entry for each image, in order or by image."""
Records = Samples
"""That, or a COCO dataset, a list of COCO results, or any other records."""

TruthInput = PathLike | Records | Frame | Truth
DetectionsInput = PathLike | Records | Frame | Detections


def note_inputs(inputs: Iterable[object]) -> None:
    """Note paths, and the files that tables were read from, perhaps long before. The rest is passed over."""
    for given in inputs:
        if isinstance(given, str | os.PathLike):
            note_reads([located(given)])
        elif isinstance(given, Dataset):
            note_inputs([given.truth, given.detections])
        elif isinstance(given, Table):
            note_reads([given.source.name])
            note_reads(given.source.files)
