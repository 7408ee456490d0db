"""COCO JSON: datasets and results lists, from files or as Python values."""

from boxscore.formats.coco.reading import read_detections, read_truth

__all__ = ["read_detections", "read_truth"]
