"""`compare` and `interval`: how sure a difference or a score is."""

from dataclasses import replace
from typing import Unpack

from boxscore.analysis.bootstrap import Bootstrap, Intervals, intervals_of
from boxscore.analysis.comparison import Comparison, compare_results
from boxscore.api.evaluate import Options, split_options
from boxscore.engine.result import Result
from boxscore.engine.scoring import score
from boxscore.loading.reading import Input, load
from boxscore.protocols.rules import Protocol
from boxscore.tables.dataset import Dataset


def compare(
    truth: Input,
    a: Input,
    b: Input,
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

    Raises:
        InputError: If the inputs cannot be read, or would give a wrong number.
    """
    bootstrap = Bootstrap(resamples, confidence, seed)
    reader, rules = split_options(protocol, options)
    objects = reader.truth(truth)
    first, second = (load(reader, objects, detections, rules) for detections in (a, b))
    return compare_results(_score(first, second, rules), _score(second, first, rules), bootstrap)


def interval(result: Result, *, resamples: int = 1000, confidence: float = 0.95, seed: int = 0) -> Intervals:
    """Put bootstrap intervals over images around a result's mAP and each class's AP.

    To tell two models apart use `compare`: their own intervals can overlap although one is clearly better.
    """
    return intervals_of(result, Bootstrap(resamples, confidence, seed))


def _score(dataset: Dataset, other: Dataset, protocol: Protocol) -> Result:
    """Score one model. The settings may name a class that only the other model reports."""
    foreign = set(other.classes.all_names()) - set(dataset.classes.all_names())
    own = replace(
        protocol,
        ignored_classes=tuple(name for name in protocol.ignored_classes if name not in foreign),
        class_iou=tuple((name, iou) for name, iou in protocol.class_iou if name not in foreign),
    )
    return replace(score(dataset, own), protocol=protocol)
