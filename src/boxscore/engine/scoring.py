"""The stages from paired tables to a result."""

from typing import Any

import numpy as np

from boxscore._util.arrays import Indices
from boxscore._util.errors import unknown_name
from boxscore._util.ordering import grouped, ranked
from boxscore._util.threads import run_both
from boxscore.engine.accumulation import Ranking
from boxscore.engine.matching import match
from boxscore.engine.result import Result
from boxscore.engine.setup import MatchSetup, set_up_matching
from boxscore.protocols.rules import Protocol
from boxscore.tables.catalogues import Classes, Images
from boxscore.tables.dataset import Dataset
from boxscore.tables.selection import pooled, without_classes


def select_classes(dataset: Dataset, protocol: Protocol) -> Dataset:
    """Take the protocol's steps of preparation, leave out ignored classes, and perhaps pool the rest."""
    if protocol.preparation:
        from boxscore.engine.preparation import STEPS

        for step in protocol.preparation:
            dataset = STEPS[step](dataset)
    if protocol.reshapes_masks:
        from boxscore.engine.preparation import with_true_masks_reshaped

        dataset = with_true_masks_reshaped(dataset, protocol)
    if protocol.ignored_classes:
        dataset = without_classes(dataset, protocol.ignored_classes)
    return pooled(dataset) if protocol.class_agnostic else dataset


def refuse_unknown_classes(classes: Classes, protocol: Protocol) -> None:
    """Refuse settings that name a class which is not there."""
    names = classes.all_names()
    for name in (*protocol.ignored_classes, *dict(protocol.class_iou)):
        if name not in names:
            raise unknown_name("class", name, names)


def score(dataset: Dataset, protocol: Protocol) -> Result:
    """Score paired, valid tables."""
    return result_of(prepared(dataset, protocol))


def prepared(dataset: Dataset, protocol: Protocol) -> MatchSetup:
    refuse_unknown_classes(dataset.classes, protocol)
    return set_up_matching(select_classes(dataset, protocol), protocol)


def result_of(setup: MatchSetup, ranking: Ranking | None = None) -> Result:
    dataset = setup.dataset
    return integrated(
        ranking or match_and_rank(setup),
        dataset.classes,
        len(dataset.images),
        dataset=dataset,
        sized=not setup.geometry.detections.bounds.normalised,
        assumptions=dataset.assumptions,
        warnings=dataset.warnings,
    )


def match_and_rank(setup: MatchSetup) -> Ranking:
    detections, classes = setup.dataset.detections, len(setup.dataset.classes)
    matches, by_class = run_both(
        lambda: match(setup),
        lambda: ranked(detections.label, classes, detections.score, _order_of_ties(setup)),
        len(detections),
    )
    return Ranking.of(matches, setup.protocol, classes, by_class)


def _order_of_ties(setup: MatchSetup) -> Indices:
    if setup.protocol.equal_scores == "image-id":
        return setup.by_image.rows
    places = image_places(setup.dataset.images, setup.protocol)
    of_rows = places.take(setup.dataset.detections.image)
    return grouped(of_rows, int(places.max(initial=0)) + 1, setup.by_image.rows).rows


def image_places(images: Images, protocol: Protocol) -> Indices:
    """Return a distinct number for each image. Of equal scores, that in the lower ranks first."""
    if protocol.equal_scores == "image-id" or images.listed_at is None:
        return np.arange(len(images), dtype=np.int32)
    return images.listed_at


def integrated(ranking: Ranking, classes: Classes, image_count: int, **details: Any) -> Result:
    """Integrate the ranked matches of all images. `details` are the result's optional fields."""
    return Result(
        protocol=ranking.protocol,
        class_list=classes,
        image_count=image_count,
        totals=ranking.totals(image_count),
        curves=ranking,
        **details,
    )
