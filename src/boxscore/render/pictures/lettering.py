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
    """Return a text, cut in its middle to fit, and its font. Letters that the font lacks are spelled out."""
    text = printable(text)
    letters = {letter for letter in text if not letter.isascii()}
    fonts = [_own_font(), *_wider_fonts()] if letters else [_own_font()]
    font = max(fonts, key=lambda font: sum(_has(font, letter) for letter in letters))
    text = text.translate({ord(each): ascii(each)[1:-1] for each in letters if not _has(font, each)})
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


@cache
def _has(font: Font, letter: str) -> bool:
    """A font draws every letter that it lacks alike, and none has U+FFFF."""
    return bytes(font.getmask(letter)) != bytes(font.getmask("\uffff"))
