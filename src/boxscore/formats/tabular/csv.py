"""CSV and TSV files with a row of column names, plain or gzipped."""

from pathlib import Path

import pyarrow as pa
from pyarrow import csv as arrow_csv

from boxscore.data.files import spreadsheet_text
from boxscore.data.tables import Detections, Truth
from boxscore.formats.tabular.reading import read_detections, read_truth
from boxscore.formats.tabular.rows import KEPT, arrow_table
from boxscore.formats.writing import losses

__all__ = ["read_detections", "read_truth", "write"]


def write(table: Truth | Detections, path: Path) -> list[str]:
    """Write a new file, gzipped if its name ends in `.gz`, and return what the format could not hold."""
    with pa.output_stream(path) as file:
        options = arrow_csv.WriteOptions(delimiter="\t" if path.suffix.lower() == ".tsv" else ",")
        arrow_csv.write_csv(arrow_table(table, spreadsheet_text), file, options)
    return losses(table, "csv", KEPT)
