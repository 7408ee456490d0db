"""Adding what a function was given to the files that its run has read."""

import os
from collections.abc import Iterable

from boxscore._util.reads import note_reads
from boxscore.tables.dataset import Dataset
from boxscore.tables.objects import Table


def note_inputs(inputs: Iterable[object]) -> None:
    """Note paths, and the files that tables were read from, perhaps long before. The rest is passed over."""
    for given in inputs:
        if isinstance(given, str | os.PathLike):
            note_reads([os.fspath(given)])
        elif isinstance(given, Dataset):
            note_inputs([given.truth, given.detections])
        elif isinstance(given, Table):
            note_reads([given.source.name])
            note_reads(given.source.files)
