"""`compare` and `interval`: how sure a difference or a score is."""

from dataclasses import replace
from typing import Unpack

from boxscore._util.options import documented
from boxscore.analysis.bootstrap import Bootstrap, Intervals, intervals_of
from boxscore.analysis.comparison import Comparison, compare_results
from boxscore.engine.result import Result
from boxscore.loading.checks.problems import warn_of
from boxscore.loading.examination import Paired, pair_all
from boxscore.loading.loader import Loader
from boxscore.loading.options import Options
from boxscore.protocols.rules import Protocol
from boxscore.tables.inputs import DetectionsInput, TruthInput


@documented(Options)
def compare(
    truth: TruthInput,
    a: DetectionsInput,
    b: DetectionsInput,
    protocol: str | Protocol = "coco",
    *,
    resamples: int = 1000,
    confidence: float = 0.95,
    seed: int = 0,
    **options: Unpack[Options],
) -> Comparison:
    """Tell whether detections `b` are better or worse than `a`, overall and for each class.

    Differences are B minus A. Their intervals come from a paired bootstrap: the images are drawn
    with replacement `resamples` times, and both models are scored on each draw. The inputs and
    the other options are those of `evaluate`.

    Returns:
        Both results, the `verdict`, and the differences in mAP and in each class's AP.

    Raises:
        InputError: If the inputs cannot be read, or would give a wrong number.

    >>> models = "examples/shapes/blurry.json", "examples/shapes/sharp.json"
    >>> compare("examples/shapes/truth.json", *models).verdict
    'better'
    """
    bootstrap = Bootstrap(resamples, confidence, seed)
    loader, rules = Loader.for_protocol(protocol, options)
    objects = loader.truth(truth)
    first, second = pair_all(loader, objects, [loader.detections(model, objects) for model in (a, b)], rules)
    compared = compare_results(_score(first, second, rules), _score(second, first, rules), bootstrap)
    warn_of(compared.doubts)
    return compared


def interval(result: Result, *, resamples: int = 1000, confidence: float = 0.95, seed: int = 0) -> Intervals:
    """Put bootstrap intervals over images around a result's mAP and each class's AP.

    To tell two models apart use `compare`: their own intervals can overlap although one is clearly better.

    Returns:
        An estimate with its `low` and `high` end for mAP, and for each class that has objects.

    >>> from boxscore import evaluate
    >>> estimate = interval(evaluate("examples/shapes/truth.json", "examples/shapes/sharp.json")).map
    >>> estimate.low < estimate.value < estimate.high
    True
    """
    return intervals_of(result, Bootstrap(resamples, confidence, seed))


def _score(model: Paired, other: Paired, protocol: Protocol) -> Result:
    """Score one model. The settings may name a class that only the other model reports."""
    foreign = _class_names(other) - _class_names(model)
    own = replace(
        protocol,
        ignored_classes=tuple(name for name in protocol.ignored_classes if name not in foreign),
        class_iou=tuple((name, iou) for name, iou in protocol.class_iou if name not in foreign),
    )
    return replace(model.result(own), protocol=protocol)


def _class_names(model: Paired) -> set[str]:
    return set() if model.dataset is None else set(model.dataset.classes.all_names())
