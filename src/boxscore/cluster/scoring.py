"""Two shuffles: detections to shards of images, to be matched, and matches to classes, to be accumulated."""

from collections.abc import Sequence
from dataclasses import fields, replace

import dask
import numpy as np
import pandas
from distributed import Client

from boxscore import geometry
from boxscore._util.arrays import Indices, offsets_of
from boxscore._util.ordering import grouped
from boxscore._util.threads import spans
from boxscore.cluster import storage
from boxscore.cluster.class_caps import ClassCaps
from boxscore.cluster.connection import computed, shared
from boxscore.cluster.curves import ThinCurves
from boxscore.cluster.planning import Plan
from boxscore.cluster.reading import columns_of
from boxscore.cluster.run import Run
from boxscore.cluster.shards import ImageShard, shards_of
from boxscore.cluster.shuffles import Routes, as_columns, as_frame, by_position, shuffled
from boxscore.engine.accumulation import Ranking, Totals
from boxscore.engine.matching import Matches, match
from boxscore.engine.result import Result
from boxscore.engine.scoring import refuse_unknown_classes, select_classes
from boxscore.engine.setup import set_up_matching
from boxscore.engine.subsets import required_numbers
from boxscore.loading.checks.digest import Digest
from boxscore.loading.checks.fit import protocol_problems
from boxscore.loading.checks.selection import selection_problems
from boxscore.loading.checks.tables import duplicate_objects
from boxscore.protocols.rules import Protocol
from boxscore.tables.dataset import Dataset

# The rank that marks a row of matches as an object. Its lanes then say whether it has to be found.
_OBJECT = -1


