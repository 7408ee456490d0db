"""The file that carries thresholds to a deployment."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from boxscore._util.arrays import Bools
from boxscore._util.errors import InputError
from boxscore._util.files import PathLike
from boxscore._util.output_kinds import OutputKind, starting_with

FORMAT = "boxscore-thresholds"
FORMAT_VERSION = 1
THRESHOLD_FILE = OutputKind("thresholds file", starting_with(rf'\{{\s*"format":\s*"{FORMAT}"'))


@dataclass(frozen=True)
class ScoreThresholds:
    """The lowest score to keep, by class name."""

    default: float | None
    """For classes without a threshold of their own. None keeps nothing of them."""
    classes: Mapping[str, float]

    def of(self, name: str) -> float:
        return self.classes.get(name, math.inf if self.default is None else self.default)

    def keeps(self, names: Iterable[str], scores: ArrayLike) -> Bools:
        """Flag the detections to keep, given each one's class name and score."""
        return np.asarray(scores, np.float64) >= np.array([self.of(str(name)) for name in names])

    def save(self, path: PathLike, about: Mapping[str, Any]) -> None:
        header = {"format": FORMAT, "format_version": FORMAT_VERSION, "keep": "score >= threshold", **about}
        document = header | {"default": self.default, "classes": self.classes}
        THRESHOLD_FILE.write_text(path, json.dumps(document, indent=2) + "\n")


def read_thresholds(path: PathLike) -> ScoreThresholds:
    """Return the thresholds in a file written by the `thresholds` command or `Thresholds.save`.

    >>> from boxscore import evaluate, thresholds
    >>> result = evaluate("examples/shapes/truth.json", "examples/shapes/sharp.json")
    >>> thresholds(result, score=0.5).save("thresholds.json")
    >>> read_thresholds("thresholds.json").of("star")
    0.5
    """
    try:
        document = json.loads(Path(path).read_bytes(), parse_int=float)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a thresholds file. Write one with the `thresholds` command.")
    if document.get("format_version") != FORMAT_VERSION:
        raise InputError(
            f"{path} is not in version {FORMAT_VERSION} of the format, which is what this boxscore reads. "
            "Upgrade boxscore, or write the file again."
        )
    default, classes = document.get("default"), document.get("classes")
    if not isinstance(classes, dict):
        raise InputError(f"{path}: `classes` must map each class name to its threshold.")
    for name, threshold in (*classes.items(), ("default", 0.0 if default is None else default)):
        if not isinstance(threshold, float) or math.isnan(threshold):
            raise InputError(f"{path}: the threshold of {name!r} must be a number, not {threshold!r:.60}.")
    return ScoreThresholds(default, classes)
