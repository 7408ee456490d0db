"""`_gts` and `_dts`: annotation dicts by image and category, made ready for matching step by step."""

from collections import defaultdict
from itertools import chain
from typing import Any

from boxscore.pycocotools import mask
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
        record["ignore"] = record.get("iscrowd", False)
        if params.iouType == "keypoints":
            labelled = record.get("num_keypoints", any(seen > 0 for seen in record["keypoints"][2::3]))
            record["ignore"] = labelled == 0 or record["ignore"]
    return cells


def ids_in(cells: ByCell) -> set[Any]:
    return {record.get("id") for records in cells.values() for record in records}


def _area(record: Record, iou_type: str) -> Any:
    return mask.area(record["segmentation"]) if iou_type == "segm" else record["bbox"][2] * record["bbox"][3]
