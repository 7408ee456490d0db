"""`Lines`: the lines of many text files as columns, without the headings and stray files among them."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boxscore._util._numbering import Numbering
from boxscore._util.arrays import Bools, Floats, Indices, Offsets, Ragged, offsets_of
from boxscore._util.errors import InputError
from boxscore._util.frozen import frozen
from boxscore._util.messages import Message, Remedy
from boxscore._util.reads import note_reads
from boxscore._util.threads import streamed
from boxscore._util.wording import counted, format_list
from boxscore.formats.helpers.contents import read_text, refuse_pipe
from boxscore.formats.helpers.folders import files_in, is_companion
from boxscore.formats.helpers.spelling import says_total, sums_up
from boxscore.formats.options import ReadOptions
from boxscore.formats.text._files import read_plain_files
from boxscore.formats.text._tokens import MARKS, tokenise
from boxscore.tables.objects import AnyTable
from boxscore.tables.source import Source

ANY_NUMBER = 1 << 30
BOX_NUMBERS = 4
NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:[.,][0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")

LineIds = NDArray[np.int64]
"""Lines, each as its file's position and its line number in one integer."""

# Each reading finds one kind of fault, and no format has nearly so many kinds.
_MOST_READINGS = 20
_PIECE_FILES = 100
_FEWEST_PIECES = 32
_COLUMN_TYPES = np.int32, np.int32, np.uint8, np.int32, np.float64, np.int32
_NOT_FINITE = re.compile(r"\b(?:nan|inf|infinity)\b", re.IGNORECASE)
_DOTA_HEADINGS = ("imagesource:", "gsd:", "acquisition dates:")


@dataclass(frozen=True)
class Files:
    """Text files below one folder."""

    folder: Path
    names: Sequence[str]
    """Relative paths, with `/`."""

    @classmethod
    def at(cls, path: Path) -> "Files":
        """Return a folder's `.txt` files at any depth, or the one file that `path` is."""
        refuse_pipe(path)
        return cls(path, files_in(path, [".txt"])) if path.is_dir() else cls(path.parent, [path.name])

    def paths(self) -> list[str]:
        prefix = "" if self.folder == Path() else f"{self.folder}{os.sep}"
        return [prefix + name for name in self.names]

    def stems(self) -> list[str]:
        return [name[:-4] if name[-4:].lower() == ".txt" else name for name in self.names]


@frozen
class Lines:
    """One row for each line that is not blank: a piece of text, such as a class name, and numbers."""

    files: Files
    file_starts: Offsets
    line_numbers: Indices
    marks: NDArray[np.uint8]
    numbers: Ragged
    counts: Indices
    """How many numbers each row has."""
    texts: list[str]
    text: Indices
    """Each row's position in `texts`, all of which are in use."""
    warnings: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.text)

    @property
    def file(self) -> Indices:
        """Each row's position in `files`."""
        return np.repeat(np.arange(len(self.files.names), dtype=np.int32), np.diff(self.file_starts))

    def marked(self, mark: str) -> Bools:
        return np.asarray(self.marks & MARKS[mark], np.bool_)

    def with_text(self, chosen: Sequence[bool]) -> Bools:
        """Spread one answer for each of `texts` over the rows."""
        return np.array(chosen, np.bool_)[self.text]

    def matrix(self, width: int, expected: str) -> Floats:
        """Return the numbers of rows that must all have `width` of them."""
        self.refuse(self.counts != width, expected)
        return self.numbers.values.reshape(-1, width)

    def refuse(self, faulty: Bools, *advice: str | Remedy) -> None:
        """End the reading if any row is faulty. `skipping_faulty_lines` decides what follows."""
        if faulty.any():
            raise _FaultyLinesError(self, faulty, Message(*advice))

    def error(self, flagged: Bools, *advice: str | Remedy) -> InputError:
        """Return an error that refuses the whole input, and quotes the first flagged row."""
        row, others = int(flagged.argmax()), int(flagged.sum()) - 1
        more = f" (and {counted(others, 'more line')})" if others else ""
        return InputError(f"{self.where(row)}{more}:", self.quote(row, Message(*advice)))

    def where(self, row: int) -> str:
        return f"{self.files.paths()[self.file[row]]}, line {self.line_numbers[row]}"

    def quote(self, row: int, advice: str) -> Message:
        content = _content(self.files.paths()[self.file[row]])
        line = content.splitlines()[self.line_numbers[row] - 1].decode("utf-8-sig", "replace").strip()
        quoted = repr(line if len(line) <= 100 else f"{line[:100]}...")
        finite = "Every number must be finite." if _NOT_FINITE.search(line) else ""
        return Message(f"{quoted}.", finite, advice)

    def ids(self) -> LineIds:
        return self.file.astype(np.int64) << 32 | self.line_numbers

    def source(self, path: Path, format_name: str, layout: str | None, *, file_per_image: bool) -> Source:
        return Source(
            str(path),
            format_name,
            layout,
            unit="line",
            files=self.files.paths(),
            file_starts=self.file_starts[:-1],
            numbers=self.line_numbers,
            file_per_image=file_per_image,
            warnings=self.warnings,
        )

    def keeping(self, rows: Bools, files: Bools) -> "Lines":
        kept = np.flatnonzero(rows)
        used = np.bincount(self.text[kept], minlength=len(self.texts)) > 0
        return replace(
            self,
            files=Files(self.files.folder, list(compress(self.files.names, files))),
            file_starts=offsets_of(np.bincount(self.file[kept], minlength=len(files))[files]),
            line_numbers=self.line_numbers[kept],
            marks=self.marks[kept],
            numbers=Ragged.from_lengths(self.numbers.values[np.repeat(rows, self.counts)], self.counts[kept]),
            counts=self.counts[kept],
            texts=list(compress(self.texts, used)),
            text=(np.cumsum(used, dtype=np.int32) - 1)[self.text[kept]],
        )


