"""`Result`: the scores of one evaluation, and the way to everything behind them."""

import math
import typing
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from boxscore._util.errors import InputError
from boxscore._util.numbers import number
from boxscore._util.wording import format_list
from boxscore.engine.accumulation import Ranking, Totals
from boxscore.engine.curves import Curve
from boxscore.engine.logger_keys import class_keys, metric_keys
from boxscore.engine.metrics import summarise
from boxscore.engine.verdicts import Verdicts, in_source_order, judge
from boxscore.protocols.rules import Protocol
from boxscore.tables.catalogues import Classes, Key
from boxscore.tables.dataset import Dataset

if TYPE_CHECKING:
    import pandas
    import pyarrow

FORMAT_VERSION = 1
TableKind = Literal["detections", "objects", "images"]


class Curves(typing.Protocol):
    def curve(self, label: int, threshold: int = 0, area: int = 0) -> Curve: ...


@dataclass(frozen=True, eq=False)
class ClassResult:
    """One class. The counts hold at the first IoU threshold, for all scores."""

    name: str
    id: Key
    ap: float
    """The mean over the IoU thresholds; NaN for a class without objects."""
    ap_by_iou: Mapping[float, float] = field(repr=False)
    objects: int
    detections: int
    """All of the class's detections, ignored ones included."""
    tp: int
    fp: int
    fn: int
    _result: "Result" = field(repr=False)
    _label: int = field(repr=False)

    def curve(self, iou: float | None = None) -> Curve:
        """Return the precision-recall curve at one of the protocol's thresholds, by default the first."""
        return self._result.curves.curve(self._label, self._result.threshold_index(iou))

    def to_dict(self) -> dict[str, Any]:
        names = ("name", "id", "ap", "objects", "detections", "tp", "fp", "fn")
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Result:
    """How good the detections are under a protocol. All scores run from 0 to 1; NaN means undefined."""

    protocol: Protocol
    class_list: Classes
    image_count: int
    totals: Totals
    curves: Curves
    dataset: Dataset | None = None
    """The paired tables, unless they were only ever seen in batches or shards."""
    sized: bool = True
    """Whether areas in pixels are known."""
    assumptions: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    """Those of the warnings that put the number in doubt."""
    as_is: bool = False
    """Whether the input was to be scored despite any evidence that it is misread."""

    @cached_property
    def metrics(self) -> Mapping[str, float]:
        """The protocol's metrics by name, the headline first."""
        frequencies = self.class_list.frequencies
        return summarise(
            self.totals, self.protocol, self.curves.curve, frequencies=frequencies, sized=self.sized
        )

    @property
    def map(self) -> float:
        """The protocol's headline number."""
        return next(iter(self.metrics.values()))

    def lower_is_better(self, metric: str | None = None) -> bool:
        """Tell whether a metric, by default the headline, is one such as a miss rate."""
        first = self.protocol.metrics[0]
        return any(
            each.lower_is_better for each in self.protocol.metrics if each.name == (metric or first.name)
        )

    @property
    def headline(self) -> str:
        """What `map` is called: `mAP`, or else the first metric's own name."""
        return "mAP" if self.protocol.metrics[0].measure == "ap" else next(iter(self.metrics))

    @cached_property
    def classes(self) -> Mapping[str, ClassResult]:
        """Each class's result by its name."""
        totals = self.totals
        counts = totals.objects[0], totals.detections, totals.hits[0, :, 0], totals.counted[0, :, 0]
        columns = zip(
            self.class_list.all_names(),
            totals.ap[0].mean(axis=1).tolist(),
            totals.ap[0].tolist(),
            *(column.astype(int).tolist() for column in counts),
            strict=True,
        )
        ious = [round(iou, 10) for iou in self.protocol.iou_thresholds]
        return {
            name: ClassResult(
                name=name,
                id=self.class_list.keys[label],
                ap=ap,
                ap_by_iou=dict(zip(ious, aps, strict=True)),
                objects=objects,
                detections=detections,
                tp=hits,
                fp=counted - hits,
                fn=objects - hits,
                _result=self,
                _label=label,
            )
            for label, (name, ap, aps, objects, detections, hits, counted) in enumerate(columns)
        }

    @property
    def ranking(self) -> Ranking:
        """Every detection's outcomes, ranked by class."""
        if not isinstance(self.curves, Ranking):
            raise InputError("A result from a cluster keeps no outcome for each detection.")
        return self.curves

    @property
    def tables(self) -> Dataset:
        """The paired truth and detections."""
        if self.dataset is None:
            raise InputError(
                "This result was built from batches or shards and keeps no boxes. Use `evaluate`, "
                "or in a loop `keep=True`."
            )
        return self.dataset

    def threshold_index(self, iou: float | None) -> int:
        """Return the position of `iou` among the protocol's thresholds; 0 for None."""
        index = 0 if iou is None else self.protocol.threshold_index(iou)
        if index is None:
            used = format_list([f"{threshold:g}" for threshold in self.protocol.iou_thresholds], 12)
            raise InputError(f"IoU {iou:g} is not among this evaluation's thresholds: {used}.")
        return index

    def verdicts(self, iou: float | None = None) -> Verdicts:
        """Return the verdict on every detection and object, in the order of their sources."""
        return in_source_order(judge(self.tables, self.ranking, self.threshold_index(iou)), self.tables)

    def to_dict(self, prefix: str = "", *, per_class: bool = True) -> dict[str, float]:
        """Return a flat mapping for loggers: the metrics, and `class_AP/<name>` for each class with objects.

        Names are changed as far as MLflow and TensorBoard need, so `AR@300` becomes `AR_300`, and no two
        share a key. The prefix is used as it is.
        """
        keys = metric_keys(self.metrics)
        flat = {keys[name]: value for name, value in self.metrics.items()}
        if per_class:
            # Classes without objects take part, so that a key does not depend on which images were scored.
            keys = class_keys(self.classes)
            flat |= {keys[name]: scores.ap for name, scores in self.classes.items() if scores.objects}
        return {prefix + name: value for name, value in flat.items()}

    def table(
        self, kind: TableKind, *, iou: float | None = None, score: float | None = None
    ) -> "pyarrow.Table":
        """Return what became of every detection, object or image, with its attributes.

        Args:
            kind: Which rows. Detections and objects stand in the order of their source, all of them.
            iou: One of the protocol's thresholds, by default the first.
            score: Ignore the detections below this. By default all count.

        >>> from boxscore import evaluate
        >>> result = evaluate("examples/shapes/truth.json", "examples/shapes/sharp.json")
        >>> result.table("images").column_names[:8]
        ['image', 'width', 'height', 'objects', 'detections', 'tp', 'fp', 'fn']
        """
        from boxscore.analysis.outcomes.columns import Outcomes
        from boxscore.analysis.outcomes.tables import outcome_table

        place = self.threshold_index(iou), None if score is None else number("score", score)
        if place not in self._last_outcomes:
            self._last_outcomes.clear()
            self._last_outcomes[place] = Outcomes.of(self, *place)
        return outcome_table(self._last_outcomes[place], kind)

    @cached_property
    def _last_outcomes(self) -> dict[object, Any]:
        """The three tables are mostly asked for together."""
        return {}

    def to_frame(
        self,
        kind: TableKind | Literal["classes"] = "classes",
        *,
        iou: float | None = None,
        score: float | None = None,
    ) -> "pandas.DataFrame":
        """Return a pandas data frame with a row for each class, or else one of the `table`s."""
        import pandas

        if kind != "classes":
            from boxscore.analysis.outcomes.tables import as_frame

            return as_frame(self.table(kind, iou=iou, score=score))
        if iou is not None or score is not None:
            raise InputError("`iou` and `score` are for the tables of detections, objects and images.")

        # pandas keeps text as UTF-8, in which a lone surrogate cannot be written.
        names = {name: name.encode(errors="backslashreplace").decode() for name in self.classes}
        rows = (scores.to_dict() for scores in self.classes.values())
        return pandas.DataFrame(
            [row | {key: names.get(row[key], row[key]) for key in ("name", "id")} for row in rows]
        )

    def to_json(self) -> dict[str, Any]:
        """Return the object that `boxscore eval` prints as JSON, with None for what is undefined."""
        return {
            "format_version": FORMAT_VERSION,
            "protocol": self.protocol.settings(),
            "map": defined(self.map),
            "metrics": {name: defined(value) for name, value in self.metrics.items()},
            "images": self.image_count,
            "classes": [scores.to_dict() | {"ap": defined(scores.ap)} for scores in self.classes.values()],
            "assumptions": list(self.assumptions),
            "warnings": list(self.warnings),
            "doubts": list(self.doubts),
            "as_is": self.as_is,
        }

    def __repr__(self) -> str:
        return f"<Result {self.protocol.name}: {self.headline} {self.map:.4f} on {self.image_count} images>"

    def __str__(self) -> str:
        from boxscore.render.summary import summary
        from boxscore.render.terminal import as_text

        return as_text(summary(self), self.warnings, self.doubts)

    def _repr_html_(self) -> str | None:
        from boxscore.render.notebook import result_html

        return result_html(self)


def defined(value: float) -> float | None:
    """Return None for NaN, which JSON cannot hold."""
    return None if math.isnan(value) else value
