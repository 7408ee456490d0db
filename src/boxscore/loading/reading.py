"""From whatever the user has to a pair of tables."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, TypedDict, get_args

import numpy as np

from boxscore import formats
from boxscore._util.errors import InputError, unknown_name
from boxscore._util.files import PathLike
from boxscore._util.wording import format_list
from boxscore.formats import coco
from boxscore.formats.options import ReadOptions
from boxscore.formats.side_files.names import read_image_list
from boxscore.loading.checks.completeness import has_one_score
from boxscore.loading.checks.examination import Examination
from boxscore.loading.checks.problems import Problem, refuse_fatal
from boxscore.loading.class_map_forms import read_class_map
from boxscore.loading.class_names import is_named_by, with_names, with_rule_applied
from boxscore.protocols.rules import IouType, Protocol
from boxscore.tables.catalogues import Classes, Images, Key
from boxscore.tables.dataset import Dataset
from boxscore.tables.keys import number_keys
from boxscore.tables.naming import UNKNOWN, ImagesBy, find_images
from boxscore.tables.objects import AnyTable, Detections, Table, Truth

Input = Any
"""A path, a COCO dataset or results list, a data frame, or a table."""


class Reading(TypedDict, total=False):
    """How to read the inputs. Each has the meaning of the command's flag of the same name."""

    gt_format: str | None
    dt_format: str | None
    gt_boxes: str | None
    dt_boxes: str | None
    names: PathLike | None
    dt_names: PathLike | None
    images: PathLike | None
    image_list: PathLike | Collection[Key] | None
    image_labels: PathLike | None
    hierarchy: PathLike | None
    blacklist: PathLike | None
    class_map: int | PathLike | Mapping[Key, Key] | None
    pair_images: ImagesBy | None


@dataclass(frozen=True)
class Reader:
    """Reads truth and detections under one set of options."""

    reading: Reading
    iou_type: IouType = "bbox"
    point_scores: bool = True

    def truth(self, given: Input) -> Truth:
        options = self._options("truth", None)
        truth: Truth = _read(given, options, Truth)
        truth = self._with_listed_images(with_names(truth, options.names))
        if labels := self._path("image_labels"):
            truth = import_module("boxscore.formats.side_files.image_labels").with_image_labels(truth, labels)
        if hierarchy := self._path("hierarchy"):
            truth = import_module("boxscore.formats.side_files.hierarchy").expanded(truth, hierarchy)
        if blacklist := self._path("blacklist"):
            truth = import_module("boxscore.formats.side_files.blacklist").with_blacklist(
                truth, blacklist, options.image_list
            )
        return self.sized(truth)

    def detections(self, given: Input, truth: Truth | None = None) -> Detections:
        options = self._options("detections", truth)
        detections: Detections = _read(given, options, Detections)
        known = Classes([]) if truth is None else truth.classes
        if isinstance(rule := self._class_map, str):
            detections = with_rule_applied(detections, rule, known)
        # Where the truth has the file's ids itself, ids pair as they are, and a stray one is only reported.
        if options.names and not (options.names_are_borrowed and is_named_by(known, options.names)):
            detections = with_names(detections, options.names)
        return detections if truth is not None else self.sized(detections)

    def sized(self, table: AnyTable) -> AnyTable:
        """Fill in the image sizes that the source lacks from the pictures' headers."""
        if (folder := self._path("images")) is None:
            return table
        from boxscore.formats.helpers.pictures import picture_sizes

        sizes = table.images.known_sizes().copy()
        if lacking := np.flatnonzero(~(sizes > 0).all(axis=1)).tolist():
            sizes[lacking] = picture_sizes(folder, table.images.take(lacking))
        return replace(table, images=replace(table.images, sizes=sizes))

    def examination(self, protocol: Protocol) -> Examination:
        if (way := self.reading.get("pair_images")) not in (None, *get_args(ImagesBy)):
            raise unknown_name("way to pair images", way, get_args(ImagesBy))
        flags = {f"--{name.replace('_', '-')}" for name, value in self.reading.items() if value is not None}
        table = self._class_map if isinstance(self._class_map, Mapping) else {}
        return Examination(protocol, flags, way, table, self.listed_images())

    def truth_has_scores(self, truth: Truth) -> bool:
        """Whether the truth's file holds varied scores, and no flag vouches for it."""
        path = Path(truth.source.name)
        if self.reading.get("gt_format") or truth.source.format not in formats.FORMATS:
            return False
        try:
            scores = formats.read_detections(
                path, ReadOptions(side="detections", format=truth.source.format)
            ).score
        except InputError:
            return False
        return len(np.unique(scores)) > 1

    @cached_property
    def _class_map(self) -> str | Mapping[Key, Key] | None:
        return read_class_map(self.reading.get("class_map"))

    def _path(self, option: str) -> Path | None:
        given = self.reading.get(option)
        if not isinstance(given, str | os.PathLike):
            if given is None or option == "image_list":
                return None
            raise InputError(f"`{option}` must be a path, not {given!r:.60}.")
        if not Path(given).exists():
            raise InputError(f"{given}: there is no such file or folder. Check --{option.replace('_', '-')}.")
        return Path(given)

    def _options(self, side: Literal["truth", "detections"], truth: Truth | None) -> ReadOptions:
        reading, is_truth = self.reading, side == "truth"
        return ReadOptions(
            side=side,
            format=reading.get("gt_format") if is_truth else reading.get("dt_format"),
            boxes=reading.get("gt_boxes") if is_truth else reading.get("dt_boxes"),
            iou_type=self.iou_type,
            point_scores=self.point_scores,
            names=(None if is_truth else self._path("dt_names")) or self._path("names"),
            names_are_borrowed=not is_truth and not reading.get("dt_names"),
            images=self._path("images"),
            image_list=self._path("image_list"),
            truth=truth,
        )

    def listed_images(self) -> list[Key] | None:
        given = self.reading.get("image_list")
        listed = None if given is None else listed_images(given)
        if listed == []:
            raise InputError("`image_list` must be left out, or name at least one image.")
        return listed

    def _with_listed_images(self, truth: Truth) -> Truth:
        """Add listed images that have no file or row: they hold no objects. COCO lists such images itself."""
        listed = self.listed_images()
        if listed is None or truth.source.format == "coco":
            return truth
        found = find_images(Images(listed), truth.images)
        missing = [key for key, position in zip(listed, found, strict=True) if position == UNKNOWN]
        if not missing or len(missing) == len(listed):
            return truth
        note = (
            f"Listed images that {truth.source.name} lacks count as having no objects: "
            f"{format_list(missing)}."
        )
        source = replace(truth.source, warnings=(*truth.source.warnings, note))
        return replace(truth, images=truth.images.joined(Images(missing)), source=source)


