"""The outcome tables of a cluster, as folders of parts that are the tables of one process, cut into runs.

Workers write the detections, a part for each piece that they read. The driver, which holds the truth,
writes the objects and the images.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from boxscore._util.arrays import Floats, Indices, Offsets, Rows
from boxscore._util.files import Location, PathLike
from boxscore._util.frozen import frozen
from boxscore._util.ordering import grouped
from boxscore.analysis.outcomes import cells
from boxscore.analysis.outcomes.columns import Outcomes
from boxscore.analysis.outcomes.files import replacing_tables, write_part
from boxscore.analysis.outcomes.rows import Catalogues, Judgements, PlainRows, in_source_order, source_rows
from boxscore.analysis.outcomes.tables import described, image_counts, images_table, settings_of
from boxscore.engine.result import Result
from boxscore.tables.objects import Truth
from boxscore.tables.scaling import is_normalised

if TYPE_CHECKING:
    from boxscore.cluster.run import JudgedPiece, Run

# Objects or images in a part.
PART_ROWS = 1_000_000
_LEFT_OUT = -1


class _ShardAnswer(NamedTuple):
    objects: Judgements
    corners: Floats
    image_counts: Mapping[str, Offsets]


def write_parts(run: "Run", folder: PathLike) -> None:
    truth, shards, about = run.selected.truth, len(run.shards), settings_of(run.result.protocol)
    objects = grouped(truth.image % shards, shards)
    object_rows = np.split(source_rows(truth, objects.rows), objects.starts[1:-1])
    with replacing_tables(folder, in_parts=True) as places:
        answers = run.revisit(_judge, object_rows, _DetectionParts.of(run, places["detections"]).write)

        columns = zip(*(answer.objects for answer in answers), strict=True)
        judgements = Judgements(*(_placed(objects.rows, parts) for parts in columns))
        corners = _placed(objects.rows, [answer.corners for answer in answers])
        starts = range(0, max(truth.rows_read, 1), PART_ROWS)
        for number, part in enumerate(_object_parts(truth, corners, judgements, starts)):
            write_part(described(part, "objects", about), places["objects"], number, len(starts))

        members = np.concatenate([shard.images for shard in run.shards])
        counts = {
            name: _placed(members, [answer.image_counts[name] for answer in answers])
            for name in answers[0].image_counts
        }
        images = described(images_table(truth.images, counts), "images", about)
        for number, start in enumerate(starts := range(0, max(len(images), 1), PART_ROWS)):
            write_part(images.slice(start, PART_ROWS), places["images"], number, len(starts))


def _placed(positions: Rows, parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Join the shards' columns, given the position of each entry in the whole."""
    placed = np.empty_like(joined := np.concatenate(parts))
    placed[positions] = joined
    return placed


def _object_parts(truth: Truth, corners: Floats, judgements: Judgements, starts: range) -> Iterator[pa.Table]:
    def cut(rows: PlainRows) -> list[Rows]:
        order = np.argsort(rows.position, kind="stable")
        return np.split(order, np.searchsorted(rows.position[order], starts[1:]))

    scored, left_out = PlainRows.of(truth, corners), PlainRows.left_out_of(truth)
    others = [None] * len(starts) if left_out is None else map(left_out.take, cut(left_out))
    for rows, other in zip(cut(scored), others, strict=True):
        yield in_source_order(scored.take(rows), judgements.take(rows), other)


def _judge(
    result: Result, arrived: Offsets, object_rows: Offsets
) -> tuple[dict[str, NDArray[Any]], _ShardAnswer]:
    outcomes, truth, detections = Outcomes.of(result), result.tables.truth, result.tables.detections
    scored = detections.rows_as_read()
    label, corners = np.full(len(arrived), _LEFT_OUT, np.int32), np.empty((len(arrived), 4))
    label[scored], corners[scored] = detections.label, outcomes.detections.corners
    if left_out := PlainRows.left_out_of(detections):
        corners[left_out.position] = left_out.corners
    columns = Judgements.ignored(len(arrived)).columns()
    for name, values in Judgements.of(outcomes.detections, truth, object_rows).columns().items():
        columns[name][scored] = values
    columns |= {"position": arrived, "label": label, **dict(zip(cells.CORNERS, corners.T, strict=True))}
    return columns, _ShardAnswer(
        Judgements.of(outcomes.objects, detections, arrived[scored]),
        outcomes.objects.corners,
        image_counts(outcomes.detections, outcomes.objects),
    )


@frozen
class _LeftOut:
    """How one process shows the rows that it leaves out: as they stood when it dropped the first of them."""

    catalogues: Catalogues
    new_image: Indices
    new_label: Indices
    before_pairing: bool
    """Whether some went before the shards, so that all have their boxes as they were read."""
    has_boxes: bool

    @classmethod
    def of(cls, run: "Run") -> Self | None:
        plan, scored = run.plan, run.selected.detections
        if (whole := scored.as_read) is None:
            return None
        return cls(
            Catalogues.of(whole),
            *plan.moves_to(whole),
            plan.dataset.detections.as_read is not None,
            is_normalised(whole) == is_normalised(scored),
        )


@frozen
class _DetectionParts:
    """What a worker needs to write the part of a piece."""

    folder: Location
    count: int
    about: dict[str, object]
    catalogues: Catalogues
    new_image: Indices
    pooled_attributes: cells.Columns
    """Where classes are pooled, their attributes go to the rows. These are by the class as it is read."""
    left_out: _LeftOut | None

    @classmethod
    def of(cls, run: "Run", folder: Location) -> Self:
        plan, protocol = run.plan, run.result.protocol
        pooled = cells.attribute_columns(plan.dataset.classes.attributes, plan.new_label)
        return cls(
            folder,
            len(plan.piece_counts),
            settings_of(protocol),
            Catalogues.of(run.selected.detections),
            plan.new_image,
            pooled if protocol.class_agnostic else {},
            _LeftOut.of(run),
        )

    def write(self, piece: "JudgedPiece") -> None:
        read, judged = piece.read, piece.judged
        attributes = {
            name: column[len(column) - len(read) :]
            for name, column in cells.attribute_columns(piece.attributes).items()
        }
        arrived = np.searchsorted(piece.rows, judged["position"])
        label, corners = np.full(len(read), _LEFT_OUT, np.int32), np.full((len(read), 4), np.nan)
        label[arrived] = judged["label"]
        corners[arrived] = np.column_stack([judged[name] for name in cells.CORNERS])

        def plain(
            catalogues: Catalogues, image: Indices, label: Indices, corners: Floats, attributes: cells.Columns
        ) -> PlainRows:
            return PlainRows(
                catalogues, piece.rows, piece.rows, image, label, read.score, corners, attributes
            )

        with_pooled = cells.picked_from(self.pooled_attributes, read.label) | attributes
        scored = plain(self.catalogues, self.new_image[read.image], label, corners, with_pooled)
        others = None
        if left_out := self.left_out:
            if left_out.before_pairing:
                assert read.boxes is not None
                corners = read.boxes.xyxy if left_out.has_boxes else np.full_like(corners, np.nan)
            image, own_label = left_out.new_image[read.image], left_out.new_label[read.label]
            others = plain(left_out.catalogues, image, own_label, corners, attributes)
            others = others.take(np.flatnonzero(label == _LEFT_OUT))
        judgements = Judgements(*(judged[name][judged["label"] != _LEFT_OUT] for name in Judgements._fields))
        table = in_source_order(scored.take(np.flatnonzero(label != _LEFT_OUT)), judgements, others)
        write_part(described(table, "detections", self.about), self.folder, piece.number, self.count)
