"""`faster_coco_eval.utils`."""
