"""`boxscore explain`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from boxscore.api.explain import explain
from boxscore.cli.figures import Figures, plot_flags
from boxscore.cli.flags import as_flag
from boxscore.cli.help import Subcommand
from boxscore.cli.options import flags_of, form_of, json_flag, truth_and_detections
from boxscore.cli.output import answer, working
from boxscore.loading.options import Options
from boxscore.protocols.benchmarks import PROTOCOLS

if TYPE_CHECKING:
    from rich.console import RenderableType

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
def command(truth: Path, detections: Path, **options: Any) -> None:
    """Show why mAP differs between tools.

    Scores the same detections under every protocol that applies. With --from and --to, walks from one
    protocol to the other a rule at a time.
    """
    form, figures = form_of(options), Figures.taken_from(options, truth, detections)
    with working("Scoring"):
        explanation = explain(truth, detections, **options)

    def layout() -> "RenderableType":
        from boxscore.render.explanation import explanation_summary

        return explanation_summary(explanation, as_flag)

    answer(form, explanation, layout)
    figures.write(explanation)
