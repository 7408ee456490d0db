"""`boxscore convert`"""

from pathlib import Path
from typing import Any, get_args

import click

from boxscore._util.wording import counted, printable
from boxscore.api.convert import convert
from boxscore.cli.flags import with_flags
from boxscore.cli.help import Subcommand
from boxscore.cli.options import PATH, flags_of
from boxscore.cli.output import warn, working
from boxscore.formats import WRITERS
from boxscore.loading.options import Reading
from boxscore.protocols.settings import Settings
from boxscore.tables.objects import Side, Truth


@click.command("convert", cls=Subcommand)
@click.argument("source", metavar="IN", type=PATH)
@click.argument("target", metavar="OUT", type=PATH)
@click.option("--to", required=True, type=click.Choice(list(WRITERS)), help="The format to write.")
@click.option("--overwrite", is_flag=True, help="Replace OUT if it exists.")
@click.option(
    "--side",
    type=click.Choice(get_args(Side)),
    help="What IN holds. By default it is detections if it has scores, and else truth.",
)
@click.option("--truth", type=PATH, metavar="GT", help="Give detections this truth's ids and image sizes.")
@flags_of(Settings, "iou_type", "unknown_images")
@flags_of(Reading)
def command(source: Path, target: Path, to: str, **options: Any) -> None:
    """Write the truth or detections IN as OUT, in another format.

    OUT is a file for coco, csv and parquet, and a folder for voc, yolo and txt.
    """
    with working("Converting"):
        done = convert(source, target, to, **{name: value for name, value in options.items() if value})
    table = done.table
    rows = counted(len(table), "true object" if isinstance(table, Truth) else "detection")
    amounts = f"{rows} ({counted(len(table.images), 'image')}, {counted(len(table.classes), 'class')})"
    for line in f"Wrote {amounts} from {table.source.format} to {target} as {to}.", *done.notes:
        click.echo(printable(with_flags(line)))
    warn(done.warnings)
