"""The `boxscore` command. Each subcommand is a module that parses, calls the API and renders."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from typing import Any

import click

from boxscore._util.errors import InputError, InputWarning
from boxscore._util.messages import SPELLING
from boxscore._util.reads import recording_reads
from boxscore.cli.flags import as_flag
from boxscore.cli.output import drop_unwritable_output, say

# Each names a module with a `command`. It is imported only when it is run, or for the help.
COMMANDS = [
    "eval",
    "thresholds",
    "errors",
    "mistakes",
    "slices",
    "view",
    "explain",
    "compare",
    "agree",
    "rank",
    "check",
    "convert",
]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _ending_cleanly():  # the help is printed here
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        # A command prints a result's warnings itself.
        quietly = warnings.catch_warnings(action="ignore", category=InputWarning)
        ctx.call_on_close(partial(SPELLING.reset, SPELLING.set(as_flag)))
        with _ending_cleanly(), recording_reads(), quietly:
            return super().invoke(ctx)


@contextmanager
def _ending_cleanly() -> Iterator[None]:
    """Give each way to stop its own exit status. click would use 1, which scripts take for a failed gate."""
    try:
        yield
        return
    except KeyboardInterrupt:
        status, message = 130, ""
    except InputError as error:
        status, message = 2, error.message
    except MemoryError:
        status, message = 2, "There is not enough memory. Score fewer images or detections at a time."
    except BrokenPipeError:
        status, message = 141, ""
    except OSError as error:
        status, message = 2, f"Cannot use {error.filename or 'the output'}: {error.strerror or error}."
    if message:
        with suppress(OSError):
            say("Error", message)
    drop_unwritable_output()
    raise SystemExit(status)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="boxscore")
def main() -> None:
    """How good is your object detector, and what should you do about it?

    Exit status: 0 done, 1 a gate failed, 2 bad input or usage.
    """