class _FaultyLinesError(Exception):
    """Ends a reading. Its arguments are the lines, a flag for each, and the advice."""


def skipping_faulty_lines(
    read: Callable[[Path, ReadOptions, LineIds], AnyTable],
) -> Callable[[Path, ReadOptions], AnyTable]:
    """Raise the lines that a reader refuses or, where faults are collected, start it again without them.

    It cannot simply go on, since it infers what the columns mean from all the lines.
    """

    def read_sound_lines(path: Path, options: ReadOptions) -> AnyTable:
        skipped, readings_left = np.empty(0, np.int64), _MOST_READINGS
        while True:
            try:
                return read(path, options, skipped)
            except _FaultyLinesError as error:
                lines, faulty, advice = error.args
            if not options.faults.collecting or not (readings_left := readings_left - 1):
                raise lines.error(faulty, advice)
            options.faults.report_rows(faulty, lines.where, partial(lines.quote, advice=advice))
            skipped = np.append(skipped, lines.ids()[faulty])

    return read_sound_lines


def read_lines(files: Files, skipped: LineIds, most: int = ANY_NUMBER, *, text_first: bool = True) -> Lines:
    """Read lines of text and up to `most` numbers. Numbers beyond those count as part of the text."""
    lines = _without_totals(_without_headings(split_lines(files, most, text_first=text_first)))
    has_decimal_commas = lines.marked("decimal comma").any()
    if len(skipped):
        lines = lines.keeping(~np.isin(lines.ids(), skipped), np.ones(len(lines.files.names), np.bool_))
    if any(undecodable := ["\ufffd" in text for text in lines.texts]):
        lines.refuse(lines.with_text(undecodable), "This is not UTF-8 text. Save the file as UTF-8.")
    if not has_decimal_commas:
        lines.refuse(
            lines.marked("doubtful comma"),
            "The comma may mark decimals or thousands. Write 1.234 or 1234 instead.",
        )
    return lines


