"""Whether a dataset and a protocol suit each other."""

from collections.abc import Iterator

from boxscore.data.errors import counted
from boxscore.data.pairing import Dataset
from boxscore.data.scaling import is_normalised
from boxscore.diagnosis.problems import Problem
from boxscore.protocols import Protocol


def protocol_problems(dataset: Dataset, protocol: Protocol) -> Iterator[Problem]:
    truth = dataset.truth
    if is_normalised(truth) and (protocol.pixels == "inclusive" or protocol.iou_type != "bbox"):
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
    if not len(truth):
        yield Problem(
            f"{truth.source.name} holds no objects to find, so every score is undefined.", fatal=False
        )
