"""`boxscore check`"""

from pathlib import Path
from typing import Any

import click

from boxscore.api.check import check
from boxscore.cli.help import Subcommand
from boxscore.cli.options import PATH, evaluation_flags, json_flag
from boxscore.cli.output import say, show, show_json, working


@click.command("check", cls=Subcommand)
@click.argument("truth", metavar="GT", type=PATH)
@click.argument("detections", metavar="[DT]", type=PATH, required=False)
@evaluation_flags
@json_flag
def command(truth: Path, detections: Path | None, as_json: bool, **options: Any) -> None:
    """Say what GT and DT hold, and list every problem with them."""
    with working("Checking"):
        found = check(truth, detections, **options)

    if as_json:
        show_json(found.to_json())
    else:
        from boxscore.render.check import findings, verdict

        show(findings(found))
        for problem in found.problems:
            say("Error" if problem.fatal else "Warning", problem.message)
        click.echo(verdict(found))
    if not found.ok:
        raise SystemExit(2)
