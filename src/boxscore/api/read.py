"""`read_truth` and `read_detections`: reading once what is scored often."""

from typing import Unpack

from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy
from boxscore._util.options import checked, documented
from boxscore.loading.loader import Loader
from boxscore.loading.options import Reading
from boxscore.protocols.settings import Settings
from boxscore.protocols.shapes import IouType
from boxscore.tables.inputs import DetectionsInput, TruthInput
from boxscore.tables.objects import Detections, Truth


@documented(Reading)
def read_truth(given: TruthInput, *, iou_type: IouType = "bbox", **reading: Unpack[Reading]) -> Truth:
    """Read the truth into a table, which every function takes in place of its source.

    Args:
        given: Anything that `evaluate` takes as the truth.
        iou_type: The shapes to read besides boxes.

    Returns:
        A row for each object. Its `attributes`, and those of its `images` and `classes`, are read from the
        source when one is first asked for.

    Raises:
        InputError: If it cannot be read, or if an option is for the detections.

    >>> truth = read_truth("examples/shapes/truth.json")
    >>> len(truth), len(truth.take(truth.boxes.area > 32**2)) < len(truth)
    (176, True)
    """
    loader = _loader(iou_type, reading)
    return loader.alone(loader.truth(given))


@documented(Reading)
def read_detections(
    given: DetectionsInput, *, iou_type: IouType = "bbox", **reading: Unpack[Reading]
) -> Detections:
    """Read detections into a table, as `read_truth` does the truth.

    Returns:
        A row for each detection, with its `score`.

    >>> detections = read_detections("examples/shapes/sharp.json")
    >>> bool(detections.take(detections.score > 0.5).score.min() > 0.5)
    True
    """
    loader = _loader(iou_type, reading)
    return loader.alone(loader.detections(given))


def _loader(iou_type: IouType, reading: Reading) -> Loader:
    checked(Settings, {"iou_type": iou_type})
    if (given := checked(Reading, reading)).get("as_is"):
        raise InputError(Remedy("as_is", sentence="Reading weighs no evidence, so give {} where you score."))
    return Loader(given, iou_type or "bbox")
