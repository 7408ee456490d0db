"""Names of classes and images as names of files, on any system."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

_LONGEST_BYTES = 80
# What Windows forbids, a dot that would hide a file, and `~`, which is kept for telling names apart.
_FORBIDDEN = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"/\\|?*~]|^[. ]|[. ]$')
_DEVICE = re.compile(r"(?i)(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\.|$)")


def file_names(texts: Sequence[str]) -> list[str]:
    """Return a name for each text. No two are the same, even where case and accents' forms are ignored.

    >>> file_names(["cat", "Cat", "../dog", "NUL"])
    ['cat', 'Cat~2', '_._dog', '_NUL']
    """
    names, uses = [], Counter[str]()
    for name in map(_file_name, texts):
        key = unicodedata.normalize("NFKC", name).upper().casefold()
        uses[key] += 1
        names.append(name if uses[key] == 1 else f"{name}~{uses[key]}")
    return names


def _file_name(text: str) -> str:
    # The end of a long path says more than its start.
    end = text.encode(errors="replace")[-_LONGEST_BYTES:].decode(errors="ignore")
    name = _FORBIDDEN.sub("_", end)
    return f"_{name}" if not name or _DEVICE.match(name) else name
