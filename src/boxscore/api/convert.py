"""`convert`: truth or detections in any format, written in another."""

from dataclasses import dataclass, replace
from itertools import count
from typing import Unpack, get_args

from boxscore._util.errors import InputError, unknown_name
from boxscore._util.files import PathLike
from boxscore._util.messages import Message, Remedy, either
from boxscore._util.options import checked, documented, switch
from boxscore._util.reads import recording_reads
from boxscore.formats import WRITERS
from boxscore.formats.options import scores_in_truth
from boxscore.formats.targets import check_target, write_table
from boxscore.loading.checks.problems import refuse_fatal
from boxscore.loading.checks.tables import table_problems
from boxscore.loading.checks.values import value_problems
from boxscore.loading.examination import pair_all
from boxscore.loading.loader import Loader
from boxscore.loading.options import Reading
from boxscore.protocols.rules import Protocol, UnknownImages
from boxscore.protocols.settings import configure
from boxscore.protocols.shapes import SHAPES, IouType
from boxscore.tables.catalogues import Classes
from boxscore.tables.inputs import DetectionsInput, TruthInput, note_inputs
from boxscore.tables.objects import Detections, Side, Truth
from boxscore.tables.repeats import check_repeats

# Where a score is just one more number, or lies beside the truth, a file can be read as either side.
FORMATS_OF_EITHER_SIDE = ("txt", "yolo", "label-studio")
FORMATS_WITH_OTHER_SHAPES = ("coco", "cvat", "labelme", "label-studio", "dota", "datumaro")
_SIDE_OF_PREFIX: dict[str, Side] = {"gt_": "truth", "dt_": "detections"}


@dataclass(frozen=True)
class Conversion:
    table: Truth | Detections
    """What was written."""
    notes: tuple[str, ...]
    """The choices that were made in reading."""
    warnings: tuple[str, ...]
    """What was left out, or what the target format cannot hold."""


@documented(Reading)
@recording_reads()
def convert(
    source: TruthInput | DetectionsInput,
    target: PathLike,
    to: str,
    *,
    side: Side | None = None,
    truth: TruthInput | None = None,
    iou_type: IouType = "bbox",
    unknown_images: UnknownImages = "refuse",
    overwrite: bool = False,
    **reading: Unpack[Reading],
) -> Conversion:
    """Write truth or detections as `coco`, `voc`, `yolo`, `txt`, `csv` or `parquet`, whole or not at all.

    Args:
        source: Anything that `evaluate` reads.
        target: The file to write; for `voc`, `yolo` and `txt`, the folder.
        to: The format to write.
        side: What the source holds. By default it is detections if it has scores, and else truth.
        truth: Truth whose image ids, class ids and image sizes the detections should take.
        iou_type: The shapes to carry over besides boxes.
        unknown_images: `drop` or `background`, for detections on images that `truth` lacks.
        overwrite: Replace the files of the names that are written, unless they were read. A folder that
            holds anything else is refused.

    Returns:
        What was written, the choices that were made in reading, and what the format could not hold.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     len(convert("examples/shapes/truth.json", f"{folder}/truth.csv", "csv").table)
    176
    """
    for kind, name, valid in (
        ("format to write", to, list(WRITERS)),
        ("side", side or "truth", get_args(Side)),
        ("iou_type", iou_type, get_args(IouType)),
        *(("option", option, list(Reading.__annotations__)) for option in reading),
    ):
        if name not in valid:
            raise unknown_name(kind, name, valid)
    if truth is not None and side == "truth":
        raise InputError(
            "Only detections take their ids from other truth.", Remedy("truth", sentence="Leave out {}.")
        )
    note_inputs([source, truth, reading.get("images")])
    check_target(target, to, overwrite := switch("overwrite", overwrite))

    loader = Loader(checked(Reading, reading), iou_type, attributes=True)
    # Nothing is scored, so nothing is capped.
    protocol = configure("coco", iou_type=iou_type, unknown_images=unknown_images, max_dets=2**31 - 1)
    protocol = replace(protocol, keypoint_sigmas=(), default_sigmas="dataset")  # Any skeleton will do.
    if truth is None:
        table = loader.alone(_read(loader, source, side or _side_of_options(reading)))
        warnings = table.source.warnings + refuse_fatal(table_problems(table))
    else:
        table, warnings = _numbered_as(loader, source, loader.truth(truth), protocol)
        if to == "coco":
            table = _with_ids_alone(table)
    notes = table.source.assumptions
    if SHAPES[iou_type].is_box and table.source.format in FORMATS_WITH_OTHER_SHAPES:
        notes += (
            Message(
                "Only boxes were read.",
                Remedy("iou_type", sentence="{} carries over masks, keypoints or oriented boxes."),
            ),
        )

    if to in ("csv", "parquet"):
        check_repeats(table, table.image, table.label)
    losses = write_table(table, target, to, overwrite)
    return Conversion(table, notes, (*warnings, *losses))


