"""Whether a dataset and a protocol suit each other."""

from collections.abc import Iterator

import numpy as np

from boxscore.data.errors import counted
from boxscore.data.pairing import Dataset
from boxscore.data.scaling import is_normalised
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
