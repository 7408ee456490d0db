"""Parsing a file of lines in blocks, on all CPUs.

Arrow's own threaded readers are no faster, and take 40 MB more on the `formats` benchmark's CSV
and 135 MB more on its JSON Lines.
"""

from collections.abc import Callable
from io import BufferedReader

import pyarrow as pa

from boxscore._util.threads import streamed
from boxscore.formats.helpers.contents import Opener

BLOCK_BYTES = 1 << 20
# NumPy can reuse what this pool frees. Arrow's default pool holds on to it.
MEMORY_POOL = pa.system_memory_pool()


def parse_in_blocks(
    opener: Opener, parse: Callable[[pa.Buffer, bool], pa.Table], whole: bool = False
) -> pa.Table:
    """Join `parse(block, is_first)` over blocks of whole lines. With `whole`, the file is one block."""
    with BufferedReader(opener()) as file:
        blocks = iter(lambda: file.read(-1 if whole else BLOCK_BYTES) + file.readline(), b"")
        parts = list(streamed(lambda task: parse(pa.py_buffer(task[1]), task[0] == 0), enumerate(blocks)))
    return pa.concat_tables(parts, promote_options="permissive")
