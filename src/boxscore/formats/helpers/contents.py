"""The content of a file as bytes, text, JSON, YAML or XML, with errors that name the file."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from io import BufferedReader, BytesIO, FileIO, RawIOBase, TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING, Any

from boxscore._util.errors import InputError
from boxscore._util.files import Location
from boxscore._util.reads import note_reads

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

File = RawIOBase | BytesIO
Opener = Callable[[], File]

MAX_UNPACKED_BYTES = 4 << 30
# Annotations seldom pack more than 30 times. The ratio is not limited below `SMALL_BYTES`.
MAX_PACKING, SMALL_BYTES = 200, 128 << 20
MAX_YAML_VALUES = 1_000_000
YAML_SUFFIXES = (".yaml", ".yml")
JSON_CHUNK = 1 << 20
_XML_ENCODING = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")


def inner_suffix(path: Path) -> str:
    """Return the extension in lower case, looking through a final `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_gzipped(path: Path) -> bool:
    return path.name.lower().endswith(".gz")


def most_unpacked_bytes(path: Location) -> int:
    return max(MAX_PACKING * path.stat().st_size, SMALL_BYTES)


def unreadable(path: Location, error: OSError) -> InputError:
    return InputError(f"Cannot read {error.filename or path}: {error.strerror or error}.")


def refuse_pipe(path: Location) -> None:
    if isinstance(path, Path) and path.exists() and not (path.is_file() or path.is_dir()):
        raise InputError(f"{path}: this is a pipe or a device. Save its content to a file.")


def opener_of(path: Path) -> Opener:
    """Return a function that opens the file anew on each call. A pipe or a `.gz` is held in memory."""
    if path.is_file() and not is_gzipped(path):
        note_reads([path])
        return partial(FileIO, path)
    return partial(BytesIO, read_bytes(path))


def read_from(opener: Opener, limit: int = -1) -> bytes:
    with opener() as file:
        return file.read(limit)


def read_bytes(path: Path, limit: int = -1) -> bytes:
    """Return a file's content, or its first `limit` bytes, unpacked if its name ends in `.gz`."""
    if not is_gzipped(path):
        note_reads([path])
        try:
            with FileIO(path) as file:
                return file.read(limit)
        except OSError as error:
            raise unreadable(path, error) from None
    if limit >= 0:
        return next(read_chunks(path, limit), b"")
    # Joining a list of chunks would hold the content twice.
    unpacked = BytesIO()
    unpacked.writelines(read_chunks(path, 1 << 22))
    return unpacked.getvalue()


def read_chunks(path: Path, size: int) -> Iterator[bytes]:
    """Yield a file's content so many bytes at a time, unpacked if its name ends in `.gz`."""
    import gzip
    import zlib

    note_reads([path])
    try:
        most = min(most_unpacked_bytes(path), MAX_UNPACKED_BYTES)
        with gzip.open(path) if is_gzipped(path) else path.open("rb") as file:
            while chunk := file.read(size):
                if is_gzipped(path) and file.tell() > most:
                    raise InputError(
                        f"{path} unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB, or more than "
                        f"{MAX_PACKING} times its size. If it is sound, unpack it first."
                    )
                yield chunk
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: this is not a whole gzip file ({error}). Pack or copy it again.") from None
    except OSError as error:
        raise unreadable(path, error) from None


def read_text(path: Path) -> str:
    return decoded(path, read_bytes(path))


def decoded(path: Path, content: bytes) -> str:
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Check the path, or save the file as UTF-8.") from None


def sampled_text(head: bytes) -> str:
    """Decode the first bytes of a file that may not be text at all. Its lines end in line feeds."""
    return re.sub(r"\r\n?", "\n", head.decode(json.detect_encoding(head), "replace"))


def filled_lines(path: Path) -> list[str]:
    """Return the lines that are not blank, without the space around them."""
    return [stripped for line in read_text(path).splitlines() if (stripped := line.strip())]


def read_json(path: Path) -> Any:
    return parsed_json(path, read_text(path))


def parsed_json(path: Path, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: this is not valid JSON ({error}). Mend it or export it again.") from None


def read_json_list(path: Path) -> Iterator[Any]:
    """Yield the entries of a JSON list, holding only a few at a time. Yield any other value as one entry.

    On 128 MB from Label Studio, `json.loads` would make reading take three times as long, and 630 MB, not 43.
    """
    opener, done = opener_of(path), 0
    try:
        for entry in _streamed_entries(opener):
            done += 1
            yield entry
    except (ValueError, RecursionError):  # It is broken, not a list or not UTF-8. Parse it whole.
        content = parsed_json(path, decoded(path, read_from(opener)))
        yield from content[done:] if isinstance(content, list) else [content]


def _streamed_entries(opener: Opener) -> Iterator[Any]:
    """Find the brackets and commas of the outer list, and leave each entry to `json`."""
    decode, separator = json.JSONDecoder().raw_decode, re.compile(r"\s*([\[,\]])\s*")
    with TextIOWrapper(BufferedReader(opener()), "utf-8-sig", newline="") as file:
        text, position, expected = "", 0, "["
        while more := file.read(max(JSON_CHUNK, len(text) - position)):
            text, position = text[position:] + more, 0
            while (before := separator.match(text, position)) and before[1] == expected:
                try:
                    entry, end = decode(text, before.end())
                except ValueError:  # It may go on in the next chunk.
                    break
                if not separator.match(text, end):  # A number may also go on.
                    break
                yield entry
                position, expected = end, ","
    if expected == "[" or text[position:].strip() != "]":
        raise ValueError("not a JSON list")


def read_yaml(path: Path) -> dict[str, Any]:
    """Return a YAML mapping with every value as text, so that a class called `no` stays a name."""
    import yaml

    try:
        content = yaml.load(read_text(path), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} is not a dataset description: it should have an entry such as `names:`.")
    if _is_too_large(content):
        raise InputError(
            f"{path} has more than {MAX_YAML_VALUES:,} values once its aliases are spelt out. Remove them."
        )
    return content


def _is_too_large(content: object) -> bool:
    """Aliases of aliases let a few lines stand for billions of values."""
    values = [content]
    for value in values:
        if isinstance(value, dict | list):
            values.extend(value.values() if isinstance(value, dict) else value)
        if len(values) > MAX_YAML_VALUES:
            return True
    return False


def read_xml(path: Path, root_tag: str) -> "Element":
    from xml.etree import ElementTree

    content = read_bytes(path)
    try:
        # The parser itself knows no encoding of several bytes a character but UTF-8 and UTF-16.
        text = content.decode(declared[1].decode()) if (declared := _XML_ENCODING.match(content)) else None
        # Entities can blow a few bytes up to gigabytes, and no annotation tool writes them.
        # Dropping zero bytes finds them in UTF-16 too.
        has_entities = b"<!ENTITY" in content.replace(b"\0", b"") if text is None else "<!ENTITY" in text
        root = None if has_entities else ElementTree.fromstring(text or content)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path}: this is not valid XML ({error}). Mend it or export it again.") from None
    if root is None:
        raise InputError(f"{path}: XML that declares entities is not read. Remove its <!DOCTYPE> section.")
    if root.tag != root_tag:
        raise InputError(
            f"{path}: expected XML that starts with <{root_tag}>, found <{root.tag}>. "
            "Check the format, or move the file away if it holds no annotations."
        )
    return root
