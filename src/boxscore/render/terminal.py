"""What all terminal output shares: tables, numbers, and users' text that stays text."""

import io
import math
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TypeVar

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from boxscore._util.messages import SPELLING, Message
from boxscore._util.wording import printable

Item = TypeVar("Item")
Row = Sequence[object]

_ROWS_AT_EACH_END = 15
_NARROWEST_NAMES, _COLUMN_GAP = 8, 2
# Laying out a name or a value of megabytes would take minutes.
_MOST_CHARACTERS = 10_000


def plain(text: object, style: str = "") -> Text:
    """Wrap text so that neither markup nor escape codes in it take effect."""
    words = text.worded(SPELLING.get()) if isinstance(text, Message) else str(text)
    return Text(printable(words[:_MOST_CHARACTERS] + "..." * (len(words) > _MOST_CHARACTERS)), style)


def title(text: str, remark: str = "") -> Text:
    return Text.assemble(plain(text, "bold cyan"), plain(remark and f"  {remark}"))


def percent(value: float, digits: int = 1) -> str:
    """Show a share of 1 on the 0 to 100 scale, or a dash if it is undefined."""
    return "-" if math.isnan(value) else f"{100 * value:.{digits}f}"


class _UncutTable(Table):
    """Runs over the edge of a narrow terminal, where rich would drop the names and cut digits off."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        least = _COLUMN_GAP * (len(self.columns) - 1)
        for column in self.columns:
            widest = max(cell_len(str(cell)) for cell in (column.header, *column.cells))
            least += widest if column.no_wrap else min(widest, _NARROWEST_NAMES)
        return super().__rich_console__(console, options.update_width(max(options.max_width, least)))


def table(headings: Sequence[str], rows: Iterable[Row], text_columns: int = 1) -> Table:
    """Build a table whose first columns hold names, which may wrap, and the rest numbers, which may not."""
    built = _UncutTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, heading in enumerate(headings):
        is_text = index < text_columns
        built.add_column(
            plain(heading), justify="left" if is_text else "right", overflow="fold", no_wrap=not is_text
        )
    for row in rows:
        built.add_row(*(plain(f"{cell:,}" if isinstance(cell, int) else cell) for cell in row))
    return built


def both_ends(ranked: Sequence[Item], row: Callable[[Item], Row], hint: str, *, whole: bool) -> list[Row]:
    """Return the rows of a ranking. Unless `whole`, a long one has a gap with the `hint` in its middle."""
    left_out = len(ranked) - 2 * _ROWS_AT_EACH_END
    if whole or left_out <= 0:
        return list(map(row, ranked))
    gap = [more_rows(left_out, hint)]
    return [*map(row, ranked[:_ROWS_AT_EACH_END]), gap, *map(row, ranked[-_ROWS_AT_EACH_END:])]


def more_rows(count: int, hint: str) -> str:
    return f"... {count:,} more" + (f" ({hint})" if hint else "")


def doubted(renderable: RenderableType, doubts: Iterable[str]) -> RenderableType:
    """Put the warnings that call an answer into doubt above it."""
    lines = [plain(f"Warning: {doubt}", "yellow") for doubt in doubts]
    return Group(*lines, "", renderable) if lines else renderable


def as_text(renderable: RenderableType, warnings: Iterable[str] = (), doubts: Collection[str] = ()) -> str:
    """Return what a command would print, for `print` in Python."""
    output = io.StringIO()
    remarks = (plain(f"Warning: {warning}") for warning in warnings if warning not in doubts)
    whole = Group(doubted(renderable, doubts), *remarks)
    Console(file=output, width=80, force_jupyter=False, color_system=None).print(whole, crop=False)
    return "\n".join(line.rstrip() for line in output.getvalue().splitlines())
