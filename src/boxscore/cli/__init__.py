"""The `boxscore` command. Each subcommand is a module that parses, calls the API and renders."""

from importlib import import_module
from typing import Any

import click

from boxscore.cli.output import say
from boxscore.data.errors import InputError

# Each names a module with a `command`. It is imported only when it is run, or for the help.
COMMANDS = [
    "eval",
    "thresholds",
    "errors",
    "explain",
    "compare",
    "rank",
    "check",
    "convert",
]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            say("Error", str(error))
            ctx.exit(2)
        except KeyboardInterrupt:
            # click would exit with 1, which scripts take for a failed gate.
            ctx.exit(130)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="boxscore")
def main() -> None:
    """How good is your object detector, and what should you do about it?

    Exit status: 0 done, 1 a gate failed, 2 bad input or usage.
    """
