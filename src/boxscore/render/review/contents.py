"""`Review`: the labels of a set, and the doubts about some of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from boxscore._util.arrays import Rows, as_indices
from boxscore.analysis.errors.label_mistakes import LabelMistake, LabelMistakes
from boxscore.engine.result import Result
from boxscore.formats.helpers.pictures import picture_paths, with_picture_sizes
from boxscore.loading.non_objects import without_placeholders
from boxscore.render.review.shapes import Shape, shapes_of
from boxscore.tables.attributes import values_of
from boxscore.tables.catalogues import Images
from boxscore.tables.naming import find_images
from boxscore.tables.objects import Truth
from boxscore.tables.scaling import in_pixels
from boxscore.tables.schema import columns_of
from boxscore.tables.selection import renumbered

SUSPECT_COLOUR, PROPOSAL_COLOUR = "#ffb000", "#ff2e88"


@dataclass(frozen=True, eq=False)
class Label:
    """An object as the truth has it."""

    name: str
    shape: Shape
    flags: Sequence[str] = ()
    """Those that are set, such as `iscrowd`."""
    attributes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Doubt:
    mistake: LabelMistake
    label: Label | None
    """The suspect; None for an object that nobody labelled."""
    proposal: Shape | None
    """The detected shape; None where only the class is in doubt."""

    @property
    def proposed_class(self) -> str:
        """Where all classes were scored as one, only the label has the true name."""
        return self.label.name if self.label and self.proposal else self.mistake.detected

    @property
    def note(self) -> str:
        subject = self.label.name if self.label else "No label"
        return f"{subject}, suspicion {self.mistake.suspicion:.2f}: {self.mistake.fix}"


@dataclass(frozen=True, eq=False)
class Review:
    result: Result
    suspects: LabelMistakes
    pictures: Path | None

    @cached_property
    def images(self) -> Images:
        """The scored images. A picture gives its name, and its size where the truth has none."""
        truth = self.result.tables.truth
        if self.pictures is None:
            return truth.images
        paths = picture_paths(self.pictures, truth.images)
        lacking = np.flatnonzero(np.isnan(truth.images.known_sizes()[:, 0])).tolist()
        images = with_picture_sizes(truth, {image: paths[image] for image in lacking}).images
        names = [
            name if path is None else path.relative_to(self.pictures).as_posix()
            for name, path in zip(images.all_names(), paths, strict=True)
        ]
        return replace(images, file_names=names)

    @cached_property
    def doubts(self) -> dict[int, list[Doubt]]:
        """By image, the most suspect first."""
        tables, suspects = self.result.tables, self.suspects
        witnesses = in_pixels(replace(tables.detections.take(suspects.rows), images=self.images))
        proposals = shapes_of(witnesses, self.result.protocol)
        rows = np.append(tables.truth.rows_as_read(), np.int32(-1))[suspects.objects].tolist()
        doubts = defaultdict(list)
        for mistake, image, row, proposal in zip(
            suspects.likeliest(len(suspects)), witnesses.image.tolist(), rows, proposals, strict=True
        ):
            label = self._labels_of_doubted[image].get(row)
            doubts[image].append(Doubt(mistake, label, None if mistake.kind == "wrong-class" else proposal))
        return dict(doubts)

    def source_file(self, format: str) -> Path | None:
        """Return the truth's file if it is a tool's own export, and can be read again."""
        source = self.result.tables.truth.source
        return Path(source.name) if source.format == format and Path(source.name).is_file() else None

    def labels_beside_doubts(self, image: int) -> list[Label]:
        return list(self._labels_of_doubted[image].values())

    def every_label(self) -> Iterator[tuple[int, Label]]:
        """Yield each label with its image."""
        return zip(self._truth.image.tolist(), self._labels(self._truth), strict=True)

    @property
    def class_names(self) -> list[str]:
        proposed = (doubt.proposed_class for doubts in self.doubts.values() for doubt in doubts)
        return list(dict.fromkeys([*self._truth.classes.all_names(), *proposed]))

    @cached_property
    def _truth(self) -> Truth:
        """All rows of the scored images under their own classes, those that scoring left out included."""
        scored = self.result.tables.truth
        if not isinstance(read := scored.as_read, Truth):
            return replace(scored, images=self.images)
        new_image = as_indices(find_images(read.images, scored.images))
        # Numbered classes may have got their names only later.
        names = dict(zip(read.classes.keys, read.classes.all_names(), strict=True))
        names |= zip(scored.classes.keys, scored.classes.all_names(), strict=True)
        classes = replace(read.classes, names=[names[key] for key in read.classes.keys])
        same_label = np.arange(len(classes), dtype=np.int32)
        return without_placeholders(renumbered(read, self.images, new_image, classes, same_label))

    @cached_property
    def _labels_of_doubted(self) -> dict[int, dict[int, Label]]:
        """The labels of the images with a suspect, each by its row as it was read."""
        doubted: Rows = self.result.tables.detections.image[self.suspects.rows]
        truth = self._truth.take(np.isin(self._truth.image, doubted))
        labels: dict[int, dict[int, Label]] = defaultdict(dict)
        for image, row, label in zip(
            truth.image.tolist(), truth.rows_as_read().tolist(), self._labels(truth), strict=True
        ):
            labels[image][row] = label
        return labels

    def _labels(self, truth: Truth) -> Iterator[Label]:
        names, columns = truth.classes.all_names(), truth.columns()
        flags = {
            column.key: columns[column.name]
            for column in columns_of(Truth)
            if column.kind == "flag" and column.name in columns
        }
        attributes = {name: values_of(values) for name, values in truth.attributes.items()}
        for row, shape in enumerate(shapes_of(in_pixels(truth), self.result.protocol)):
            yield Label(
                names[truth.label[row]],
                shape,
                [name for name, values in flags.items() if values[row]],
                {name: values[row] for name, values in attributes.items() if values[row] is not None},
            )
