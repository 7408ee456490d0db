"""Matched sets of images, and the one result that they make together."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from boxscore.api.batches import Batch
from boxscore.api.inverted import with_inverted_checked
from boxscore.data.arrays import Bools, Indices
from boxscore.data.catalogues import Classes, Fact, ImageFacts, Images, Key, key_order
from boxscore.data.keys import number_keys
from boxscore.data.naming import UNKNOWN
from boxscore.data.ordering import grouped
from boxscore.data.pairing import looked_up, pair_classes
from boxscore.data.source import Source
from boxscore.data.tables import Detections, Truth
from boxscore.diagnosis.fit import truth_problems
from boxscore.diagnosis.problems import refuse_fatal
from boxscore.engine.accumulation import Ranking
from boxscore.engine.matching import Matches, match
from boxscore.engine.result import Result
from boxscore.engine.scoring import integrated, select_classes
from boxscore.engine.screening import screen
from boxscore.protocols import Protocol


@dataclass(frozen=True, eq=False)
class Shard:
    """What is kept of some images: their matches, on a numbering of their own, and no shapes."""

    ids: Sequence[Key] | None
    image_count: int
    class_keys: Sequence[Key]
    matches: Matches
    difficult: Bools
    """For each object, so that the result can say if the protocol took no notice."""
    has_facts: bool
    """Whether any image lists classes as absent or not exhaustive."""

    @classmethod
    def of(cls, batch: Batch, protocol: Protocol, names: Mapping[Key, str]) -> Self:
        dataset = select_classes(with_inverted_checked(batch.dataset(names), protocol), protocol)
        difficult = np.asarray(dataset.truth.difficult) & ~np.asarray(dataset.truth.crowd)
        has_facts = any(len(listed.labels) for listed in batch.facts)
        matches = match(screen(dataset, protocol))
        return cls(batch.ids, len(batch), dataset.classes.keys, matches, difficult, has_facts)


def result_of(
    shards: Sequence[Shard],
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


def _joined(shards: Sequence[Shard], class_keys: list[Key]) -> Shard:
    positions = {key: position for position, key in enumerate(class_keys)}
    parts, image_count = [], 0
    for shard in shards:
        label = np.array([positions.setdefault(key, len(positions)) for key in shard.class_keys], np.int32)
        image = np.arange(image_count, image_count + shard.image_count, dtype=np.int32)
        parts.append(shard.matches.renumbered(image, label))
        image_count += shard.image_count
    ids = [key for shard in shards for key in shard.ids or ()]
    difficult = np.concatenate([shard.difficult for shard in shards])
    has_facts = any(shard.has_facts for shard in shards)
    return Shard(ids or None, image_count, list(positions), Matches.concatenate(parts), difficult, has_facts)


def _in_id_order(whole: Shard, ids: Sequence[Key]) -> Shard:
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


def _chosen_copies(whole: Shard, ids: Sequence[Key]) -> dict[Key, int]:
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


def _tables(whole: Shard, names: Mapping[Key, str]) -> tuple[Truth, Detections]:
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
    facts = ImageFacts(first, first, np.array([Fact.ABSENT], np.uint8)) if whole.has_facts else None
    return (
        Truth(
            **side("`targets`", matches.object_image, matches.object_label),
            difficult=whole.difficult,
            facts=facts,
        ),
        Detections(**side("`preds`", matches.image, matches.label), score=matches.score),
    )
