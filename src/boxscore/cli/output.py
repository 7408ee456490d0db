"""How commands print: answers to standard output, everything else to standard error."""

import json
import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from boxscore._util.wording import printable
from boxscore.cli.flags import with_flags

if TYPE_CHECKING:
    from rich.console import RenderableType


def show(renderable: "RenderableType", doubts: Iterable[str] = ()) -> None:
    """Print an answer, below the warnings that put it in doubt."""
    from rich.console import Console

    from boxscore.render.terminal import doubted

    class Output(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError  # rich would exit with 1

    Output().print(doubted(renderable, map(with_flags, doubts)), crop=False)


def show_markdown(renderable: "RenderableType", warnings: Iterable[str]) -> None:
    from boxscore.render.markup import as_markdown

    click.echo(as_markdown(renderable, map(with_flags, warnings)))


def answer(
    form: str,
    subject: Any,
    lay_out: Callable[[], "RenderableType"],
    as_json: Callable[[], object] | None = None,
) -> None:
    """Print a result or an analysis as `json`, as `markdown` or for the terminal, and then its warnings."""
    about = getattr(subject, "result", subject)
    if form == "json":
        show_json((as_json or subject.to_json)())
    elif form == "markdown":
        show_markdown(lay_out(), about.warnings)
    else:
        show(lay_out(), about.doubts)
    warn(about.warnings, about.doubts if form == "terminal" else ())


def wrote(what: str, path: Path) -> None:
    click.echo(f"Wrote {what} to {click.format_filename(path)}", err=True)


def show_json(value: object) -> None:
    click.echo(json.dumps(with_flags(value), indent=2, allow_nan=False))


def say(kind: str, message: str) -> None:
    """Print an error, a warning or a note. Lines are not wrapped, so that paths can be copied."""
    label = click.style(f"{kind}:", fg="yellow" if kind == "Warning" else "red", bold=True)
    click.echo(f"{label} " + "\n".join(map(printable, with_flags(message).split("\n"))), err=True)


def warn(warnings: Iterable[str], shown: Collection[str] = ()) -> None:
    """Print warnings. Those that were `shown` with the answer come again unless a terminal has them both."""
    for warning in warnings:
        if warning not in shown or not sys.stdout.isatty():
            say("Warning", warning)


def drop_unwritable_output() -> None:
    """Discard what a closed pipe or a full disk did not take, or Python would try again as it exits."""
    for stream in sys.stdout, sys.stderr:
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def working(activity: str) -> Iterator[None]:
    """Show a spinner and the time taken, on a terminal only."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn(), activity, TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        progress.add_task(activity, total=None)
        yield


def exit_if_failed(failures: Sequence[str], form: str) -> None:
    """End with the status of a failed gate. A page in Markdown tells why too."""
    for failure in failures:
        say("Failed", failure)
    if failures and form == "markdown":
        from rich.console import Group

        from boxscore.render.terminal import plain

        click.echo()
        show_markdown(Group(*(plain(f"Failed: {with_flags(failure)}", "bold") for failure in failures)), ())
    if failures:
        raise SystemExit(1)
