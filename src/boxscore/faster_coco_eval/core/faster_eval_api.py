# ruff: noqa: N801, N803
"""`faster_coco_eval.core.faster_eval_api`."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from boxscore._util.errors import InputError
from boxscore.faster_coco_eval import image_matches, unsupported
from boxscore.faster_coco_eval.summary import FREQUENCIES, named_lines
from boxscore.pycocotools import COCOeval
from boxscore.pycocotools.accumulation import Accumulation
from boxscore.pycocotools.evaluation import Evaluation
from boxscore.pycocotools.params import IOU_TYPES, Axes, Params, default_protocol, snapshot
from boxscore.pycocotools.summary import SummaryLine

_LOG = logging.getLogger("faster_coco_eval.core.cocoeval")


class COCOeval_faster(COCOeval, unsupported.NamesWhatIsMissing):
    """pycocotools' `COCOeval` with faster-coco-eval's summary. `separate_eval` has no effect."""

    def __init__(
        self,
        cocoGt: Any = None,
        cocoDt: Any = None,
        iouType: str = "segm",
        *,
        print_function: Callable[[str], object] = _LOG.info,
        lvis_style: bool = False,
        separate_eval: bool = False,
        **options: Any,
    ) -> None:
        unsupported.refuse_options("COCOeval_faster", options)
        if iouType not in IOU_TYPES:
            raise InputError(unsupported.message(f"iouType {iouType!r}"))
        super().__init__(cocoGt, cocoDt, iouType)
        self.print_function, self.separate_eval = print_function, separate_eval
        self.lvis_style = lvis_style and not default_protocol(iouType).shape.has_sigmas
        self._named_stats: dict[str, float] = {}

    def evaluate(self) -> None:
        self._forget("_evalImgs_cpp")
        if self.lvis_style and not self.params.useCats:
            raise InputError(unsupported.message("`lvis_style` with `useCats = 0`"))
        super().evaluate()
        if self.lvis_style and self._intermediates is None:
            raise InputError(unsupported.message("`lvis_style` with overridden steps"))

    def _evaluation(self) -> Evaluation:
        return Evaluation(self.cocoGt, self.cocoDt, self.params, verified_labels_only=self.lvis_style)

    @cached_property
    def _evalImgs_cpp(self) -> Any:  # noqa: N802
        if not self._paramsEval:
            raise InputError("Call evaluate() before reading `_evalImgs_cpp`.")
        if self._intermediates is None:
            raise InputError(unsupported.message("`_evalImgs_cpp` with overridden steps"))
        evaluation = self._intermediates.evaluation
        images = np.array(image_matches.by_image(evaluation), object)
        return np.tile(images, len(evaluation.axes.categories) * len(evaluation.axes.areas))

    def accumulate(self, p: Params | None = None) -> None:
        # pycocotools' version overwrites `catIds` if `useCats = 0`, and this one does not.
        params = snapshot(p or self.params)
        if "_evalImgs_cpp" in vars(self):
            self._forget("eval")
            ranking = image_matches.ranking_of(self._evalImgs_cpp, params)
            self._accumulation = Accumulation.of_ranking(ranking, params)
        else:
            super().accumulate(params)

    def summarize(self) -> None:
        """Pass the lines to `print_function`, and fill `stats`, `all_stats` and `stats_as_dict`."""
        values_at, params = self._values_at(), self.params
        lines = named_lines(params, self.lvis_style)
        left_out = 0 if default_protocol(params.iouType).shape.has_sigmas else 2
        count = len(lines) - left_out
        lines |= self._by_frequency() if self.lvis_style else {}
        values = {name: line.mean(values_at, params) if line else 0.0 for name, line in lines.items()}
        self._named_stats, self.all_stats = values, np.array([*values.values()])
        self.stats = self.all_stats[:count]
        for name, line in sorted(lines.items(), key=lambda item: item[0].startswith("AR")):
            if line:
                note = f"catIds={line.group:>3}" if self.lvis_style else ""
                self.print_function(line.text(values[name], params, note))

    def _by_frequency(self) -> dict[str, SummaryLine]:
        categories = self.cocoGt.loadCats(Axes.of(self.params).categories)
        for category in categories:
            if category.get("frequency") not in tuple(FREQUENCIES):
                raise InputError(
                    f"`lvis_style` needs a `frequency` of r, c or f in category {category['id']!r}."
                )
        whole = SummaryLine("precision", self.params.maxDets[-1])
        return {
            f"AP{group}": replace(
                whole,
                group=group,
                categories=tuple(at for at, each in enumerate(categories) if each["frequency"] == group),
            )
            for group in FREQUENCIES
        }

    @property
    def stats_as_dict(self) -> dict[str, float]:
        if not self._named_stats:
            raise InputError("Call summarize() before reading `stats_as_dict`.")
        return dict(self._named_stats)

    def run(self) -> None:
        self.evaluate()
        self.accumulate()
        self.summarize()
