"""A check of the inputs on the terminal."""

from collections.abc import Iterator, Mapping

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from boxscore._util.wording import counted, format_list
from boxscore.api.check import Check
from boxscore.loading.checks.contents import Contents
from boxscore.render.terminal import plain


def findings(check: Check) -> RenderableType:
    """Lay out what each side holds, and what was assumed in reading it."""
    parts: list[RenderableType] = []
    for title, noun, contents in (
        ("Truth", "Objects", check.truth),
        ("Detections", "Detections", check.detections),
    ):
        if contents is not None:
            grid = Table.grid(padding=(0, 2))
            grid.add_column(no_wrap=True, min_width=12)
            grid.add_column(overflow="fold")
            for label, value in _summary_rows(contents, noun):
                if value:
                    grid.add_row(plain(f"  {label}", "dim"), plain(value))
            parts += [Text.assemble((f"{title}: ", "bold"), plain(contents.name)), grid, ""]
    return Group(*parts, *(plain(note, "dim") for note in check.assumptions))


def verdict(check: Check) -> str:
    errors = sum(problem.fatal for problem in check.problems)
    counts = (errors, "error"), (len(check.problems) - errors, "warning")
    return (" and ".join(counted(*count) for count in counts if count[0]) or "No problems") + " found."


def _tally(counts: Mapping[str, int], limit: int = 5) -> str:
    return format_list([f"{name} ({count:,})" for name, count in counts.items() if count], limit)


def _summary_rows(contents: Contents, noun: str) -> Iterator[tuple[str, str]]:
    layout = f", boxes as {contents.layout}" if contents.layout and "boxes" in contents.shapes else ""
    yield (
        "Format",
        contents.format + layout + "".join(f", {shape}" for shape in contents.shapes if shape != "boxes"),
    )
    empty = f", {contents.empty_images:,} without {noun.lower()}" if contents.empty_images else ""
    yield "Images", f"{contents.images:,}{empty}"
    yield "Image sizes", _tally(contents.image_sizes, 3)
    yield noun, f"{contents.rows:,}"
    yield "Flagged", _tally(contents.flags)
    yield "Box sizes", _tally(contents.areas)
    yield "Scores", "{:.3g} to {:.3g}".format(*contents.score_range) if contents.score_range else ""
    by_count = dict(sorted(contents.classes.items(), key=lambda entry: -entry[1]))
    yield "Classes", ": ".join(filter(None, [f"{len(by_count):,}", _tally(by_count, 10)]))
    yield "Unused", format_list([name for name, count in by_count.items() if not count])
