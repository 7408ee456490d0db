"""pandas, Polars and Arrow frames, with the columns that a CSV file has."""

from boxscore.data.tables import Detections, Truth
from boxscore.formats.options import ReadOptions
from boxscore.formats.tabular.loading import table_of_frame
from boxscore.formats.tabular.objects import detections_of, truth_of


def read_truth(frame: object, options: ReadOptions) -> Truth:
    return truth_of(table_of_frame(frame, "the truth"), options)


def read_detections(frame: object, options: ReadOptions) -> Detections:
    return detections_of(table_of_frame(frame, "the detections"), options)
