"""The arithmetic of boxes, masks, keypoints and quadrilaterals: one module for each `Shape`."""

from importlib import import_module

from boxscore.geometry.base import Geometry, ShapeModule
from boxscore.protocols.rules import Protocol
from boxscore.tables.objects import Detections, Truth


def of(protocol: Protocol) -> ShapeModule:
    """Return the module of the protocol's shapes. It is imported only now, since boxes need no other."""
    module: ShapeModule = import_module(f"{__name__}.{protocol.shape.column}")
    return module


def prepare(truth: Truth, detections: Detections, protocol: Protocol) -> Geometry:
    return of(protocol).prepare(truth, detections, protocol)
