"""`Loader`: reading truth and detections under one set of options."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import fields, replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, Self

import numpy as np

from boxscore import formats
from boxscore._util.errors import InputError
from boxscore._util.files import PathLike, is_address, local_path, located
from boxscore._util.frozen import frozen
from boxscore._util.messages import Message, Remedy
from boxscore._util.options import checked, options_of
from boxscore._util.wording import format_list
from boxscore.formats.helpers.drags import with_drags_undone
from boxscore.formats.helpers.faults import RAISE_FIRST, Faults
from boxscore.formats.options import ReadOptions
from boxscore.formats.side_files.names import read_image_list
from boxscore.loading.class_map_forms import read_class_map
from boxscore.loading.class_names import Names, is_named_by, names_of, with_names, with_rule_applied
from boxscore.loading.coco_results import with_stated_names_weighed
from boxscore.loading.non_objects import without_placeholders
from boxscore.loading.options import Options, Reading
from boxscore.loading.sources import read
from boxscore.loading.splits import in_split, listed_only, no_splits, refuse_pooled_splits
from boxscore.protocols.rules import Protocol
from boxscore.protocols.settings import configure
from boxscore.protocols.shapes import IouType
from boxscore.tables.catalogues import UNKNOWN, Classes, Images, Key
from boxscore.tables.keys import number_keys
from boxscore.tables.naming import find_images, has_names
from boxscore.tables.objects import AnyTable, Detections, Side, Truth
from boxscore.tables.scaling import in_pixels

_NAMED = "class_names"
"""Among a table's given options, says that its classes took their names from `names`."""


