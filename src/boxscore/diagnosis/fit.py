"""Whether a dataset and a protocol suit each other."""

from collections.abc import Iterator

import numpy as np

from boxscore.data.catalogues import Fact
from boxscore.data.errors import counted
from boxscore.data.pairing import Dataset
from boxscore.data.scaling import is_normalised
from boxscore.data.tables import Truth
from boxscore.diagnosis.problems import Problem
from boxscore.protocols import Protocol


def protocol_problems(dataset: Dataset, protocol: Protocol) -> Iterator[Problem]:
    truth = dataset.truth
    if is_normalised(truth) and (
        protocol.pixels == "inclusive" or protocol.iou_type in ("segm", "keypoints")
    ):
        yield Problem(
            f"{truth.source.name}: the boxes are normalised, but {protocol.name} measures "
            f"{protocol.iou_type} overlap in pixels. Name the folder of pictures with --images."
        )
    yield from truth_problems(truth, protocol)


def truth_problems(truth: Truth, protocol: Protocol) -> Iterator[Problem]:
    """Remark on what the truth holds and the protocol passes over, and the reverse."""
    yield from _image_level_problems(truth, protocol)
    for name, flags, honoured in (
        ("difficult", truth.difficult, protocol.honours_difficult),
        ("ignore", truth.ignore, protocol.honours_ignore),
    ):
        if flags is not None and not honoured:
            # Exporters often repeat `iscrowd` in these flags, and crowds are set aside anyway.
            count = int((flags if truth.crowd is None else flags & ~truth.crowd).sum())
            if count:
                yield Problem(
                    f"The `{name}` flag, set on {counted(count, 'object')}, plays no part under "
                    f"{protocol.name}: flagged objects count like any other.",
                    fatal=False,
                )
    masks = truth.masks if protocol.iou_type == "segm" else None
    if masks is not None and len(bare := np.flatnonzero(~masks.present)):
        yield Problem(
            f"{truth.where(int(bare[0]))}: there is no mask, so no detection can find this object "
            f"({counted(len(bare), 'object')} in all). Add the masks, or remove the objects.",
            fatal=False,
        )
    if not len(truth):
        yield Problem(
            f"{truth.source.name} holds no objects to find, so every score is undefined.", fatal=False
        )


def _image_level_problems(truth: Truth, protocol: Protocol) -> Iterator[Problem]:
    name = truth.source.name
    verified = truth.facts is not None and (truth.facts.fact != Fact.BLACKLISTED).any()
    is_lvis = truth.facts is not None and truth.source.format == "coco" and truth.classes.frequencies
    expects_lvis = any(metric.frequency for metric in protocol.metrics)
    if is_lvis and not expects_lvis:
        yield Problem(
            f"{name} is LVIS truth, which labels only some classes in each image, and {protocol.name} does "
            "not give LVIS's number. Pass --protocol lvis.",
            fatal=False,
        )
    elif verified and not protocol.verified_labels_only:
        yield Problem(
            f"{name} says which classes were verified in each image, but {protocol.name} counts detections "
            "of the others as false positives too. Pass --protocol lvis or --protocol openimages.",
            fatal=False,
        )
    elif protocol.verified_labels_only and not verified and not is_lvis and len(truth):
        where = "LVIS lists them as `neg_category_ids`" if expects_lvis else "Give them with --image-labels"
        if truth.source.format == "batch":
            where = "Give them as each target's `neg_category_ids`"
        yield Problem(
            f"{name} does not say which classes are absent from an image, so {protocol.name} ignores every "
            f"detection of a class that has no object in its image, which raises AP. {where}.",
            fatal=False,
        )
