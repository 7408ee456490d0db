"""TREC's text files: recognising them, and reading them a block at a time."""

import json
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from boxscore._util.arrays import Indices, Ragged
from boxscore._util.errors import InputError
from boxscore._util.threads import streamed
from boxscore._util.wording import counted
from boxscore.formats.helpers.contents import decoded, read_bytes, read_chunks
from boxscore.formats.tabular.sheet import Sheet, with_origin
from boxscore.rankings._lines import split_lines
from boxscore.rankings.columns import DOCUMENT, QUERY
from boxscore.tables.schema import plain_name

BLOCK_BYTES = 1 << 21
HEAD_BYTES = 1 << 16
_OPENING_LINES = 3
_NUMERAL = re.compile(r"[+-]?[.,]?\d[\d.,]*(?<![.,])(e[+-]?\d+)?", re.I)
_TABLE_MARKS = re.compile(r"[,;|{\[]")


@dataclass(frozen=True)
class Layout:
    """The fields on each line of one kind of file."""

    name: str
    fields: tuple[str, ...]
    value: str
    """The field that is read, beside the query and the document."""


QRELS = Layout("qrels", ("query", "0", "document", "grade"), "grade")
RUN = Layout("run", ("query", "Q0", "document", "rank", "score", "tag"), "score")


@dataclass(frozen=True, eq=False)
class Block:
    """Consecutive rows of qrels or of a run."""

    queries: Ragged
    """The query of each stretch of rows."""
    stretches: Indices
    """The row at which each stretch starts."""
    documents: Ragged
    sheet: Sheet
    """Holds the values, and knows where each row came from."""
    column: str


def opening_lines(path: Path) -> list[str]:
    """Return a file's first few lines. What is read from a pipe is gone, so that gives none."""
    lines = _filled_lines(read_bytes(path, HEAD_BYTES)) if path.is_file() else []
    # The header of a TSV file may start with `#` too.
    if len(lines) > 1 and lines[0].count("\t") == lines[1].count("\t") > 0:
        return lines[:_OPENING_LINES]
    return _uncommented(lines)[:_OPENING_LINES]


def _filled_lines(head: bytes) -> list[str]:
    text = head[:HEAD_BYTES].decode(json.detect_encoding(head), "replace")
    return list(filter(None, map(str.strip, re.split(r"[\r\n]", text))))


def _uncommented(lines: list[str]) -> list[str]:
    return [line for line in lines if not line.startswith("#")]


def are_records(lines: list[str]) -> bool:
    """Whether a file opens as TREC's do: with a number among blank-separated fields, and no column names.

    The number of fields is left open, so that a wrong one is reported as such.
    """

    def is_record(fields: list[str]) -> bool:
        has_number = any(map(_NUMERAL.fullmatch, fields[2:]))
        return has_number and not _TABLE_MARKS.search("".join(fields[:2]))

    return bool(lines) and all(is_record(line.split()) for line in lines)


def name_same_classes(first: list[str], second: list[str]) -> bool:
    """Whether two files that seem to hold records are tables whose classes are called by numbers."""
    if not first or not second or first == second:
        return False
    labels, scores = (re.split(r"[\t,;|]", lines[0]) for lines in (first, second))
    numerals = [sorted(filter(_NUMERAL.fullmatch, " ".join(names).split())) for names in (labels, scores)]
    return len(labels) > 1 and abs(len(labels) - len(scores)) <= 1 and numerals[0] == numerals[1]


def has_header(lines: list[str]) -> bool:
    """Whether the first line names the fields, in TREC's order."""
    names = list(map(plain_name, lines[0].split())) if lines else []
    return len(names) >= len(QRELS.fields) and names[0] in QUERY and names[2] in DOCUMENT


def read_blocks(path: Path, layout: Layout) -> Iterator[Block]:
    texts = _whole_lines(path)
    first = next(texts, b"\n")
    opening = _uncommented(_filled_lines(first))
    fields = len(layout.fields)
    # trec_eval passes over what follows a run's tag. On some lines only, that is a blank within an id.
    if layout is RUN and opening:
        fields = max(fields, len(opening[0].encode().split()))
    if has_header(opening):
        first = first.replace(opening[0].encode(), b"", 1)

    def split(block: bytes) -> Any:
        content, value_field = np.frombuffer(block, np.uint8), layout.fields.index(layout.value)
        lines, wrong, *rest, (text, offsets) = split_lines(content, fields, value_field)
        faulty = block.splitlines()[lines - 1].decode(errors="replace") if wrong else ""
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(text)]
        values = pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)
        # Plain scores are converted here, on every thread. `Sheet` reads the others, or says what is wrong.
        with suppress(pa.ArrowInvalid):
            values = values.cast(pa.float64()) if layout is RUN else values
        return lines, wrong, faulty, *rest, values

    lines_before = 0
    with closing(streamed(split, chain([first], texts))) as parts:
        for lines, wrong, faulty, line_numbers, stretches, queries, documents, values in parts:
            if wrong:
                is_first = lines_before == 0 and len(line_numbers) == 0
                where = f"{path}, line {lines_before + lines}"
                raise _wrong_width(where, faulty, layout, wrong, fields, is_first)
            table = pa.Table.from_arrays([values], [layout.value])
            sheet = Sheet(with_origin(table, str(path), "line", line_numbers + lines_before))
            yield Block(Ragged(*queries), stretches, Ragged(*documents), sheet, layout.value)
            lines_before += lines


def _whole_lines(path: Path) -> Iterator[bytes]:
    """Yield a file as UTF-8, in blocks that end with a line feed."""
    chunks = read_chunks(path, BLOCK_BYTES)
    first = next(chunks, b"")
    if not json.detect_encoding(first).startswith("utf-8"):
        first = decoded(path, b"".join([first, *chunks])).encode()
    unfinished: list[bytes | memoryview] = []
    for chunk in chain([first], chunks):
        if end := chunk.rfind(b"\n") + 1:
            yield _checked(path, b"".join([*unfinished, memoryview(chunk)[:end]]))
            unfinished.clear()
        unfinished.append(chunk[end:])
    if any(unfinished):
        yield _checked(path, b"".join([*unfinished, b"\n"]))


def _checked(path: Path, block: bytes) -> bytes:
    if not block.isascii():
        decoded(path, block)
    return block


def _wrong_width(
    where: str, line: str, layout: Layout, found: int, expected: int, is_first: bool
) -> InputError:
    other = RUN if layout is QRELS else QRELS
    if is_first and found == len(other.fields):
        advice = f"This looks like the {other.name}. Give the qrels first, then the run."
    elif is_first:
        value = "relevance" if layout is QRELS else "score or rank"
        advice = f"Write those, or give a CSV or TSV whose first row names query, document and {value}."
    else:
        advice = "Mend the line. An id cannot hold a blank."
    advice += f" The line is {line!r:.80}."
    if expected != len(layout.fields):
        return InputError(f"{where} has {counted(found, 'field')}, but the first has {expected}. {advice}")
    return InputError(
        f"{where} has {counted(found, 'field')}, but a line of the {layout.name} has {expected}, "
        f"with blanks between them: {' '.join(layout.fields)}. {advice}"
    )
