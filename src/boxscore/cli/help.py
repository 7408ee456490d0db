"""The commands' help, with the flags in groups."""

from collections.abc import Sequence

import click

# A flag that is not listed is the command's own, or one that most runs need, and comes first.
_GROUPS = {
    "Output": "json markdown report plots plot-format csv tables all-classes",
    "Choosing images and classes": "split image-list metadata ignore unknown-images",
    "Reading the files": "gt-format dt-format gt-boxes dt-boxes gt-columns dt-columns gt-angles dt-angles "
    "gt-offset as-is",
    "Pairing images and classes": "names dt-names class-map pair-images",
    "Changing the protocol's rules": "class-iou max-dets area class-agnostic keypoint-sigmas recall-grid",
    "Intervals": "interval resamples confidence seed group-by",
    "Benchmarks' side files": "image-labels hierarchy blacklist",
    "Clusters": "scheduler",
}
_COMMON = "Common options"


def grouped(parameters: Sequence[click.Parameter]) -> dict[str, list[click.Option]]:
    """Sort a command's flags under their titles, the common ones first. Empty groups are left out."""
    rest = {max(each.opts, key=len): each for each in parameters if isinstance(each, click.Option)}
    groups = {
        title: [rest.pop(f"--{name}") for name in names.split() if f"--{name}" in rest]
        for title, names in _GROUPS.items()
    }
    return {title: flags for title, flags in ({_COMMON: list(rest.values())} | groups).items() if flags}


class Subcommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, flags in grouped(self.get_params(ctx)).items():
            with formatter.section(title):
                formatter.write_dl([record for flag in flags if (record := flag.get_help_record(ctx))])
