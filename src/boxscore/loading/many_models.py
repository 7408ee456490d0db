"""Several models against a truth that is read once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from boxscore._util.errors import unknown_name
from boxscore.engine.result import Result
from boxscore.loading.examination import Paired, pair_all
from boxscore.loading.loader import Loader
from boxscore.loading.options import Options
from boxscore.protocols.rules import Protocol
from boxscore.tables.inputs import DetectionsInput, TruthInput


def scored_in_turn(
    truth: TruthInput, turns: Sequence[Sequence[DetectionsInput]], protocol: str | Protocol, options: Options
) -> Iterator[Result]:
    """Yield each model's result. Only those of one turn are in memory together."""
    loader, rules = Loader.for_protocol(protocol, options)
    objects = loader.truth(truth)
    known: set[str] = set()
    for turn in turns:
        models = pair_all(loader, objects, [loader.detections(each, objects) for each in turn], rules)
        known.update(*map(_class_names, models))
        while models:
            yield _score(models.pop(0), rules)
    for name in (*rules.ignored_classes, *dict(rules.class_iou)):
        if name not in known:
            raise unknown_name("class", name, sorted(known))


def _score(model: Paired, protocol: Protocol) -> Result:
    """The settings may name a class that only another model reports."""
    names = _class_names(model)
    own = replace(
        protocol,
        ignored_classes=tuple(name for name in protocol.ignored_classes if name in names),
        class_iou=tuple((name, iou) for name, iou in protocol.class_iou if name in names),
    )
    return replace(model.result(own), protocol=protocol)


def _class_names(model: Paired) -> set[str]:
    return set() if model.dataset is None else set(model.dataset.classes.all_names())
