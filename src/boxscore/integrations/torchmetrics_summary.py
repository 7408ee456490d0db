"""A result as the tensors that torchmetrics returns, with -1 for what is undefined."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from boxscore._util.arrays import Floats
from boxscore.engine.cells import overlap_matrices
from boxscore.engine.result import Result
from boxscore.engine.setup import set_up_matching
from boxscore.protocols.rules import Protocol
from boxscore.tables.catalogues import Key, key_order
from boxscore.tables.dataset import Dataset

UNDEFINED = -1
_SIZES = {"small": "s", "medium": "m", "large": "l"}


def means(result: Result, caps: Sequence[int]) -> dict[str, Any]:
    metrics = result.metrics
    values = {"map": result.map}
    values |= {f"map_{percent}": metrics.get(f"AP{percent}", np.nan) for percent in (50, 75)}
    values |= {f"map_{size}": metrics[f"AP{letter}"] for size, letter in _SIZES.items()}
    values |= {f"mar_{cap}": metrics[f"AR{cap}"] for cap in caps}
    values |= {f"mar_{size}": metrics[f"AR{letter}"] for size, letter in _SIZES.items()}
    return {name: _tensor(value) for name, value in values.items()}


def per_class(result: Result, wanted: bool) -> dict[str, Any]:
    totals = result.totals
    values = {"map": totals.ap[0], f"mar_{max(result.protocol.max_dets)}": _recall(result, totals.hits)[0]}
    return {
        f"{name}_per_class": _tensor(value.mean(axis=1) if wanted else np.nan)
        for name, value in values.items()
    }


def arrays(result: Result, caps: Sequence[int]) -> dict[str, Any]:
    """Return pycocotools' arrays, by threshold, recall if it applies, class, area range and cap."""
    sampled = [result.ranking.sampled(cap) for cap in caps]
    undefined = result.totals.objects == 0

    def stacked(parts: list[Floats]) -> Any:
        values = np.stack(parts, axis=-1)
        values[undefined] = UNDEFINED
        return torch.from_numpy(np.ascontiguousarray(np.moveaxis(values, (0, 1), (-2, -3))))

    return {
        "precision": stacked([part.precision for part in sampled]),
        "recall": stacked([_recall(result, part.hits) for part in sampled]),
        "scores": stacked([part.score for part in sampled]),
    }


def overlaps(dataset: Dataset, protocol: Protocol) -> dict[tuple[int, Key], Any]:
    """Return each image and class's detections, by falling score, against its objects; else []."""
    keys = dataset.classes.keys
    cells = product(range(len(dataset.images)), (keys[label] for label in key_order(keys)))
    matrices: dict[tuple[int, Key], Any] = {cell: [] for cell in cells}
    for image, label, matrix in overlap_matrices(set_up_matching(dataset, protocol)):
        matrices[image, keys[label]] = torch.tensor(matrix, dtype=torch.float32)
    return matrices


def _recall(result: Result, hits: Floats) -> Floats:
    objects = result.totals.objects[..., None]
    recall: Floats = hits / np.where(objects, objects, np.nan)
    return recall


def _tensor(values: ArrayLike) -> Any:
    return torch.tensor(np.nan_to_num(values, nan=UNDEFINED), dtype=torch.float32).squeeze()
