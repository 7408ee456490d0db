"""Lines of text that stay legible in any script."""

from contextlib import suppress
from functools import cache

from PIL import ImageFont

from boxscore._util.wording import printable

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

SIZE = 16
# Pillow's own font has little more than ASCII. It looks for these among the system's.
_WIDER_FONTS = "DejaVuSans.ttf", "NotoSansCJK-Regular.ttc", "Arial Unicode.ttf", "msyh.ttc", "malgun.ttf"
_LONGEST = 200


def fitted(text: str, width: float) -> tuple[str, Font]:
    """Return a text, cut in its middle to fit, and its font. Letters that no font has are spelled out."""
    text = printable(text)
    font = _own_font() if text.isascii() else _font_with(set(text))
    if font is None:
        text, font = text.encode("ascii", "backslashreplace").decode(), _own_font()
    shown, kept = text, min(len(text), _LONGEST) // 2
    while kept > 1 and (len(shown) > _LONGEST or font.getlength(shown) > width):
        kept -= 1
        shown = f"{text[:kept]}...{text[-kept:]}"
    return shown, font


@cache
def _own_font() -> Font:
    return ImageFont.load_default(SIZE)


@cache
def _wider_fonts() -> list[Font]:
    fonts: list[Font] = []
    for name in _WIDER_FONTS:
        with suppress(OSError):
            fonts.append(ImageFont.truetype(name, SIZE - 1))
    return fonts


def _font_with(letters: set[str]) -> Font | None:
    return next((font for font in _wider_fonts() if all(_has(font, each) for each in letters)), None)


@cache
def _has(font: Font, letter: str) -> bool:
    """A font draws every letter that it lacks alike, and none has U+FFFF."""
    return bytes(font.getmask(letter)) != bytes(font.getmask("\uffff"))