def score(client: Client, plan: Plan, protocol: Protocol) -> Run:
    dataset = plan.dataset
    refuse_unknown_classes(dataset.classes, protocol)
    selected = select_classes(dataset, protocol)
    shapes = geometry.prepare(selected.truth, selected.detections, protocol)
    if protocol.attributes:  # Only here can an object that lacks one still be named.
        required_numbers(set_up_matching(selected, protocol))
    runs = _runs_of_classes(plan, selected, protocol)
    run_of_class = np.repeat(np.arange(len(runs), dtype=np.int32), [len(run) for run in runs])
    pieces = plan.reader.storage.pieces()
    shards = shards_of(dataset, max(1, -(-len(plan.reader.storage) // storage.TASK_ROWS)), protocol)

    routes = Routes(plan.reader, plan.new_image, plan.new_label, len(shards))
    ways = shared(routes)
    blank = as_frame(columns_of(shards[0].blank, np.empty(0, np.int64)), run_of_class[:0])
    by_image = shuffled([dask.delayed(_route)(ways, piece) for piece in pieces], blank, len(shards))
    rules, targets = shared(protocol), shared(run_of_class)
    matched, digests = zip(
        *(
            dask.delayed(_match, nout=2)(frame, shared(shard), rules, targets)
            for frame, shard in zip(by_image, shards, strict=True)
        ),
        strict=True,
    )
    by_class = shuffled(matched, _match(blank, shards[0], protocol, run_of_class)[0].iloc[:0], len(runs))
    tasks = [
        dask.delayed(_accumulate)(frame, run, rules, len(dataset.images))
        for frame, run in zip(by_class, runs, strict=True)
    ]
    answers = computed(client, "3/3 Scoring", [*tasks, *digests])
    totals, curves, caps = zip(*answers[: len(tasks)], strict=True)
    result = Result(
        protocol=protocol,
        class_list=selected.classes,
        image_count=len(dataset.images),
        totals=_joined(totals),
        curves=ThinCurves([by_threshold for run in curves for by_threshold in run.by_class]),
        sized=not shapes.detections.bounds.normalised,
        assumptions=selected.assumptions,
        warnings=dataset.warnings,
    )
    found = [
        *protocol_problems(dataset.truth, protocol),
        *selection_problems(dataset, lambda: plan.class_counts, protocol),
        *duplicate_objects(selected.truth, shapes.truth.bounds),
    ]
    found += plan.paired.problems_of(
        Digest.concatenate(answers[len(tasks) :]), selected, result.totals.detections, protocol
    )
    result = plan.paired.finished(result, plan.paired.judged(found))
    all_caps = ClassCaps(*map(np.concatenate, zip(*caps, strict=True)))
    return Run(client, plan, result, selected, shards, routes, all_caps)


def _runs_of_classes(plan: Plan, selected: Dataset, protocol: Protocol) -> list[range]:
    if protocol.class_agnostic:
        return [range(1)]
    counts = dict(zip(plan.dataset.classes.keys, plan.class_counts.tolist(), strict=True))
    starts = offsets_of(np.array([counts[key] for key in selected.classes.keys], np.int64))
    return spans(starts, storage.TASK_ROWS) or [range(0)]


def _route(routes: Routes, piece: range) -> pandas.DataFrame:
    return routes.to_shards(*routes.reader.read(piece))


def _match(
    frame: pandas.DataFrame, shard: ImageShard, protocol: Protocol, targets: Indices
) -> tuple[pandas.DataFrame, Digest]:
    columns = by_position(frame)
    dataset = shard.dataset(columns, protocol)
    setup = set_up_matching(dataset, protocol)
    matches = match(setup)
    digest = Digest.begun(setup)(matches).renumbered(
        shard.images, np.arange(len(dataset.classes), dtype=np.int32)
    )
    digest = replace(
        digest, duplicates=replace(digest.duplicates, row=columns["position"][digest.duplicates.row])
    )
    objects = len(matches.object_label)
    columns = {
        "image": shard.places[np.concatenate([matches.image, matches.object_image])],
        "label": np.concatenate([matches.label, matches.object_label]),
        "score": np.concatenate([matches.score, np.zeros(objects)]),
        "rank": np.concatenate([matches.rank, np.full(objects, _OBJECT, np.int32)]),
    }
    for area, (lanes, counts) in enumerate(zip(matches.outcomes, matches.object_counts, strict=True)):
        columns |= {f"lane{area}.{word}": np.concatenate([lane, counts]) for word, lane in enumerate(lanes)}
    return as_frame(columns, targets[columns["label"]]), digest


def _accumulate(
    frame: pandas.DataFrame, run: range, protocol: Protocol, images: int
) -> tuple[Totals, ThinCurves, ClassCaps]:
    columns = as_columns(frame)
    image, label, rank = columns["image"], columns["label"] - np.int32(run.start), columns["rank"]
    lanes = [values for name, values in columns.items() if name.startswith("lane")]
    areas = len(protocol.area_ranges)
    words = len(lanes) // areas
    # Within an image and class, the rank has already settled equal scores by file and row.
    by_rank = grouped(rank - _OBJECT, int(rank.max(initial=_OBJECT)) - _OBJECT + 1)
    objects, found = np.split(by_rank.rows, by_rank.starts[1:2])
    matches = Matches(
        image=image[found],
        label=label[found],
        score=columns["score"][found],
        rank=rank[found],
        status=np.zeros(len(found), np.uint8),  # The outcomes hold all that accumulation needs of it.
        outcomes=np.array([lane[found] for lane in lanes]).reshape(areas, words, len(found)),
        object_image=image[objects],
        object_label=label[objects],
        object_counts=np.array([lane[objects] != 0 for lane in lanes[::words]]),
    )
    ranking = Ranking.of(matches, protocol, len(run))
    return ranking.totals(images), ThinCurves.of(ranking), ClassCaps.of(ranking)


def _joined(runs: Sequence[Totals]) -> Totals:
    arrays = ([getattr(run, field.name) for run in runs] for field in fields(Totals))
    return Totals(*(np.concatenate(parts, axis=min(1, parts[0].ndim - 1)) for parts in arrays))
