"""Choosing the score threshold to deploy."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from boxscore._util.files import PathLike
from boxscore._util.floats import even_steps, shortened
from boxscore._util.reads import recording_reads
from boxscore.analysis.sweep import Counts, Sweep
from boxscore.analysis.threshold_file import ScoreThresholds
from boxscore.analysis.whole_images import flagged_images
from boxscore.engine import setup
from boxscore.engine.curves import Curve
from boxscore.engine.cutoffs import Cutoff, at_threshold, best_accuracy, short_threshold
from boxscore.engine.result import Result, defined
from boxscore.tables.inputs import note_inputs

FORMAT_VERSION = 1
FEW_OBJECTS = 20
"""With fewer true positives than this, a single one moves precision or recall by whole points."""

# 99.9% is not the same double as 999 / 1000.
SLACK = 1e-12

Status = Literal["ok", "few-objects", "unreachable", "no-objects"]


@dataclass(frozen=True)
class Goal:
    """What a threshold is chosen for."""

    kind: Literal["f-score", "precision", "recall", "score"] = "f-score"
    value: float = 1
    """Beta, the precision or recall that is required, or the threshold itself."""


@dataclass(frozen=True, eq=False)
class Choice:
    """The threshold for one class, or for all classes together."""

    sweep: Sweep = field(repr=False)
    status: Status
    threshold: float | None = None
    """For an unreachable goal, the one that comes closest. None if no detection is right."""

    @classmethod
    def of(cls, sweep: Sweep, goal: Goal) -> Self:
        """Choose among the cutoffs that find something. Of equally good ones, the highest wins."""
        if goal.kind == "score":
            return cls(sweep, "ok", goal.value)
        if not sweep.objects:
            return cls(sweep, "no-objects")
        if not len(sweep.tp) or not sweep.tp[-1]:
            return cls(sweep, "unreachable")
        cutoff, is_met = _best_cutoff(sweep, goal)
        status: Status = "few-objects" if sweep.tp[cutoff] < FEW_OBJECTS else "ok"
        return cls(sweep, status if is_met else "unreachable", short_threshold(sweep, cutoff))

    @property
    def to_deploy(self) -> float:
        """The threshold, or where no detection is right one that keeps them all."""
        return float(self.sweep.scores.min(initial=0)) if self.threshold is None else self.threshold

    @property
    def counts(self) -> Counts | None:
        return None if self.threshold is None else self.sweep.at(self.threshold)

    def to_json(self) -> dict[str, Any]:
        counts = self.counts
        return {
            "status": self.status,
            "threshold": self.threshold,
            "objects": self.sweep.objects,
            "counts": counts and counts.to_json(),
            "log_average_miss_rate": defined(self.sweep.log_average_miss_rate),
        }


def _best_cutoff(sweep: Sweep, goal: Goal) -> tuple[int, bool]:
    """Return the best cutoff that meets the goal, or else the closest, and whether it does meet it."""
    if goal.kind == "f-score":
        return int(sweep.f_score(goal.value).argmax()), True
    required, merit = sweep.precision, sweep.recall
    if goal.kind == "recall":
        required, merit = merit, required
    least, highest = goal.value - SLACK, float(required.max())
    allowed = (required >= min(least, highest)) & (sweep.tp > 0)
    best = np.flatnonzero(allowed & (merit == merit[allowed].max()))
    # At equal precision, more recall comes free.
    return int(best[-1 if goal.kind == "recall" else 0]), highest >= least


@dataclass(frozen=True, eq=False, repr=False)
class Thresholds:
    """The best score thresholds for a goal. A detection is kept if `score >= threshold`."""

    result: Result
    iou_index: int = 0
    goal: Goal = field(default_factory=Goal)

    @property
    def iou(self) -> float:
        return round(self.result.protocol.iou_thresholds[self.iou_index], 10)

    @cached_property
    def overall(self) -> Choice:
        """One threshold for all classes, judged by their summed counts."""
        return Choice.of(
            Sweep.of_all_classes(self.result.ranking, self.iou_index, self.result.image_count), self.goal
        )

    @cached_property
    def classes(self) -> Mapping[str, Choice]:
        """Each class's own threshold by its name."""
        sweeps = Sweep.of_each_class(self.result.ranking, self.iou_index, self.result.image_count)
        names = self.result.class_list.all_names()
        return {name: Choice.of(sweep, self.goal) for name, sweep in zip(names, sweeps, strict=True)}

    @cached_property
    def deployed(self) -> ScoreThresholds:
        """The thresholds alone, as `save` writes them."""
        own = {
            name: choice.threshold for name, choice in self.classes.items() if choice.threshold is not None
        }
        return ScoreThresholds(self.overall.threshold, own)

    @cached_property
    def combined(self) -> Counts:
        """The summed counts when each class uses its own threshold, or else the overall one."""
        parts = [choice.sweep.at(self.deployed.of(name)) for name, choice in self.classes.items()]
        return Counts.total(parts, self.result.image_count)

    @cached_property
    def image_curve(self) -> Curve:
        """Whole images, ranked by their top scores. One without a detection has the score -inf."""
        matches = self.result.ranking.matches
        wanted, judged = matches.object_counts[0], matches.status < setup.Status.FILTERED.value
        objects = matches.object_image[wanted], matches.object_image[~wanted]
        return flagged_images(self.result.image_count, *objects, matches.image[judged], matches.score[judged])

    @property
    def images(self) -> Cutoff:
        """The counts over whole images, each flagged if the overall threshold keeps any detection in it."""
        return at_threshold(self.image_curve, self.overall.to_deploy)

    @property
    def images_at_best(self) -> Cutoff:
        """The same at the threshold that gets the most images right."""
        curve = self.image_curve
        return best_accuracy(curve, cutoffs=int(np.isfinite(curve.scores).sum()))

    @property
    def ladder(self) -> Mapping[float, Counts]:
        """The overall counts at each tenth, or at even steps if the scores do not lie from 0 to 1."""
        sweep = self.overall.sweep
        low, high = sweep.scores.min(initial=0), sweep.scores.max(initial=1)
        steps = (shortened(step, 3) for step in even_steps(low, high, 10)[:-1])
        return {step: sweep.at(step) for step in steps}

    @recording_reads()
    def save(self, path: PathLike) -> None:
        """Write the JSON file that `boxscore.read_thresholds` reads. It replaces only another such file."""
        note_inputs([self.result.dataset])
        about = {"protocol": self.result.protocol.name, "iou": self.iou, "goal": asdict(self.goal)}
        statuses = {name: choice.status for name, choice in self.classes.items() if choice.status != "ok"}
        self.deployed.save(path, about | {"default_status": self.overall.status, "class_statuses": statuses})

    def to_json(self) -> dict[str, Any]:
        """Return the object that `boxscore thresholds` prints as JSON."""
        return {
            "format_version": FORMAT_VERSION,
            "protocol": self.result.protocol.settings(),
            "iou": self.iou,
            "goal": asdict(self.goal),
            "overall": self.overall.to_json(),
            "classes": [{"name": name, **choice.to_json()} for name, choice in self.classes.items()],
            "combined": self.combined.to_json(),
            "images": self.images.to_json(),
            "images_at_best": self.images_at_best.to_json(),
            "ladder": [{"threshold": step, **counts.to_json()} for step, counts in self.ladder.items()],
            "warnings": list(self.result.warnings),
        }

    def __repr__(self) -> str:
        return f"<Thresholds for {self.goal.kind} {self.goal.value:g}: {self.overall.threshold} overall>"

    def __str__(self) -> str:
        from boxscore.render.terminal import as_text
        from boxscore.render.thresholds import thresholds_summary

        return as_text(thresholds_summary(self), self.result.warnings, self.result.doubts)

    def _repr_html_(self) -> str:
        from boxscore.render.notebook import analysis_html

        return analysis_html(self)
