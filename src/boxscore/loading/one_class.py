"""Pairing where a side names no classes."""

from dataclasses import replace

import numpy as np

from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy
from boxscore._util.wording import format_list
from boxscore.tables.catalogues import ONE_CLASS, UNKNOWN, Classes
from boxscore.tables.naming import find_classes
from boxscore.tables.objects import AnyTable, Detections, Table, Truth
from boxscore.tables.selection import relabelled


def with_classes_agreed(truth: Truth, detections: Detections, *, pooled: bool) -> tuple[Truth, Detections]:
    """A side without classes takes the other's only one. With `pooled`, the classes will not matter."""
    sources = truth.source, detections.source
    if all(source.has_classes and not source.guessed_class for source in sources):
        return truth, detections
    if all(source.guessed_class for source in sources) and len(_used(truth)) > 1 and not pooled:
        field = truth.source.guessed_class
        raise InputError(
            f"{truth.source.name}: `{field}` has one value in each image, so it may be the class or not.",
            Remedy("gt_columns", f"class={field}", "Pass {} if it is,"),
            Remedy("gt_columns", "class=_", "or {} if there is only one class."),
        )
    shares_classes = set(find_classes(detections.classes, truth.classes)) - {UNKNOWN}
    truth, detections = (
        _guess_settled(truth, bool(shares_classes)),
        _guess_settled(detections, bool(shares_classes)),
    )
    if truth.source.has_classes == detections.source.has_classes or pooled:
        return truth, detections
    if truth.source.has_classes:
        return truth, _in_class_of(detections, truth)
    return _in_class_of(truth, detections), detections


def _guess_settled(table: AnyTable, is_class: bool) -> AnyTable:
    if (field := table.source.guessed_class) is None:
        return table
    if is_class:
        return table.assuming(f"`{field}` in {table.source.name} is read as the class.")
    table = replace(table, source=replace(table.source, has_classes=False))
    return relabelled(table, Classes([ONE_CLASS]), np.zeros(len(table.classes), np.int32))


def _used(table: Table) -> Classes:
    """Return the classes of the objects that are to be found, or of the detections."""
    regions = table.region if isinstance(table, Truth) else None
    counts = np.bincount(table.label if regions is None else table.label[~regions])
    return table.classes.take(np.flatnonzero(counts).tolist())


def _in_class_of(table: AnyTable, other: Table) -> AnyTable:
    if len(classes := _used(other)) > 1:
        raise InputError(
            f"{table.source.name} names no classes, but {other.source.name} has "
            f"{format_list(classes.all_names())}.",
            Remedy(
                "gt_columns" if isinstance(table, Truth) else "dt_columns",
                "class=FIELD",
                "Name its field of classes with {},",
            ),
            Remedy("class_agnostic", True, "or score all classes as one with {}."),
        )
    if not len(classes):
        return table
    named = relabelled(table, Classes(classes.keys, classes.names), np.zeros(len(table.classes), np.int32))
    return named.assuming(
        f"{table.source.name} names no classes, so all its boxes are read as {classes.name(0)}."
    )
