"""`compare`, `leaderboard` and `interval`: how sure a difference or a score is."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike, fspath
from typing import Any, Unpack

from boxscore._util.errors import InputError
from boxscore._util.options import documented
from boxscore.analysis.bootstrap import Bootstrap, Intervals, intervals_of
from boxscore.analysis.comparison import Comparison, compare_results
from boxscore.analysis.leaderboard import Leaderboard, ranked
from boxscore.analysis.model_names import names_of, names_of_results, numbered
from boxscore.analysis.shared_draws import require_one_truth
from boxscore.engine.result import Result
from boxscore.loading.checks.problems import warn_of
from boxscore.loading.many_models import scored_in_turn
from boxscore.loading.options import Options
from boxscore.protocols.rules import Protocol
from boxscore.tables.inputs import DetectionsInput, TruthInput

Model = DetectionsInput | Result
Models = Mapping[str, Model] | Iterable[Model]


@documented(Options)
def compare(
    truth: TruthInput | Result,
    a: Model,
    b: Model | None = None,
    protocol: str | Protocol | None = None,
    *,
    resamples: int = 1000,
    confidence: float = 0.95,
    seed: int = 0,
    group_by: str | None = None,
    **options: Unpack[Options],
) -> Comparison:
    """Tell whether detections `b` are better or worse than `a`, overall and for each class.

    Two results are compared without the truth, as `compare(a, b)`. Differences are B minus A. Their intervals
    come from a paired bootstrap: the images are drawn with replacement `resamples` times, and both models are
    scored on each draw. Frames of one clip are drawn together. They are found in the data, unless `group_by`
    names an attribute, `folder`, or `image` for no groups. The inputs and the other options are those of
    `evaluate`.

    Returns:
        Both results, the `verdict`, and the differences in mAP and in each class's AP.

    Raises:
        InputError: If the inputs cannot be read, or would give a wrong number.

    >>> models = "examples/shapes/blurry.json", "examples/shapes/sharp.json"
    >>> compare("examples/shapes/truth.json", *models).verdict
    'better'
    """
    bootstrap = Bootstrap(resamples, confidence, seed, group_by)
    if b is None:
        first, second = _given_results([truth, a], protocol, options)
    else:
        first, second = _scored(truth, [a, b], protocol, options, together=True)
    compared = compare_results(first, second, bootstrap)
    warn_of(compared.doubts)
    return compared


@documented(Options)
def leaderboard(
    truth: TruthInput | Models,
    models: Models | None = None,
    protocol: str | Protocol | None = None,
    *,
    resamples: int = 1000,
    confidence: float = 0.95,
    seed: int = 0,
    group_by: str | None = None,
    **options: Unpack[Options],
) -> Leaderboard:
    """Rank any number of models, and tell which of them the images cannot tell from the best.

    `models` maps names to detections, or lists them, and then they are named after what differs in their
    paths. Results are ranked without the truth, as `leaderboard(results)`. The options are those of
    `compare`.

    Returns:
        The `models`, the best first, and the `best_by_class`.

    Raises:
        InputError: If the inputs cannot be read, or would give a wrong number.

    >>> models = ["examples/shapes/blurry.json", "examples/shapes/sharp.json"]
    >>> board = leaderboard("examples/shapes/truth.json", models)
    >>> [(model.name, model.tied_with_best) for model in board.models]
    [('sharp', True), ('blurry', False)]
    """
    bootstrap = Bootstrap(resamples, confidence, seed, group_by)
    names, each = _named(truth if models is None else models)
    results = (
        _given_results(each, protocol, options) if models is None else _scored(truth, each, protocol, options)
    )
    board = ranked(names, results, bootstrap)
    warn_of(board.doubts)
    return board


def interval(
    result: Result,
    *,
    resamples: int = 1000,
    confidence: float = 0.95,
    seed: int = 0,
    group_by: str | None = None,
) -> Intervals:
    """Put bootstrap intervals over images around a result's mAP and each class's AP.

    To tell two models apart use `compare`: their own intervals can overlap although one is clearly better.

    Returns:
        An estimate with its `low` and `high` end for mAP, and for each class that has objects.

    >>> from boxscore import evaluate
    >>> estimate = interval(evaluate("examples/shapes/truth.json", "examples/shapes/sharp.json")).map
    >>> estimate.low < estimate.value < estimate.high
    True
    """
    return intervals_of(result, Bootstrap(resamples, confidence, seed, group_by))


def _named(models: Any) -> tuple[list[str], list[Any]]:
    is_several = isinstance(models, Iterable) and not isinstance(models, str | bytes)
    if not (each := list(models.values() if isinstance(models, Mapping) else models) if is_several else []):
        raise InputError("Give the models as a list, or as a mapping from their names.")
    if isinstance(models, Mapping):
        names = list(map(str, models))
        return names if len(set(names)) == len(names) else list(map(repr, models)), each
    if all(isinstance(model, str | PathLike) for model in each):
        return names_of(list(map(fspath, each))), each
    if all(isinstance(model, Result) for model in each):
        return names_of_results(each), each
    return numbered(len(each)), each


def _given_results(
    models: Sequence[Any], protocol: str | Protocol | None, options: Options
) -> Sequence[Result]:
    if not all(isinstance(model, Result) for model in models):
        raise InputError("Give the truth and the models' detections, or else only results.")
    if protocol is not None or any(value is not None for value in options.values()):
        raise InputError("Results are already scored, so they take no protocol and no options of `evaluate`.")
    require_one_truth(models)
    return models


def _scored(
    truth: Any,
    models: Sequence[Model],
    protocol: str | Protocol | None,
    options: Options,
    *,
    together: bool = False,
) -> Iterator[Result]:
    """Beside a truth, a result stands for its detections and, by default, its protocol."""
    protocol = protocol or next((model.protocol for model in models if isinstance(model, Result)), "coco")
    detections = [model.tables.detections if isinstance(model, Result) else model for model in models]
    return scored_in_turn(
        truth, [detections] if together else [[each] for each in detections], protocol, options
    )
