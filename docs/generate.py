"""Renew the manual's tables that come from the code. Each stands between two comments with its name."""

import re
from pathlib import Path

from boxscore._util.options import explanation, options_of
from boxscore.cli.flags import flag_of
from boxscore.formats.records.layouts import LAYOUTS
from boxscore.loading.options import Options

DOCS = Path(__file__).parent


def table(header, rows):
    lines = (header, ["---"] * len(header), *rows)
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def options():
    rows = (
        (f"`{flag_of(name)} {option.metavar or ''}".strip() + "`", f"`{name}`", explanation(option))
        for name, option in options_of(Options).items()
    )
    return table(("flag", "keyword", "meaning"), rows)


def layouts():
    rows = ((f"`{each.name}`", each.side or "both", f"{each.about}.", _sign_of(each)) for each in LAYOUTS)
    return table(("format", "side", "what it is", "known by"), rows)


def _sign_of(layout):
    if layout.marks:
        return ", ".join(f"`{mark}`" for mark in layout.marks)
    return f"{'words' if layout.is_packed else 'lines'} of `{layout.columns.replace(',', ' ')}`"


TABLES = {"layouts": layouts, "options": options}


def renewed(text):
    return re.sub(
        r"(?s)(<!-- generated: (\w+) -->\n).*?(<!-- end -->)",
        lambda found: f"{found[1]}\n{TABLES[found[2]]()}\n{found[3]}",
        text,
    )


if __name__ == "__main__":
    for page in DOCS.rglob("*.md"):
        page.write_text(renewed(page.read_text(encoding="utf-8")), encoding="utf-8")
