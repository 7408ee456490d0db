"""PASCAL VOC XML: one file an image. ImageNet's annotations and LabelImg's have the same layout."""

from boxscore.formats.tools.voc.reading import read_detections, read_truth
from boxscore.formats.tools.voc.writing import write

__all__ = ["read_detections", "read_truth", "write"]
