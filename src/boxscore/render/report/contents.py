"""`Page`: all that the report's page shows, whether it is written to a file or served."""

import base64
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from boxscore._util.errors import InputError
from boxscore._util.floats import even_steps, shortened
from boxscore._util.messages import Message, Spelling
from boxscore._util.threads import in_parallel, run_both
from boxscore._util.wording import counted, printable
from boxscore.analysis.bootstrap import Bootstrap, Intervals
from boxscore.analysis.comparison import Comparison
from boxscore.analysis.difference import Difference
from boxscore.analysis.findings import findings
from boxscore.analysis.gallery import Gallery, leads_by_iou, telling_iou
from boxscore.analysis.slices.slices import Slice, Slices
from boxscore.api.compare import interval
from boxscore.api.errors import errors
from boxscore.api.slices import slices
from boxscore.engine.result import ClassResult, Result
from boxscore.render.charts import lines
from boxscore.render.report.numbering import Model, Numbering, has_outlines
from boxscore.render.report.parts import BLOCK, UNIT_SIDE, Parts, advice
from boxscore.render.report.paths import without_folders
from boxscore.render.report.pictures import Pictures
from boxscore.render.report.templates import filled, script, security_policy, styles
from boxscore.render.report.thumbnails import SIDE
from boxscore.render.wording import ERROR_NAMES, verdict_words
from boxscore.tables.scaling import is_normalised

MOST_BOXES_IN_A_FILE = 600_000
MOST_BOXES_SERVED = 12_000_000
MOST_PICTURES = 200
MOST_PICTURE_BYTES = 4_500_000
MOST_CLASSES = 1500
MOST_IOUS = 12
_FEWEST_SLICES, _MOST_SLICES = 5, 30


