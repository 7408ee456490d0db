"""The intermediate values that pycocotools exposes: `_gts`, `_dts`, `ious` and `evalImgs`."""

from functools import cached_property
from itertools import product
from typing import Any

from boxscore.engine.cells import overlap_matrices
from boxscore.pycocotools import steps
from boxscore.pycocotools.evaluation import Evaluation
from boxscore.pycocotools.image_results import CellMatches, Entry
from boxscore.pycocotools.lazy_entries import lazy_entry


class Intermediates:
    """Each is built when it is first read, once for an evaluator and all its shallow copies."""

    def __init__(self, evaluation: Evaluation) -> None:
        self.evaluation = evaluation

    @cached_property
    def objects(self) -> steps.ByCell:
        return steps.objects_by_cell(self.evaluation.sources[0], self.evaluation.params)

    @cached_property
    def detections(self) -> steps.ByCell:
        return steps.by_cell(self.evaluation.sources[1], self.evaluation.params)

    @cached_property
    def overlaps(self) -> dict[tuple[Any, Any], Any]:
        """Each image and category's matrix of ranked detections by objects, or `[]` if it is empty."""
        images, categories = self.evaluation.axes.images, self.evaluation.axes.categories
        matrices: dict[tuple[Any, Any], Any] = {cell: [] for cell in product(images, categories)}
        for image, label, matrix in overlap_matrices(self.evaluation.setup):
            matrices[images[image], categories[label]] = matrix
        return matrices

    @cached_property
    def entries(self) -> list[Entry | None]:
        return CellMatches(self.evaluation).laid_out(
            lazy_entry if self.evaluation.is_subset else CellMatches.entry
        )
