"""`write_report`: the page as one file."""

from pathlib import Path

from boxscore._util.errors import InputError
from boxscore._util.files import PathLike
from boxscore._util.messages import Spelling, as_keyword
from boxscore._util.output_kinds import OutputKind, starting_with
from boxscore.analysis.bootstrap import Bootstrap, Intervals
from boxscore.analysis.comparison import Comparison
from boxscore.analysis.leaderboard import Leaderboard
from boxscore.engine.result import Result
from boxscore.loading.checks.problems import warn_of
from boxscore.render.report.contents import Page

REPORT = OutputKind("report", starting_with(r"(?s)<!doctype html>.*? · boxscore</title>\s*<style>"))


def write_report(
    subject: Result | Comparison | Leaderboard,
    path: PathLike,
    *,
    images: PathLike | None = None,
    intervals: Intervals | None = None,
    spell: Spelling = as_keyword,
) -> None:
    """Write one HTML file, which needs no network, about a result, a comparison or a leaderboard.

    Args:
        path: A name that ends in `.html`. An earlier report is replaced, and any other file refused.
        images: The folder of pictures. Without it, shapes are drawn on a blank canvas. Pictures that are
            missing, damaged or of another shape than the truth states give an `InputWarning`.
        intervals: A result's intervals, in place of those that `interval` gives by default.
        spell: How the warnings write an option. The default is as a Python keyword.

    >>> from boxscore import evaluate
    >>> result = evaluate("examples/shapes/truth.json", "examples/shapes/sharp.json")
    >>> write_report(result, "report.html", images="examples/shapes/images")
    """
    warn_of(save_report(subject, path, images, intervals, spell))


def save_report(
    subject: Result | Comparison | Leaderboard,
    path: PathLike,
    images: PathLike | None,
    intervals: Intervals | None,
    spell: Spelling,
) -> tuple[str, ...]:
    """Write the file, and return the warnings about its pictures."""
    check_report_path(path)
    if isinstance(subject, Leaderboard):
        from boxscore.render.report.standings import leaderboard_page  # Its chart library is slow to import.

        REPORT.write_text(path, leaderboard_page(subject, spell))
        return ()
    if not isinstance(subject, Result | Comparison):
        raise InputError(
            f"A report is about a result, a comparison or a leaderboard, not a {type(subject).__name__}."
        )
    folder = None if images is None else Path(images).expanduser()
    page = Page(subject, folder, intervals or Bootstrap(), spell, served=False)
    REPORT.write_text(path, page.html())
    return page.picture_warnings


def check_report_path(path: PathLike) -> None:
    """Refuse a name that a browser would not open, and a file that may not be replaced."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so {path} should end in .html.")
    REPORT.check(path)
