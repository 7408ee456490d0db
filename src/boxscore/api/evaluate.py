"""`evaluate`: truth and detections in, a `Result` out."""

from typing import TYPE_CHECKING, Unpack

from boxscore._util.errors import InputError
from boxscore._util.options import documented
from boxscore.engine.result import Result
from boxscore.loading.checks.problems import warn_of
from boxscore.loading.examination import pair_all
from boxscore.loading.loader import Loader
from boxscore.loading.options import Options
from boxscore.protocols.rules import Protocol
from boxscore.tables.inputs import DetectionsInput, TruthInput

if TYPE_CHECKING:
    from distributed import Client


@documented(Options)
def evaluate(
    truth: TruthInput,
    detections: DetectionsInput,
    protocol: str | Protocol = "coco",
    *,
    client: "Client | str | None" = None,
    **options: Unpack[Options],
) -> Result:
    """Score detections against the truth by a benchmark's rules.

    Args:
        truth: A path in any supported format, a COCO dataset, a data frame, or a `Truth`. It is not changed.
        detections: Likewise, or a list of COCO results.
        protocol: A name in `PROTOCOLS`, or a `Protocol` of your own.
        client: A Dask client, a scheduler's address or `local`, to score Parquet detections on a cluster.
            The result then has no verdicts, and its curves are thinned.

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
    if client is None:
        objects = loader.truth(truth)
        result = pair_all(loader, objects, [loader.detections(detections, objects)], rules)[0].result(rules)
    else:
        try:
            from boxscore.cluster import evaluate_on
        except ImportError as error:
            raise InputError(f'A cluster needs Dask ({error}). Run pip install "boxscore[dask]".') from None
        result = evaluate_on(client, loader, truth, detections, rules)
    warn_of(result.doubts)
    return result
