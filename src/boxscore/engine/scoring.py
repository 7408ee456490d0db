"""The stages from paired tables to a result."""

from typing import Any

from boxscore.data.arrays import Indices
from boxscore.data.catalogues import Classes
from boxscore.data.errors import unknown_name
from boxscore.data.pairing import Dataset
from boxscore.data.selection import pooled, without_classes
from boxscore.engine.accumulation import Ranking
from boxscore.engine.matching import Matches, match
from boxscore.engine.result import Result
from boxscore.engine.screening import screen
from boxscore.protocols import Protocol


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
    refuse_unknown_classes(dataset.classes, protocol)
    dataset = select_classes(dataset, protocol)
    screening = screen(dataset, protocol)
    matches, by_image = match(screening), screening.by_image.rows
    sized = not screening.geometry.detections.bounds.normalised
    del screening  # its areas would otherwise add to the peak of memory
    return accumulate(
        matches,
        protocol,
        dataset.classes,
        len(dataset.images),
        by_image,
        dataset=dataset,
        sized=sized,
        assumptions=dataset.assumptions,
        warnings=dataset.warnings,
    )


def accumulate(
    matches: Matches,
    protocol: Protocol,
    classes: Classes,
    image_count: int,
    by_image: Indices | None = None,
    **details: Any,
) -> Result:
    """Rank and integrate the matches of all images. `details` are the result's optional fields."""
    ranking = Ranking.of(matches, protocol, len(classes), by_image)
    return Result(
        protocol=protocol,
        class_list=classes,
        image_count=image_count,
        totals=ranking.totals(),
        curves=ranking,
        **details,
    )
