"""Parquet: a file, or a folder of the parts of one table."""

import json
from pathlib import Path

from pyarrow.parquet import write_table

from boxscore.data.tables import Detections, Truth
from boxscore.formats.tabular.objects import FORMAT_VERSION, METADATA_KEY
from boxscore.formats.tabular.reading import read_detections, read_truth
from boxscore.formats.tabular.rows import KEPT, arrow_table
from boxscore.formats.writing import boxes_of, losses

__all__ = ["read_detections", "read_truth", "write"]


def write(table: Truth | Detections, path: Path) -> list[str]:
    """Write a new file, and return what the format could not hold."""
    rows, boxes = arrow_table(table), boxes_of(table)
    layout = ("xyxy" if boxes.corners else "xywh") + ("n" if boxes.normalised else "")
    note = {"format_version": FORMAT_VERSION, "layout": layout, "columns": rows.column_names}
    with path.open("wb") as file:
        write_table(rows.replace_schema_metadata({METADATA_KEY: json.dumps(note)}), file)
    return losses(table, "parquet", KEPT)
