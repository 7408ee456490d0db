"""`thresholds`: a result in, score thresholds out."""

from boxscore._util.errors import InputError
from boxscore._util.numbers import number
from boxscore.analysis.thresholds import Goal, Thresholds
from boxscore.engine.result import Result


def thresholds(
    result: Result,
    *,
    iou: float | None = None,
    beta: float | None = None,
    precision: float | None = None,
    recall: float | None = None,
    score: float | None = None,
) -> Thresholds:
    """Find the best score threshold, overall and for each class. By default the best is that of the top F1.

    Args:
        iou: One of the result's IoU thresholds, by default the first.
        beta: Aim for the top F-beta, in which recall weighs `beta` times as much as precision.
        precision: Aim for the most recall with at least this precision.
        recall: Aim for the most precision with at least this recall.
        score: Do not search; give the counts at this threshold.

    Returns:
        The choice `overall` and for each of the `classes`, with the counts that it leaves.

    >>> from boxscore import evaluate
    >>> result = evaluate("examples/shapes/truth.json", "examples/shapes/sharp.json")
    >>> thresholds(result, precision=0.9).overall.counts.precision >= 0.9
    True
    """
    goals = []
    if beta is not None:
        goals.append(Goal("f-score", number("beta", beta, 0, 1000)))
    if precision is not None:
        goals.append(Goal("precision", number("precision", precision, 0, 1)))
    if recall is not None:
        goals.append(Goal("recall", number("recall", recall, 0, 1)))
    if score is not None:
        goals.append(Goal("score", number("score", score)))
    if len(goals) > 1:
        raise InputError("A threshold serves one goal. Give only one of beta, precision, recall and score.")
    return Thresholds(result, result.threshold_index(iou), goals[0] if goals else Goal())
