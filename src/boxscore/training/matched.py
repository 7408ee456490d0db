"""Matched sets of images, and the one result that they make together."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from boxscore._util.arrays import Bools, Indices, looked_up
from boxscore._util.ordering import grouped
from boxscore.engine.accumulation import Ranking
from boxscore.engine.matching import Matches, match
from boxscore.engine.result import Result
from boxscore.engine.scoring import integrated, select_classes
from boxscore.engine.setup import set_up_matching
from boxscore.loading.checks.fit import truth_problems
from boxscore.loading.checks.problems import refuse_fatal
from boxscore.loading.pairing import pair_classes
from boxscore.protocols.rules import Protocol
from boxscore.tables.catalogues import Classes, ImageLabels, Images, Key, Presence, key_order
from boxscore.tables.keys import number_keys
from boxscore.tables.naming import UNKNOWN
from boxscore.tables.objects import Detections, Truth
from boxscore.tables.source import Source
from boxscore.training.batches import Batch
from boxscore.training.inverted import with_inverted_checked


@dataclass(frozen=True, eq=False)
class MatchedImages:
    """What is kept of some images: their matches, on a numbering of their own, and no shapes."""

    ids: Sequence[Key] | None
    image_count: int
    class_keys: Sequence[Key]
    matches: Matches
    difficult: Bools
    """For each object, so that the result can say if the protocol took no notice."""
    has_image_labels: bool
    """Whether any image lists classes as absent or not exhaustive."""

    @classmethod
    def of(cls, batch: Batch, protocol: Protocol, names: Mapping[Key, str]) -> Self:
        dataset = select_classes(with_inverted_checked(batch.dataset(names), protocol), protocol)
        difficult = np.asarray(dataset.truth.difficult) & ~np.asarray(dataset.truth.crowd)
        has_image_labels = any(len(listed.labels) for listed in batch.image_labels)
        matches = match(set_up_matching(dataset, protocol))
        return cls(batch.ids, len(batch), dataset.classes.keys, matches, difficult, has_image_labels)


def result_of(
    shards: Sequence[MatchedImages],
    protocol: Protocol,
    names: Mapping[Key, str],
    frequencies: Mapping[Key, str],
    *,
    sized: bool,
) -> Result:
    """Accumulate one or more shards as if their images had been scored at once."""
    whole = _joined(shards, list(names))
    if whole.ids is not None:
        whole = _in_id_order(whole, whole.ids)
    truth, detections = _tables(whole, names)
    classes, true_label, found_label, notes = pair_classes(truth, detections)
    if frequencies:
        classes = replace(classes, frequencies=[frequencies.get(key, "") for key in classes.keys])
    matches = replace(
        whole.matches,
        label=looked_up(found_label, detections.label),
        object_label=looked_up(true_label, truth.label),
    )
    warnings = refuse_fatal(truth_problems(truth, protocol))
    return integrated(
        Ranking.of(matches, protocol, len(classes)),
        classes,
        whole.image_count,
        sized=sized,
        warnings=(*notes, *warnings),
    )


def _joined(shards: Sequence[MatchedImages], class_keys: list[Key]) -> MatchedImages:
    positions = {key: position for position, key in enumerate(class_keys)}
    parts, image_count = [], 0
    for shard in shards:
        label = np.array([positions.setdefault(key, len(positions)) for key in shard.class_keys], np.int32)
        image = np.arange(image_count, image_count + shard.image_count, dtype=np.int32)
        parts.append(shard.matches.renumbered(image, label))
        image_count += shard.image_count
    ids = [key for shard in shards for key in shard.ids or ()]
    difficult = np.concatenate([shard.difficult for shard in shards])
    has_image_labels = any(shard.has_image_labels for shard in shards)
    return MatchedImages(
        ids or None, image_count, list(positions), Matches.concatenate(parts), difficult, has_image_labels
    )


def _in_id_order(whole: MatchedImages, ids: Sequence[Key]) -> MatchedImages:
    """Number images by their ids, which settles equal scores, and keep one copy of each."""
    chosen = _chosen_copies(whole, ids)
    kept = np.array(list(chosen.values()))[key_order(list(chosen))]
    image = np.full(len(ids), UNKNOWN, np.int32)
    image[kept] = np.arange(len(kept))
    matches = whole.matches.renumbered(image, np.arange(len(whole.class_keys), dtype=np.int32))
    difficult = whole.difficult[matches.object_image != UNKNOWN]
    if len(kept) < len(ids):
        matches = matches.take(np.flatnonzero(matches.image >= 0), np.flatnonzero(matches.object_image >= 0))
    return replace(whole, ids=None, image_count=len(kept), matches=matches, difficult=difficult)


def _chosen_copies(whole: MatchedImages, ids: Sequence[Key]) -> dict[Key, int]:
    """Return a position for each id. Copies whose detections differ are chosen by content, not arrival."""
    chosen = dict(zip(ids, range(len(ids)), strict=True))
    if len(chosen) == len(ids):
        return chosen
    matches, copies, keys = whole.matches, Counter(ids), np.array(whole.class_keys)
    by_image = grouped(matches.image, len(ids))

    def content(position: int) -> list[Any]:
        rows = by_image.of(position)
        columns = matches.score[rows], keys[matches.label[rows]], matches.outcomes[..., rows]
        return [column.tolist() for column in columns]

    for position, key in enumerate(ids):
        if copies[key] > 1:
            chosen[key] = max(chosen[key], position, key=content)
    return chosen


def _tables(whole: MatchedImages, names: Mapping[Key, str]) -> tuple[Truth, Detections]:
    """Return tables without shapes. Each lists the classes that are named or that it uses."""
    matches = whole.matches

    def side(name: str, image: Indices, label: Indices) -> dict[str, Any]:
        used, label = number_keys(name, label, known=range(len(names)))
        keys = [whole.class_keys[int(position)] for position in used]
        classes = Classes(keys, [names[key] for key in keys] if names else None)
        images = Images(range(whole.image_count))
        return {
            "source": Source(name, "batch"),
            "images": images,
            "classes": classes,
            "image": image,
            "label": label,
        }

    # The remarks on a protocol ask only whether there are facts, so one stands for all.
    first = np.zeros(1, np.int32)
    image_labels = (
        ImageLabels(first, first, np.array([Presence.ABSENT], np.uint8)) if whole.has_image_labels else None
    )
    return (
        Truth(
            **side("`targets`", matches.object_image, matches.object_label),
            difficult=whole.difficult,
            image_labels=image_labels,
        ),
        Detections(**side("`preds`", matches.image, matches.label), score=matches.score),
    )