def _side_of_options(reading: Reading) -> Side | None:
    """Return the side that options such as `gt_format` are given for, if there is just one."""
    given = [option for option, value in reading.items() if value is not None]
    sides = [
        side for prefix, side in _SIDE_OF_PREFIX.items() if any(each.startswith(prefix) for each in given)
    ]
    return sides[0] if len(sides) == 1 else None


def _read(loader: Loader, source: object, side: Side | None) -> Truth | Detections:
    if side is None:
        return _read_either(loader, source)
    table = loader.truth(source, pooled=True) if side == "truth" else loader.detections(source)
    refuse_fatal(problem.given(table.source.given_options) for problem in value_problems(table))
    return table


def _read_either(loader: Loader, source: object) -> Truth | Detections:
    tables = []
    faults: dict[str, Message] = {}
    for side in reversed(get_args(Side)):
        try:
            tables.append(table := _read(loader, source, side))
        except InputError as error:
            faults[side] = error.message
        else:
            if "detections" in faults and scores_in_truth(table.source.name) in table.source.warnings:
                raise InputError(
                    faults["detections"], Remedy("side", "truth", "To drop the scores, pass {}.")
                )
            if len(table) and table.source.format not in FORMATS_OF_EITHER_SIDE:
                return table
    if not tables:
        if faults["detections"].finding.replace("detections", "truth") == faults["truth"].finding:
            raise InputError(faults["truth"])
        raise InputError("As truth:", faults["truth"], "\nAs detections:", faults["detections"])
    if len(filled := [table for table in tables if len(table)]) > 1:
        raise InputError(
            f"{tables[0].source.name} can be read as truth and as detections.",
            *either("side", get_args(Side), "Choose with"),
        )
    return (filled or tables)[-1]


def _numbered_as(
    loader: Loader, source: object, truth: Truth, protocol: Protocol
) -> tuple[Truth | Detections, tuple[str, ...]]:
    """Return detections on the truth's images and classes. Classes that it lacks get the next free ids."""
    (paired,) = pair_all(loader, truth, [loader.detections(source, truth)], protocol)
    dataset, warnings = paired.dataset, refuse_fatal(paired.examined(protocol, reading_only=True)[1])
    assert dataset is not None
    classes, known = dataset.classes, len(truth.classes)
    if len(ids := [key for key in truth.classes.keys if isinstance(key, int)]) == known:
        free = count(max(ids, default=0) + 1)
        classes = replace(classes, keys=[*classes.keys[:known], *(next(free) for _ in classes.keys[known:])])
    if classes.all_names() == list(map(str, classes.keys)):
        classes = replace(classes, names=None)
    return replace(dataset.detections, classes=classes), dataset.warnings + warnings


def _with_ids_alone(table: Truth | Detections) -> Truth | Detections:
    """Drop the names of numbered images and classes, so that COCO results are a plain list."""
    if not all(isinstance(key, int) for key in (*table.images.keys, *table.classes.keys)):
        return table
    return replace(table, images=replace(table.images, file_names=None), classes=Classes(table.classes.keys))
