"""The driver's part: the usual pairing, run on the outline of the detections."""

from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any

import numpy as np
from distributed import Client

from boxscore._util.arrays import Bools, Indices, Offsets
from boxscore._util.errors import InputError
from boxscore._util.frozen import frozen
from boxscore._util.messages import Remedy
from boxscore._util.wording import format_list
from boxscore.cluster.connection import computed, folded, shared, task
from boxscore.cluster.outline import join_outlines, outline_piece
from boxscore.cluster.reading import PieceReader
from boxscore.cluster.storage import Storage
from boxscore.cluster.survey import Survey, join_surveys, survey_piece
from boxscore.formats.options import ReadOptions
from boxscore.formats.records.plain import is_plain
from boxscore.formats.records.reading import read_table
from boxscore.formats.tabular.catalogues import image_column, images_of
from boxscore.formats.tabular.objects import angle_column, detections_of
from boxscore.formats.tabular.sheet import Sheet, with_origin
from boxscore.loading.checks.problems import refuse_fatal
from boxscore.loading.examination import Paired, pair_all
from boxscore.loading.loader import Loader
from boxscore.protocols.rules import Protocol
from boxscore.tables.catalogues import UNKNOWN, Images
from boxscore.tables.dataset import Dataset
from boxscore.tables.objects import Detections, Table, Truth


@frozen
class Plan:
    reader: PieceReader
    paired: Paired
    dataset: Dataset
    """The whole truth, paired with the outline of the detections."""
    new_image: Indices
    """The place in `dataset` of each image as it is read, or `UNKNOWN`; likewise of each class."""
    new_label: Indices
    class_counts: Offsets
    """The detections of each class in `dataset`, those on images that are left out included."""
    piece_counts: Offsets
    outline: Detections
    """As it was read."""

    def moves_to(self, later: Table) -> tuple[Indices, Indices]:
        """Return where each image and class, as it is read, stands in a later form of the whole outline."""
        outline, rows = self.outline, later.rows_as_read()
        return (
            _moves(len(outline.images), outline.image[rows], later.image),
            _moves(len(outline.classes), outline.label[rows], later.label),
        )


@dataclass(frozen=True, eq=False, repr=False)
class _Outline(Detections):
    """Stands in for all detections: a row or two for each image, and the counts of the whole."""

    _: KW_ONLY
    counts: tuple[Offsets, Offsets]
    """For each of `counted_images`, and for each class as it is before pairing."""
    counted_images: Images

    def image_counts(self) -> Offsets:
        # Choosing a split leaves fewer images.
        counts = dict(zip(self.counted_images.keys, self.counts[0].tolist(), strict=True))
        return np.array([counts[key] for key in self.images.keys], np.int64)

    def class_counts(self) -> Offsets:
        return self.counts[1]


def plan(client: Client, loader: Loader, truth: Truth, storage: Storage, protocol: Protocol) -> Plan:
    """Pair the detections with the truth, and refuse whatever would give a wrong number."""
    read, pieces = _outline(client, storage, loader)
    mapped = loader.detections(read, truth)
    new_label = _moves(len(read.classes), read.label[mapped.rows_as_read()], mapped.label)
    survey = _survey(client, pieces, new_label != UNKNOWN)

    # Once more, now that a warning can say how many detections a class map leaves out.
    mapped = loader.detections(
        _Outline(**_fields(read), counts=(survey.by_image, survey.by_class), counted_images=read.images),
        truth,
    )
    counts = survey.by_image, _regrouped(survey.by_class, new_label, len(mapped.classes))
    rows = np.flatnonzero(survey.by_image[read.image])
    # A row whose class is left out stays, under any class, since its image may have no other row here.
    label = new_label[read.label[rows]].clip(0)
    moved = replace(read.take(rows), source=mapped.source, classes=mapped.classes, label=label)
    # Unless the class map has left rows out, `take` has dropped none.
    moved = replace(moved, as_read=mapped.as_read)
    outline = _Outline(**_fields(moved), counts=counts, counted_images=read.images)

    (paired,) = pair_all(loader, truth, [outline], protocol, lambda _: survey.faults)
    # Boxes of negative size can be matched, and the checks may then explain them.
    if paired.dataset is None or not all(problem.overruled_by for problem in paired.faults):
        refuse_fatal(paired.judged([]))
    refuse_fatal(paired.judged([])[: len(paired.problems)])
    dataset = paired.dataset
    assert dataset is not None

    label_of = {key: label for label, key in enumerate(dataset.classes.keys)}
    shared_label = [UNKNOWN if key is None else label_of[key] for key in paired.reading.paired_keys]
    new_label = np.array([*shared_label, UNKNOWN], np.int32)[new_label]
    reading = replace(
        paired.reading, where=lambda position: storage.source(np.array([position]), None).where(0)
    )
    return Plan(
        pieces,
        replace(paired, reading=reading),
        dataset,
        _moves(len(read.images), read.image[dataset.detections.rows_as_read()], dataset.detections.image),
        new_label,
        _regrouped(survey.by_class, new_label, len(dataset.classes)),
        np.array(survey.by_piece, np.int64),
        read,
    )


