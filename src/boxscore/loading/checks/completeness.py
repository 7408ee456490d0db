"""Signs that the detections are not all that the detector found, or more."""

from collections.abc import Iterator

import numpy as np

from boxscore._util.arrays import Floats
from boxscore._util.messages import Remedy
from boxscore._util.wording import counted, format_list
from boxscore.formats.options import WITHOUT_SCORES
from boxscore.loading.checks.chance import ENOUGH_TO_REFUSE, surprise
from boxscore.loading.checks.parts import examples, find_part
from boxscore.loading.checks.problems import Problem, doubt, remark
from boxscore.loading.checks.scene import HIT, Scene

# Lower cuts cost little, and published numbers often have one at 0.05.
_LOWEST_CUT = 0.15
_FEWEST_SCORES = 20
_FEWEST_NEAR_THE_CUT = 8
_FEWEST_CAPPED, _MANY_CAPPED = 10, 0.02
_FEWEST_SILENT, _MANY_SILENT = 10, 0.4
_FEWEST_OF_A_CLASS = 20

LIST_THE_PART = Remedy(
    "image_list", sentence="If the detector ran on only a part of the set, list that part with {}."
)


def completeness_problems(scene: Scene) -> Iterator[Problem]:
    yield from _duplicates(scene)
    yield from _silent_images(scene)
    if scene.reading.ranked:
        yield from _silent_classes(scene)
        yield from _score_problems(scene.digest.scores, scene.reading.detections.name)
    yield from _cap_problems(scene)


def has_one_score(scores: Floats) -> bool:
    return len(scores) > 1 and scores[0] == scores[-1] and bool((scores == scores[0]).all())


def _duplicates(scene: Scene) -> Iterator[Problem]:
    duplicates, where = scene.digest.duplicates, scene.reading.where
    if len(duplicates):
        images = np.bincount(duplicates.image, minlength=len(scene.images)) > 0
        yield doubt(
            f"{where(int(duplicates.row.min())) if where else scene.reading.detections.name}: an exact "
            f"duplicate of an earlier detection ({len(duplicates):,} of "
            f"{scene.digest.counts.detections.sum():,} are), in {examples(images, scene.images)}. "
            "Duplicates count as false positives. They come from saving predictions twice, or from "
            "gathering the same images from several processes."
        )


def _silent_images(scene: Scene) -> Iterator[Problem]:
    """Find images whose detections seem to be lost.

    A detector may find nothing in an image, but then it has even more images with one or two detections.
    """
    found = np.zeros(len(scene.images), np.int64)
    found[scene.digest.counts.image] = scene.digest.counts.detections
    tested = scene.object_counts > 0
    silent = tested & (found == 0)
    if silent.any() and not found.any():
        yield doubt(
            f"{scene.reading.detections.name}: there are no detections, so every object counts as missed."
        )
    if (count := int(silent.sum())) < 2 or not found.any():
        return

    def outnumber_the_sparse(fewest_objects: int) -> bool:
        among = found[scene.object_counts >= fewest_objects]
        none = np.count_nonzero(among == 0)
        return (
            surprise(int(none), int(none + np.count_nonzero((among == 1) | (among == 2))), 0.5)
            >= ENOUGH_TO_REFUSE / 2
        )

    others = found[tested & ~silent]
    part = find_part(silent, tested, scene.images, with_attributes=count >= _FEWEST_SILENT)
    # A hard clip has silent frames too, but between frames that are not.
    part = part if part and part.surprise >= ENOUGH_TO_REFUSE and part.share >= 0.95 else None
    if (
        part
        or count >= max(_FEWEST_SILENT, _MANY_SILENT * tested.sum())
        or (len(others) >= _FEWEST_SILENT and others.min() >= 5)
        or any(map(outnumber_the_sparse, (1, 4)))
    ):
        share = scene.object_counts[silent].sum() / scene.object_counts.sum()
        yield doubt(
            f"{scene.reading.detections.name}: there are no detections on {examples(silent, scene.images)} "
            f"of the {tested.sum():,} with objects{f', among them {part.name}' if part else ''}. They hold "
            f"{share:.0%} of the objects, which count as missed. Check that no process or file was lost.",
            LIST_THE_PART,
        )


def _silent_classes(scene: Scene) -> Iterator[Problem]:
    """Find common classes that have no detection, and whose objects are not taken for something else."""
    objects, count = scene.objects, len(scene.classes)
    sizes = np.bincount(objects.label, minlength=count)
    silent = (scene.class_counts == 0) & (sizes >= _FEWEST_OF_A_CLASS)
    if not silent.any() or not len(scene.best) or scene.misses[scene.confident].mean() > 0.5:
        return
    overlaps, partners = scene.as_read
    silent &= 2 * np.bincount(objects.label[np.unique(partners[overlaps >= HIT])], minlength=count) < sizes
    if names := [scene.classes.name(label) for label in np.flatnonzero(silent).tolist()]:
        yield doubt(
            f"{scene.reading.detections.name}: there is no detection of {format_list(names)}, so "
            f"{counted(int(sizes[silent].sum()), 'object')} count as missed, in {len(names):,} of the "
            f"{np.count_nonzero(sizes):,} classes that make the mean.",
            Remedy("ignore", sentence="If the detector does not know such a class, leave it out with {}."),
        )


def _score_problems(scores: Floats, name: str) -> Iterator[Problem]:
    if len(scores) < _FEWEST_SCORES:
        return
    if has_one_score(scores):
        yield doubt(
            f"{name}: every score is {scores[0]:g}, so detections rank by their order in the file and AP "
            "says little. Save the detector's confidences; if this is the truth, give it first. "
            f"{WITHOUT_SCORES}"
        )
    elif (lowest := scores.min()) >= _LOWEST_CUT and scores.max() <= 1:
        # A cut leaves a sharp edge; scores that only thin out are scarce in the first tenth of this band.
        band, edge = ((scores <= reach * lowest).sum() for reach in (2, 1.1))
        if _FEWEST_NEAR_THE_CUT <= band <= 40 * edge:
            yield remark(
                f"{name}: no score is below {lowest:.3g}, so the detections look cut at a confidence "
                "threshold, which lowers AP. Published numbers keep scores down to 0.05 or 0.001."
            )


def _cap_problems(scene: Scene) -> Iterator[Problem]:
    protocol, dropped = scene.protocol, int(scene.digest.counts.capped.sum())
    if dropped >= max(_FEWEST_CAPPED, _MANY_CAPPED * len(scene.objects)):
        cap = protocol.max_dets_per_image or max(protocol.max_dets)
        yield remark(
            f"The cap of {cap:,} detections for each "
            f"{'image' if protocol.max_dets_per_image else 'image and class'} "
            f"drops about {dropped / len(scene.objects):.0%} of the confident ones, which lowers AP.",
            Remedy("max_dets", sentence="For crowded images, raise it with {}."),
        )
