"""`evaluate`: truth and detections in, a `Result` out."""

from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

from boxscore._util.errors import InputError
from boxscore._util.files import PathLike
from boxscore._util.options import documented
from boxscore._util.reads import recording_reads
from boxscore.engine.result import Result
from boxscore.loading.checks.problems import warn_of
from boxscore.loading.examination import pair_all
from boxscore.loading.loader import Loader
from boxscore.loading.options import Options
from boxscore.protocols.rules import Protocol
from boxscore.tables.inputs import DetectionsInput, TruthInput, note_inputs

if TYPE_CHECKING:
    from distributed import Client


@documented(Options)
def evaluate(
    truth: TruthInput,
    detections: DetectionsInput,
    protocol: str | Protocol = "coco",
    *,
    client: "Client | str | None" = None,
    tables: PathLike | None = None,
    **options: Unpack[Options],
) -> Result:
    """Score detections against the truth by a benchmark's rules.

    Args:
        truth: A path in any supported format, a COCO dataset, a data frame, or a `Truth`. It is not changed.
        detections: Likewise, or a list of COCO results.
        protocol: A name in `PROTOCOLS`, or a `Protocol` of your own.
        client: A Dask client, a scheduler's address or `local`, to score Parquet detections on a cluster.
            The result then has no verdicts, and its curves are thinned.
        tables: A folder to write the three outcome tables to, as Parquet. A cluster writes each in parts.

    Returns:
        The metrics and each class's scores, with the assumptions and warnings that they rest on.
        A warning that puts them in doubt is also raised as an `InputWarning`.

    Raises:
        InputError: If the inputs cannot be read, or would give a wrong number.

    >>> result = evaluate("examples/shapes/truth.json", "examples/shapes/sharp.json")
    >>> round(result.map, 2), round(result.metrics["AP50"], 2)
    (0.6, 0.72)
    """
    loader, rules = Loader.for_protocol(protocol, options)
    with recording_reads():
        if tables is not None:
            from boxscore.analysis.outcomes.files import check_tables, write_tables

            note_inputs([truth, detections])
            check_tables(tables)
            loader = replace(loader, attributes=True)
        if client is not None:
            result = _on_cluster(client, loader, truth, detections, rules, tables)
        else:
            objects = loader.truth(truth)
            (paired,) = pair_all(loader, objects, [loader.detections(detections, objects)], rules)
            result = paired.result(rules)
            if tables is not None:
                write_tables(result.table, tables)
    warn_of(result.doubts)
    return result


def _on_cluster(
    client: "Client | str",
    loader: Loader,
    truth: TruthInput,
    detections: DetectionsInput,
    protocol: Protocol,
    tables: PathLike | None,
) -> Result:
    try:
        from boxscore.cluster import scored_on
    except ImportError as error:
        raise InputError(f'A cluster needs Dask ({error}). Run pip install "boxscore[dask]".') from None
    with scored_on(client, loader, truth, detections, protocol) as run:
        if tables is not None:
            from boxscore.analysis.outcomes.parts import write_parts

            write_parts(run, tables)
        return run.result
