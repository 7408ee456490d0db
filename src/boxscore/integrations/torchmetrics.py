"""`MeanAveragePrecision` for torchmetrics, with the arguments and result keys of its own."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.distributed
from torchmetrics import Metric

from boxscore._util.errors import InputError, unknown_name
from boxscore._util.files import PathLike
from boxscore._util.options import switch
from boxscore.engine.result import Result
from boxscore.formats.batches.batch import Batch, Sample, read_batch
from boxscore.integrations import torchmetrics_coco, torchmetrics_summary
from boxscore.loading.checks.problems import warn_of
from boxscore.protocols.benchmarks import COCO
from boxscore.protocols.rules import Protocol
from boxscore.protocols.settings import configure
from boxscore.tables.catalogues import Key
from boxscore.training.checking import check_batch
from boxscore.training.matched import MatchedImages
from boxscore.training.outcome import checked_result
from boxscore.training.seen import SeenImages

IouTypes = str | Sequence[str]


class MeanAveragePrecision(Metric):
    """COCO's metrics as a torchmetrics `Metric`. See docs/torchmetrics.md for where the numbers can differ.

    `backend` is accepted and has no effect. `compute` refuses batches that are shown to be misread, unless
    `as_is`. With `keep`, `result()` has tables, errors and a report.

    The state is each batch's boxes and run-length masks, on the host. It is no registered state, so a
    `MetricCollection` never shares it between metrics.
    """

    is_differentiable = False
    higher_is_better = True
    full_state_update = False
    plot_lower_bound = 0.0
    plot_upper_bound = 1.0
    warn_on_many_detections = True

    def __init__(
        self,
        box_format: str = "xyxy",
        iou_type: IouTypes = "bbox",
        iou_thresholds: Sequence[float] | None = None,
        rec_thresholds: Sequence[float] | None = None,
        max_detection_thresholds: Sequence[int] | None = None,
        class_metrics: bool = False,
        extended_summary: bool = False,
        average: str = "macro",
        backend: str = "pycocotools",
        *,
        keep: bool = False,
        as_is: bool = False,
        **kwargs: Any,
    ) -> None:
        # A rank that answered from its cache would leave the others waiting for it.
        super().__init__(**{"compute_with_cache": False} | kwargs)
        if self.dist_sync_fn is not None:
            raise InputError("This metric syncs through torch.distributed, and takes no `dist_sync_fn`.")
        self.box_format = _one_of("box_format", box_format, ("xyxy", "xywh", "cxcywh"))
        self.iou_type = _iou_types(iou_type)
        self.average = _one_of("average", average, ("macro", "micro"))
        self.backend = _one_of("backend", backend, ("pycocotools", "faster_coco_eval"))
        self.keep, self.as_is = switch("keep", keep), switch("as_is", as_is)
        self.class_metrics = switch("class_metrics", class_metrics)
        self.extended_summary = switch("extended_summary", extended_summary)
        self.max_detection_thresholds = sorted(max_detection_thresholds or COCO.max_dets)
        self.iou_thresholds = COCO.iou_thresholds if iou_thresholds is None else iou_thresholds
        self.rec_thresholds = COCO.recall_grid if rec_thresholds is None else rec_thresholds
        # Reading a batch takes only the kinds of shape from these.
        self._reading = self._protocols()
        rules = self._reading[0]
        self.iou_thresholds, self.rec_thresholds = list(rules.iou_thresholds), list(rules.recall_grid)
        self._batches: list[Batch] = []
        self._seen = SeenImages()

    def update(self, preds: Sequence[Sample], target: Sequence[Sample]) -> None:
        """Add a batch, as `Evaluator.update` does. An `area` of 0 or less is measured instead."""
        batch = self._read(preds, target)
        area = batch.truth.columns.setdefault("area", np.full(len(batch.truth.labels), np.nan))
        area[area <= 0] = np.nan
        check_batch(batch, self._reading, self.box_format)
        if len(self.iou_type) > 1:
            # As in COCO, an object is as large as its mask, also where its box is scored.
            np.copyto(area, torchmetrics_coco.mask_areas(batch), where=np.isnan(area))
        cap = self.max_detection_thresholds[-1]
        if self.warn_on_many_detections and max(batch.detections.counts, default=0) > cap:
            warnings.warn(
                f"An image has more than {cap} detections, and only each class's best {cap} count. Raise "
                "`max_detection_thresholds`, or set the attribute `warn_on_many_detections` to False.",
                stacklevel=3,
            )
        self._seen.admit(batch)
        self._batches.append(batch)

    @torch.jit.unused  # type: ignore[untyped-decorator]
    def forward(self, preds: Sequence[Sample], target: Sequence[Sample]) -> dict[str, Any]:
        """Add a batch, and return the metrics of that batch alone."""
        self.update(preds, target)
        batches = self._batches[-1:]
        if self.dist_sync_on_step and self.distributed_available_fn():
            batches = _gathered(batches, self.process_group)
        # One batch is too little evidence for the checks, which `compute` runs.
        self._forward_cache = self._summary(batches, checked=False)
        return self._forward_cache

    def compute(self) -> dict[str, Any]:
        try:
            return self._summary(self._batches, checked=True)
        except Exception:
            # torchmetrics would leave each rank holding the images of all ranks.
            self.unsync(self._is_synced and self._should_unsync)
            raise

    def result(self, iou_type: str | None = None) -> Result:
        """Return the `Result` behind the numbers of `compute`. Every rank must call it, as with `compute`.

        Args:
            iou_type: One of the metric's kinds of overlap, by default the first.
        """
        protocols = {protocol.iou_type: protocol for protocol in self._protocols()}
        protocol = protocols[_one_of("iou_type", iou_type or self.iou_type[0], self.iou_type)]
        gathers = self._to_sync and not self._is_synced and self.distributed_available_fn()
        whole = self._whole(_gathered(self._batches, self.process_group) if gathers else self._batches)
        return self._result(self._averaged(whole), protocol, checked=True, keep=self.keep)

    def reset(self) -> None:
        super().reset()
        self._batches, self._seen = [], SeenImages()

    def merge_state(self, incoming_state: "MeanAveragePrecision") -> None:
        """Add the images of another metric that reads the same shapes."""
        settings = attrgetter("box_format", "iou_type", "keep")
        if not isinstance(incoming_state, MeanAveragePrecision) or settings(incoming_state) != settings(self):
            raise InputError(
                "`merge_state` takes a metric with the same `box_format`, `iou_type` and `keep`."
            )
        self._seen.merge(incoming_state._seen)
        self._batches += incoming_state._batches
        self._update_count += incoming_state.update_count
        self._computed = None

    def plot(self, val: Any = None, ax: Any = None) -> Any:
        return self._plot(val, ax)

    def tm_to_coco(self, name: str = "tm_map_input") -> None:
        """Write this process's images so far to `{name}_target.json` and `{name}_preds.json`."""
        torchmetrics_coco.write(
            self._whole(self._batches), Path(f"{name}_target.json"), Path(f"{name}_preds.json")
        )

    @staticmethod
    def coco_to_tm(
        coco_preds: PathLike, coco_target: PathLike, iou_type: IouTypes = "bbox", backend: str = "pycocotools"
    ) -> tuple[list[Sample], list[Sample]]:
        """Read two COCO files as `preds` and `target`, with boxes as xywh."""
        return torchmetrics_coco.read(coco_target, coco_preds, _iou_types(iou_type))

    def _copy_state_dict(self) -> dict[str, Any]:
        return {"_batches": list(self._batches)}

    def _sync_dist(self, dist_sync_fn: Any = None, process_group: Any = None) -> None:
        self._batches = _gathered(self._batches, process_group or self.process_group)

    def _protocols(self) -> list[Protocol]:
        """Return the rules for each kind of overlap, by the thresholds as they now stand."""
        caps = self.max_detection_thresholds
        if len(caps) != 3:
            raise InputError(f"`max_detection_thresholds` takes three caps, not {caps}.")
        rules = configure("coco", iou=self.iou_thresholds, recall_grid=self.rec_thresholds, max_dets=caps)
        return [replace(rules, iou_type=kind, detection_area="shape") for kind in self.iou_type]

    def _read(self, preds: Sequence[Sample], target: Sequence[Sample]) -> Batch:
        return read_batch(preds, target, self._reading, self.box_format, keep=self.keep)

    def _whole(self, batches: list[Batch]) -> Batch:
        return Batch.concatenate(batches or [self._read([], [])])

    def _averaged(self, batch: Batch) -> Batch:
        return batch if self.average == "macro" else batch.in_one_class()

    def _result(self, batch: Batch, protocol: Protocol, *, checked: bool, keep: bool = False) -> Result:
        # Naming every class puts them in the order of their labels.
        names: dict[Key, str] = {key: str(key) for key in batch.class_keys()}
        matched = MatchedImages.of(batch, protocol, names, self.box_format, keep=keep)
        if not checked:
            whole, _, classes = matched.in_order(names, {})
            return whole.result(protocol, classes, sized=True)
        result = checked_result([matched], protocol, names, {}, layout=self.box_format, as_is=self.as_is)
        warn_of(result.doubts)
        return result

    def _summary(self, batches: list[Batch], *, checked: bool) -> dict[str, Any]:
        by_class = self._whole(batches)
        classes = by_class.class_keys()
        averaged = self._averaged(by_class)
        summary: dict[str, Any] = {}
        for protocol in self._protocols():
            result = self._result(averaged, protocol, checked=checked)
            values = torchmetrics_summary.means(result, self.max_detection_thresholds)
            if self.extended_summary:
                values["ious"] = torchmetrics_summary.overlaps(averaged.dataset({}), protocol)
                values |= torchmetrics_summary.arrays(result, self.max_detection_thresholds)
            if self.class_metrics and averaged is not by_class:
                result = self._result(by_class, protocol, checked=False)
            values |= torchmetrics_summary.per_class(result, self.class_metrics)
            prefix = f"{protocol.iou_type}_" if len(self.iou_type) > 1 else ""
            summary |= {prefix + name: value for name, value in values.items()}
        fits = all(abs(key) < 2**31 for key in classes)
        return summary | {
            "classes": torch.tensor(classes, dtype=torch.int32 if fits else torch.int64).squeeze()
        }


def _gathered(batches: list[Batch], group: Any) -> list[Batch]:
    by_rank: list[Any] = [None] * torch.distributed.get_world_size(group)
    torch.distributed.all_gather_object(by_rank, [Batch.concatenate(batches)] if batches else [], group)
    gathered, seen = [batch for part in by_rank for batch in part], SeenImages()
    for batch in gathered:
        seen.admit(batch)
    return gathered


def _one_of(name: str, value: object, valid: Sequence[str]) -> Any:
    if value not in valid:
        raise unknown_name(name, value, valid)
    return value


def _iou_types(given: IouTypes) -> tuple[Any, ...]:
    kinds = given if isinstance(given, tuple | list) and given else [given]
    return tuple(dict.fromkeys(_one_of("iou_type", kind, ("bbox", "segm")) for kind in kinds))
