"""pycocotools' classes and functions, on boxscore's engine."""

from boxscore.pycocotools import mask
from boxscore.pycocotools.coco import COCO
from boxscore.pycocotools.cocoeval import COCOeval
from boxscore.pycocotools.differences import DifferenceWarning
from boxscore.pycocotools.installing import install
from boxscore.pycocotools.params import Params

__all__ = ["COCO", "COCOeval", "DifferenceWarning", "Params", "install", "mask"]
