"""`evaluate`: truth and detections in, a `Result` out."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any, Unpack, cast

from boxscore._util.errors import InputError
from boxscore.engine.result import Result
from boxscore.engine.scoring import score
from boxscore.loading.reading import Input, Reader, Reading, load
from boxscore.protocols.rules import Protocol
from boxscore.protocols.settings import Settings, configure


class Options(Settings, Reading, total=False):
    """All keyword options of `evaluate`."""


def evaluate(
    truth: Input,
    detections: Input,
    protocol: str | Protocol = "coco",
    *,
    client: Any = None,
    **options: Unpack[Options],
) -> Result:
    """Score detections against the truth by a benchmark's rules.

    Each input is a path in any supported format, a COCO dataset or results list, a data frame,
    or a `Truth` or `Detections` table. Neither is changed.

    With `client`, a Dask client, a scheduler's address or `local`, Parquet detections are scored on
    a cluster. The result then has no verdicts, and its curves are thinned.

    Options that change the protocol:
        iou_type: `bbox`, `segm`, `keypoints` or `obb`.
        iou: One threshold or several.
        class_iou: A threshold of its own for each named class.
        ignore: Names of classes to leave out.
        max_dets: Caps on detections for each image and class.
        area_ranges: Names with their lowest and highest area, in place of small, medium and large.
        class_agnostic: Score all classes as one.
        keypoint_sigmas, recall_grid: In place of the benchmark's.
        unknown_images: `drop` or `background`, for detections on images that the truth lacks.

    Options for reading, as the command's flags:
        gt_format, dt_format, gt_boxes, dt_boxes, names, dt_names, images, image_labels, hierarchy,
        blacklist, pair_images, class_map, which may also be a number to add or a mapping from
        detected to true classes, and image_list, which is a file or a collection of the images to score.

    Raises:
        InputError: If the inputs cannot be read, or would give a wrong number.
    """
    reader, rules = split_options(protocol, options)
    if client is not None:
        return _on_cluster(client, reader, truth, detections, rules)
    return score(load(reader, reader.truth(truth), detections, rules), rules)


def _on_cluster(*arguments: Any) -> Result:
    # The one place where this layer reaches up: the adapter builds on it, and needs an extra.
    try:
        adapter = import_module("boxscore.cluster")
    except ImportError as error:
        raise InputError(f'A cluster needs Dask ({error}). Run pip install "boxscore[dask]".') from None
    return cast(Result, adapter.evaluate_on(*arguments))


def split_options(protocol: str | Protocol, options: Mapping[str, Any]) -> tuple[Reader, Protocol]:
    reading = {name: value for name, value in options.items() if name in Reading.__annotations__}
    rules = configure(protocol, **{name: value for name, value in options.items() if name not in reading})
    return Reader(cast(Reading, reading), rules.iou_type, point_scores=False), rules
