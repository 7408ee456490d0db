"""A search system's run, joined with the judgements (qrels) of its queries."""

import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from boxscore._util._numbering import Numbering
from boxscore._util.arrays import Floats, Indices, Offsets, Ragged
from boxscore._util.errors import InputError
from boxscore._util.files import local_path
from boxscore._util.ordering import Groups, ranked
from boxscore._util.wording import format_list, in_memory
from boxscore.formats.helpers.arrow import as_bools
from boxscore.formats.tabular.sheet import Sheet
from boxscore.rankings import columns, trec_files
from boxscore.rankings.documents import break_ties, earlier_rows, id_of
from boxscore.rankings.items import MOST_ITEMS, Items, Run
from boxscore.rankings.trec_files import QRELS, RUN, Block, Layout
from boxscore.tables.source import Source

_GRADE = (*columns.RELEVANT, "label")
# Beside an id, `query` is the text that was searched for.
_QUERY = sorted(columns.QUERY, key=lambda name: name == "query")
_ROWS_TO_SAMPLE, _TELLING_RISES = 10_000, 20


def opens_as_trec(first: Any, second: Any = None) -> bool:
    """Whether either argument is a TREC text file."""
    openings = [_opening(first), _opening(second)]
    return any(map(_is_text, openings)) and not trec_files.name_same_classes(*openings)


def _opening(given: Any) -> list[str]:
    return trec_files.opening_lines(local_path(given)) if isinstance(given, str | os.PathLike) else []


def _is_text(opening: list[str]) -> bool:
    # Other columns than TREC's, or another order, are for the reader of tables.
    has_header = trec_files.has_header(opening) and "\t" not in opening[0]
    return trec_files.are_records(opening[has_header:])


def lists_documents(sheet: Sheet) -> bool:
    """Whether a table has the columns of qrels or a run."""
    value = sheet.find(*_GRADE, *columns.SCORE, *columns.RANK)
    return bool(value and sheet.find(*_QUERY) and sheet.find(*columns.DOCUMENT))


def read_run(qrels: Any, run: Any) -> Items:
    """Rank a run and grade its documents. Each argument is a path, a data frame or a `Sheet`."""
    rows = _Rows()
    qrels_name = rows.add(_blocks(qrels, QRELS), QRELS)
    split, judged = len(rows), len(rows.queries.keys())
    run_name = rows.add(_blocks(run, RUN), RUN)
    # The judged queries were numbered first, so the others are at the end.
    names = rows.queries.keys()
    owner, values, documents = rows.columns()
    scores, grades = values[split:], values[:split].astype(np.int32)

    found, judgement = _judged_rows(rows, names, split)
    grade = np.zeros(len(scores), np.min_scalar_type(grades.max()))
    grade[found - split] = grades[judgement]

    every = ranked(owner[split:], len(names), scores)
    order = Groups(every.rows[: every.starts[judged]], every.starts[: judged + 1])
    if len(order.rows) == 0:
        raise InputError(
            f"{qrels_name} and {run_name} have no query in common. The first has "
            f"{format_list(names[:judged], 3)}; the second has {format_list(names[judged:], 3)}. "
            "Check that they belong together, and spell the queries alike."
        )
    break_ties(order, scores, Ragged(documents.values, documents.offsets[split:]))

    warnings = _missing_queries(run_name, qrels_name, names, np.diff(every.starts), judged)
    if len(found) == 0:
        warnings.append(
            f"No document of {run_name} is judged for its query. It has ids such as "
            f"{id_of(documents, split)!r:.60}, and {qrels_name} such as {id_of(documents, 0)!r:.60}."
        )
    if _only_rises(owner[split:][:_ROWS_TO_SAMPLE], scores[:_ROWS_TO_SAMPLE]):
        warnings.append(
            f"{run_name} lists its documents from the lowest score up. The highest score ranks first, "
            "whatever the rank column says: negate the scores if they are distances."
        )
    totals = np.bincount(owner[:split][grades > 0], minlength=judged)
    return Items(
        grade=grade,
        score=scores,
        owner=owner[split:],
        names=names[:judged],
        kind="query",
        scored=rows.scored,
        totals=dict(zip(names[:judged], totals.tolist(), strict=True)),
        run=Run(order, len(names) - judged, (owner[:split], grades)),
        warnings=tuple(warnings),
    )


