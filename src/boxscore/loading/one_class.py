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
    is_sure = [source.has_classes and not source.guessed_class for source in sources]
    if all(is_sure):
        return truth, detections
    if pooled and is_sure[1] and len(detections.classes):
        return _in_one_class(truth, detections.classes.take([0])), detections
    if pooled and len(truth.classes):
        return truth, _in_one_class(detections, truth.classes.take([0]))
    guesses = [source.guessed_class for source in sources]
    if all(guess and not guess.varies for guess in guesses) and len(_used(truth)) > 1:
        raise _may_be_class(truth, "has one value in each image")
    if len(detections) and set(find_classes(detections.classes, truth.classes)) <= {UNKNOWN}:
        truth, detections = _without_guess(truth, detections), _without_guess(detections, truth)
    if truth.source.has_classes and detections.source.has_classes:
        return truth, detections
    if truth.source.has_classes:
        return truth, _in_class_of(detections, truth)
    if detections.source.has_classes:
        return _in_class_of(truth, detections), detections
    return truth.assuming("Neither side names classes, so all boxes are of one."), detections


def _may_be_class(table: Table, finding: str) -> InputError:
    assert table.source.guessed_class is not None
    field, option = table.source.guessed_class.field, _option_of(table)
    return InputError(
        f"{table.source.name}: `{field}` {finding}, so it may be the class or not.",
        Remedy(option, f"class={field}", "Pass {} if it is,"),
        Remedy(option, "class=_", "or {} if there is only one class."),
    )


def _option_of(table: Table) -> str:
    return "gt_columns" if isinstance(table, Truth) else "dt_columns"


def _without_guess(table: AnyTable, other: Table) -> AnyTable:
    """Take back a guess that the other side does not bear out."""
    if (guess := table.source.guessed_class) is None:
        return table
    if guess.varies:
        values = format_list(table.classes.all_names())
        raise _may_be_class(table, f"holds {values}, which are no classes of {other.source.name}")
    notes = tuple(note for note in table.source.assumptions if note != guess.assumption)
    source = replace(table.source, has_classes=False, guessed_class=None, assumptions=notes)
    return _in_one_class(replace(table, source=source), Classes([ONE_CLASS]))


def _in_one_class(table: AnyTable, classes: Classes) -> AnyTable:
    return relabelled(table, classes, np.zeros(len(table.classes), np.int32))


def _used(table: Table) -> Classes:
    """Return the classes of the objects that are to be found, or of the detections."""
    regions = table.region if isinstance(table, Truth) else None
    counts = np.bincount(table.label if regions is None else table.label[~regions])
    return table.classes.take(np.flatnonzero(counts).tolist())


def _in_class_of(table: AnyTable, other: Table) -> AnyTable:
    if not len(table):
        return replace(table, classes=Classes([]))
    if len(classes := _used(other)) > 1:
        raise InputError(
            f"{table.source.name} names no classes, but {other.source.name} has "
            f"{format_list(classes.all_names())}.",
            Remedy(
                _option_of(table),
                "class=FIELD",
                "Name its field of classes with {},",
            ),
            Remedy("class_agnostic", True, "or score all classes as one with {}."),
        )
    if not len(classes):
        return table
    named = _in_one_class(table, Classes(classes.keys, classes.names))
    return named.assuming(
        f"{table.source.name} names no classes, so all its boxes are read as {classes.name(0)}."
    )
