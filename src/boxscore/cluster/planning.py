"""The driver's part: the usual pairing and diagnosis, run on the outline and on a sample."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from distributed import Client

from boxscore._util.arrays import Bools, Indices, Offsets
from boxscore.cluster.connection import computed, folded, shared, task
from boxscore.cluster.outline import join_outlines, outline_piece
from boxscore.cluster.reading import PieceReader, with_columns
from boxscore.cluster.storage import Storage
from boxscore.cluster.survey import Survey, join_surveys, survey_piece
from boxscore.formats.options import ReadOptions
from boxscore.formats.tabular.objects import detections_of
from boxscore.loading.checks.examination import Examination
from boxscore.loading.checks.problems import Problem, refuse_fatal
from boxscore.loading.checks.units import as_normalised
from boxscore.loading.checks.values import finite_rows
from boxscore.loading.pairing import Pairing, pair_classes
from boxscore.loading.reading import Reader, examine
from boxscore.protocols.rules import Protocol
from boxscore.tables.dataset import Dataset
from boxscore.tables.naming import UNKNOWN, find_images_by
from boxscore.tables.objects import Detections, Truth
from boxscore.tables.scaling import is_normalised

# About how many detections the diagnosis looks at. They are all those of some images.
SAMPLE_ROWS = 1 << 18


@dataclass(frozen=True, eq=False)
class Plan:
    reader: PieceReader
    dataset: Dataset
    """The whole truth, paired with the outline of the detections."""
    new_image: Indices
    """The place in `dataset` of each image as it is read, or `UNKNOWN`; likewise of each class."""
    new_label: Indices
    class_counts: Offsets
    """The detections of each class in `dataset`, those on images that are left out included."""


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class _Outline(Detections):
    """Stands in for all detections: a row or two for each image, and the counts of the whole."""

    counts: tuple[Offsets, Offsets]

    def image_counts(self) -> Offsets:
        return self.counts[0]

    def class_counts(self) -> Offsets:
        return self.counts[1]


@dataclass(frozen=True, eq=False, kw_only=True)
class _Sampling(Examination):
    """Examines an outline. What needs all rows comes from the workers, and what needs many from a sample."""

    faults: list[Problem]
    sample: Detections
    share: float

    def of_values(self, detections: Detections) -> list[Problem]:
        return self.faults

    def of_pair(
        self, dataset: Dataset, truth: Truth, detections: Detections, pairing: Pairing
    ) -> list[Problem]:
        sample = replace(finite_rows(self.sample), images=detections.images)
        sample = as_normalised(sample) if is_normalised(detections) else sample
        if self.share < 1:
            # Images may be paired the wrong way, which shows only beside the objects of the right ones.
            images = sample.images.take(np.flatnonzero(_chosen(len(sample.images), self.share)).tolist())
            wanted = [find_images_by(way, images, truth.images) for way in ("id", "name")]
            truth = truth.take(np.flatnonzero(np.isin(truth.image, wanted)))
        rule = "background" if self.protocol.unknown_images == "background" else "drop"
        pairing, dataset = self.paired(truth, sample, rule)
        return super().of_pair(dataset, truth, sample, pairing)


def plan(client: Client, reader: Reader, truth: Truth, storage: Storage, protocol: Protocol) -> Plan:
    """Pair the detections with the truth, and refuse whatever would give a wrong number."""
    read, pieces = _outline(client, storage, reader)
    mapped = reader.detections(read, truth)
    new_label = _moves(len(read.classes), read.label[mapped.rows_as_read()], mapped.label)
    share = SAMPLE_ROWS / max(len(storage), 1)
    survey = _survey(client, pieces, new_label != UNKNOWN, _chosen(len(read.images), share))

    # Once more, now that a warning can say how many detections a class map leaves out.
    mapped = reader.detections(_Outline(**_fields(read), counts=(survey.by_image, survey.by_class)), truth)
    counts = survey.by_image, _regrouped(survey.by_class, new_label, len(mapped.classes))
    rows = np.flatnonzero(survey.by_image[read.image])
    # A row whose class is left out stays, under any class, to speak for the other rows of its image.
    label = new_label[read.label[rows]].clip(0)
    moved = replace(read.take(rows), source=mapped.source, classes=mapped.classes, label=label)
    outline = _Outline(**_fields(moved), counts=counts)

    sample = with_columns(outline, survey.sample | {"label": new_label[survey.sample["label"]]})
    sample = replace(sample, source=storage.source(survey.sample["position"], read.source.layout))
    usual = _fields(reader.examination(protocol))
    examination = _Sampling(**usual, faults=survey.faults, sample=sample, share=share)
    dataset, problems = examine(reader, truth, outline, protocol, examination)
    warnings = refuse_fatal(problems)
    assert dataset is not None

    paired, shared_label = dataset.detections, pair_classes(truth, outline, examination.class_table)[2]
    new_label = np.append(shared_label, np.int32(UNKNOWN))[new_label]
    return Plan(
        pieces,
        replace(dataset, warnings=dataset.warnings + warnings),
        _moves(len(read.images), read.image[paired.rows_as_read()], paired.image),
        new_label,
        _regrouped(survey.by_class, new_label, len(dataset.classes)),
    )


def _outline(client: Client, storage: Storage, reader: Reader) -> tuple[Detections, PieceReader]:
    files = shared(storage)
    tasks = [task(outline_piece, files, piece) for piece in storage.pieces()]
    (outline,) = computed(client, "1/3 Listing images and classes", [folded(join_outlines, tasks, files)])
    table, boxes = storage.located(outline), reader.reading.get("dt_boxes")
    options = ReadOptions(side="detections", format="parquet", boxes=boxes, iou_type=reader.iou_type)
    read = detections_of(table, options)
    return read, PieceReader.of(storage, table, replace(options, boxes=read.source.layout))


def _survey(client: Client, reader: PieceReader, kept_classes: Bools, sampled_images: Bools) -> Survey:
    pieces, flags = shared(reader), (shared(kept_classes), shared(sampled_images))
    tasks = [task(survey_piece, pieces, piece, *flags) for piece in reader.storage.pieces()]
    survey: Survey = computed(client, "2/3 Checking detections", [folded(join_surveys, tasks)])[0]
    return survey


def _chosen(images: int, share: float) -> Bools:
    """Flag a share of the images, at least one, in no pattern and alike in every run."""
    return np.random.default_rng(0).permutation(images) < share * images


def _moves(count: int, old: Indices, new: Indices) -> Indices:
    """Return where each entry of a catalogue went, from the same rows before and after."""
    moves = np.full(count, UNKNOWN, np.int32)
    moves[old] = new
    return moves


def _regrouped(counts: Offsets, moves: Indices, count: int) -> Offsets:
    return np.bincount(moves[moves != UNKNOWN], counts[moves != UNKNOWN], count).astype(np.int64)


def _fields(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in fields(value)}
