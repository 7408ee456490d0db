"""The two readers that all the table formats share."""

from pathlib import Path

import pyarrow as pa

from boxscore.data.tables import Detections, Truth
from boxscore.formats.options import ReadOptions
from boxscore.formats.tabular.loading import load_table
from boxscore.formats.tabular.objects import detections_of, truth_of


def read_truth(path: Path, options: ReadOptions) -> Truth:
    return truth_of(_load(path, options), options)


def read_detections(path: Path, options: ReadOptions) -> Detections:
    return detections_of(_load(path, options), options)


def _load(path: Path, options: ReadOptions) -> pa.Table:
    return load_table(path, "csv" if options.format == "openimages" else options.format)
