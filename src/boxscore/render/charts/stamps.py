"""The unseen stamp near the end of a chart's file, by which a later run knows that it may replace it."""

import struct
import zlib
from pathlib import Path

from boxscore._util.output_kinds import OutputKind, last_bytes, starting_with


def _png_chunk(kind: bytes, content: bytes = b"") -> bytes:
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))


# Each format's stamp, and the closing words that it goes before. There it shifts none of a PDF's offsets.
_STAMPS = {
    "png": (_png_chunk(b"tEXt", b"Software\0boxscore"), _png_chunk(b"IEND")),
    "svg": (b"<!-- Drawn by boxscore -->", b"</svg>"),
    "pdf": (b"% Drawn by boxscore\n", b"startxref"),
}
# A program that edits a file drops the stamp, or writes more than this after it.
_CLOSING_BYTES = 80
# Version 0.1 stamped nothing, but its SVG starts as Vega's does, and ends with a title in our style.
_is_from_vega = starting_with(r'<svg [^>]*" version="1.1" class="marks"')
_UNSTAMPED_TITLE = b'Liberation Sans, sans-serif" font-size="15px" font-weight="bold" fill="#1b2230"'


def stamped(content: bytes, format: str) -> bytes:
    stamp, closing = _STAMPS[format]
    at = content.rindex(closing)
    return content[:at] + stamp + content[at:]


def _is_chart(path: Path) -> bool:
    end = last_bytes(path)
    stamps = (stamp + closing for stamp, closing in _STAMPS.values())
    is_stamped = any(stamp in end[-_CLOSING_BYTES:] for stamp in stamps)
    return is_stamped or (_UNSTAMPED_TITLE in end and _is_from_vega(path))


CHART = OutputKind("chart", _is_chart)