class _Rows:
    """The rows of the qrels, then those of the run. A `bytearray` grows without a second copy."""

    def __init__(self) -> None:
        self.queries = Numbering()
        self.scored = True
        self._owner, self._values, self._text = bytearray(), bytearray(), bytearray()
        self._offsets = bytearray(np.zeros(1, np.int64).data)
        self._sources: list[tuple[int, Source]] = []

    def __len__(self) -> int:
        return len(self._owner) // 4

    def add(self, blocks: Iterable[Block], layout: Layout) -> str:
        """Append one side, and return its name."""
        first, name = len(self), ""
        for block in blocks:
            sheet, queries, name = block.sheet, block.queries, block.sheet.name
            if len(self) + len(sheet) > MOST_ITEMS:
                raise InputError(f"{name} has more than {MOST_ITEMS:,} rows. Score fewer queries at a time.")
            if len(sheet) == 0:
                continue
            self._sources.append((len(self), sheet.source("")))
            numbers = self.queries.of_mixed(queries.offsets, queries.values, queries.lengths.astype(np.int32))
            self._owner += np.repeat(numbers, np.diff(block.stretches, append=len(sheet))).data
            self._values += (_grades(block) if layout is QRELS else self._scores(block)).data
            self._offsets += (block.documents.offsets[1:] + len(self._text)).data
            self._text += block.documents.values.data
        if len(self) == first:
            raise InputError(
                f"{name} is empty. Each line of the {layout.name} is: {' '.join(layout.fields)}."
            )
        return name

    def _scores(self, block: Block) -> Floats:
        scores = block.sheet.numbers(block.column)
        block.sheet.refuse(np.isnan(scores), block.column, "Every row needs a number there.")
        self.scored = block.column == block.sheet.find(*columns.SCORE)
        # Rerankers give -inf to what they mask. The lowest finite number ranks the same, and fits in JSON.
        return np.clip(scores if self.scored else -scores, -sys.float_info.max, sys.float_info.max)

    def columns(self) -> tuple[Indices, Floats, Ragged]:
        """Return each row's query, its grade or score, and its document."""
        documents = Ragged(np.frombuffer(self._text, np.uint8), np.frombuffer(self._offsets, np.int64))
        return np.frombuffer(self._owner, np.int32), np.frombuffer(self._values), documents

    def where(self, row: int) -> str:
        first, source = next(entry for entry in reversed(self._sources) if entry[0] <= row)
        return source.where(row - first)


def _grades(block: Block) -> Floats:
    try:
        return columns.grades(block.sheet, block.column).astype(np.float64)
    except InputError as error:
        raise InputError(f"{error} Give the qrels first, then the run.") from None


def _blocks(given: Any, layout: Layout) -> Iterable[Block]:
    if isinstance(given, str | os.PathLike):
        sheet = _table_in(local_path(given))
        return [_block_of(sheet, layout)] if sheet else trec_files.read_blocks(Path(given), layout)
    sheet = given if isinstance(given, Sheet) else columns.sheet_of(given, in_memory(layout.name))
    return [_block_of(sheet, layout)]


def _table_in(path: Path) -> Sheet | None:
    """Load a file that names its columns. Any other is left to the reader of TREC text, even to refuse."""
    if not path.is_file() or _is_text(_opening(path)):
        return None
    try:
        sheet = columns.sheet_of(path, "")
    except InputError:
        if re.search(r"\.(csv|parquet|jsonl?)(\.gz)?$", path.name, re.I):
            raise
        return None
    return sheet if sheet.find(*_QUERY) else None


def _block_of(sheet: Sheet, layout: Layout) -> Block:
    query, document = sheet.require("query", *_QUERY), sheet.require("document", *columns.DOCUMENT)
    if layout is RUN:
        column = sheet.find(*columns.SCORE, *columns.RANK)
    else:  # BEIR calls the grade `score`.
        column = sheet.find(*_GRADE, *(() if sheet.find(*columns.RANK) else columns.SCORE))
    if column is None:
        name = "relevance" if layout is QRELS else "score"
        raise sheet.lacking(layout.value, f"Call it {name}, and give the qrels first, then the run.")
    sheet.refuse(as_bools(sheet.cells(column).is_null()), column, "Every row needs one.")
    queries, documents = columns.id_texts(sheet, query), columns.id_texts(sheet, document)
    sheet.refuse(~queries.filled, query, "Every row needs one id there.")
    sheet.refuse(~documents.filled, document, "Every row needs one id there.")
    return Block(queries, np.arange(len(sheet), dtype=np.int32), documents, sheet, column)


def _judged_rows(rows: _Rows, names: list[str], split: int) -> tuple[Offsets, Indices]:
    """Return the run's rows that are judged, and the row of the qrels for each. Refuse any repeat."""
    owner, _, documents = rows.columns()
    earlier = earlier_rows(owner, len(names), documents)
    found = np.flatnonzero(earlier >= 0)
    if len(repeats := found[(found < split) | (earlier[found] >= split)]):
        row = int(repeats[0])
        others = f" In all, {len(repeats):,} rows repeat another." if len(repeats) > 1 else ""
        raise InputError(
            f"{rows.where(row)}: the query {names[owner[row]]!r:.60} has the document "
            f"{id_of(documents, row)!r:.60} already ({rows.where(int(earlier[row]))}). Keep one.{others}"
        )
    return found, earlier[found]


def _missing_queries(run: str, qrels: str, names: list[str], sizes: Offsets, judged: int) -> list[str]:
    notes = []
    if absent := [names[query] for query in np.flatnonzero(sizes == 0)]:
        notes.append(
            f"{run} has nothing for {len(absent):,} of the {judged:,} judged queries: "
            f"{format_list(absent)}. Each scores 0 and counts in the means."
        )
    if extra := names[judged:]:
        notes.append(
            f"{qrels} has nothing for {len(extra):,} of the run's {np.count_nonzero(sizes):,} queries: "
            f"{format_list(extra)}. Each is left out."
        )
    return notes


def _only_rises(owner: Indices, scores: Floats) -> bool:
    same_query = owner[1:] == owner[:-1]
    before, after = scores[:-1][same_query], scores[1:][same_query]
    return int(np.count_nonzero(after > before)) >= _TELLING_RISES and not (after < before).any()
