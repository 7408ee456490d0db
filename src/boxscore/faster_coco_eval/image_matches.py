"""`_evalImgs_cpp`: the matches that a training loop collects batch by batch and hands back to `accumulate`.

The original has an entry for each category, area range and image, which Python code cannot look into.
So here all entries of an image are one object, which points into the matches of its batch.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from boxscore._util.errors import InputError
from boxscore.engine.accumulation import Ranking
from boxscore.engine.matching import Matches, match
from boxscore.pycocotools.evaluation import Evaluation
from boxscore.pycocotools.params import Axes, Params, protocol_of
from boxscore.tables.catalogues import UNKNOWN


@dataclass(frozen=True, eq=False)
class _MatchedBatch:
    matches: Matches
    image_count: int
    settings: tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class ImageMatches:
    image_id: Any
    batch: _MatchedBatch
    position: int


def by_image(evaluation: Evaluation) -> list[ImageMatches]:
    images = evaluation.axes.images
    batch = _MatchedBatch(match(evaluation.setup), len(images), _settings(evaluation.params))
    return [ImageMatches(image, batch, position) for position, image in enumerate(images)]


def ranking_of(entries: Iterable[Any], params: Params) -> Ranking:
    """Rank the images in the order of their first entries. One that comes again counts once."""
    distinct, settings = dict.fromkeys(entries), _settings(params)
    if not distinct or not all(isinstance(entry, ImageMatches) for entry in distinct):
        raise InputError("`_evalImgs_cpp` must hold entries that evaluate() made, in a flat list.")
    seen: set[Any] = set()
    new_images = {batch: np.full(batch.image_count, UNKNOWN, np.int32) for batch in _batches(distinct)}
    for entry in distinct:
        if entry.image_id not in seen:
            new_images[entry.batch][entry.position] = len(seen)
            seen.add(entry.image_id)
    if any(batch.settings != settings for batch in new_images):
        raise InputError("`params` has changed since some images were evaluated. Evaluate them again.")

    labels = np.arange(len(Axes.of(params).categories), dtype=np.int32)
    matches = Matches.concatenate(
        [batch.matches.renumbered(new, labels) for batch, new in new_images.items()]
    )
    matches = matches.take(np.flatnonzero(matches.image >= 0), np.flatnonzero(matches.object_image >= 0))
    return Ranking.of(matches, protocol_of(params), len(labels))


def _batches(entries: Iterable[ImageMatches]) -> Iterable[_MatchedBatch]:
    return dict.fromkeys(entry.batch for entry in entries)


def _settings(params: Params) -> tuple[Any, ...]:
    """Return all that decides the matches, apart from the images."""
    return replace(Axes.of(params), images=()), np.ravel(params.iouThrs).tolist()
