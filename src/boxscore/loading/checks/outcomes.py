"""All the checks that rest on what the detections found. `evaluate`, the loop and the cluster end here."""

import numpy as np

from boxscore.loading.checks.bounds import layout_problems
from boxscore.loading.checks.classes import class_problems
from boxscore.loading.checks.completeness import completeness_problems
from boxscore.loading.checks.mends import as_written
from boxscore.loading.checks.offsets import offset_problems
from boxscore.loading.checks.outlines import outline_problems
from boxscore.loading.checks.placement import placement_problem
from boxscore.loading.checks.problems import Problem
from boxscore.loading.checks.scene import Scene
from boxscore.tables.objects import Side


@np.errstate(all="ignore")
def outcome_problems(scene: Scene) -> list[Problem]:
    """Each check goes on from what the earlier ones mended, so that one run finds all."""
    if not len(scene.best):
        return list(completeness_problems(scene))
    misplaced, mended = placement_problem(scene)
    angles = list(outline_problems(scene))
    if misplaced and misplaced.fatal:
        problems = [misplaced]
    else:
        proven = [*_by_numbers_alone(scene, "truth"), *_by_numbers_alone(scene, "detections")]
        proven += [problem for problem in angles if problem.fatal] or offset_problems(scene)
        problems = proven or ([misplaced] if misplaced else angles)
    return [*problems, *class_problems(mended), *completeness_problems(mended)]


def _by_numbers_alone(scene: Scene, side: Side) -> list[Problem]:
    """Where both sides are misread alike, they still fit each other."""
    shapes, source = scene.objects if side == "truth" else scene.best, getattr(scene.reading, side)
    if source.layout is None or not scene.protocol.shape.is_box:
        return []
    shapes = shapes.take(np.arange(0, len(shapes), len(shapes) // 2000 + 1))
    sizes = scene.sizes if scene.reading.normalised else scene.images.known_sizes()
    return list(layout_problems(as_written(shapes.boxes, source.layout), source, side, sizes[shapes.image]))
