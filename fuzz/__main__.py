"""`python -m fuzz`: run the targets in turn, and print each kind of finding once."""

import faulthandler
import os
import tempfile
import time
import traceback
from collections import Counter
from itertools import count, islice
from pathlib import Path

import click

from fuzz.runner import SHARES, TARGETS, is_accepted

HUNG_SECONDS = 300


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(TARGETS)))
@click.option("--inputs", default=1_000_000, help="How many inputs to run in all.")
@click.option("--first", default=0, help="The number of each target's first input.")
@click.option("--minutes", default=float("inf"), help="Stop early after this long.")
def main(names, inputs, first, minutes):
    """Fuzz the named targets, or all. Replay a finding with `NAME --first NUMBER --inputs 1`."""
    targets = [TARGETS[name] for name in names] or SHARES
    numbers = {target: count(first) for target in targets}
    turns = (target for _ in count() for target in targets for _ in range(SHARES[target]))
    tried, accepted, findings = Counter(), Counter(), Counter()
    deadline = time.monotonic() + 60 * minutes
    with tempfile.TemporaryDirectory(prefix="fuzz-") as name, Path(name, "last-input").open("wb") as last:
        folder = Path(name)
        click.echo(f"If the process dies, {last.name} names the input.")
        for turn, target in enumerate(islice(turns, inputs)):
            if turn % 1000 == 0:
                faulthandler.dump_traceback_later(HUNG_SECONDS, exit=True)
                if time.monotonic() > deadline:
                    break
            number = next(numbers[target])
            replay = f"{target.__name__} --first {number} --inputs 1"
            os.pwrite(last.fileno(), f"{replay:60} after {turn:,}\n".encode(), 0)
            tried[target] += 1
            try:
                accepted[target] += is_accepted(target, number, folder)
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                kind = type(error), place.filename, place.lineno
                findings[kind] += 1
                if findings[kind] == 1:
                    click.echo(f"\nFinding: {replay}\n{traceback.format_exc(-5)}")
    for target, total in tried.items():
        click.echo(f"{target.__name__:20}{total:>10,} inputs{accepted[target] / total:>6.0%} accepted")
    click.echo(f"{tried.total():,} inputs, {findings.total():,} findings of {len(findings)} kinds")
    raise SystemExit(bool(findings))


main()
