"""Field names that are variants of the usual ones, as `pred_scores` is of `score`."""

import re
from functools import lru_cache

from boxscore.formats.records.columns import meaning_of
from boxscore.tables.objects import Side
from boxscore.tables.schema import plain_name

_SIDE_WORDS: dict[str, Side] = {
    **dict.fromkeys(("gt", "true", "truth", "groundtruth", "target", "actual"), "truth"),
    **dict.fromkeys(("pred", "preds", "predicted", "prediction", "predictions"), "detections"),
    **dict.fromkeys(("dt", "det", "dets", "detected", "detection", "detections"), "detections"),
}
_PREFIXES = ("", *_SIDE_WORDS, "obj", "object", "objects", "box", "bbox")
_SYNONYMS = {
    **dict.fromkeys(("url", "uri", "picture", "photo"), "image"),
    **dict.fromkeys(("frameindex", "framenumber", "framenum", "frameno"), "frame"),
    "prob": "score",
    "classlabel": "class",
    **dict.fromkeys(("tagname", "displayname"), "classname"),
}


def last_step(path: str) -> str:
    return path.rpartition(".")[2]


@lru_cache(1024)
def usual_name(path: str) -> str:
    """Return the usual name that a field's own is a variant of, and else its plain name."""
    own = plain_name(last_step(path))
    for name in (own.removeprefix(prefix) for prefix in _PREFIXES if own.startswith(prefix)):
        for singular in name, re.sub("ies$", "y", name), name.removesuffix("s"), name.removesuffix("es"):
            if meaning_of(usual := _SYNONYMS.get(singular, re.sub("(?:idx|index)$", "id", singular))):
                return usual
    return own


def likely_meaning(path: str) -> str | None:
    return meaning_of(usual_name(path))


def side_of(name: str) -> Side | None:
    """Return the side that a name such as `gt_boxes`, `predLabel` or `pred.boxes` says it is of."""
    first_word = re.match(r"[A-Z]?[a-z]+|[A-Z]+", name)
    return _SIDE_WORDS.get(first_word[0].lower()) if first_word else None
