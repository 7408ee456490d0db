"""From two tables to a checked result: pair them, score them, and say all that is wrong with them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from boxscore import geometry
from boxscore._util.arrays import Indices, Offsets, as_indices
from boxscore._util.errors import InputError
from boxscore._util.frozen import frozen
from boxscore._util.threads import run_both
from boxscore._util.wording import counted, format_list
from boxscore.engine.result import Result
from boxscore.engine.scoring import match_and_rank, prepared, result_of, select_classes
from boxscore.engine.setup import MatchSetup
from boxscore.formats.helpers.pictures import blaming_unreadable
from boxscore.loading.checks.completeness import LIST_THE_PART, has_one_score
from boxscore.loading.checks.digest import Digest
from boxscore.loading.checks.fit import protocol_problems
from boxscore.loading.checks.masks import as_drawn, mask_problems
from boxscore.loading.checks.outcomes import outcome_problems
from boxscore.loading.checks.problems import Problem, fault, misreading, refuse_fatal, remark, with_problems
from boxscore.loading.checks.scene import Reading, Scene
from boxscore.loading.checks.selection import selection_problems
from boxscore.loading.checks.tables import duplicate_objects, in_likely_units, unlabelled_problems
from boxscore.loading.checks.values import finite_rows, value_problems
from boxscore.loading.class_maps import idle_entries
from boxscore.loading.class_names import with_compositions_merged
from boxscore.loading.coco_results import yolo_classes
from boxscore.loading.image_order import in_order_of
from boxscore.loading.loader import Loader
from boxscore.loading.one_class import with_classes_agreed
from boxscore.loading.pairing import Pairing
from boxscore.loading.shape_notes import with_other_shapes_noted, with_rules_noted
from boxscore.loading.splits import detections_in_split, pooled_folder_problems, without_unseen_pictures
from boxscore.protocols.rules import Protocol
from boxscore.tables.catalogues import UNKNOWN, Images
from boxscore.tables.dataset import Dataset
from boxscore.tables.naming import ImagesBy, find_images_by, has_names, is_named_by_ids
from boxscore.tables.objects import Detections, Truth
from boxscore.tables.selection import with_images


@frozen
class Paired:
    """Two tables as far as they could be paired. They are fit to score only if no problem is fatal."""

    dataset: Dataset | None
    reading: Reading
    problems: list[Problem]
    """Those that show without matching."""
    faults: list[Problem]
    """Values that cannot be scored. A misread layout explains negative sizes, so these are reported last."""

    def examined(
        self, protocol: Protocol, *, reading_only: bool = False
    ) -> tuple[Result | None, list[Problem]]:
        """Score the tables, and return all their problems, or with `reading_only` none about the protocol."""
        if (dataset := self.dataset) is None:
            return None, self.judged([])
        rows = len(dataset.detections)
        try:
            setup = prepared(dataset, protocol)
            written = _unclipped(setup, dataset)
            # The checks mostly use one CPU, so they run beside the scoring.
            begun, ranking = run_both(
                lambda: (_shape_problems(dataset, written), Digest.begun(written)),
                lambda: match_and_rank(setup),
                rows,
            )
        except InputError as error:
            return None, self.judged([], fault(error.message))
        tables, (of_shapes, digest_of) = setup.dataset, begun
        of_outcomes, result = run_both(
            lambda: self.problems_of(digest_of(ranking.matches), tables, ranking.detections, protocol),
            lambda: result_of(setup, ranking),
            rows,
        )
        of_protocol = [] if reading_only else protocol_problems(dataset.truth, protocol)
        of_selection = selection_problems(dataset, dataset.detections.class_counts, protocol)
        return result, self.judged([*of_protocol, *of_selection, *of_shapes, *of_outcomes])

    def problems_of(
        self, digest: Digest, tables: Dataset, counts: Offsets, protocol: Protocol
    ) -> list[Problem]:
        classes = tables.classes
        scene = Scene(digest, tables.images, classes, counts, protocol, self.reading)
        return [
            *outcome_problems(scene),
            *(unlabelled_problems(classes, counts) if self.reading.ranked else ()),
        ]

    def judged(self, found: Iterable[Problem], *last: Problem) -> list[Problem]:
        """Return all problems, as they stand under the user's options."""
        given = self.reading.truth.given_options | self.reading.detections.given_options
        return [problem.given(given) for problem in (*self.problems, *found, *self.faults, *last)]

    def result(self, protocol: Protocol) -> Result:
        """Return the result, or refuse whatever would give a wrong one."""
        return self.finished(*self.examined(protocol))

    def finished(self, result: Result | None, problems: list[Problem]) -> Result:
        refuse_fatal(problems)
        assert result is not None
        return with_problems(result, problems, as_is="as_is" in self.reading.detections.given_options)


