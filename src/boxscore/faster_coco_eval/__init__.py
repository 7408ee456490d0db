"""The part of faster-coco-eval that Ultralytics, RT-DETRv2, D-FINE and DEIM use."""

from boxscore.faster_coco_eval.core import COCO, COCOeval_faster, mask
from boxscore.pycocotools import install as init_as_pycocotools

__all__ = ["COCO", "COCOeval_faster", "init_as_pycocotools", "mask"]
__version__ = "1.8.1"