def listed_images(given: PathLike | Collection[Key]) -> list[Key]:
    """Return the images that a file lists, or those of a collection."""
    if isinstance(given, str | os.PathLike):
        return list(read_image_list(Path(given)))
    if not isinstance(given, Iterable):
        raise InputError(f"`image_list` must be a file, or the ids or names of images, not {given!r:.60}.")
    return number_keys("image_list", list(given))[0]


def _read(given: Input, options: ReadOptions, kind: type[Table]) -> Any:
    if isinstance(given, kind):
        return given if given.source_rows is None else _as_its_own_source(given)
    if isinstance(given, Table):
        raise InputError(f"Got {type(given).__name__} in place of the {options.side}. Give the truth first.")
    module: ModuleType
    if isinstance(given, str | os.PathLike):
        module, given = formats, Path(given)
    elif isinstance(given, Mapping | list | tuple):
        module = coco
    elif hasattr(given, "columns") or hasattr(given, "__arrow_c_stream__"):
        module = import_module("boxscore.formats.tabular.frames")
    else:
        raise InputError(
            f"Cannot read the {options.side} from a {type(given).__name__}. Give a path, COCO dicts, "
            f"a data frame, or a table from `{kind.__name__}.from_arrays`."
        )
    return getattr(module, f"read_{options.side}")(given, options)


def _as_its_own_source(selection: Table) -> Table:
    """Number the rows of `table.take(...)` afresh, so that verdicts and messages line up with them."""
    name = f"the selection from {selection.source.name}"
    source = replace(selection.source, name=name, unit="row", files=(), file_starts=None, numbers=None)
    return replace(selection, source=source, source_rows=None, source_length=None)


def load(reader: Reader, truth: Truth, given: Input, protocol: Protocol) -> Dataset:
    """Read detections, pair them with the truth, and refuse whatever would give a wrong number."""
    dataset, problems = examine(reader, truth, reader.detections(given, truth), protocol)
    warnings = refuse_fatal(problems)
    assert dataset is not None
    return replace(dataset, warnings=dataset.warnings + warnings)


def examine(
    reader: Reader,
    truth: Truth,
    detections: Detections,
    protocol: Protocol,
    examination: Examination | None = None,
) -> tuple[Dataset | None, list[Problem]]:
    """Pair two tables as far as that is possible, and list all their problems."""
    if has_one_score(detections) and reader.truth_has_scores(truth):
        swapped = Problem(
            f"{truth.source.name} has varied scores, and every score in {detections.source.name} is "
            f"{detections.score[0]:g}, so the two seem to be swapped: give the truth first. "
            f"To score them as they are, pass --gt-format {truth.source.format}."
        )
        return None, [swapped]
    if protocol.unknown_images == "background":
        detections = reader.sized(detections)
    return (examination or reader.examination(protocol)).of(truth, detections)
