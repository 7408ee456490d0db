"""Parsing a file of lines in blocks, on all CPUs. Left to itself, Arrow holds several times the file."""

from collections.abc import Callable
from io import BufferedReader

import pyarrow as pa

from boxscore._util.threads import streamed
from boxscore.formats.helpers.contents import Opener

BLOCK_BYTES = 1 << 20


def parsed_in_blocks(
    opener: Opener, parse: Callable[[pa.Buffer, bool], pa.Table], whole: bool = False
) -> pa.Table:
    """Join the tables of blocks of lines. `parse` is told whether its block is the first."""
    with BufferedReader(opener()) as file:
        blocks = iter(lambda: file.read(-1 if whole else BLOCK_BYTES) + file.readline(), b"")
        parts = list(streamed(lambda task: parse(pa.py_buffer(task[1]), task[0] == 0), enumerate(blocks)))
    return pa.concat_tables(parts, promote_options="permissive")
