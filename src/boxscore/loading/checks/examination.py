"""All the checks in order. Each goes on from what the earlier ones mended, so that one run finds all."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from boxscore._util.errors import InputError
from boxscore.loading.checks import layouts
from boxscore.loading.checks.classes import ClassCheck, Votes
from boxscore.loading.checks.completeness import cap_problems, coverage_problems, score_problems
from boxscore.loading.checks.duplicates import duplicate_problems
from boxscore.loading.checks.fit import protocol_problems
from boxscore.loading.checks.problems import Problem, Suspicion, boxes_flag
from boxscore.loading.checks.resizing import by_resizing
from boxscore.loading.checks.sample import Gain, Sample
from boxscore.loading.checks.units import as_normalised, holds_fractions, in_likely_units, unit_suspicions
from boxscore.loading.checks.values import finite_rows, value_problems
from boxscore.loading.pairing import Pairing
from boxscore.protocols.rules import Protocol
from boxscore.tables.catalogues import Key
from boxscore.tables.dataset import Dataset
from boxscore.tables.naming import ImagesBy
from boxscore.tables.objects import Detections, Table, Truth
from boxscore.tables.scaling import is_normalised
from boxscore.tables.selection import with_images

# Objects in the sample that every run looks at, and in the one for classes that look wrong in it.
FIRST_LOOK = 400
SECOND_LOOK = 8000


@dataclass(frozen=True, eq=False)
class Examination:
    """Pairs tables as the user asked, and says what is wrong with them."""

    protocol: Protocol
    given_flags: Collection[str] = ()
    images_by: ImagesBy | None = None
    class_table: Mapping[Key, Key] = field(default_factory=dict)
    listed_images: Collection[Key] | None = None

    def of_table(self, table: Table) -> list[Problem]:
        """Check truth or detections by themselves, whatever the protocol."""
        finite = finite_rows(table)
        suspicions = [*unit_suspicions(finite)] or [*layouts.by_bounds(finite)]
        return [*self._judged(suspicions), *value_problems(table), *duplicate_problems(finite, finite)]

    def of_values(self, detections: Detections) -> list[Problem]:
        return list(value_problems(detections))

    def of(self, truth: Truth, detections: Detections) -> tuple[Dataset | None, list[Problem]]:
        """Return the paired tables, which are fit to score only if no problem is fatal, and the problems."""
        dataset, problems = self.of_reading(truth, detections)
        return dataset, [*problems, *(() if dataset is None else protocol_problems(dataset, self.protocol))]

    def of_reading(self, truth: Truth, detections: Detections) -> tuple[Dataset | None, list[Problem]]:
        """Do the same without asking whether the protocol suits the truth."""
        if faults := [*value_problems(truth), *self.of_values(detections)]:
            truth, detections = finite_rows(truth), finite_rows(detections)
        problems = []
        if self.protocol.iou_type == "bbox":
            if not faults and self._both_hold_fractions(truth, detections):
                truth, detections = as_normalised(truth), as_normalised(detections)
            problems = self._judged([*unit_suspicions(truth), *unit_suspicions(detections)])
        if any(problem.fatal for problem in problems):
            truth, detections = in_likely_units(truth), in_likely_units(detections)

        refusals: list[Problem] = []
        # Images that are not listed are to be left out anyway.
        rule = self.protocol.unknown_images
        rule = "drop" if rule == "refuse" and self.listed_images is not None else rule
        for attempt in rule, "drop":
            try:
                pairing, dataset = self.paired(truth, detections, attempt)
                # A misread layout explains negative sizes, so it comes before them.
                problems += self.of_pair(dataset, truth, detections, pairing)
                problems += coverage_problems(dataset, detections, pairing)
            except InputError as error:
                refusals.append(Problem(error.message))
            else:
                if refusals:  # Nothing is really left out.
                    dropped = pairing.image_link.warnings
                    dataset = replace(
                        dataset, warnings=tuple(w for w in dataset.warnings if w not in dropped)
                    )
                return dataset, [*refusals, *problems, *faults]
        return None, [*problems, *faults, *dict.fromkeys(refusals)]

    def _judged(self, suspicions: list[Suspicion]) -> list[Problem]:
        return [suspicion.problem(self.given_flags) for suspicion in suspicions]

    def _both_hold_fractions(self, *tables: Table) -> bool:
        """Overlaps are the same in any unit, so nothing is at stake but the sizes of objects."""
        return all(
            not len(table)
            or is_normalised(table)
            or (holds_fractions(table) and boxes_flag(table) not in self.given_flags)
            for table in tables
        ) and any(map(holds_fractions, tables))

    def paired(self, truth: Truth, detections: Detections, unknown_images: str) -> tuple[Pairing, Dataset]:
        pairing = Pairing.of(truth, detections, unknown_images, self.images_by, self.class_table)
        dataset = pairing.dataset(truth, detections)
        if self.listed_images is not None:
            dataset = with_images(dataset, self.listed_images)
        return pairing, dataset.in_common_units()

    def of_pair(
        self, dataset: Dataset, truth: Truth, detections: Detections, pairing: Pairing
    ) -> list[Problem]:
        """Look for signs of misreading in the rows of paired tables."""
        sample = Sample.of(dataset, self.protocol, FIRST_LOOK)
        confident = sample.confident
        remarks = [
            *score_problems(detections),
            *cap_problems(confident, self.protocol),
            *duplicate_problems(dataset.detections, confident),
            *duplicate_problems(dataset.truth, sample.dataset.truth),
        ]
        if not (len(dataset.truth) and len(dataset.detections)):
            return remarks

        suspicions: list[Suspicion] = []
        outside = [*layouts.by_bounds(confident), *layouts.by_bounds(sample.dataset.truth)]
        if outside or not sample.looks_right():
            if found := layouts.by_overlap(sample, dataset) or by_resizing(sample, dataset):
                dataset, suspicion = found
                suspicions.append(suspicion)
                sample = Sample.of(dataset, self.protocol, FIRST_LOOK)
            else:
                suspicions += outside or self._other_images(sample, truth, detections, pairing.images_by)
        has_strays = len(pairing.classes) > len(truth.classes)
        if not self.protocol.class_agnostic and (has_strays or not Votes.of(sample).look_right()):
            votes = Votes.of(Sample.of(dataset, self.protocol, SECOND_LOOK))
            suspicions += ClassCheck(votes, detections, pairing).suspicions()
        return self._judged(suspicions) + remarks

    def _other_images(
        self, sample: Sample, truth: Truth, detections: Detections, way: ImagesBy
    ) -> Iterator[Suspicion]:
        """Ids can be both the truth's ids and its pictures' names, of different images."""
        if not truth.images.file_names or sample.share_of_hits > 0.25:
            return
        other: ImagesBy = "id" if way == "name" else "name"
        try:
            dataset = replace(self, images_by=other).paired(truth, detections, "drop")[1]
        except InputError:
            return
        rival = Sample.of(dataset, self.protocol, FIRST_LOOK).overlaps
        # The two samples hold different detections, so they are compared rank by rank.
        count = min(len(rival), len(sample.overlaps))
        if gain := Gain.of(np.sort(sample.overlaps[:count]), np.sort(rival[:count])):
            yield Suspicion(
                f"{detections.source.name}: its images are paired with the truth's by {way}, but seem to "
                f"pair by {other}: {gain.evidence}.",
                f"Pass --pair-images {other}.",
                "--pair-images",
                way,
                gain.strong,
            )
