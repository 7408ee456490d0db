"""`_gts` and `_dts`: annotation dicts by image and category, made ready for matching step by step.

Subclasses call these with an `iouType` of their own, so it is compared and not looked up.
"""

from collections import defaultdict
from itertools import chain
from typing import Any

from boxscore.pycocotools import differences, mask
from boxscore.pycocotools.annotations import Record
from boxscore.pycocotools.evaluation import selected_records
from boxscore.pycocotools.params import Params

ByCell = defaultdict[tuple[Any, Any], list[Record]]


def by_cell(coco: Any, params: Params) -> ByCell:
    """Group the selected annotations. For masks, each one's `segmentation` becomes compressed runs."""
    cells: ByCell = defaultdict(list)
    for record in selected_records(coco, params):
        if params.iouType == "segm":
            record["segmentation"] = coco.annToRLE(record)
        if "area" not in record:
            record["area"] = _area(record, params.iouType)
        cells[record["image_id"], record["category_id"]].append(record)
    return cells


def objects_by_cell(coco: Any, params: Params) -> ByCell:
    """Also set each object's `ignore`: for a crowd, and for a pose without labelled points."""
    cells = by_cell(coco, params)
    for record in chain.from_iterable(cells.values()):
        record["ignore"] = crowd_flag(record)
        if params.iouType == "keypoints":
            labelled = record.get("num_keypoints", any(seen > 0 for seen in record["keypoints"][2::3]))
            record["ignore"] = labelled == 0 or record["ignore"]
    return cells


def warn_of_faults(objects: ByCell, detections: ByCell) -> None:
    true, found = (list(chain.from_iterable(cells.values())) for cells in (objects, detections))
    differences.check_ids(*({record.get("id") for record in records} for records in (true, found)))
    for side, records in ("truth", true), ("detections", found):
        boxes = (box for record in records if (box := record.get("bbox")) is not None and len(box))
        if any(box[2] < 0 or box[3] < 0 for box in boxes):
            differences.warn_of_odd_shapes(side)


def crowd_flag(record: Record) -> int:
    return int(record.get("iscrowd") or 0)


def _area(record: Record, iou_type: str) -> Any:
    return mask.area(record["segmentation"]) if iou_type == "segm" else record["bbox"][2] * record["bbox"][3]