@frozen
class Loader:
    reading: Mapping[str, Any]
    """The reading options that are set."""
    iou_type: IouType = "bbox"
    for_scoring: bool = False
    """Whether the tables will only be scored, which does without a detected keypoint's third number."""
    attributes: bool = False
    """Whether attributes will be needed, so that reading them at once is quicker."""
    faults: Faults = RAISE_FIRST
    """Where the readers report faulty records."""
    numbers: tuple[str, ...] = ()
    """The attributes of objects that the protocol needs."""
    reader: Callable[[object, ReadOptions, Any], Any] = read
    boxes_by_default: bool = False
    """Whether upright boxes are scored only because no shapes were chosen."""

    @classmethod
    def for_protocol(cls, protocol: str | Protocol, options: Mapping[str, Any]) -> tuple[Self, Protocol]:
        """Part the options of `evaluate` into those that read and those that change the protocol."""
        given = checked(Options, options)
        reading = {name: given.pop(name) for name in options_of(Reading) if name in given}
        rules = configure(protocol, **given)
        by_default = rules.shape.is_box and "iou_type" not in given
        numbers = tuple(rules.attributes)
        return cls(
            reading, rules.iou_type, for_scoring=True, numbers=numbers, boxes_by_default=by_default
        ), rules

    def truth(self, given: object, *, pooled: bool = False) -> Truth:
        """Read the truth. Unless `pooled`, several splits are refused where none is chosen."""
        options = self.options("truth")
        truth: Truth = self._vouched(self.reader(given, options, Truth))
        if (names := self.names("names")) and not has_names(truth.classes):
            truth = _noting(with_names(truth, names, self.faults), _NAMED)
        truth = self._with_listed_images(with_drags_undone(without_placeholders(truth)))
        if labels := self.path("image_labels"):
            truth = _side_file("image_labels").with_image_labels(truth, labels)
        if hierarchy := self.path("hierarchy"):
            truth = _side_file("hierarchy").expanded(truth, hierarchy)
        if blacklist := self.path("blacklist"):
            truth = _side_file("blacklist").with_blacklist(truth, blacklist, options.image_list)
        truth = self.with_metadata(truth)
        if options.split is not None:
            chosen = in_split(truth, options.split)
            truth = truth if chosen is None else chosen
        elif not (pooled or {"image_list", "split"} & truth.source.given_options):
            refuse_pooled_splits(truth)
        return _offset(self.sized(truth), self.reading.get("gt_offset"))

    def detections(self, given: object, truth: Truth | None = None) -> Detections:
        options = self.options("detections", truth)
        detections: Detections = self._vouched(self.reader(given, options, Detections))
        known = Classes([]) if truth is None else truth.classes
        detections = with_stated_names_weighed(detections, truth, self.class_table)
        if isinstance(self.class_map, str):
            detections = with_rule_applied(detections, self.class_map, known)
        if own_names := self.names("dt_names"):
            detections = with_names(detections, own_names, self.faults, overrule=True)
        # Where the truth has the file's ids itself, ids pair as they are, and a stray one is only reported.
        elif (names := self.names("names")) and not (
            has_names(detections.classes) or is_named_by(known, names)
        ):
            detections = _noting(with_names(detections, names, self.faults), _NAMED)
        if truth is not None and has_names(detections.classes):
            detections = self._with_idle_names(detections, truth)
        return detections if truth is not None else self.sized(detections)

    def alone(self, table: AnyTable) -> AnyTable:
        """Finish a table that is not paired. Options that only pairing would follow are refused."""
        other_side = (
            ("dt_", "class_map")
            if isinstance(table, Truth)
            else ("gt_", "image_labels", "hierarchy", "blacklist")
        )
        for name in self.reading:
            if name.startswith((*other_side, "pair_images")) or (name == "class_map" and self.class_table):
                raise InputError(Remedy(name, sentence=f"{{}} does not apply to the {table.side} alone."))
        table = self._with_idle_names(table)
        if isinstance(table, Detections):
            table = self.with_metadata(table)
        if (split := self.reading.get("split")) is not None:
            if (chosen := in_split(table, split)) is None:
                raise no_splits(table)
            table = chosen
        return table if self.listed_images is None else listed_only(table, self.listed_images)

    def sized(self, table: AnyTable) -> AnyTable:
        """Fill in the image sizes that the source lacks from the pictures' headers."""
        if (folder := self.path("images")) is None:
            return table
        from boxscore.formats.helpers.pictures import picture_paths, with_picture_sizes

        if not (lacking := np.flatnonzero(~(table.images.known_sizes() > 0).all(axis=1)).tolist()):
            return table
        paths = picture_paths(folder, table.images.take(lacking))
        return with_picture_sizes(table, dict(zip(lacking, paths, strict=True)))

    def with_metadata(self, table: AnyTable) -> AnyTable:
        if (metadata := self.reading.get("metadata")) is None:
            return table
        if not (isinstance(metadata, str | os.PathLike) and is_address(metadata)):
            metadata = self.path("metadata") or metadata
        joined: AnyTable = _side_file("metadata").with_metadata(table, metadata)
        return joined

    def truth_has_scores(self, truth: Truth) -> bool:
        """Whether the truth's file holds varied scores, and no option vouches for it."""
        if "gt_format" in truth.source.given_options or truth.source.format not in formats.FORMATS:
            return False
        try:
            options = ReadOptions(side="detections", format=truth.source.format)
            return len(np.unique(formats.read_detections(located(truth.source.name), options).score)) > 1
        except InputError:
            return False

    @cached_property
    def class_map(self) -> str | Mapping[Key, Key] | None:
        """A rule, or a table from detected classes to the truth's."""
        return read_class_map(self.reading.get("class_map"))

    @property
    def class_table(self) -> Mapping[Key, Key]:
        return self.class_map if isinstance(self.class_map, Mapping) else {}

    @cached_property
    def listed_images(self) -> list[Key] | None:
        given = self.reading.get("image_list")
        listed = None if given is None else listed_images(given)
        if listed == []:
            raise InputError(
                Remedy("image_list", sentence="{} must be left out, or name at least one image.")
            )
        return listed

    def names(self, option: str) -> Names | None:
        return names_of(self.path(option) or self.reading[option], option) if option in self.reading else None

    def path(self, option: str) -> Path | None:
        """Return an option's value if it is a path, which must then exist."""
        if not isinstance(given := self.reading.get(option), str | os.PathLike):
            return None
        if not local_path(given).exists():
            raise InputError(
                f"{given}: there is no such file or folder.", Remedy(option, sentence="Check {}.")
            )
        return Path(given)

    def options(self, side: Side, truth: Truth | None = None) -> ReadOptions:
        """Return what a reader is told: for each of its fields, this side's option or else the shared one."""
        values: dict[str, Any] = {}
        for field in fields(ReadOptions):
            for name in field.name, f"{'gt' if side == 'truth' else 'dt'}_{field.name}":
                if name in self.reading:
                    is_file = options_of(Reading)[name].names_a_file
                    values[field.name] = self.path(name) if is_file else self.reading[name]
        return ReadOptions(
            side=side,
            iou_type=self.iou_type,
            point_scores=not self.for_scoring,
            attributes=self.attributes,
            numbers=self.numbers if side == "truth" else (),
            has_names=("names" if side == "truth" else "dt_names") in self.reading,
            truth=truth,
            faults=self.faults,
            **values,
        )

    def _vouched(self, table: AnyTable) -> AnyTable:
        """Note the options that were set, which a table keeps when it is scored later."""
        given = {name for name, value in self.reading.items() if value is not False}
        given |= {"class_rule"} if isinstance(self.class_map, str) else set()
        return _noting(table, *given)

    def _with_idle_names(self, table: AnyTable, truth: Truth | None = None) -> AnyTable:
        """Warn if the user gave names, and neither the table nor its truth had numbers to name."""
        sources = [table.source] if truth is None else [truth.source, table.source]
        if "names" not in self.reading or any(_NAMED in source.given_options for source in sources):
            return table
        files = " and ".join(source.name for source in sources)
        idle = Remedy("names", sentence="{} was not needed, and is not used:")
        rename = Remedy("class_map", sentence="To pair other names, use {}.") if len(sources) > 1 else ""
        return table.warning(Message(idle, f"the classes of {files} have names already.", rename))

    def _with_listed_images(self, truth: Truth) -> Truth:
        """Add listed images that have no file or row: they hold no objects. COCO lists such images itself."""
        if (listed := self.listed_images) is None or truth.source.format == "coco":
            return truth
        found = find_images(Images(listed), truth.images)
        missing = [key for key, position in zip(listed, found, strict=True) if position == UNKNOWN]
        if not missing or len(missing) == len(listed):
            return truth
        return replace(truth, images=truth.images.joined(Images(missing))).warning(
            f"Listed images that {truth.source.name} lacks count as having no objects: "
            f"{format_list(missing)}."
        )


