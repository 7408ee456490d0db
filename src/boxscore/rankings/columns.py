"""The columns of a table of ranked items: what they may be called, and what they must hold."""

import os
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from boxscore._util.arrays import Floats, Indices, Ragged
from boxscore._util.errors import InputError
from boxscore._util.files import local_path
from boxscore.formats.helpers.spelling import FLAGS
from boxscore.formats.records.sources import load_table
from boxscore.formats.tabular.frames import table_of_frame
from boxscore.formats.tabular.sheet import Sheet
from boxscore.rankings.items import HIGHEST_GRADE

RELEVANT = ("relevant", "isrelevant", "relevance", "ytrue", "grade", "rel")
SCORE = ("score", "scores", "confidence", "conf", "probability", "prob", "yscore", "similarity")
RANK = ("rank", "position")
QUERY = ("query", "queryid", "qid", "topic")
DOCUMENT = ("docno", "docid", "documentid", "corpusid", "passageid", "pid", "document", "doc")


def sheet_of(given: Any, name: str) -> Sheet:
    """Load a path or a data frame. Messages call a frame by `name`."""
    is_path = isinstance(given, str | os.PathLike)
    sheet = Sheet(load_table(local_path(given)) if is_path else table_of_frame(given, name))
    if len(sheet) == 0:
        raise InputError(f"{sheet.name}: there is no row below the column names.")
    return sheet


def finite_numbers(sheet: Sheet, column: str) -> Floats:
    numbers = sheet.numbers(column)
    sheet.refuse(~np.isfinite(numbers), column, "Every row needs a finite number there.")
    return numbers


def grade_of(text: str) -> int | None:
    """Return what a cell says of relevance: 0 for no or a negative grade, None if it is no grade."""
    if (flag := FLAGS.get(text.lower())) is not None:
        return int(flag)
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return max(int(number), 0) if number.is_integer() and number <= HIGHEST_GRADE else None


def grades(sheet: Sheet, column: str) -> Indices:
    """An empty cell is 0."""
    texts, codes = sheet.texts(column)
    meanings = np.array(
        [*(-1 if (grade := grade_of(text)) is None else grade for text in texts), 0], np.int32
    )
    advice = "It must be a whole number such as 0, 1 or 2, true or false, or yes or no."
    sheet.refuse(meanings[codes] < 0, column, advice)
    return meanings[codes]


def id_texts(sheet: Sheet, column: str) -> Ragged:
    """Return a column as UTF-8. `Sheet.texts` would make a Python string of each of millions of ids."""
    try:
        cells = sheet.cells(column)
        # A frame may hold whole numbers as floats, and Arrow would write large ones with an exponent.
        if pa.types.is_floating(cells.type) and pc.all(pc.equal(cells, pc.floor(cells))).as_py():
            cells = cells.cast(pa.int64())
        texts = pc.utf8_trim_whitespace(cells.cast(pa.large_string())).combine_chunks()
    except (pa.ArrowException, InputError):  # Lists and raw bytes are no ids.
        return Ragged.empty(len(sheet), np.uint8)
    _, offsets, text = texts.buffers()
    ends = np.frombuffer(offsets, np.int64, len(texts) + 1)
    return Ragged(np.frombuffer(text, np.uint8, ends[-1]), ends)
