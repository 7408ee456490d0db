"""Short names for several models, from what differs in their paths."""

import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import PurePath

from boxscore.engine.result import Result

_SUFFIXES = re.compile(r"(?i)(?:\.(?:jsonl?|ndjson|csv|tsv|parquet|txt|xml|odgt))?(?:\.gz)?$")


def names_of(paths: Sequence[str]) -> list[str]:
    """Leave out the folders and the file name that all share.

    >>> names_of(["runs/v1/predictions.json", "runs/v2/predictions.json"])
    ['v1', 'v2']
    """
    parts = [PurePath(path).parts or (path,) for path in paths]
    start = min(_shared(parts), min(map(len, parts)) - 1)
    rests = [each[start:] for each in parts]
    end = min(_shared([each[::-1] for each in rests]), min(map(len, rests)) - 1)
    names = ["/".join(each[: len(each) - end]).lstrip("/") for each in rests]
    bare = [_SUFFIXES.sub("", name) for name in names]
    names = bare if len(set(bare)) == len(set(names)) and all(bare) else names
    return [name if names.count(name) == 1 else f"{name} ({place})" for place, name in enumerate(names, 1)]


def _shared(paths: Sequence[Sequence[str]]) -> int:
    return len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False))))


def names_of_results(results: Sequence[Result]) -> list[str]:
    """Name results after their files, or by letters or numbers if those do not tell them apart."""
    sources = [result.dataset.detections.source.name for result in results if result.dataset is not None]
    return names_of(sources) if len(set(sources)) == len(results) else numbered(len(results))


def numbered(count: int) -> list[str]:
    return ["A", "B"] if count == 2 else [f"model {place + 1}" for place in range(count)]
