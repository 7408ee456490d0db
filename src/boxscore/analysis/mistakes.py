"""`Mistakes`: the false positives and the missed objects at one score, each with both of its sides."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from boxscore._util.arrays import Bools, Rows
from boxscore._util.errors import unknown_name
from boxscore._util.files import PathLike
from boxscore._util.reads import recording_reads
from boxscore.analysis.errors.types import NO_ERROR, ErrorType
from boxscore.analysis.outcomes import cells
from boxscore.analysis.outcomes.columns import Outcomes, Side
from boxscore.analysis.outcomes.conditions import meeting
from boxscore.analysis.outcomes.tables import source_rows, with_description
from boxscore.engine.result import Result
from boxscore.engine.verdicts import Verdict
from boxscore.tables.inputs import note_inputs

if TYPE_CHECKING:
    import pandas

FORMAT_VERSION = 1
TYPES = (*(kind.name for kind in ErrorType), "FP", "FN")
_OTHER_NAMES = {
    "wrong-class": "Cls",
    "class": "Cls",
    "badly-placed": "Loc",
    "duplicate": "Dupe",
    "background": "Bkg",
    "missed": "Miss",
    "false-positive": "FP",
    "false-negative": "FN",
}


@dataclass(frozen=True, eq=False, repr=False)
class Mistakes:
    """A false positive and the object that it failed to find are one mistake. The surest come first."""

    outcomes: Outcomes
    errors: NDArray[np.int8]
    """Each one's `ErrorType`."""
    detections: Rows
    """Its row of `result.tables.detections`, else -1. A `Miss` has the one that found it below the score."""
    objects: Rows
    """Its row of `result.tables.truth`, else -1."""
    score_is_given: bool

    @classmethod
    def of(cls, outcomes: Outcomes, *, score_is_given: bool) -> Self:
        found, objects = outcomes.detections, outcomes.objects
        wrong = np.flatnonzero(found.error != NO_ERROR)
        wrong = wrong[np.argsort(-outcomes.result.tables.detections.score[wrong], kind="stable")]
        missed = np.flatnonzero(objects.error == ErrorType.Miss.value)
        return cls(
            outcomes,
            np.append(found.error[wrong], objects.error[missed]),
            np.append(wrong, objects.partner[missed]),
            np.append(found.partner[wrong], missed),
            score_is_given,
        )

    def __len__(self) -> int:
        return len(self.errors)

    @property
    def result(self) -> Result:
        return self.outcomes.result

    @cached_property
    def images(self) -> Rows:
        """Each one's position in `result.tables.images`."""
        tables = self.result.tables
        of_objects, of_detections = (
            _at(tables.truth.image, self.objects),
            _at(tables.detections.image, self.detections),
        )
        return np.where(self.objects >= 0, of_objects, of_detections)

    @cached_property
    def true_labels(self) -> Rows:
        return _at(self.result.tables.truth.label, self.objects)

    @cached_property
    def detected_labels(self) -> Rows:
        return _at(self.result.tables.detections.label, self.detections)

    def chosen(
        self,
        classes: Collection[str],
        types: Collection[str],
        taken_for: Collection[str],
        where: Mapping[str, Any],
        pictures: Path | None,
    ) -> Self:
        """Keep those that meet every filter that is not empty."""
        is_true, is_detected = (
            np.isin(labels, self._labels(classes)) | (not classes)
            for labels in (self.true_labels, self.detected_labels)
        )
        is_false = _at(self.outcomes.detections.verdict, self.detections) == Verdict.FP.value
        is_unfound = (_at(self.outcomes.objects.verdict, self.objects) == Verdict.FN.value) & (
            _at(self.outcomes.objects.partner, self.objects) == self.detections
        )
        of_class = is_true if taken_for else is_true | is_detected
        by_type = {kind.name: (self.errors == kind.value) & of_class for kind in ErrorType}
        by_type |= {"FP": is_false & (of_class if taken_for else is_detected), "FN": is_unfound & is_true}
        kept: Bools = np.any([by_type[_type_called(name)] for name in types], axis=0) if types else of_class
        if taken_for:
            kept &= (self.errors == ErrorType.Cls.value) & np.isin(
                self.detected_labels, self._labels(taken_for)
            )
        for name, wanted in where.items():
            kept &= meeting(self.outcomes, name, wanted, pictures, self.images, self.objects, self.detections)
        return replace(
            self, errors=self.errors[kept], detections=self.detections[kept], objects=self.objects[kept]
        )

    def _labels(self, names: Collection[str]) -> list[int]:
        labels = {name: label for label, name in enumerate(self.result.class_list.all_names())}
        for name in set(map(str, names)) - labels.keys():
            raise unknown_name("class", name, labels)
        return [labels[str(name)] for name in names]

    @property
    def counts(self) -> dict[str, int]:
        return dict(zip(TYPES, np.bincount(self.errors, minlength=len(ErrorType)).tolist(), strict=False))

    @cached_property
    def table(self) -> pa.Table:
        """A row for each, with the attributes of its image, its object and its detection."""
        tables, objects, detections = self.result.tables, self.outcomes.objects, self.outcomes.detections
        names = cells.texts(tables.classes.all_names())
        fixed = {
            "error": cells.error_names(self.errors),
            "image": cells.picked(cells.image_names(tables.images), self.images),
            "true_class": cells.picked(names, self.true_labels),
            "detected_class": cells.picked(names, self.detected_labels),
            "score": cells.numbers(_at(tables.detections.score, self.detections, np.nan)),
            "iou": cells.numbers(_at(detections.overlap, self.detections, np.nan)),
            **_side_columns(objects, self.objects, "object", "true_"),
            **_side_columns(detections, self.detections, "detection", "detected_"),
        }
        attributes = cells.attribute_columns(tables.images.attributes, self.images)
        of_objects, of_detections = (
            {
                name: column
                for name, column in cells.attribute_columns(side.table.attributes, rows).items()
                if name not in attributes
            }
            for side, rows in ((objects, self.objects), (detections, self.detections))
        )
        attributes |= of_objects | {
            f"detected_{name}" if name in of_objects else name: column
            for name, column in of_detections.items()
        }
        return with_description(cells.table_of(fixed, attributes), self.outcomes, "mistakes")

    def to_frame(self) -> "pandas.DataFrame":
        return self.table.to_pandas().astype({"object": "Int64", "detection": "Int64"})

    @recording_reads()
    def save(self, path: PathLike) -> None:
        """Write `.csv`, `.parquet` or `.jsonl`. It replaces only another list of mistakes."""
        from boxscore.analysis.outcomes.files import write_mistakes

        note_inputs([self.result.dataset])
        write_mistakes(self.table, path)

    def to_json(self, top: int | None = None) -> dict[str, Any]:
        """Return the object that `boxscore mistakes` prints as JSON."""
        return {
            "format_version": FORMAT_VERSION,
            "protocol": self.result.protocol.settings(),
            "iou": self.outcomes.iou,
            "score": self.outcomes.score,
            "counts": self.counts,
            "mistakes": self.table.slice(0, top).to_pylist(),
            "warnings": list(self.result.warnings),
        }

    def __repr__(self) -> str:
        return f"<Mistakes: {len(self):,} at scores from {self.outcomes.score}>"

    def __str__(self) -> str:
        from boxscore.render.mistakes import mistakes_summary
        from boxscore.render.terminal import as_text

        return as_text(mistakes_summary(self), self.result.warnings, self.result.doubts)

    def _repr_html_(self) -> str:
        from boxscore.render.notebook import analysis_html

        return analysis_html(self)


def _at(column: NDArray[Any], rows: Rows, gap: float = -1) -> NDArray[Any]:
    return np.where(rows >= 0, column[rows], np.array(gap)) if len(column) else np.full(len(rows), gap)


def _type_called(name: str) -> str:
    by_spelling = {kind.lower(): kind for kind in TYPES} | _OTHER_NAMES
    if (
        kind := by_spelling.get(getattr(name, "name", str(name)).lower().replace("_", "-").replace(" ", "-"))
    ) is None:
        raise unknown_name("type of mistake", name, TYPES)
    return kind


def _side_columns(side: Side, rows: Rows, name: str, prefix: str) -> cells.Columns:
    corners = np.full((len(rows), 4), np.nan)
    corners[rows >= 0] = side.outlines.upright(side.table, rows[rows >= 0])
    return {
        name: cells.positions_or_null(source_rows(side.table, rows)),
        **cells.corner_columns(corners, prefix),
    }