def split_lines(files: Files, most: int = ANY_NUMBER, *, text_first: bool = True) -> Lines:
    """Return every line that is not blank, whatever it holds."""

    def split(paths: list[str]) -> Any:
        # Python reads what the kernel leaves: it knows UTF-16 and Windows' paths, and explains a failure.
        content, ends = read_plain_files([os.fsencode(path) for path in paths]) or _joined(paths)
        return tokenise(np.frombuffer(content or b"\n", np.uint8), ends, text_first, most)

    paths = files.paths()
    note_reads(paths)
    size = min(len(paths) // _FEWEST_PIECES + 1, _PIECE_FILES)
    numbering = Numbering()
    # Unlike arrays that are joined at the end, these grow in place, so nothing is held twice.
    held = [bytearray() for _ in _COLUMN_TYPES]
    for *columns, lengths, numbers, characters in streamed(
        split, (paths[start : start + size] for start in range(0, len(paths) or 1, size))
    ):
        text = numbering.of_mixed(np.empty(0, np.int64), characters, lengths)
        for whole, part in zip(held, [*columns, numbers, text], strict=True):
            whole += part.data
    joined: Iterator[NDArray[Any]] = map(np.frombuffer, held, _COLUMN_TYPES)
    file_rows, line_numbers, marks, counts, numbers, text = joined
    file_starts = offsets_of(file_rows)
    numbers = Ragged.from_lengths(numbers, counts)
    return Lines(files, file_starts, line_numbers, marks, numbers, counts, numbering.keys(), text)


def _joined(paths: list[str]) -> tuple[bytes, Offsets]:
    contents = [_content(path) + b"\n" for path in paths]
    return b"".join(contents), np.cumsum([len(content) for content in contents], dtype=np.int64)


def _content(path: str) -> bytes:
    content = Path(path).read_bytes()
    return read_text(Path(path)).encode() if b"\0" in content else content


def _without_headings(lines: Lines) -> Lines:
    """Drop comments, headings above a file's first box, and files that hold something else than boxes."""
    short = lines.counts < BOX_NUMBERS
    comments = [text == "#" or text.startswith(("# ", "#\t", *_DOTA_HEADINGS)) for text in lines.texts]
    if not short.any() and not any(comments):
        return lines
    file, names = lines.file, lines.files.names
    comment = lines.with_text(comments) | (short & lines.with_text([t.startswith("#") for t in lines.texts]))
    box = ~short & ~comment

    def in_file(rows: Bools) -> Bools:
        return np.bincount(file[rows], minlength=len(names)) > 0

    all_numbers = (
        lines.counts + np.array([_count_numbers(text) for text in lines.texts], np.int32)[lines.text]
    )
    boxes_before = offsets_of(box.astype(np.int32))
    at_top = boxes_before[:-1] == boxes_before[lines.file_starts[file]]
    has_boxes = in_file(box)
    heading = short & ~comment & at_top & (all_numbers < 2) & has_boxes[file]
    # An image without objects may have a file with the heading alone.
    heading |= short & at_top & (all_numbers < 2) & np.isin(lines.text, lines.text[heading])

    unexplained = short & ~comment & ~heading
    companion = np.array([is_companion(key) for key in lines.files.stems()], np.bool_)
    wordy = ~in_file(unexplained & (all_numbers > 0)) & has_boxes.any()
    stray = in_file(unexplained) & ~has_boxes & (companion | wordy) & (len(names) > 1)

    warnings = []
    if skipped := list(compress(names, stray & ~companion)):
        warnings.append(f"Skipped files in {lines.files.folder} that hold no boxes: {format_list(skipped)}.")
    if heading.any():
        row = heading.argmax()
        warnings.append(
            f"Skipped {counted(int(heading.sum()), 'heading')} without reading the columns' names, as in "
            f"{lines.files.paths()[file[row]]}: {lines.texts[lines.text[row]][:60]!r}."
        )
    return replace(lines.keeping(~comment & ~heading & ~stray[file], ~stray), warnings=tuple(warnings))


def _without_totals(lines: Lines) -> Lines:
    """Drop the row of sums that a spreadsheet puts at the end of a file."""
    if not any(worded := list(map(says_total, lines.texts))):
        return lines
    kept, labelled, offsets = np.ones(len(lines), np.bool_), lines.with_text(worded), lines.numbers.offsets
    for first, end in pairwise(lines.file_starts.tolist()):
        if end - first > 1 and labelled[end - 1] and np.ptp(lines.counts[first:end]) == 0:
            rows = lines.numbers.values[offsets[first] : offsets[end]].reshape(end - first, -1)
            kept[end - 1] = not sums_up(rows[:, -BOX_NUMBERS:])
    return lines.keeping(kept, np.ones(len(lines.files.names), np.bool_))


def _count_numbers(text: str) -> int:
    tokens = re.split(r"[\s;,|:()\[\]]+", text)
    return sum(bool(NUMBER.fullmatch(token) or _NOT_FINITE.search(token)) for token in tokens)
