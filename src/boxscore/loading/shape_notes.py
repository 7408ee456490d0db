"""Notes on masks, poses and oriented boxes: that they were left aside, or how they were taken."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from boxscore._util.messages import Message, Remedy, either
from boxscore.protocols.benchmarks import COCO_KEYPOINTS
from boxscore.protocols.rules import Protocol
from boxscore.protocols.shapes import SHAPES, IouType
from boxscore.tables.dataset import Dataset
from boxscore.tables.objects import Table, Truth

MASKS_COME_CLOSE = (
    "The mask mAP of `yolo val` can only be approached, usually to within 3 points: Ultralytics compares "
    "masks at the network's resolution, which saved results do not state."
)


def with_other_shapes_noted(dataset: Dataset) -> Dataset:
    """Say what else could be scored, where upright boxes are scored only because nothing was chosen."""
    truth, found = dataset.truth, dataset.detections
    if truth.source.format == "dota":  # A warning says more.
        return dataset
    # Upright true boxes serve as oriented ones, and a reader that has not looked may yet find any shape.
    possible = SHAPES if truth.source.other_shapes is None else {"obb", *_shapes_in(truth)}
    if not (offered := [name for name in _shapes_in(found) if name in possible]):
        return dataset
    held = " or ".join(SHAPES[name].plural for name in offered)
    note = Message(
        f"{found.source.name} holds {held}, but upright boxes are scored.",
        *either("iou_type", offered, "To score those, pass"),
    )
    return replace(dataset, assumptions=(*dataset.assumptions, note))


def _shapes_in(table: Table) -> Collection[IouType]:
    unread = table.source.other_shapes or ()
    return [
        name
        for name, shape in SHAPES.items()
        if not shape.is_box and (name in unread or getattr(table, shape.column) is not None)
    ]


def with_rules_noted(dataset: Dataset, protocol: Protocol) -> Dataset:
    """Say what a protocol makes of these masks or poses, where its rules alone do not tell."""
    if protocol.reshapes_masks:
        assumptions, warnings = [MASKS_COME_CLOSE], list(_text_warnings(dataset))
    elif protocol.shape.has_sigmas:
        assumptions, warnings = (
            list(_sigma_notes(dataset, protocol)),
            list(_sigma_warnings(dataset.truth, protocol)),
        )
    else:
        return dataset
    return replace(
        dataset,
        assumptions=tuple(dict.fromkeys([*dataset.assumptions, *assumptions])),
        warnings=tuple(dict.fromkeys([*dataset.warnings, *warnings])),
    )


def _text_warnings(dataset: Dataset) -> Iterator[str]:
    if (source := dataset.detections.source).format == "yolo":
        yield (
            f"{source.name} has only the outer outline of each mask, so the score can be some 10 points "
            "from that of `yolo val`. The predictions.json of a run with `save_json=True` comes closer."
        )


def _sigma_notes(dataset: Dataset, protocol: Protocol) -> Iterator[str]:
    from boxscore.geometry.keypoints import sigmas_for

    if protocol.keypoint_sigmas or not (sigmas := sigmas_for(dataset.truth, dataset.detections, protocol)):
        return
    if dataset.truth.keypoint_sigmas:
        yield f"Under {protocol.name}, the sigmas are the dataset's `kpt_oks_sigmas`."
    else:
        which = "they are COCO's" if sigmas == COCO_KEYPOINTS.keypoint_sigmas else f"each is 1/{len(sigmas)}"
        yield f"The truth states no sigmas, so under {protocol.name} {which}."


def _sigma_warnings(truth: Truth, protocol: Protocol) -> Iterator[str]:
    stated, used = truth.keypoint_sigmas, protocol.keypoint_sigmas
    if stated and used and not (len(stated) == len(used) and np.allclose(stated, used)):
        which = "COCO's sigmas" if used == COCO_KEYPOINTS.keypoint_sigmas else "the sigmas that were given"
        yield Message(
            f"{truth.source.name}: the dataset's `kpt_oks_sigmas` play no part under {protocol.name}, "
            f"which uses {which}.",
            Remedy("keypoint_sigmas", list(stated), "To use the dataset's, pass {}."),
        )
