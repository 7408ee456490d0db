# ruff: noqa: N803
"""`faster_coco_eval.utils.pytorch`: the evaluator and the dataset that RT-DETRv2 derives its own from."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from itertools import chain
from operator import attrgetter
from typing import Any

import torch
import torch.distributed
from torchvision.datasets import CocoDetection

from boxscore.faster_coco_eval import COCOeval_faster, init_as_pycocotools, mask, unsupported
from boxscore.faster_coco_eval.image_matches import ImageMatches
from boxscore.pycocotools.annotations import Record


class FasterCocoDetection(CocoDetection):
    """torchvision's dataset, reading its annotations with the drop-in."""

    def __init__(self, root: Any, annFile: Any, *transforms: Any, **named: Any) -> None:
        init_as_pycocotools()
        super().__init__(root, annFile, *transforms, **named)


class FasterCocoEvaluator(unsupported.NamesWhatIsMissing):
    """Scores a loop's predictions. `coco_eval` holds a `COCOeval_faster` for each kind of overlap."""

    def __init__(
        self, coco_gt: Any, iou_types: Sequence[str], lvis_style: bool = False, **options: Any
    ) -> None:
        unsupported.refuse_options("FasterCocoEvaluator", options)
        self.coco_gt, self.iou_types, self.lvis_style = deepcopy(coco_gt), iou_types, lvis_style
        self.stats_as_dict: dict[str, Any] = {kind: [] for kind in iou_types}
        self.cleanup()

    def cleanup(self) -> None:
        """Forget all images."""
        self.coco_eval = {
            kind: COCOeval_faster(self.coco_gt, None, kind, print_function=print, lvis_style=self.lvis_style)
            for kind in self.iou_types
        }
        self.img_ids: list[Any] = []
        self._matched: dict[str, list[ImageMatches]] = {kind: [] for kind in self.iou_types}

    def update(self, predictions: Mapping[Any, Mapping[str, Any]]) -> None:
        """Match a batch: by image id, tensors of `scores`, `labels` and `boxes`, `masks` or `keypoints`."""
        self.img_ids += sorted(predictions)
        for kind, evaluator in self.coco_eval.items():
            evaluator.cocoDt = self.coco_gt.loadRes(self.prepare(predictions, kind))
            evaluator.params.imgIds = list(predictions)
            evaluator.evaluate()
            self._matched[kind] += dict.fromkeys(evaluator._evalImgs_cpp)
            evaluator._evalImgs_cpp = self._matched[kind]

    def prepare(self, predictions: Mapping[Any, Mapping[str, Any]], iou_type: str) -> list[Record]:
        """Return a batch as COCO results."""
        field, shapes_of = _SHAPES[iou_type]
        return [
            {"image_id": image, "category_id": int(label), field: shape, "score": score}
            for image, found in predictions.items()
            if len(found)
            for label, shape, score in zip(
                found["labels"].tolist(), shapes_of(found), found["scores"].tolist(), strict=True
            )
        ]

    def synchronize_between_processes(self) -> None:
        """Give every rank the images of all. Every rank must call it."""
        by_rank = [self._matched]
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            by_rank *= torch.distributed.get_world_size()
            torch.distributed.all_gather_object(by_rank, self._matched)
        for kind, evaluator in self.coco_eval.items():
            images = sorted(chain.from_iterable(part[kind] for part in by_rank), key=attrgetter("image_id"))
            evaluator._evalImgs_cpp = images
            evaluator.params.imgIds = list(dict.fromkeys(image.image_id for image in images))

    def accumulate(self) -> None:
        for evaluator in self.coco_eval.values():
            evaluator.accumulate()

    def summarize(self) -> None:
        for kind, evaluator in self.coco_eval.items():
            print(f"IoU metric: {kind}")
            evaluator.summarize()
            self.stats_as_dict[kind] = evaluator.stats_as_dict


def _boxes(found: Mapping[str, Any]) -> Any:
    # The sides are rounded to the tensor's type, as in the original.
    corners = found["boxes"]
    return torch.cat([corners[:, :2], corners[:, 2:] - corners[:, :2]], dim=1).tolist()


def _masks(found: Mapping[str, Any]) -> Any:
    masks = [mask.encode(each[0]) for each in (found["masks"] > 0.5).cpu().numpy()]
    return [each | {"counts": each["counts"].decode()} for each in masks]


def _poses(found: Mapping[str, Any]) -> Any:
    return found["keypoints"].flatten(1).tolist()


_SHAPES = {"bbox": ("bbox", _boxes), "segm": ("segmentation", _masks), "keypoints": ("keypoints", _poses)}
