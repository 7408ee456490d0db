"""Overlaps of boxes, masks, keypoints and quadrilaterals. No other layer tells them apart."""

from importlib import import_module

from boxscore.data.tables import Detections, Truth
from boxscore.geometry.base import Geometry
from boxscore.protocols import Protocol

_MODULES = {"bbox": "boxes", "segm": "masks", "keypoints": "keypoints", "obb": "quads"}


def prepare(truth: Truth, detections: Detections, protocol: Protocol) -> Geometry:
    """Get the shapes of two paired tables ready to be measured by the protocol's kind of overlap."""
    module = import_module(f"{__name__}.{_MODULES[protocol.iou_type]}")
    geometry: Geometry = module.prepare(truth, detections, protocol)
    return geometry
