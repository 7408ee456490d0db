"""Keeping the folders of this machine out of a file that is made to be handed on."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

_WORD_START = re.compile(r"""(?<![^\s'"`(])\S""")
# Not a network path, which a look at the disk would reach for.
_LOCAL_PATH = re.compile(r"/[^/\\]|[A-Za-z]:[/\\]|\.\.[/\\]")
_SEPARATOR = re.compile(r"[/\\]")


def without_folders(notes: Iterable[str], inputs: Sequence[str]) -> list[str]:
    """Cut each path in the notes down to its last name.

    A path may hold spaces and a class may be called `/m/01g317`, so the text alone cannot tell. What is cut
    is the folder of one of the inputs, or a folder that exists.
    """
    parents = {str(Path(path).parent) for path in inputs}

    def is_folder(text: str) -> bool:
        with suppress(OSError):  # Too long for a path, or in a folder that is closed to us.
            return text in parents or bool(_LOCAL_PATH.match(text) and Path(text).is_dir())
        return False

    def shortened(note: str) -> str:
        kept, done = "", 0
        for start in (word.start() for word in _WORD_START.finditer(note)):
            if start >= done:
                ends = [
                    cut.end()
                    for cut in _SEPARATOR.finditer(note, start)
                    if is_folder(note[start : cut.start()])
                ]
                kept, done = kept + note[done:start], max(ends, default=start)
        return kept + note[done:]

    return list(map(shortened, notes))
