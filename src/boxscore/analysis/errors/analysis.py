"""`Errors`: all error analyses of one result."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from boxscore.analysis.errors.calibration import Calibration
from boxscore.analysis.errors.confusion import Confusion
from boxscore.analysis.errors.costs import Costs
from boxscore.analysis.errors.evidence import Evidence
from boxscore.analysis.errors.images import ImageErrors
from boxscore.analysis.errors.label_mistakes import LabelMistakes
from boxscore.analysis.errors.types import ErrorType, ErrorTypes
from boxscore.analysis.thresholds import Thresholds
from boxscore.engine.result import Result, defined

FORMAT_VERSION = 1
_OF_A_SUBSET = ("map", "metrics", "images", "classes")


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Errors:
    """A detector's mistakes at one IoU threshold. Each part is computed when it is first read."""

    result: Result
    iou_index: int
    background_iou: float
    bins: int
    given_score: float | None
    subsets: Mapping[str, Result]

    @property
    def iou(self) -> float:
        return round(self.result.protocol.iou_thresholds[self.iou_index], 10)

    @cached_property
    def best_f1(self) -> Thresholds:
        return Thresholds(self.result, self.iou_index)

    @cached_property
    def score(self) -> float:
        """The threshold for `confusion` and `images`: the given one, else that of the best overall F1."""
        if self.given_score is not None:
            return self.given_score
        return self.best_f1.overall.to_deploy

    @cached_property
    def types(self) -> ErrorTypes:
        return ErrorTypes.of(self._evidence, self.background_iou)

    @cached_property
    def costs(self) -> Costs:
        return Costs.of(self.result, self.iou_index, self._evidence, self.types)

    @cached_property
    def confusion(self) -> Confusion:
        return Confusion.of(self._evidence, self.score)

    @cached_property
    def calibration(self) -> Calibration | None:
        """None if the scores do not lie from 0 to 1."""
        return Calibration.of(self.result.ranking, self.iou_index, self.bins)

    @cached_property
    def images(self) -> ImageErrors:
        return ImageErrors.of(self.result, self.iou_index, self.score)

    @cached_property
    def label_mistakes(self) -> LabelMistakes:
        return LabelMistakes.of(self._evidence)

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence.of(self.result, self.iou_index)

    def to_json(self, top: int = 10) -> dict[str, Any]:
        """Return the object that `boxscore errors` prints as JSON, with `top` images and label mistakes."""
        costs, kinds = self.costs, [kind.name for kind in ErrorType]
        by_class = (
            self.result.class_list.all_names(),
            self.types.class_counts.T.tolist(),
            costs.by_class.T.tolist(),
        )
        return {
            "format_version": FORMAT_VERSION,
            "protocol": self.result.protocol.settings(),
            "iou": self.iou,
            "background_iou": self.background_iou,
            "score": self.score,
            "ap": defined(costs.base),
            "counts": self.types.counts,
            "costs": {kind: defined(cost) for kind, cost in costs.by_type.items()},
            "false_positive_cost": defined(costs.false_positives),
            "false_negative_cost": defined(costs.false_negatives),
            "classes": [
                {
                    "name": name,
                    "counts": dict(zip(kinds, counts, strict=True)),
                    "costs": dict(zip(kinds, map(defined, gains), strict=True)),
                }
                for name, counts, gains in zip(*by_class, strict=True)
            ],
            "confusion": self.confusion.to_json(),
            "calibration": self.calibration and self.calibration.to_json(),
            "worst_images": self.images.worst(top),
            "label_mistake_count": self.label_mistakes.likely,
            "label_mistakes": [asdict(mistake) for mistake in self.label_mistakes.likeliest(top)],
            "subsets": [
                {"name": name} | {key: value for key, value in part.to_json().items() if key in _OF_A_SUBSET}
                for name, part in self.subsets.items()
            ],
            "warnings": list(self.result.warnings),
        }

    def __repr__(self) -> str:
        return f"<Errors at IoU {self.iou:g} of {self.result!r}>"

    def __str__(self) -> str:
        from boxscore.render.errors import errors_summary
        from boxscore.render.terminal import as_text

        return as_text(errors_summary(self), self.result.warnings, self.result.doubts)

    def _repr_html_(self) -> str:
        from boxscore.render.notebook import analysis_html

        return analysis_html(self)
