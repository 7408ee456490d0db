"""Telling what `rank` was given, and reading tables: one with a row an item, or two with a column a class."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from boxscore._util.arrays import Indices
from boxscore._util.errors import InputError
from boxscore._util.wording import counted, format_list, in_memory
from boxscore.formats.helpers.spelling import FLAGS
from boxscore.formats.tabular.sheet import Sheet
from boxscore.rankings.columns import (
    DOCUMENT,
    QUERY,
    RANK,
    RELEVANT,
    SCORE,
    finite_numbers,
    grade_of,
    grades,
    id_texts,
    sheet_of,
)
from boxscore.rankings.items import Items, row_order
from boxscore.rankings.runs import lists_documents, opens_as_trec, read_run
from boxscore.tables.schema import plain_name

_CLASS = ("class", "classname", "classid", "category")
_NUMERAL = re.compile(r"-?[\d.,]+(e[+-]?\d+)?%?", re.I)
_FRACTION = re.compile(r"-?\d*[.,]\d+")
# What pandas calls the index that it saves.
_ROW_NUMBER = ("", "unnamed0", "index", "indexlevel0")
_ID = (
    "id",
    "image",
    "imageid",
    "imagename",
    "file",
    "filename",
    "path",
    "name",
    "sample",
    "item",
    *_ROW_NUMBER,
)


def read_items(first: Any, second: Any = None) -> Items:
    """Read one table of items, qrels and a run, or labels and scores. Each is a path or a data frame."""
    if second is None:
        try:
            return _read_lists(sheet_of(first, in_memory("ranking")))
        except InputError:
            if not opens_as_trec(first):
                raise
        raise InputError(f"{first} looks like a TREC file. Give two: the qrels first, then the run.")
    if opens_as_trec(first, second):
        return read_run(first, second)
    sheets = sheet_of(first, in_memory("labels")), sheet_of(second, in_memory("scores"))
    return read_run(*sheets) if any(map(lists_documents, sheets)) else _read_classes(*sheets)


def _read_lists(sheet: Sheet) -> Items:
    relevant = sheet.find(*RELEVANT)
    if relevant is None:
        advice = "Call it relevant, or give labels and scores as two tables with a column for each class."
        raise sheet.lacking("1 or 0 that says whether an item is relevant", advice)
    query, score, rank = sheet.find(*QUERY), sheet.find(*SCORE), sheet.find(*RANK)
    group = query or sheet.find(*_CLASS)
    names, owner = (["all"], np.zeros(len(sheet), np.int32)) if group is None else _keys(sheet, group)
    if score:
        scores = finite_numbers(sheet, score)
    elif rank:
        scores = -finite_numbers(sheet, rank)
    else:
        _refuse_unnamed_scores(sheet, besides=[relevant, group])
        scores = row_order(owner)
    return Items(
        grade=grades(sheet, relevant),
        score=scores,
        owner=owner,
        names=names,
        kind="query" if query else "class" if group else "list",
        scored=score is not None,
        totals=_totals(sheet, names, owner),
        documents=id_texts(sheet, document) if (document := sheet.find(*DOCUMENT)) else None,
        warnings=_blank_labels(sheet, [relevant]),
    )


def _refuse_unnamed_scores(sheet: Sheet, besides: list[str | None]) -> None:
    """Taking the rows for the ranking would be wrong if the scores are there under another name."""
    for column in dict.fromkeys(sheet.table.column_names):
        if column in besides or sheet.table.column_names.count(column) > 1:
            continue
        try:
            numbers = sheet.numbers(column)
        except InputError:
            continue
        if (numbers[np.isfinite(numbers)] % 1).any():
            raise InputError(
                f"{sheet.name}: no column is called score, but {column} holds fractions. Call it score if "
                "higher is better, or rank if lower is; remove it if the rows are the ranking."
            )


def _keys(sheet: Sheet, column: str) -> tuple[list[str], Indices]:
    keys, positions = sheet.keys(column)
    sheet.refuse(positions < 0, column, "Every row needs one.")
    return list(map(str, keys)), positions


def _totals(sheet: Sheet, names: list[str], owner: Indices) -> dict[str, int]:
    if (column := sheet.find("totalrelevant")) is None:
        return {}
    numbers = sheet.numbers(column)
    stated = ~np.isnan(numbers)
    whole = (numbers >= 0) & (numbers < 2**31) & (numbers == np.floor(numbers))
    sheet.refuse(stated & ~whole, column, "It must be a whole number from 0 up.")
    totals = np.full(len(names), -1, np.int64)
    totals[owner[stated]] = numbers[stated]
    sheet.refuse(stated & (numbers != totals[owner]), column, "A later row of the same list says otherwise.")
    return {name: total for name, total in zip(names, totals.tolist(), strict=True) if total >= 0}


def _blank_labels(sheet: Sheet, columns: list[str]) -> tuple[str, ...]:
    """An empty label means no only in a sheet that just ticks the relevant items. Else it may be a total."""
    cells = {column: sheet.texts(column) for column in columns}
    if not all(grade_of(text) for texts, _ in cells.values() for text in texts):
        for column, (_, codes) in cells.items():
            sheet.refuse(codes < 0, column, "Fill in 1 or 0, or remove the row.")
    blanks = sum(int(np.count_nonzero(codes < 0)) for _, codes in cells.values())
    return (f"{sheet.name}: took {counted(blanks, 'empty label')} as not relevant.",) if blanks else ()


def _read_classes(labels: Sheet, scores: Sheet) -> Items:
    label_columns, score_columns = _columns(labels), _columns(scores)
    ids = _id_names(labels, label_columns)
    # An id that only the scores have, or that they spell otherwise, is known by its name.
    score_ids = [name for name in score_columns if name in ids]
    score_ids += [name for name in score_columns if name not in label_columns and plain_name(name) in _ID]
    for sheet, own, other in (labels, label_columns, score_columns), (scores, score_columns, label_columns):
        for name in own.keys() - {*other, *ids, *score_ids}:
            if _holds_remarks(sheet, own[name]):
                del own[name]
    classes = [name for name in label_columns if name not in ids]
    if missing := [label_columns[name] for name in classes if name not in score_columns]:
        raise scores.lacking(
            f"scores for {format_list(missing)}", "Both tables need a column for each class."
        )
    if missing := [score_columns[name] for name in score_columns if name not in (*classes, *score_ids)]:
        raise labels.lacking(
            f"labels for {format_list(missing)}", "Both tables need a column for each class."
        )
    if not classes:
        raise labels.lacking("labels", "Give a column of 1 and 0 for each class.")

    names = [label_columns[name] for name in classes]
    try:
        relevant = np.array([labels.flags(column) for column in names])
    except InputError as error:
        raise InputError(f"{error} Give the labels first, then the scores.") from None
    values = np.array([finite_numbers(scores, score_columns[name]) for name in classes])
    if ids and score_ids:
        shared = next((name for name in ids if name in score_ids), None)
        rows = _same_items(
            labels, label_columns[shared or ids[0]], scores, score_columns[shared or score_ids[0]]
        )
        values = values[:, rows]
    elif len(labels) != len(scores):
        raise InputError(
            f"{labels.name} has {counted(len(labels), 'row')} and {scores.name} has {len(scores):,}. "
            "Give both a row for each item."
        )
    return replace(Items.of_columns(relevant.T, values.T, names), warnings=_blank_labels(labels, names))


def _columns(sheet: Sheet) -> dict[str, str]:
    """Return the columns by their names in lower case, but for empty ones without a name."""
    columns: dict[str, str] = {}
    for column, cells in zip(sheet.table.column_names, sheet.table.columns, strict=True):
        if not column and cells.null_count == len(cells):
            continue
        if column.casefold() in columns:
            raise InputError(f"{sheet.name}: two columns are called {column!r}. Keep one.")
        columns[column.casefold()] = column
    return columns


def _id_names(labels: Sheet, columns: dict[str, str]) -> list[str]:
    """Return the columns of the labels that name the rows, the most telling first."""

    def is_id(column: str) -> bool:
        texts, _ = labels.texts(column)
        named_so, distinct = plain_name(column) in _ID, len(texts) == len(labels)
        if all(text.lower() in FLAGS for text in texts):
            return named_so and distinct
        # Fractions are scores in the wrong place, and a few values that are mostly flags hold a slip.
        return named_so or (distinct and not any(map(_FRACTION.fullmatch, texts)) and _mostly_names(texts))

    ids = [name for name, column in columns.items() if is_id(column)]
    return sorted(ids, key=lambda name: plain_name(name) in _ROW_NUMBER)


def _holds_remarks(sheet: Sheet, column: str) -> bool:
    texts, _ = sheet.texts(column)
    return not any(text.lower() in FLAGS or _NUMERAL.fullmatch(text) for text in texts)


def _mostly_names(texts: list[str]) -> bool:
    return 2 * sum(text.lower() in FLAGS for text in texts) < len(texts)


def _same_items(labels: Sheet, label_id: str, scores: Sheet, score_id: str) -> Indices:
    """Return the row of the scores for each row of the labels."""
    (label_keys, label_rows), (score_keys, score_rows) = _keys(labels, label_id), _keys(scores, score_id)
    for sheet, column, keys, rows, other, other_keys in (
        (labels, label_id, label_keys, label_rows, scores, set(score_keys)),
        (scores, score_id, score_keys, score_rows, labels, set(label_keys)),
    ):
        # Keys are numbered as they first appear, so a repeat is the first to fall behind its row.
        sheet.refuse(rows != np.arange(len(rows)), column, "An earlier row has it too. Keep one row an item.")
        sheet.refuse(
            np.array([key not in other_keys for key in keys]), column, f"{other.name} has no such row."
        )
    row_of = {key: row for row, key in enumerate(score_keys)}
    return np.array([row_of[key] for key in label_keys], np.int32)
