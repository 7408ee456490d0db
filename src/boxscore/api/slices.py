"""`slices`: a result in, its weak parts out."""

from collections.abc import Sequence
from pathlib import Path

from boxscore._util.files import PathLike
from boxscore.analysis.bootstrap import Bootstrap
from boxscore.analysis.outcomes.columns import Outcomes
from boxscore.analysis.slices.slices import Slices
from boxscore.engine.result import Result
from boxscore.protocols.settings import one_or_several


def slices(
    result: Result,
    by: str | Sequence[str] | None = None,
    *,
    score: float | None = None,
    images: PathLike | None = None,
    group_by: str | None = None,
    confidence: float = 0.95,
) -> Slices:
    """Find the parts of the set in which the detector does worse than in the rest, class by class.

    Args:
        by: Attributes of images or objects, or any of `size`, `aspect_ratio`, `border`, `overlap`, `objects`,
            `image_size`, `folder`, `class_group` and `brightness`. By default all are searched, and pairs.
        score: The threshold for precision and recall. The default gives the best F1.
        images: The folder of pictures, for `brightness`.
        group_by: The attribute that marks images which are not independent, as for `compare`.
        confidence: The level of the intervals.

    Returns:
        The `slices`, the weakest first. One is `weak` if chance would give any such in at most 5% of runs.

    >>> from boxscore import evaluate
    >>> result = evaluate("examples/shapes/truth.json", "examples/shapes/blurry.json")
    >>> sorted(each.value for each in slices(result, "size").slices)
    ['large', 'medium', 'small']
    """
    names = list(dict.fromkeys(() if by is None else map(str, one_or_several(by))))
    return Slices.of(
        Outcomes.deployed(result, None, score),
        names,
        pictures=None if images is None else Path(images).expanduser(),
        group_by=group_by,
        confidence=Bootstrap(confidence=confidence).confidence,
        score_is_given=score is not None,
    )
