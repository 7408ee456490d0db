"""The terminal's layout as Markdown or HTML, so that each answer is laid out only once."""

import re
from collections.abc import Iterable, Iterator
from html import escape
from typing import NamedTuple

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from boxscore._util.wording import printable

# Whatever Markdown could read as markup, a link, an emoji or a mention.
_MARKUP = re.compile(
    r"[\\`*\[\]<|~$&#@!]|(?<![^\W_])_|_(?![^\W_])|:(?=[^\s\d])|(?<=www)\.|^[->+=]|(?<=^\d)[.)](?= )"
)


class _Grid(NamedTuple):
    rows: list[list[str]]
    """The first holds the headings."""
    is_number: list[bool]


def _blocks(renderable: RenderableType) -> Iterator[Text | _Grid]:
    if isinstance(renderable, Group):
        for part in renderable.renderables:
            yield from _blocks(part)
    elif isinstance(renderable, Table):
        columns = [[str(column.header), *map(str, column.cells)] for column in renderable.columns]
        yield _Grid(
            list(map(list, zip(*columns, strict=True))),
            [column.justify == "right" for column in renderable.columns],
        )
    elif str(renderable):
        yield renderable if isinstance(renderable, Text) else Text(str(renderable))


def _bold_end(text: Text) -> int:
    """Return where the bold opening of a line ends."""
    if "bold" in str(text.style):
        return len(text)
    return max((span.end for span in text.spans if not span.start and "bold" in str(span.style)), default=0)


def _with_warnings(renderable: RenderableType, warnings: Iterable[str]) -> Iterator[Text | _Grid]:
    """Warnings come first, as nobody scrolls to the end of a summary."""
    yield from (Text.assemble(("Warning:", "bold"), " ", printable(warning)) for warning in warnings)
    yield from _blocks(renderable)


def as_markdown(renderable: RenderableType, warnings: Iterable[str] = ()) -> str:
    def literal(text: str) -> str:
        if text == "-":
            return text
        # A backslash does not stop GitHub from linking a mention or an issue's number.
        return _MARKUP.sub(lambda mark: f"{mark[0]}&#8203;" if mark[0] in "@#" else f"\\{mark[0]}", text)

    def written(block: Text | _Grid) -> str:
        if isinstance(block, Text):
            bold, rest = block.plain[: (end := _bold_end(block))], re.sub(" +", " ", block.plain[end:])
            return (f"**{literal(bold)}**" if bold else "") + literal(rest)
        headings, *rows = ([literal(f" {cell}")[1:] for cell in row] for row in block.rows)
        ruler = ["--:" if is_number else "---" for is_number in block.is_number]
        return "\n".join(f"| {' | '.join(row)} |" for row in (headings, ruler, *rows))

    return "\n\n".join(map(written, _with_warnings(renderable, warnings)))


def as_html(renderable: RenderableType, warnings: Iterable[str] = ()) -> str:
    def written(block: Text | _Grid) -> str:
        if isinstance(block, Text):
            bold, rest = block.plain[: (end := _bold_end(block))], block.plain[end:]
            return f"<p>{f'<b>{escape(bold)}</b>' if bold else ''}{escape(rest)}</p>"
        sides = ["right" if is_number else "left" for is_number in block.is_number]
        rows = (
            "".join(
                f'<{tag} style="text-align: {side}">{escape(cell)}</{tag}>'
                for cell, side in zip(row, sides, strict=True)
            )
            for tag, row in zip(["th", *["td"] * len(block.rows)], block.rows, strict=False)
        )
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"

    return "\n".join(map(written, _with_warnings(renderable, warnings)))
