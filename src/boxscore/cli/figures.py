"""`--plots` and `--report`. Their libraries are imported only if one of them is given."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import click

import boxscore
from boxscore._util.errors import InputError
from boxscore._util.files import real_path
from boxscore._util.frozen import frozen
from boxscore._util.output_folders import check_folder
from boxscore._util.reads import note_reads
from boxscore._util.wording import counted
from boxscore.cli.flags import as_flag
from boxscore.cli.options import PATH, Command
from boxscore.cli.output import warn, working, wrote

if TYPE_CHECKING:
    from boxscore.analysis.bootstrap import Intervals

report_flag: Callable[[Any], Any] = click.option(
    "--report", type=PATH, metavar="FILE.html", help="Write a page that shows the mistakes on --images."
)

# The charts that each command may draw, so that a foreign file of such a name is found before the work.
_OF_SCORES, _OF_ERRORS = ("score-sweep", "miss-rate"), ("error-types", "reliability", "confusion")
CHART_NAMES = {
    "eval": ("precision-recall", "ap-by-iou", "ap-by-class", "counts-by-class", *_OF_SCORES, *_OF_ERRORS),
    "compare": ("precision-recall", "ap-by-iou", "differences", "error-types", "leaderboard"),
    "thresholds": _OF_SCORES,
    "errors": _OF_ERRORS,
    "explain": ("protocols", "steps"),
    "slices": ("slices",),
    "rank": ("precision-recall", "ap-by-list"),
}


def plot_flags(command: Command) -> Command:
    formats = click.Choice(["png", "svg", "pdf"], case_sensitive=False)
    command = click.option(
        "--plot-format", type=formats, default="png", help="The charts' file type. The default is png."
    )(command)
    return click.option("--plots", type=PATH, metavar="DIR", help="Write charts into a folder.")(command)


@frozen
class Figures:
    """What a command was asked to draw."""

    plots: Path | None
    plot_format: str
    report: Path | None
    images: Path | None

    @classmethod
    def taken_from(cls, options: dict[str, Any], *inputs: Path | None) -> Self:
        """Remove these flags from the options, and refuse now what would fail after the work is done."""
        wanted = cls(
            options.pop("plots"),
            options.pop("plot_format"),
            options.pop("report", None),
            options.get("images"),
        )
        # Readers note these too, but only once the work has begun.
        note_reads([given for given in (*inputs, *options.values()) if isinstance(given, Path)])
        if wanted.report:
            from boxscore.render.report.document import check_report_path

            check_report_path(wanted.report)
        if wanted.plots:
            from boxscore.render.charts.stamps import CHART  # This also requires the `report` extra.

            check_folder(wanted.plots)
            if wanted.images and real_path(wanted.plots).is_relative_to(real_path(wanted.images)):
                raise InputError(f"{wanted.plots} lies among the pictures. Give --plots another folder.")
            for name in CHART_NAMES[str(click.get_current_context().command.name)]:
                CHART.check(wanted.plots / f"{name}.{wanted.plot_format}")
        return wanted

    def write(self, subject: Any, intervals: "Intervals | None" = None) -> None:
        if self.plots:
            with working("Drawing charts"):
                files = boxscore.write_plots(subject, self.plots, self.plot_format)
            wrote(counted(len(files), "chart"), self.plots)
        if self.report:
            from boxscore.render.report.document import save_report

            with working("Writing the report"):
                warnings = save_report(subject, self.report, self.images, intervals, as_flag)
            warn(warnings)
            click.echo(f"Wrote {click.format_filename(self.report)}", err=True)
