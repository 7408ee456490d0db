"""`Mistakes`: the false positives and the missed objects at one score, each with both of its sides."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from boxscore._util.arrays import Bools, Rows
from boxscore._util.errors import InputError, unknown_name
from boxscore._util.files import PathLike
from boxscore._util.reads import recording_reads
from boxscore.analysis.errors.label_mistakes import LabelMistakes
from boxscore.analysis.errors.types import NO_ERROR, ErrorType
from boxscore.analysis.outcomes import cells
from boxscore.analysis.outcomes.columns import Outcomes, Side
from boxscore.analysis.outcomes.conditions import Entries, meeting
from boxscore.analysis.outcomes.rows import source_rows
from boxscore.analysis.outcomes.tables import with_description
from boxscore.engine.result import Result
from boxscore.engine.verdicts import Verdict
from boxscore.loading.checks.problems import warn_of
from boxscore.tables.inputs import note_inputs
from boxscore.tables.repeats import check_repeats

if TYPE_CHECKING:
    import pandas

FORMAT_VERSION = 1
TYPES = (*(kind.name for kind in ErrorType), "FP", "FN")
REVIEWED = 100
"""How many suspects a review holds by default."""
_OTHER_NAMES = {
    "wrong-class": "Cls",
    "class": "Cls",
    "badly-placed": "Loc",
    "misplaced": "Loc",
    "duplicate": "Dupe",
    "background": "Bkg",
    "unlabelled": "Bkg",
    "missed": "Miss",
    "false-positive": "FP",
    "false-negative": "FN",
}
# The error type that chooses each kind of label mistake.
_TYPES_OF_DOUBTS = np.array([ErrorType.Cls, ErrorType.Loc, ErrorType.Bkg], np.int8)


@dataclass(frozen=True)
class Filters:
    """What a mistake must meet to be listed. One that is empty lets all through."""

    classes: Collection[str] = ()
    types: Collection[str] = ()
    taken_for: Collection[str] = ()
    where: Mapping[str, Any] = field(default_factory=dict)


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
    filters: Filters = field(default_factory=Filters)
    pictures: Path | None = None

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
        of_detections = _at(self.result.tables.detections.image, self.detections)
        return np.where(self.objects >= 0, _at(self.result.tables.truth.image, self.objects), of_detections)

    @cached_property
    def true_labels(self) -> Rows:
        return _at(self.result.tables.truth.label, self.objects)

    @cached_property
    def detected_labels(self) -> Rows:
        return _at(self.result.tables.detections.label, self.detections)

    @cached_property
    def labels(self) -> Rows:
        """The class that each counts against: the detected one, and for a `Miss` the true one."""
        return np.where(self.errors == ErrorType.Miss.value, self.true_labels, self.detected_labels)

    def chosen(self, filters: Filters, pictures: Path | None) -> Self:
        """Keep those that meet the filters."""
        every = replace(self, filters=filters, pictures=pictures)
        return every._take(every._meet_filters())

    def first(self, count: int | None) -> Self:
        """Return so many of the surest, or all for None."""
        return self._take(slice(_checked_count(count)))

    def suspects(self, top: int | None = None) -> LabelMistakes:
        """Return the likely label mistakes that meet the filters, the most suspect first.

        They are found at all scores, unless one was given.
        """
        every = Outcomes.of(self.result, self.outcomes.iou_index)
        found = LabelMistakes.of(every.evidence)
        as_mistakes = replace(
            self,
            outcomes=every,
            errors=_TYPES_OF_DOUBTS[found.kinds],
            detections=found.rows,
            objects=found.objects,
        )
        kept = as_mistakes._meet_filters()
        if self.score_is_given:
            kept &= self.outcomes.evidence.wrong[found.rows]
        return found.take(np.flatnonzero(kept)[: _checked_count(top)])

    def _take(self, places: Bools | slice) -> Self:
        return replace(
            self, errors=self.errors[places], detections=self.detections[places], objects=self.objects[places]
        )

    def _meet_filters(self) -> Bools:
        filters = self.filters
        kept = self._of_classes_and_types()
        if filters.taken_for:
            kept &= self.errors == ErrorType.Cls.value
            kept &= self._among(self.detected_labels, filters.taken_for)
        entries = Entries(self.images, self.objects, self.detections)
        for name, wanted in filters.where.items():
            kept &= meeting(self.outcomes, entries, name, wanted, self.pictures)
        return kept

    def _of_classes_and_types(self) -> Bools:
        """A class may be on either side, unless the type or `taken_for` says which."""
        filters, objects = self.filters, self.outcomes.objects
        is_true = self._among(self.true_labels, filters.classes)
        is_detected = is_true if filters.taken_for else self._among(self.detected_labels, filters.classes)
        if not filters.types:
            return is_true | is_detected
        is_false = _at(self.outcomes.detections.verdict, self.detections) == Verdict.FP.value
        is_unfound = _at(objects.verdict, self.objects) == Verdict.FN.value
        # Several false positives may point to one object, which is still missed only once.
        is_closest = _at(objects.partner, self.objects) == self.detections
        by_type = {kind.name: (self.errors == kind.value) & (is_true | is_detected) for kind in ErrorType}
        by_type |= {"FP": is_false & is_detected, "FN": is_unfound & is_closest & is_true}
        kept: Bools = np.any([by_type[_type_called(name)] for name in filters.types], axis=0)
        return kept

    def _among(self, labels: Rows, names: Collection[str]) -> Bools:
        """Flag the labels of some classes, or all if none is named."""
        known, wanted = self.result.class_list.all_names(), list(map(str, names))
        for name in wanted:
            if name not in known:
                raise unknown_name("class", name, known)
        return np.isin(labels, [label for label, name in enumerate(known) if name in wanted]) | (not wanted)

    @property
    def counts(self) -> dict[str, int]:
        return {kind.name: int(np.count_nonzero(self.errors == kind.value)) for kind in ErrorType}

    @cached_property
    def table(self) -> pa.Table:
        """A row for each, with the attributes of its image, its object and its detection."""
        tables, objects, detections = self.result.tables, self.outcomes.objects, self.outcomes.detections
        check_repeats(tables.truth, self.images, np.maximum(self.true_labels, self.detected_labels))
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
        return with_description(cells.table_of(fixed, self._attributes()), self.outcomes, "mistakes")

    def _attributes(self) -> cells.Columns:
        """A flat table repeats its images' attributes in each row, and those are listed once."""
        tables = self.result.tables
        of_images = cells.attribute_columns(tables.images.attributes, self.images)
        columns = of_images
        for table, rows in (tables.truth, self.objects), (tables.detections, self.detections):
            own = cells.attribute_columns(table.attributes, rows)
            own = {name: column for name, column in own.items() if name not in of_images}
            columns = cells.with_columns(columns, own, "detected_")
        return columns

    def to_frame(self) -> "pandas.DataFrame":
        return self.table.to_pandas().astype({"object": "Int64", "detection": "Int64"})

    @recording_reads()
    def save(self, path: PathLike) -> None:
        """Write `.csv`, `.parquet` or `.jsonl`. It replaces only another list of mistakes."""
        from boxscore.analysis.outcomes.files import write_mistakes

        note_inputs([self.result.dataset])
        write_mistakes(self.table, path)

    def save_crops(self, folder: PathLike, images: PathLike | None = None) -> list[Path]:
        """Draw each mistake enlarged, as `CLASS/TYPE/NAME.jpg` in a folder. Return the files.

        `images` is the folder of pictures, unless `mistakes` was given it. A picture that is missing or of
        another shape is left out, with an `InputWarning`. Only earlier crops are replaced.
        """
        from boxscore.render.pictures import CROPS, save_drawn

        drawn = save_drawn(self, CROPS, folder, self._pictures(images))
        warn_of(drawn.warnings)
        return drawn.paths

    def save_pictures(self, folder: PathLike, images: PathLike | None = None) -> list[Path]:
        """As `save_crops`, but draw each image whole, with all its mistakes of one class and type."""
        from boxscore.render.pictures import WHOLE_PICTURES, save_drawn

        drawn = save_drawn(self, WHOLE_PICTURES, folder, self._pictures(images))
        warn_of(drawn.warnings)
        return drawn.paths

    def save_review(self, path: PathLike, images: PathLike | None = None, top: int | None = REVIEWED) -> int:
        """Write the `top` `suspects` for Label Studio (`.json`) or CVAT (`.xml`). Return how many.

        `images` gives the pictures' names and sizes. Only an earlier review is replaced.
        """
        from boxscore.render.review import save_review

        return save_review(self, path, top, self._pictures(images)).suspects

    def _pictures(self, given: PathLike | None) -> Path | None:
        return self.pictures if given is None else Path(given).expanduser()

    def to_json(self, top: int | None = None) -> dict[str, Any]:
        """Return the object that `boxscore mistakes` prints as JSON."""
        return {
            "format_version": FORMAT_VERSION,
            "protocol": self.result.protocol.settings(),
            "iou": self.outcomes.iou,
            "score": self.outcomes.score,
            "counts": self.counts,
            "mistakes": cells.json_rows(self.first(top).table),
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
    """Look rows up in a column, with a `gap` for -1."""
    return np.where(rows >= 0, column[rows], np.array(gap)) if len(column) else np.full(len(rows), gap)


def _checked_count(count: int | None) -> int | None:
    if count is not None and not (isinstance(count, int | np.integer) and count >= 0):
        raise InputError(f"The number of mistakes must be a whole number from 0 up, not {count!r:.60}.")
    return count


def _type_called(name: str | ErrorType) -> str:
    spelling = name.name if isinstance(name, ErrorType) else str(name)
    by_spelling = {kind.lower(): kind for kind in TYPES} | _OTHER_NAMES
    if (kind := by_spelling.get(spelling.lower().replace("_", "-").replace(" ", "-"))) is None:
        raise unknown_name("type of mistake", name, TYPES)
    return kind


def _side_columns(side: Side, rows: Rows, name: str, prefix: str) -> cells.Columns:
    corners = np.full((len(rows), 4), np.nan)
    corners[rows >= 0] = side.outlines.upright(side.table, rows[rows >= 0])
    return {
        name: cells.positions_or_null(source_rows(side.table, rows)),
        **cells.corner_columns(corners, prefix),
    }
