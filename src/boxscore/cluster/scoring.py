"""Two shuffles: detections to shards of images, to be matched, and matches to classes, to be accumulated."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

import dask.dataframe
import numpy as np
import pandas
from distributed import Client

from boxscore import geometry
from boxscore._util.arrays import Indices, offsets_of
from boxscore._util.frozen import frozen
from boxscore._util.ordering import grouped
from boxscore._util.threads import spans
from boxscore.cluster import storage
from boxscore.cluster.connection import computed, shared
from boxscore.cluster.curves import ThinCurves
from boxscore.cluster.planning import Plan
from boxscore.cluster.reading import Columns, PieceReader, columns_of, rows_of
from boxscore.cluster.shards import ImageShard, shards_of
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
from boxscore.loading.checks.values import with_inverted_counted
from boxscore.protocols.rules import Protocol
from boxscore.tables.catalogues import UNKNOWN
from boxscore.tables.dataset import Dataset

# The rank that marks a row of matches as an object. Its lanes then say whether it has to be found.
_OBJECT = -1


@frozen
class _Routes:
    """Where each image and class, as it is read, is bound."""

    reader: PieceReader
    new_image: Indices
    new_label: Indices
    shards: int


def score(client: Client, plan: Plan, protocol: Protocol) -> Result:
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

    routes = shared(_Routes(plan.reader, plan.new_image, plan.new_label, len(shards)))
    blank = _frame(columns_of(shards[0].blank, np.empty(0, np.int64)), run_of_class[:0])
    by_image = _shuffled([dask.delayed(_route)(routes, piece) for piece in pieces], blank, len(shards))
    rules, targets = shared(protocol), shared(run_of_class)
    matched, digests = zip(
        *(
            dask.delayed(_match, nout=2)(frame, shared(shard), rules, targets)
            for frame, shard in zip(by_image, shards, strict=True)
        ),
        strict=True,
    )
    by_class = _shuffled(matched, _match(blank, shards[0], protocol, run_of_class)[0].iloc[:0], len(runs))
    tasks = [
        dask.delayed(_accumulate)(frame, run, rules, len(dataset.images))
        for frame, run in zip(by_class, runs, strict=True)
    ]
    answers = computed(client, "3/3 Scoring", [*tasks, *digests])
    totals, curves = zip(*answers[: len(tasks)], strict=True)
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
    return plan.paired.finished(result, plan.paired.judged(found))


def _runs_of_classes(plan: Plan, selected: Dataset, protocol: Protocol) -> list[range]:
    if protocol.class_agnostic:
        return [range(1)]
    counts = dict(zip(plan.dataset.classes.keys, plan.class_counts.tolist(), strict=True))
    starts = offsets_of(np.array([counts[key] for key in selected.classes.keys], np.int64))
    return spans(starts, storage.TASK_ROWS) or [range(0)]


def _shuffled(frames: Sequence[Any], blank: pandas.DataFrame, count: int) -> list[Any]:
    """Return a delayed frame for each target, of the rows that are bound for it, in any order."""
    whole = dask.dataframe.from_delayed(frames, meta=blank, verify_meta=False)
    return list(whole.set_index("target", divisions=list(range(count + 1))).to_delayed())


def _frame(columns: Columns, target: Indices) -> pandas.DataFrame:
    return pandas.DataFrame(columns | {"target": target}, copy=False)


def _columns(frame: pandas.DataFrame) -> Columns:
    return {name: values.to_numpy() for name, values in frame.items()}


def _route(routes: _Routes, piece: range) -> pandas.DataFrame:
    read, positions = routes.reader.read(piece)
    image, label = routes.new_image[read.image], routes.new_label[read.label]
    columns = columns_of(read, positions) | {"image": image // routes.shards, "label": label}
    kept = np.flatnonzero((image != UNKNOWN) & (label != UNKNOWN))
    return _frame(rows_of(columns, kept), image[kept] % routes.shards)


def _match(
    frame: pandas.DataFrame, shard: ImageShard, protocol: Protocol, targets: Indices
) -> tuple[pandas.DataFrame, Digest]:
    columns = _columns(frame)
    columns = rows_of(columns, np.argsort(columns["position"], kind="stable"))
    dataset = select_classes(with_inverted_counted(shard.dataset(columns), protocol), protocol)
    setup = set_up_matching(dataset, protocol)
    matches = match(setup)
    digest = Digest.of(setup, matches).renumbered(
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
    return _frame(columns, targets[columns["label"]]), digest


def _accumulate(
    frame: pandas.DataFrame, run: range, protocol: Protocol, images: int
) -> tuple[Totals, ThinCurves]:
    columns = _columns(frame)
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
    return ranking.totals(images), ThinCurves.of(ranking)


def _joined(runs: Sequence[Totals]) -> Totals:
    arrays = ([getattr(run, field.name) for run in runs] for field in fields(Totals))
    return Totals(*(np.concatenate(parts, axis=min(1, parts[0].ndim - 1)) for parts in arrays))
