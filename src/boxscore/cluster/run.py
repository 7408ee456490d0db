"""A run that has been scored, and the way back to each detection: to its shard, then to its piece."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import dask
import numpy as np
import pandas
from distributed import Client

from boxscore._util.arrays import Indices, Offsets, offsets_of
from boxscore._util.frozen import frozen
from boxscore.cluster.class_caps import ClassCaps
from boxscore.cluster.connection import computed, shared, task
from boxscore.cluster.planning import Plan
from boxscore.cluster.reading import Columns, PieceReader, columns_of
from boxscore.cluster.shards import ImageShard
from boxscore.cluster.shuffles import Routes, as_frame, by_position, shuffled
from boxscore.engine.result import Result
from boxscore.engine.scoring import integrated, match_and_rank
from boxscore.engine.setup import set_up_matching
from boxscore.engine.verdicts import at_one_threshold
from boxscore.protocols.rules import Protocol
from boxscore.tables.attributes import Attributes
from boxscore.tables.dataset import Dataset
from boxscore.tables.objects import Detections

Answer = TypeVar("Answer")


@frozen
class JudgedPiece:
    number: int
    read: Detections
    """On the numbering of the plan's outline."""
    rows: Offsets
    """Each detection's `row` in the whole table."""
    attributes: Attributes
    """The last rows are the detections'. Those before them give each column its type in the whole table."""
    judged: Columns
    """What the shards made of its detections, whose `position` is their `row`. Some may be missing."""


Judge = Callable[[Result, Offsets, Offsets], tuple[Columns, Answer]]
"""Takes a shard's result, the `row` of each detection as it arrived, and that of each scored object.

It returns columns for the pieces, with a detection's `row` as `position`, and an answer for the driver.
"""


@frozen
class Run:
    client: Client
    plan: Plan
    result: Result
    selected: Dataset
    """The plan's dataset as it was scored."""
    shards: list[ImageShard]
    routes: Routes
    caps: ClassCaps

    def revisit(
        self, judge: Judge[Answer], object_rows: Sequence[Offsets], finish: Callable[[JudgedPiece], None]
    ) -> Sequence[Answer]:
        """Match each shard again at the first threshold and judge it, then finish each piece.

        Scoring does not keep the detections, since it cannot yet know whether the checks will pass.
        """
        plan, protocol = self.plan, at_one_threshold(self.result.protocol, 0)
        storage, pieces = plan.reader.storage, plan.reader.storage.pieces()
        # In a folder `row` counts the detections, and in a file all rows, with a box or without.
        starts = storage.group_starts[[piece.start for piece in pieces]]
        firsts = offsets_of(plan.piece_counts)[:-1] if storage.is_folder else starts
        routes, reader = shared(self.routes), shared(plan.reader)
        blank = as_frame(columns_of(self.shards[0].blank, firsts[:0]), plan.new_image[:0])
        places = list(zip(map(shared, pieces), firsts.tolist(), strict=True))
        by_image = shuffled(
            [dask.delayed(_route)(routes, *place) for place in places], blank, len(self.shards)
        )

        judging = _Judging(judge, protocol, self.caps, firsts)
        common = shared(judging)
        judged, answers = zip(
            *(
                dask.delayed(_judge, nout=2)(common, frame, shared(shard), shared(rows))
                for frame, shard, rows in zip(by_image, self.shards, object_rows, strict=True)
            ),
            strict=True,
        )
        by_piece = shuffled(judged, _judge(judging, blank, self.shards[0], object_rows[0])[0], len(pieces))
        last_step = shared(finish)
        tasks = [
            task(_finish, last_step, reader, number, frame, *place)
            for number, (frame, place) in enumerate(zip(by_piece, places, strict=True))
        ]
        return computed(self.client, "Writing tables", [*tasks, *answers])[len(tasks) :]


@frozen
class _Judging:
    judge: Judge[Any]
    protocol: Protocol
    caps: ClassCaps
    firsts: Offsets
    """The first `row` of each piece."""


def _rows(reader: PieceReader, positions: Offsets, first: int) -> Offsets:
    return first + np.arange(len(positions)) if reader.storage.is_folder else positions


def _route(routes: Routes, piece: range, first: int) -> pandas.DataFrame:
    read, positions = routes.reader.read(piece)
    return routes.to_shards(read, _rows(routes.reader, positions, first))


def _judge(
    judging: _Judging, frame: pandas.DataFrame, shard: ImageShard, object_rows: Offsets
) -> tuple[pandas.DataFrame, Any]:
    arrived = by_position(frame)
    dataset = shard.dataset(arrived, judging.protocol)
    ranking = match_and_rank(set_up_matching(dataset, judging.protocol))
    admitted = judging.caps.admitted(ranking.matches, shard.places)
    ranking = replace(ranking, by_class=ranking.by_class.where(admitted))
    result = integrated(ranking, dataset.classes, len(dataset.images), dataset=dataset)
    columns, answer = judging.judge(result, arrived["position"], object_rows)
    piece: Indices = np.searchsorted(judging.firsts, columns["position"], side="right").astype(np.int32) - 1
    return as_frame(columns, piece), answer


def _finish(
    finish: Callable[[JudgedPiece], None],
    reader: PieceReader,
    number: int,
    frame: pandas.DataFrame,
    piece: range,
    first: int,
) -> None:
    excerpt = reader.storage.load(piece)
    read, positions = reader.detections_in(excerpt)
    rows = _rows(reader, positions, first)
    finish(JudgedPiece(number, read, rows, reader.attributes_in(excerpt), by_position(frame)))
