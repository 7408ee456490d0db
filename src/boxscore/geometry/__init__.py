"""Overlaps of boxes, masks, keypoints and quadrilaterals. No other layer tells them apart."""

from importlib import import_module

from boxscore.geometry.base import Geometry
from boxscore.protocols.rules import Protocol
from boxscore.tables.objects import Detections, Truth

_MODULES = {"bbox": "boxes", "segm": "masks", "keypoints": "keypoints", "obb": "quads"}


def prepare(truth: Truth, detections: Detections, protocol: Protocol) -> Geometry:
    """Get the shapes of two paired tables ready to be measured by the protocol's kind of overlap."""
    module = import_module(f"{__name__}.{_MODULES[protocol.iou_type]}")
    geometry: Geometry = module.prepare(truth, detections, protocol)
    return geometry
