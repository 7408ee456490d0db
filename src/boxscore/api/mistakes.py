"""`mistakes`: a result in, a list of its mistakes out."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from boxscore._util.errors import InputError
from boxscore._util.files import PathLike
from boxscore.analysis.mistakes import Filters, Mistakes
from boxscore.analysis.outcomes.columns import Outcomes
from boxscore.engine.result import Result
from boxscore.protocols.settings import one_or_several

Names = str | Collection[str] | None


def mistakes(
    result: Result,
    *,
    classes: Names = None,
    types: Names = None,
    taken_for: Names = None,
    where: Mapping[str, Any] | None = None,
    score: float | None = None,
    iou: float | None = None,
    images: PathLike | None = None,
) -> Mistakes:
    """List the false positives and the missed objects, each with its true and its detected side.

    Args:
        classes: Only those with one of these classes on either side. For `FP` that is the detected class, and
            for `FN` or with `taken_for` the true one.
        types: Any of `Cls`, `Loc`, `Both`, `Dupe`, `Bkg` and `Miss`, or `FP` or `FN` for all of those.
        taken_for: Only the objects that were taken for one of these classes.
        where: Attributes or traits as in `slices`, each with a value, a list of values, or text such as
            `>30`.
        score: The lowest score that counts. The default gives the best F1.
        iou: One of the result's IoU thresholds, by default the first.
        images: The folder of pictures, for `brightness`, crops and reviews.

    Returns:
        The mistakes, the surest first, as a `table`. They can be saved, drawn, or written for review.

    >>> from boxscore import evaluate
    >>> result = evaluate("examples/shapes/truth.json", "examples/shapes/blurry.json")
    >>> set(mistakes(result, classes="star", types="FN").table["true_class"].to_pylist())
    {'star'}
    """
    if not isinstance(where, Mapping | None):
        raise InputError(f"`where` must map each attribute to a value, not {where!r:.60}.")
    every = Mistakes.of(Outcomes.deployed(result, iou, score), score_is_given=score is not None)
    pictures = None if images is None else Path(images).expanduser()
    conditions = {str(name): wanted for name, wanted in (where or {}).items()}
    return every.chosen(Filters(_listed(classes), _listed(types), _listed(taken_for), conditions), pictures)


def _listed(given: Any) -> list[Any]:
    return [] if given is None else one_or_several(given)