def _outline(client: Client, storage: Storage, loader: Loader) -> tuple[Detections, PieceReader]:
    _refuse_other_layouts(storage, given := loader.options("detections"))
    files = shared(storage)
    tasks = [task(outline_piece, files, piece, given.attributes) for piece in storage.pieces()]
    whole = folded(join_outlines, tasks, files, given.attributes)
    (outline,) = computed(client, "1/3 Listing images and classes", [whole])
    table = storage.located(outline)
    options = ReadOptions(
        side="detections", format="parquet", boxes=given.boxes, angles="none", iou_type=loader.iou_type
    )
    _refuse_what_needs_all_rows(Sheet(table), given)
    read = detections_of(table, replace(options, attributes=given.attributes))
    options = replace(options, boxes=read.source.layout)
    return read, PieceReader.of(storage, table, options, list(read.attributes))


def _refuse_other_layouts(storage: Storage, options: ReadOptions) -> None:
    """Pieces are cut and counted by the rows of the files, so a row must be one detection."""
    blank = with_origin(storage.blank, str(storage.path))
    if options.columns is None and is_plain(blank, "detections"):
        return
    # What could not be read without a cluster either, such as the truth, gets the usual advice.
    read_table(storage.located(storage.load(storage.pieces()[0])), options)
    raise InputError(
        f"{storage.path}: a cluster reads one detection a row, with its image, class, score and box under "
        f"the usual names, but the columns are {format_list(blank.column_names, 15)}.",
        Remedy("dt_columns", sentence="It cannot follow {}.") if options.columns is not None else "",
        "Score these without a cluster, or first `convert` them to plain Parquet.",
    )


def _refuse_what_needs_all_rows(sheet: Sheet, options: ReadOptions) -> None:
    if options.angles != "none" and (name := angle_column(sheet)):
        raise InputError(
            f"{sheet.name}: `{name}` may turn the boxes, "
            "and a cluster reads turned boxes only as four corners.",
            Remedy("dt_angles", "none", "Convert them to those, or pass {} if the boxes are upright."),
        )
    if len(images_of(sheet)[0]) > len(sheet.keys(image_column(sheet))[0]):
        raise InputError(
            f"{sheet.name}: several splits have images of one name. Give the files of one split."
        )


def _survey(client: Client, reader: PieceReader, kept_classes: Bools) -> Survey:
    pieces, flags = shared(reader), shared(kept_classes)
    tasks = [task(survey_piece, pieces, piece, flags) for piece in reader.storage.pieces()]
    survey: Survey = computed(client, "2/3 Checking detections", [folded(join_surveys, tasks)])[0]
    return survey


def _moves(count: int, old: Indices, new: Indices) -> Indices:
    """Return where each entry of a catalogue went, from the same rows before and after."""
    moves = np.full(count, UNKNOWN, np.int32)
    moves[old] = new
    return moves


def _regrouped(counts: Offsets, moves: Indices, count: int) -> Offsets:
    return np.bincount(moves[moves != UNKNOWN], counts[moves != UNKNOWN], count).astype(np.int64)


def _fields(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in fields(value)}
