"""What callers may read of an evaluation besides its numbers."""

from functools import cached_property
from itertools import product
from typing import Any

from boxscore.engine.cells import overlap_matrices
from boxscore.pycocotools import steps
from boxscore.pycocotools.batch_entries import pending_entry
from boxscore.pycocotools.evaluation import Evaluation
from boxscore.pycocotools.image_results import Entry, Sheet


class Details:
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
        return Sheet(self.evaluation).laid_out(pending_entry if self.evaluation.is_batch else Sheet.entry)
