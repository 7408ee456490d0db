"""`errors`: a result in, its mistakes out."""

from collections.abc import Collection, Mapping

from boxscore._util.errors import InputError
from boxscore._util.files import PathLike
from boxscore._util.numbers import number
from boxscore.analysis.errors.analysis import Errors
from boxscore.analysis.errors.subsets import on_images
from boxscore.engine.result import Result
from boxscore.loading.loader import listed_images
from boxscore.tables.catalogues import Key

MOST_BINS = 1000


def errors(
    result: Result,
    *,
    iou: float | None = None,
    score: float | None = None,
    background_iou: float = 0.1,
    bins: int = 10,
    subsets: Mapping[str, PathLike | Collection[Key]] | None = None,
) -> Errors:
    """Analyse a detector's mistakes: their types and costs, confusions, calibration and where they are.

    Args:
        iou: One of the result's IoU thresholds, by default the first.
        score: The lowest score in `confusion` and `images`. The default gives the best F1.
        background_iou: A false positive that overlaps no object by more than this lies on the background.
        bins: The number of rows in the reliability table.
        subsets: Names with the images to score apart: their ids or file names, or a file that lists them.

    Returns:
        The error `types` and their `costs`, the `confusion` matrix, `calibration`, the worst `images` and
        likely `label_mistakes`. Each is computed when it is first read.

    >>> from boxscore import evaluate
    >>> list(errors(evaluate("examples/shapes/truth.json", "examples/shapes/sharp.json")).types.counts)
    ['Cls', 'Loc', 'Both', 'Dupe', 'Bkg', 'Miss']
    """
    if number("bins", bins, 0, MOST_BINS) % 1:
        raise InputError(f"`bins` must be a whole number, not {bins}.")
    return Errors(
        result=result,
        iou_index=result.threshold_index(iou),
        background_iou=number("background_iou", background_iou, 0, 1),
        bins=int(bins),
        given_score=None if score is None else number("score", score),
        subsets={name: _subset(result, name, images) for name, images in (subsets or {}).items()},
    )


def _subset(result: Result, name: str, images: PathLike | Collection[Key]) -> Result:
    try:
        keys = listed_images(images)
        if not keys:
            raise InputError("it lists no images.")
        return on_images(result, keys)
    except InputError as error:
        raise InputError(f"Subset {name!r}:", error.message) from None
