"""JSON Lines: one object a line, with the fields that a CSV file has as columns."""

from boxscore.formats.tabular.reading import read_detections, read_truth

__all__ = ["read_detections", "read_truth"]
