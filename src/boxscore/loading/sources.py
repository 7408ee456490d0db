"""From a path, records, a frame or a table to a table, with attributes that are read when asked for."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from boxscore import formats
from boxscore._util.errors import InputError
from boxscore._util.files import is_address, located
from boxscore._util.messages import Remedy
from boxscore._util.wording import format_list, in_memory
from boxscore.formats import coco
from boxscore.formats.helpers.rotation import watching_angles
from boxscore.formats.options import ReadOptions
from boxscore.formats.recognition import is_coco_result
from boxscore.loading.splits import in_split
from boxscore.tables.attributes import NO_ATTRIBUTES, Attributes
from boxscore.tables.objects import AnyTable, Table
from boxscore.tables.shapes import Boxes


def read(given: object, options: ReadOptions, kind: type[AnyTable]) -> AnyTable:
    """Read one side. An option that cannot be followed for this kind of input is refused."""
    if isinstance(given, Table):
        if not isinstance(given, kind):
            raise InputError(
                f"Got {type(given).__name__} in place of the {options.side}. Give the truth first."
            )
        return _read_again(given, options)

    source = _checked_source(given, options, kind)
    # What is read from a pipe is gone.
    if isinstance(source, Path) and not (source.is_file() or source.is_dir()):
        options = replace(options, attributes=True)
    with watching_angles() as angle_fields:
        table: AnyTable = _table_of(source, options)
    if options.angles not in (None, "none") and not angle_fields and len(table):
        reason = f"{table.source.name} has no field of numbers, such as `angle`, that could turn its boxes."
        raise _cannot_follow(options, "angles", reason)
    if options.boxes and table.source.layout != options.boxes:
        raise _cannot_follow(options, "boxes", f"The layout of {table.source.name} is fixed by its format.")
    table = replace(table, source=replace(table.source, iou_type=options.iou_type))
    if table.source.has_attributes and not options.attributes:
        table = _with_later_attributes(table, source, options)
    usual = table.source.usual_split
    if (
        usual
        and options.split is None
        and options.image_list is None
        and usual in (table.images.splits or ())
    ):
        chosen = in_split(table, usual)
        return table if chosen is None else chosen
    return table


def _with_later_attributes(table: AnyTable, source: Any, options: ReadOptions) -> AnyTable:
    again = replace(
        options, attributes=True, format=table.source.format if isinstance(source, Path) else options.format
    )
    later = _SecondReading(source.absolute() if isinstance(source, Path) else source, again, _mark_of(table))
    return replace(
        table,
        attributes=Attributes(later.of_rows, table.attributes.ready),
        images=table.images
        if table.images.attributes is not NO_ATTRIBUTES
        else replace(table.images, attributes=Attributes(later.of_images)),
        classes=replace(table.classes, attributes=Attributes(later.of_classes)),
    )


def _checked_source(given: object, options: ReadOptions, kind: type[Table]) -> Any:
    if isinstance(given, str | os.PathLike):
        return os.fspath(given) if is_address(given) else Path(given)
    if hasattr(given, "with_format") and hasattr(given, "column_names"):
        given = _table_of_dataset(given, options)
    given = list(given) if isinstance(given, Iterator) and not hasattr(given, "read") else given
    # An array's rows have no names, so only `columns` can say what they hold.
    if options.columns is not None and getattr(given, "ndim", 0) >= 2 and hasattr(given, "tolist"):
        given = given.tolist()
    if isinstance(given, Mapping | list | tuple):
        if options.format != "coco" and not _is_of_records(options.format):
            raise _cannot_follow(options, "format", "Python dicts and lists are read as COCO or as records.")
        return given or []
    if hasattr(given, "columns") or hasattr(given, "__arrow_c_stream__"):
        if not _is_of_records(options.format):
            raise _cannot_follow(options, "format", "A data frame is read as a table.")
        # As an Arrow table it can be read twice, and the user's later edits do not reach it.
        return import_module("boxscore.formats.tabular.frames").table_of_frame(given, in_memory(options.side))
    raise InputError(
        f"Cannot read the {options.side} from a {type(given).__name__}. Give a path, a list or a mapping of "
        f"records or of images, a data frame, or a table from `{kind.__name__}.from_arrays`."
    )


def _table_of_dataset(dataset: Any, options: ReadOptions) -> Any:
    """Return the rows of a Hugging Face dataset, without decoding a picture."""
    if isinstance(dataset, Mapping):
        raise InputError(
            f"The {options.side} has the splits {format_list(dataset)}. Give one, as in `dataset['test']`."
        )
    if hasattr(dataset, "__len__"):
        return dataset.with_format("arrow")[:]
    if not (parts := list(dataset.with_format("arrow").iter(1000))):
        return []
    table = import_module("boxscore.formats.tabular.parquet").joined_parts(Path(options.side), parts)
    return table.replace_schema_metadata(dataset.features and dataset.features.arrow_schema.metadata)


def _is_of_records(format_name: str | None) -> bool:
    return format_name is None or formats.FORMATS[format_name] == formats.RECORDS


def _table_of(source: Any, options: ReadOptions) -> Any:
    if isinstance(source, str | os.PathLike):
        return getattr(formats, f"read_{options.side}")(located(source), options)
    is_values = isinstance(source, Mapping | list | tuple)
    if is_values and (
        options.format == "coco" or (not options.format and options.columns is None and _is_coco(source))
    ):
        return getattr(coco, f"read_{options.side}")(source, options)
    if is_values and options.format is None and options.columns is None:
        lists = import_module("boxscore.formats.batches.lists")
        if lists.holds_samples(source):
            return lists.read_samples(source, options)
    records = import_module(f"boxscore.formats.{formats.RECORDS}")
    return (records.read_values if is_values else records.read_table)(source, options)


def _is_coco(values: Mapping[Any, Any] | Sequence[Any]) -> bool:
    if isinstance(values, Mapping):
        return isinstance(records := values.get("annotations"), list | tuple) and (
            "images" in values or _is_coco(records)
        )
    return not values or is_coco_result(values[0])


def _cannot_follow(options: ReadOptions, field: str, reason: str) -> InputError:
    return InputError(reason, Remedy(options.option(field), sentence="Leave out {}."))


def _read_again(table: AnyTable, options: ReadOptions) -> AnyTable:
    """Apply the options to a table that was read or built earlier."""
    source = table.source
    if options.format not in (None, source.format):
        raise _cannot_follow(options, "format", f"{source.name} has been read already, as {source.format}.")
    if options.columns is not None:
        raise _cannot_follow(options, "columns", f"{source.name} has been read already.")
    if options.angles not in (None, "none"):
        raise _cannot_follow(options, "angles", f"{source.name} has been read already, and holds no angles.")
    if not options.shape.is_box and source.iou_type not in (None, options.iou_type):
        raise InputError(
            f"{source.name} was read for {source.iou_type}, without its other shapes.",
            Remedy("iou_type", options.iou_type, "Read it with {}."),
        )
    if options.boxes not in (None, source.layout):
        if table.boxes is None or source.layout is None or table.quads is not None:
            raise _cannot_follow(options, "boxes", f"{source.name} holds no boxes of four numbers.")
        boxes = Boxes.from_layout(table.boxes.as_written(source.layout), str(options.boxes))
        table = replace(table, boxes=boxes, source=(source := replace(source, layout=options.boxes)))
    if table.source_rows is None:
        return table
    # Number the rows of `table.take(...)` afresh, so that verdicts and messages line up with them.
    name = f"{source.name} (selected rows)"
    source = replace(
        source, name=name, unit="row", files=(), file_starts=None, numbers=None, file_per_image=False
    )
    return replace(table, source=source, source_rows=None, as_read=None)


def _mark_of(table: Table) -> tuple[int, int, int, bytes]:
    """Return enough of a table to notice that its source has changed, without holding on to it."""
    rows = np.arange(0, len(table), len(table) // 1000 + 1)
    columns: list[Any] = [table.image[rows], table.label[rows]]
    columns += [] if table.boxes is None else [table.boxes[rows].values]
    return len(table), len(table.images), len(table.classes), b"".join(column.tobytes() for column in columns)


@dataclass(eq=False)
class _SecondReading:
    source: Any
    options: ReadOptions
    mark: tuple[int, int, int, bytes]

    @cached_property
    def _attributes(self) -> tuple[Attributes, Attributes, Attributes]:
        table: Table = _table_of(self.source, self.options)
        if _mark_of(table) != self.mark:
            raise InputError(
                f"{table.source.name} has changed since it was read, so its attributes are lost. "
                "Read it again."
            )
        return table.attributes, table.images.attributes, table.classes.attributes

    def of_rows(self) -> Attributes:
        return self._attributes[0]

    def of_images(self) -> Attributes:
        return self._attributes[1]

    def of_classes(self) -> Attributes:
        return self._attributes[2]
