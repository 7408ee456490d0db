"""Whether a dataset and a protocol suit each other."""

import shlex
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from boxscore._util.messages import Message, either
from boxscore._util.wording import counted, format_list
from boxscore.loading.checks.problems import Problem
from boxscore.protocols.rules import Protocol
from boxscore.tables.catalogues import Presence
from boxscore.tables.dataset import Dataset
from boxscore.tables.objects import Truth
from boxscore.tables.scaling import is_normalised

_NO_CLASS = {"background", "__background__", "none", "no finding", "no object", "negative", "empty", "nan"}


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
    if not protocol.class_agnostic:
        yield from _twin_classes(truth)
    yield from _placeholders(truth, protocol)
    if len(protocol.area_ranges) > 1 and len(truth) > 1 and truth.area is not None and not truth.area.any():
        yield Problem(
            f"{truth.source.name}: every `area` is 0, so all objects count as the smallest size. "
            "Remove the field, and the shapes' own areas are used.",
            fatal=False,
        )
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
    if truth.source.format == "dota" and protocol.iou_type == "bbox":
        yield Problem(
            f"{truth.source.name} holds oriented boxes, but {protocol.name} compares the upright boxes "
            "around them. For DOTA's number pass --protocol dota, or else --iou-type obb.",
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


def _twin_classes(truth: Truth) -> Iterator[Problem]:
    """Find classes that differ only in case. Single letters may well be meant so."""
    names = truth.classes.all_names()
    if len(set(map(str.casefold, names))) == len(names):
        return
    spellings = defaultdict(set)
    for label in np.unique(truth.label).tolist():
        spellings[names[label].casefold()].add(names[label])
    if twins := [
        " and ".join(sorted(alike)) for name, alike in spellings.items() if len(alike) > 1 < len(name)
    ]:
        yield Problem(
            f"{truth.source.name} has classes that differ only in case ({format_list(twins)}), "
            f"and each has an AP "
            "of its own. If they are one class, spell it one way.",
            fatal=False,
        )


def _placeholders(truth: Truth, protocol: Protocol) -> Iterator[Problem]:
    """Find rows such as `background 0 0 0 0`, which people write for an image without objects."""
    for label, name in enumerate(truth.classes.all_names()):
        if name.casefold() in _NO_CLASS and name not in protocol.ignored_classes and truth.boxes is not None:
            rows = np.flatnonzero(truth.label == label)
            if len(rows) and np.isin(truth.boxes[rows].values, (-1, 0, 1)).all():
                yield Problem(
                    f"{truth.where(rows[0])}: the class {name!r} has no real box, so it seems to mark images "
                    f"without objects, and would lower the mean. Pass --ignore {shlex.quote(name)}."
                )


def _image_level_problems(truth: Truth, protocol: Protocol) -> Iterator[Problem]:
    name = truth.source.name
    verified = truth.image_labels is not None and (truth.image_labels.presence != Presence.BLACKLISTED).any()
    is_lvis = truth.image_labels is not None and truth.source.format == "coco" and truth.classes.frequencies
    expects_lvis = any(metric.frequency for metric in protocol.metrics)
    if is_lvis and not expects_lvis:
        yield Problem(
            f"{name} is LVIS truth, which labels only some classes in each image, and {protocol.name} does "
            "not give LVIS's number. Pass --protocol lvis.",
            fatal=False,
        )
    elif verified and not protocol.verified_labels_only:
        yield Problem(
            Message(
                f"{name} says which classes were verified in each image, "
                f"but {protocol.name} counts detections "
                "of the others as false positives too.",
                *either("protocol", ["lvis", "openimages"]),
            ),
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