def _noting(table: AnyTable, *options: str) -> AnyTable:
    return replace(
        table, source=replace(table.source, given_options=table.source.given_options.union(options))
    )


def listed_images(given: PathLike | Collection[Key]) -> list[Key]:
    """Return the images that a file lists, or those of a collection."""
    if isinstance(given, str | os.PathLike):
        return list(read_image_list(local_path(given)))
    if not isinstance(given, Iterable):
        raise InputError(f"`image_list` must be a file, or the ids or names of images, not {given!r:.60}.")
    return number_keys("image_list", list(given))[0]


def _side_file(name: str) -> Any:
    # Imported on use, since some need Arrow.
    return import_module(f"boxscore.formats.side_files.{name}")


def _offset(truth: Truth, given: Any) -> Truth:
    if given is None:
        return truth
    try:
        offset = np.broadcast_to(
            np.array(given.split(",") if isinstance(given, str) else given, np.float64), 4
        )
    except (TypeError, ValueError):
        offset = np.full(4, np.nan)
    if not np.isfinite(offset).all():
        raise InputError(
            Remedy("gt_offset", sentence="{} is one number of pixels, or four,"), f"not {given!r:.60}."
        )
    if not offset.any():
        return truth
    truth = in_pixels(truth)
    if truth.boxes is None or any(
        shapes is not None for shapes in (truth.masks, truth.keypoints, truth.quads)
    ):
        raise InputError(Remedy("gt_offset", sentence="{} moves upright boxes only."))
    moves = offset if truth.boxes.corners else np.append(offset[:2], offset[2:] - offset[:2])
    return replace(truth, boxes=replace(truth.boxes, values=truth.boxes.values - moves)).assuming(
        f"Subtracted {', '.join(f'{each:g}' for each in offset)} from the truth's left, top, "
        "right and bottom."
    )
