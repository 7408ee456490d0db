"""`boxscore view`"""

import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any

import click

import boxscore
from boxscore._util.errors import InputError
from boxscore.analysis.bootstrap import Bootstrap
from boxscore.cli.flags import as_flag
from boxscore.cli.help import Subcommand
from boxscore.cli.options import PATH, bootstrap_flags, evaluation_flags, truth_and_detections
from boxscore.cli.output import warn, working


@click.command("view", cls=Subcommand)
@truth_and_detections
@click.argument("other", metavar="[DT]", type=PATH, required=False)
@evaluation_flags
@bootstrap_flags
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="The port on 127.0.0.1. The default is any free one.",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def command(
    truth: Path, detections: Path, other: Path | None, port: int, no_browser: bool, **options: Any
) -> None:
    """Explore every mistake on --images in a browser, or compare two models there."""
    from boxscore.render.report.contents import Page
    from boxscore.render.report.server import Server

    bootstrap = {name: options.pop(name) for name in ("resamples", "confidence", "seed", "group_by")}
    settings = Bootstrap(**bootstrap)
    try:
        server = Server(port)
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {port}: {error.strerror}. Choose another with --port, or leave that out."
        ) from None
    with server:
        with working("Scoring"):
            subject: boxscore.Result | boxscore.Comparison
            if other is None:
                subject = boxscore.evaluate(truth, detections, **options)
            else:
                subject = boxscore.compare(truth, detections, other, **bootstrap, **options)
            page = Page(subject, options["images"], settings, as_flag, served=True)
            server.show(page)
        warn(subject.warnings + page.picture_warnings)
        with suppress(KeyboardInterrupt):
            click.echo(server.address)
            click.echo("Press Ctrl-C to stop.", err=True)
            if not no_browser:
                # A browser in the terminal does not return until it is closed.
                Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
            server.serve_forever()
