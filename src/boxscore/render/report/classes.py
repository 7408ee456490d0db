"""Each class's curve, threshold and counts, as data for the page."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from boxscore._util.arrays import Offsets
from boxscore._util.wording import printable
from boxscore.analysis.errors.types import ErrorType
from boxscore.analysis.gallery import IGNORED, Marks
from boxscore.analysis.thresholds import Choice
from boxscore.engine.result import Result
from boxscore.render.charts.sets import class_curve
from boxscore.render.charts.style import inline
from boxscore.render.terminal import percent

MOST_CLASSES = 1500
_POINTS_IN_ALL, _FEWEST_POINTS, _MOST_POINTS = 24_000, 20, 400


def listed_classes(results: Sequence[Result]) -> list[str]:
    """Return the classes that have objects or detections, the commonest first."""
    present = [
        each for result in results for each in result.classes.values() if each.objects or each.detections
    ]
    return list(dict.fromkeys(each.name for each in sorted(present, key=lambda each: -each.objects)))


def curve_points(classes: int) -> int:
    return min(max(_POINTS_IN_ALL // max(classes, 1), _FEWEST_POINTS), _MOST_POINTS)


def class_data(results: Sequence[Result], name: str, points: int) -> dict[str, Any]:
    return {"name": printable(name), "curve": inline(class_curve(results, name, points))["values"]}


def model_data(marks: Marks, names: Sequence[str]) -> dict[str, Any]:
    """Return one model's slider and counts. `classes` follows `names`, with None for one that it lacks."""
    errors, result = marks.errors, marks.errors.result
    labels = {name: label for label, name in enumerate(result.class_list.all_names())}
    positions = {name: position for position, name in enumerate(names)}
    chosen, misses = errors.best_f1, errors.types.class_counts[ErrorType.Miss]

    def of_class(name: str) -> dict[str, Any]:
        label = labels[name]
        costs, counts = errors.costs.by_class[:, label].tolist(), errors.types.class_counts[:, label].tolist()
        return {
            "objects": result.classes[name].objects,
            "never": int(misses[label]),
            "histogram": _trimmed(marks.histogram(result.ranking.by_class.of(label))),
            "advice": advice(chosen.classes[name]),
            "mistakes": [[count, percent(cost)] for count, cost in zip(counts, costs, strict=True)],
        }

    return {
        "thresholds": marks.thresholds.tolist(),
        "best": marks.best_step,
        "names": list(map(printable, labels)),
        "positions": [positions.get(name) for name in labels],
        "all": {
            "objects": chosen.overall.sweep.objects,
            "never": int(misses.sum()),
            "histogram": _trimmed(marks.histogram()),
        },
        "classes": [of_class(name) if name in labels else None for name in names],
    }


def advice(choice: Choice) -> tuple[str, str]:
    """Return the suggested threshold, and what it gives."""
    if (counts := choice.counts) is None:
        return "none", "There are no objects." if choice.status == "no-objects" else "No detection is right."
    doubt = " From few objects." if choice.status == "few-objects" else ""
    outcome = f"Precision {percent(counts.precision)}%, recall {percent(counts.recall)}%.{doubt}"
    return str(choice.threshold), outcome


def _trimmed(histogram: Offsets) -> list[list[int]]:
    return [row[: np.flatnonzero(row).max(initial=-1) + 1].tolist() for row in histogram[:IGNORED]]
