"""The stages from paired tables to a result."""

from typing import Any

from boxscore._util.errors import unknown_name
from boxscore._util.ordering import ranked
from boxscore._util.threads import run_both
from boxscore.engine.accumulation import Ranking
from boxscore.engine.matching import match
from boxscore.engine.result import Result
from boxscore.engine.setup import MatchSetup, set_up_matching
from boxscore.protocols.rules import Protocol
from boxscore.tables.catalogues import Classes
from boxscore.tables.dataset import Dataset
from boxscore.tables.selection import pooled, without_classes


def select_classes(dataset: Dataset, protocol: Protocol) -> Dataset:
    """Leave out the classes that the protocol ignores, and pool the rest if it asks for that."""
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


def result_of(setup: MatchSetup) -> Result:
    dataset = setup.dataset
    return integrated(
        match_and_rank(setup),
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
        lambda: ranked(detections.label, classes, detections.score, setup.by_image.rows),
        len(detections),
    )
    return Ranking.of(matches, setup.protocol, classes, by_class)


def integrated(ranking: Ranking, classes: Classes, image_count: int, **details: Any) -> Result:
    """Integrate the ranked matches of all images. `details` are the result's optional fields."""
    return Result(
        protocol=ranking.protocol,
        class_list=classes,
        image_count=image_count,
        totals=ranking.totals(),
        curves=ranking,
        **details,
    )
