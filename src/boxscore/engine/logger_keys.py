"""Keys for experiment loggers, whatever the metrics and classes are called.

MLflow is the strict one. It takes word characters, spaces, `.`, `-` and `/`, up to 250 in all, and its file
store makes a path of each key. So a key cannot be the folder of another, and must be a file name of its own
on any system. TensorBoard takes any text, but tensorboardX writes spaces as `_`.
"""

import re
import unicodedata
import zlib
from collections.abc import Iterable

CLASS_FOLDER = "class_AP"

# This leaves room for a prefix of 100 characters.
_MOST_BYTES = 120
_UNSUITABLE = re.compile(r"[^\w. -]|^[. ]|[. ]\Z")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|\Z)", re.IGNORECASE)


def metric_keys(names: Iterable[str]) -> dict[str, str]:
    """Return each metric's key. Of names that clash, the first keeps its own."""
    return _distinct(names, taken={_folded(CLASS_FOLDER)})


def class_keys(names: Iterable[str]) -> dict[str, str]:
    """Return each class's key, which does not depend on the order of the classes."""
    ordered = sorted(names, key=lambda name: (name != name.lower(), name))
    return {name: f"{CLASS_FOLDER}/{key}" for name, key in _distinct(ordered, taken=set()).items()}


def _distinct(names: Iterable[str], taken: set[str]) -> dict[str, str]:
    """Make each name suitable. Those that are so already choose first, and a latecomer gets a checksum."""
    keys = {name: _suitable(name) for name in names}
    for name in sorted(keys, key=lambda name: keys[name] != name):
        while _folded(keys[name]) in taken:
            keys[name] += _checksum(name)
        taken.add(_folded(keys[name]))
    return keys


def _suitable(name: str) -> str:
    key = _UNSUITABLE.sub("_", unicodedata.normalize("NFC", name))
    if _WINDOWS_DEVICE.match(key):
        key = f"_{key}"
    cut = key.encode()[:_MOST_BYTES].decode(errors="ignore")
    # What is left of a long name, or of one without letters, may not tell it from others.
    return key if cut == key and any(map(str.isalnum, key)) else cut + _checksum(name)


def _checksum(name: str) -> str:
    return f"-{zlib.crc32(name.encode(errors='surrogatepass')):08x}"


def _folded(key: str) -> str:
    """Return what a file system that ignores case, or tensorboardX, makes of a key."""
    return unicodedata.normalize("NFKD", key).upper().casefold().replace(" ", "_")
