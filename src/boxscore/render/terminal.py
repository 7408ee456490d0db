"""What all terminal output shares: tables, numbers, and users' text that stays text."""

import io
import math
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from boxscore.data.errors import printable


def plain(text: object, style: str = "") -> Text:
    """Wrap text so that neither markup nor escape codes in it take effect."""
    return Text(printable(str(text)), style)


def percent(value: float, digits: int = 1) -> str:
    """Show a share of 1 on the 0 to 100 scale, or a dash if it is undefined."""
    return "-" if math.isnan(value) else f"{100 * value:.{digits}f}"


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> Table:
    """Build a table whose first columns hold names, which may wrap, and the rest numbers, which may not."""
    built = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, heading in enumerate(headings):
        is_text = index < text_columns
        built.add_column(
            plain(heading), justify="left" if is_text else "right", overflow="fold", no_wrap=not is_text
        )
    for row in rows:
        built.add_row(*(plain(f"{cell:,}" if isinstance(cell, int) else cell) for cell in row))
    return built


def as_text(renderable: RenderableType, warnings: Iterable[str] = ()) -> str:
    """Return what a command would print, for `print` in Python."""
    output = io.StringIO()
    whole = Group(renderable, *(plain(f"Warning: {warning}") for warning in warnings))
    Console(file=output, width=80, force_jupyter=False, color_system=None).print(whole)
    return "\n".join(line.rstrip() for line in output.getvalue().splitlines())
