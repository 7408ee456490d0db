"""`faster_coco_eval.core`."""

from boxscore.faster_coco_eval.core import mask
from boxscore.faster_coco_eval.core.coco import COCO
from boxscore.faster_coco_eval.core.faster_eval_api import COCOeval_faster

__all__ = ["COCO", "COCOeval_faster", "mask"]