class Page:
    """The page about one result or comparison. A served one leaves its parts and pictures to the server."""

    def __init__(
        self,
        subject: Result | Comparison,
        folder: Path | None,
        intervals: Intervals | Bootstrap,
        spell: Spelling,
        *,
        served: bool,
    ) -> None:
        self._compared = subject if isinstance(subject, Comparison) else None
        self._results = [subject] if isinstance(subject, Result) else [subject.a, subject.b]
        self._served, self._spell, self._warnings = served, spell, subject.warnings
        gallery = Gallery.of(list(map(errors, self._results)))
        self._rows = Numbering.of(gallery, MOST_BOXES_SERVED if served else MOST_BOXES_IN_A_FILE)
        self.pictures = Pictures(folder, self._rows.images)

        self._leads = leads_by_iou(self._results[0], self._results[-1])
        spread = np.linspace(0, len(self._leads) - 1, MOST_IOUS - 1).round().astype(int).tolist()
        every = range(len(self._leads))
        self._ious = list(every) if len(every) <= MOST_IOUS else sorted({*spread, telling_iou(self._leads)})

        resampled = self._compared or intervals
        self._bootstrap = resampled if isinstance(resampled, Bootstrap) else resampled.bootstrap

        def estimate() -> Intervals | None:
            if isinstance(subject, Comparison):
                return None
            return intervals if isinstance(intervals, Intervals) else interval(subject, **asdict(intervals))

        # Resampling leaves the interpreter free, which the rest mostly needs.
        self._detection_count = len(self._results[-1].tables.detections)
        self.parts, self._estimates = run_both(self._analyse, estimate, self._detection_count)

        self._thumbnails: dict[int, str] = {}
        checked: Sequence[int] = range(0, len(self.pictures), len(self.pictures) // MOST_PICTURES + 1)
        damaged: Sequence[int] = ()
        if folder and not served:
            checked = self._rows.telling_images(MOST_PICTURES)
            self._thumbnails, damaged = self.pictures.small(checked, MOST_PICTURE_BYTES)
        self.picture_warnings = tuple(self.pictures.warnings(checked, damaged))

    def _analyse(self) -> Parts:
        self._slices: Slices | None = None
        self._why_no_slices = ""
        try:
            self._slices = slices(
                self._results[-1], group_by=self._bootstrap.group_by, confidence=self._bootstrap.confidence
            )
        except InputError as error:
            self._why_no_slices = Message(error.message).finding
        self._findings = findings(self._rows.models[-1].errors, slices=self._slices)
        found = self._slices.slices if self._slices else []
        count = min(max(sum(each.weak for each in found), _FEWEST_SLICES), _MOST_SLICES)
        self._listed = [each for each in found[:count] if not math.isnan(each.low)]
        return Parts(self._rows, self.pictures, self._ious, self._listed)

    def pack_opening_parts(self) -> None:
        """Pack what the page asks for first, so that this can be done while a browser starts."""
        for name in self.parts:
            if name in ("truth", "traits") or name.startswith("detections/"):
                self.parts[name]

    def html(self) -> str:
        names = [] if self._served else list(self.parts)
        packed = in_parallel(self.parts.__getitem__, names, self._detection_count)
        return filled(
            "report.html",
            **self._summary(),
            data=self._data(),
            parts={name: base64.b64encode(part).decode() for name, part in zip(names, packed, strict=True)},
            styles=styles(),
            script=script(),
            policy=security_policy(served=self._served),
        )

    def _summary(self) -> dict[str, Any]:
        """Return what the templates write out."""
        results, estimates, last = self._results, self._estimates, self._rows.models[-1].errors
        sources = [
            table.source.name for each in results for table in (each.tables.truth, each.tables.detections)
        ]
        warnings = self._warnings + (estimates.warnings if estimates else ()) + self.picture_warnings
        group_notes = drawn.groups.notes if (drawn := self._compared or estimates) else ()
        assumptions = dict.fromkeys([*(note for each in results for note in each.assumptions), *group_notes])
        classes = self._classes(lambda each: each.objects + each.fp)
        ious = [round(iou, 10) for iou in results[0].protocol.iou_thresholds]
        return {
            "results": results,
            "compared": self._compared,
            "estimates": estimates,
            "names": self._names(),
            "verdict_words": verdict_words,
            "reach_of": _reach_of,
            "images_option": self._spell("images", None),
            "warnings": without_folders((Message(each).worded(self._spell) for each in warnings), sources),
            "assumptions": without_folders(
                (Message(note).worded(self._spell) for note in assumptions), sources
            ),
            "to_find": int(results[0].totals.objects[0].sum()),
            "advice": advice(last.best_f1.overall),
            "findings": self._findings,
            "leads": dict(zip(ious, self._leads.tolist(), strict=True)),
            "telling_iou": ious[telling_iou(self._leads)],
            "strict_iou": sorted(ious[index] for index in self._ious)[len(self._ious) // 2],
            "classes": dict(list(classes.items())[:MOST_CLASSES]),
            "slices": self._slices,
            "listed_slices": self._listed,
            "cuts": list(self._cuts()),
            "left_out": without_folders(self._left_out(len(classes)), sources),
        }

    def _data(self) -> dict[str, Any]:
        """Return what the script starts from: `Settings` in `page/scripts/types.d.ts`."""
        rows, protocol = self._rows, self._results[0].protocol
        return {
            "served": self._served,
            "overlap": protocol.shape.similarity,
            "ious": [round(protocol.iou_thresholds[index], 10) for index in self._ious],
            "openingIou": self._ious.index(telling_iou(self._leads)),
            "errorNames": ERROR_NAMES,
            "classes": list(map(printable, rows.classes)),
            "presentClasses": list(self._classes(lambda each: each.objects + each.detections).values()),
            "models": list(map(_model_settings, rows.models, self._names())),
            "holdsAllImages": bool(rows.held.all()),
            "block": BLOCK * has_outlines(self._results[0]),
            "unitSide": UNIT_SIDE * is_normalised(rows.truth),
            "hasFolder": self.pictures.folder is not None,
            "pictures": dict.fromkeys(self.pictures.found, "") if self._served else self._thumbnails,
            "charts": [asdict(chart, dict_factory=_plain) for chart in self._charts()],
        }

    def _names(self) -> list[str]:
        if self._compared:
            return self._compared.names
        return [Path(self._results[0].tables.detections.source.name).absolute().name]

    def _classes(self, count: Callable[[ClassResult], int]) -> Mapping[str, int]:
        """Return the labels of the classes with a count above 0 by name, the commonest first."""
        present = [
            (-each.objects, label)
            for model in self._rows.models
            for label, each in zip(model.labels.tolist(), model.result.classes.values(), strict=True)
            if count(each)
        ]
        return {self._rows.classes[label]: label for _, label in sorted(present)}

    def _charts(self) -> Iterator[lines.LineChart]:
        last = self._rows.models[-1].errors
        if not last.result.totals.objects[0].any():
            return
        if len(self._leads) > 1:
            yield lines.ap_by_iou(*self._results)
        if not self._compared and len(last.best_f1.overall.sweep.scores):
            yield from (lines.score_sweep(last.best_f1), lines.miss_rate(last.best_f1))
        if not self._compared and last.calibration and last.calibration.count.any():
            yield lines.reliability(last.calibration)

    def _cuts(self) -> Iterator[str]:
        """Say which shapes the page lacks."""
        rows, here = self._rows, "This page" if self._served else "This file"
        if not rows.held.all():
            which = "that differ most" if self._compared else "with the most mistakes"
            yield f"{here} holds the {len(rows.images):,} of {counted(len(rows.held), 'image')} {which}."
        for letter, model in zip("AB", rows.models, strict=False):
            if model.lowest_score is not None:
                whose = f"{letter}'s" if self._compared else "the"
                yield (
                    f"{here} holds {len(model.rows):,} of {whose} {counted(len(model.table), 'detection')}, "
                    f"none with a score below {model.lowest_score:g}."
                )

    def _left_out(self, classes: int) -> Iterator[str]:
        if self.pictures.folder is None:
            yield f"There are no pictures. Give their folder with {self._spell('images', None)}."
        elif not self._served:
            yield (
                f"It holds pictures of {len(self._thumbnails):,} of "
                f"{counted(len(self._rows.held), 'image')}, at up to {SIDE} pixels a side."
            )
        if self._why_no_slices:
            yield f"There are no slices. {self._why_no_slices}"
        if classes > MOST_CLASSES:
            yield f"The table lists the {MOST_CLASSES:,} commonest of {classes:,} classes."
        if len(self._ious) < len(self._leads):
            yield f"The filters offer {len(self._ious)} of the {len(self._leads):,} overlap thresholds."
        yield "Coordinates are rounded to a tenth of a pixel, and overlaps down to a hundredth."


def _reach_of(differences: Iterable[Difference | Slice]) -> float:
    """Return how far a scale has to reach to either side of 0."""
    ends = [end for each in differences for end in (each.difference, each.low, each.high)]
    return float(np.nanmax(np.abs([0.01, *ends])))


def _model_settings(model: Model, name: str) -> dict[str, Any]:
    scores, best, lowest = model.table.score, model.errors.score, model.lowest_score
    steps = even_steps(float(np.floor(scores.min(initial=0))), float(np.ceil(scores.max(initial=1))), 100)
    steps = np.union1d(steps, [best]).tolist()
    if lowest is not None:
        steps = [lowest, *(step for step in steps if step > lowest)]
    return {"name": printable(name), "steps": steps, "best": best, "isCut": lowest is not None}


def _plain(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {
        name: [shortened(number, 4) for number in value.tolist()] if isinstance(value, np.ndarray) else value
        for name, value in fields
    }
