"""Reading a JSON list of records in pieces, on all CPUs and in little memory.

The text is cut at guessed record boundaries, and each piece is parsed as a list of its own. A piece
that starts at a true boundary and parses also ends at one, so a wrong guess shows as an error.
"""

import json
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from io import SEEK_END
from itertools import islice, pairwise
from queue import Empty, SimpleQueue

import numpy as np

from boxscore._util.frozen import frozen
from boxscore._util.threads import streamed, thread_count
from boxscore.formats.coco._buffer import RecordBuffer
from boxscore.formats.coco._json import OPEN_ENDED, PADDING, UNUSUAL, JsonReader
from boxscore.formats.coco.columns import Columns
from boxscore.formats.coco.fields import Field
from boxscore.formats.helpers.contents import File, Opener

# The least and the most. Large pieces need fewer calls, and small ones less fresh memory for a small file.
PIECE_BYTES = 192 * 1024, 768 * 1024
THREADED_BYTES = 1 << 21
_WINDOW_BYTES = 1 << 12
_BOUNDARY = re.compile(r"\}\s*(,)\s*(?=\{)")
_MOST_GUESSES = 32
_DECODER = json.JSONDecoder()


@frozen
class _Piece:
    start: int
    """The position of the bracket or comma before the first record."""
    end: int
    """The position of the comma after the last record, or the size of the file."""
    rest: int
    """`OPEN_ENDED`, `UNUSUAL` or, if the list closes in this piece, where in it the rest starts."""
    buffer: RecordBuffer


class _PieceParser(threading.local):
    """Each thread has a file, a parser and a copy of its piece's text."""

    def __init__(
        self, opener: Opener, opened: ExitStack, fields: Sequence[Field], spare: SimpleQueue[RecordBuffer]
    ) -> None:
        """`spare` holds buffers to reuse, whose memory is already mapped."""
        self.file, self.fields, self.spare = opener(), fields, spare
        opened.push(self.file)
        self.reader, self.text = JsonReader(fields), np.empty(0, np.uint8)

    def __call__(self, span: tuple[int, int]) -> _Piece:
        start, end = span
        length = end - start + 1
        if len(self.text) < length + PADDING:
            self.text = np.empty(length + PADDING + 4 * _WINDOW_BYTES, np.uint8)
        self.file.seek(start)
        complete = self.file.readinto(self.text.data[: length - 1]) == length - 1
        self.text[0], self.text[length - 1] = b"[]"
        try:
            buffer = self.spare.get_nowait()
        except Empty:
            buffer = RecordBuffer(self.fields)
        return _Piece(
            start, end, self.reader.read(self.text, length, buffer) if complete else UNUSUAL, buffer
        )


def read_list(opener: Opener, start: int, fields: Sequence[Field]) -> tuple[Columns, int] | None:
    """Return the columns of the list that opens at `start` and where the rest starts; None if unusual."""
    columns = Columns(fields)
    with ExitStack() as opened:
        parse = _PieceParser(opener, opened, fields, SimpleQueue())
        size = parse.file.seek(0, SEEK_END)
        spans = pairwise(_cuts(parse.file, start, size, fields))
        with closing(streamed(parse, spans, thread_count() if size > THREADED_BYTES else 1)) as pieces:
            for piece in pieces:
                more = 1
                while piece.rest == UNUSUAL and piece.end < size:
                    # The cut may be wrong, so join the next pieces. Doubling keeps the total cost linear.
                    *_, last = islice(pieces, more)
                    piece, more = parse((piece.start, last.end)), 2 * more
                if piece.rest == UNUSUAL:
                    break
                columns.append(piece.buffer, (piece.end - start) / (size - start))
                parse.spare.put(piece.buffer)
                if piece.rest != OPEN_ENDED:
                    return columns, piece.start + piece.rest
    return None


def _cuts(file: File, start: int, size: int, fields: Sequence[Field]) -> Iterator[int]:
    """Yield the list's start, the commas that seem to separate records, and the size of the file."""
    required = {field.name for field in fields if field.required}
    yield start
    step = min(max(size // 32, PIECE_BYTES[0]), PIECE_BYTES[1])
    position = start + step
    while position < size:
        file.seek(position)
        # One character a byte, so that positions stay true.
        comma = _likely_comma(file.read(_WINDOW_BYTES).decode("latin-1"), required)
        if comma is not None:
            yield position + comma
        position += _WINDOW_BYTES - 256 if comma is None else step
    yield size


def _likely_comma(window: str, required: set[str]) -> int | None:
    """Find a comma between two objects, if possible one before a record rather than a nested object."""
    for boundary in islice(_BOUNDARY.finditer(window), _MOST_GUESSES):
        with suppress(ValueError, RecursionError):  # The object runs past the window, or is text.
            if not required <= _DECODER.raw_decode(window, boundary.end())[0].keys():
                continue
        return boundary.start(1)
    return first.start(1) if (first := _BOUNDARY.search(window)) else None