def _shape_problems(as_read: Dataset, setup: MatchSetup) -> list[Problem]:
    tables, shapes = setup.dataset, setup.geometry
    if setup.protocol.reshapes_masks:  # What a cut leaves of a mask says nothing about its file.
        tables, shapes = as_drawn(as_read.truth, tables, shapes)
    return [
        *duplicate_objects(tables.truth, shapes.truth.bounds),
        *mask_problems(tables, shapes, setup.protocol.shape),
    ]


def _unclipped(setup: MatchSetup, dataset: Dataset) -> MatchSetup:
    """Give the checks the boxes as they were written, since clipping wipes out the signs of a misreading."""
    steps = tuple(step for step in setup.protocol.preparation if step != "clip-to-image")
    if steps == setup.protocol.preparation:
        return setup
    written = select_classes(dataset, replace(setup.protocol, preparation=steps))
    return replace(setup, geometry=geometry.prepare(written.truth, written.detections, setup.protocol))


ValueFaults = Callable[[Detections], Iterable[Problem]]


def pair_all(
    loader: Loader,
    truth: Truth,
    models: Sequence[Detections],
    protocol: Protocol,
    value_faults: ValueFaults = value_problems,
    *,
    ranked: bool = True,
) -> list[Paired]:
    """Pair several models with one truth. A class map serves them all.

    A cluster gives `value_faults`, since its workers have checked the values.
    """
    truth = without_unseen_pictures(truth, models)
    every = [_paired(loader, truth, detections, protocol, value_faults, ranked) for detections in models]
    if idle := idle_entries(loader.class_table, truth.classes, [detections.classes for detections in models]):
        note = remark(
            f"The class map has entries that fit no detected class and no true one: {format_list(idle)}."
        )
        every = [replace(paired, problems=[*paired.problems, note]) for paired in every]
    return every


