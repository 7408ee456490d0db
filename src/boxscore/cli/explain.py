"""`boxscore explain`"""

from pathlib import Path
from typing import Any

import click

from boxscore.api.explain import explain
from boxscore.cli.figures import Figures, plot_flags
from boxscore.cli.flags import as_flag
from boxscore.cli.help import Subcommand
from boxscore.cli.options import (
    flags_of,
    json_flag,
    truth_and_detections,
)
from boxscore.cli.output import show, show_json, warn, working
from boxscore.loading.options import Options
from boxscore.protocols.benchmarks import PROTOCOLS

_PROTOCOL = click.Choice(list(PROTOCOLS))


@click.command("explain", cls=Subcommand)
@truth_and_detections
@click.option(
    "--from", "start", type=_PROTOCOL, metavar="NAME", help=f"Where the walk starts: {', '.join(PROTOCOLS)}."
)
@click.option("--to", "end", type=_PROTOCOL, metavar="NAME", help="Where it ends.")
@json_flag
@plot_flags
@flags_of(Options)
def command(truth: Path, detections: Path, as_json: bool, **options: Any) -> None:
    """Show why mAP differs between tools.

    Scores the same detections under every protocol that applies. With --from and --to, walks from one
    protocol to the other a rule at a time.
    """
    figures = Figures.taken_from(options, truth, detections)
    with working("Scoring"):
        explanation = explain(truth, detections, **options)

    if as_json:
        show_json(explanation.to_json())
    else:
        from boxscore.render.explanation import explanation_summary

        show(explanation_summary(explanation, as_flag), explanation.doubts)
    warn(explanation.warnings, () if as_json else explanation.doubts)
    figures.write(explanation)
