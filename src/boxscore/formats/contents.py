"""The content of a file as bytes, JSON or XML, with errors that name the file."""

import json
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from boxscore.data.errors import InputError

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

MAX_UNPACKED_BYTES = 4 << 30
# Annotations seldom pack more than 30 times. Small files may pack as well as they like.
MAX_PACKING, SMALL_BYTES = 200, 128 << 20


def inner_suffix(path: Path) -> str:
    """Return the extension in lower case, looking through a final `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_bytes(path: Path, limit: int = -1) -> bytes:
    """Return a file's content, or its first `limit` bytes, unpacked if its name ends in `.gz`."""
    if not path.name.lower().endswith(".gz"):
        with path.open("rb") as file:
            return file.read(limit)
    import gzip
    import zlib

    most = min(max(MAX_PACKING * path.stat().st_size, SMALL_BYTES), MAX_UNPACKED_BYTES)
    unpacked = BytesIO()
    try:
        with gzip.open(path) as packed:
            if limit >= 0:
                return packed.read(limit)
            while unpacked.write(packed.read(1 << 22)):
                if unpacked.tell() > most:
                    raise InputError(
                        f"{path} unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB, or more than "
                        f"{MAX_PACKING} times its size. If it is sound, unpack it first."
                    )
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: this is not a whole gzip file ({error}). Pack or copy it again.") from None
    return unpacked.getvalue()


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_bytes(path))
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: this is not valid JSON ({error}). Export it again.") from None


def read_xml(path: Path, root_tag: str) -> "Element":
    from xml.etree import ElementTree

    content = read_bytes(path)
    # Entities can blow a few bytes up to gigabytes, and no annotation tool writes them.
    # Dropping zero bytes finds them in UTF-16 too.
    if b"<!ENTITY" in content.replace(b"\0", b""):
        raise InputError(f"{path}: XML that declares entities is not read. Remove its <!DOCTYPE> section.")
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path}: this is not valid XML ({error}). Mend it or export it again.") from None
    if root.tag != root_tag:
        raise InputError(
            f"{path}: expected XML that starts with <{root_tag}>, found <{root.tag}>. "
            "Check the format, or move the file away if it holds no annotations."
        )
    return root