def _paired(
    loader: Loader,
    truth: Truth,
    detections: Detections,
    protocol: Protocol,
    value_faults: ValueFaults,
    ranked: bool,
) -> Paired:
    """Pair two tables. Each step goes on from what the earlier ones found, so that one run finds all."""
    reading = Reading(truth=truth.source, detections=detections.source)
    if ranked and has_one_score(detections.score) and loader.truth_has_scores(truth):
        swapped = misreading(
            f"{truth.source.name} has varied scores, and every score in {detections.source.name} is "
            f"{detections.score[0]:g}, so the two seem to be swapped: give the truth first."
        )
        if "as_is" not in truth.source.given_options:
            return Paired(None, reading, [swapped], [])
    if protocol.unknown_images == "background":
        detections = loader.sized(detections)
    if faults := [*value_problems(truth), *value_faults(detections)]:
        truth, detections = finite_rows(truth), finite_rows(detections)
    if has_names(detections.classes):
        truth = with_compositions_merged(truth)
    by_release, detections = yolo_classes(truth, detections)
    class_table = loader.class_table or by_release
    problems: list[Problem] = []
    if protocol.shape.is_box:
        truth, detections, problems = in_likely_units(truth, detections)

    # Images that are not listed are to be left out anyway.
    rule = protocol.unknown_images
    rule = "drop" if rule == "refuse" and loader.listed_images is not None else rule
    refusals: list[Problem] = []
    for attempt in rule, "drop":
        try:
            detections = in_order_of(truth, detections)
            if not loader.class_table:
                truth, detections = with_classes_agreed(truth, detections, pooled=protocol.class_agnostic)
            chosen = detections_in_split(truth, detections, loader.reading.get("split"))
            pairing = Pairing.of(truth, chosen, attempt, loader.reading.get("pair_images"), class_table)
            dataset = pairing.dataset(truth, chosen, protocol.ignored_classes)
            if loader.listed_images is not None:
                dataset = with_images(dataset, loader.listed_images)
            with blaming_unreadable(dataset.images):
                dataset = dataset.in_common_units()
        except InputError as error:
            refusals.append(fault(error.message))
            continue
        if refusals:  # Images were dropped only so that the checks could go on, which calls for no warning.
            dropped = pairing.image_link.warnings
            dataset = replace(
                dataset, warnings=tuple(each for each in dataset.warnings if each not in dropped)
            )
        if loader.boxes_by_default:
            dataset = with_other_shapes_noted(dataset)
        elif loader.for_scoring:
            dataset = with_rules_noted(dataset, protocol)
        problems += [*_missing_files(dataset, chosen, pairing), *pooled_folder_problems(truth)]
        return Paired(
            dataset,
            replace(_reading(dataset, chosen, pairing, loader), ranked=ranked),
            [*refusals, *problems],
            faults,
        )
    return Paired(None, reading, problems, [*faults, *dict.fromkeys(refusals)])


def _reading(dataset: Dataset, detections: Detections, pairing: Pairing, loader: Loader) -> Reading:
    keys = [*pairing.classes.keys, None]
    return Reading(
        truth=dataset.truth.source,
        detections=dataset.detections.source,
        normalised=dataset.truth.boxes is not None and dataset.truth.boxes.normalised,
        detected_classes=detections.classes,
        paired_keys=[keys[label] for label in pairing.class_link.detections.tolist()],
        class_table=loader.class_table,
        other_pairing=partial(_other_pairing, detections.images, pairing.images_by),
        where=dataset.detections.source.where,
    )


def _other_pairing(detected: Images, way: ImagesBy, images: Images) -> tuple[str, Indices] | None:
    """Ids can be both the truth's ids and its pictures' names, of different images."""
    if not images.file_names or (way == "id" and not detected.file_names and is_named_by_ids(images)):
        return None
    other: ImagesBy = "id" if way == "name" else "name"
    moves = np.full(len(images) + 1, UNKNOWN, np.int32)
    moves[as_indices(find_images_by(way, detected, images))] = find_images_by(other, detected, images)
    return other, moves[:-1]


def _missing_files(dataset: Dataset, detections: Detections, pairing: Pairing) -> Iterator[Problem]:
    """Find images with objects for which a folder of detections has no file, not even an empty one."""
    if not (source := detections.source).file_per_image:
        return
    lacking = np.ones(len(pairing.images) + 1, np.bool_)  # The last entry stands for `UNKNOWN`.
    lacking[pairing.image_link.detections[: len(source.files)]] = False
    keys = {pairing.images.keys[index] for index in np.flatnonzero(lacking[:-1]).tolist()}
    with_objects = np.flatnonzero(np.bincount(dataset.truth.image)).tolist() if keys else []
    if names := [dataset.images.name(index) for index in with_objects if dataset.images.keys[index] in keys]:
        yield remark(
            f"{source.name} has no file for {len(names):,} of {counted(len(with_objects), 'image')} with "
            f"objects ({format_list(names)}), and those objects count as missed.",
            LIST_THE_PART,
        )
