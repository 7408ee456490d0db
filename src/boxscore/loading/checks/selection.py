"""Detections that leaving out or pooling classes treats otherwise than the user may think."""

from collections.abc import Callable, Iterator

import numpy as np

from boxscore._util.arrays import Bools, Offsets
from boxscore._util.messages import Remedy
from boxscore._util.wording import format_list
from boxscore.loading.checks.problems import Problem, misreading, remark
from boxscore.protocols.rules import Protocol
from boxscore.tables.dataset import Dataset


def selection_problems(
    dataset: Dataset, class_counts: Callable[[], Offsets], protocol: Protocol
) -> Iterator[Problem]:
    """Check tables that still have all their classes. `class_counts` counts each one's detections."""
    if not (protocol.preparation or protocol.class_agnostic):
        return
    from boxscore.engine.preparation import unscored_classes

    classes, source, names = dataset.classes, dataset.detections.source.name, dataset.classes.all_names()
    is_used = (class_counts() > 0) & np.array([name not in protocol.ignored_classes for name in names], bool)
    is_scored = ~unscored_classes(classes, protocol)

    def listed(flags: Bools) -> str:
        return format_list([names[label] for label in np.flatnonzero(flags).tolist()])

    if is_used.any() and is_scored.any() and not (is_used & is_scored).any():
        yield misreading(
            f"{source}: all detections are of {listed(is_used)}, but {protocol.name} scores only "
            f"{listed(is_scored)}.",
            Remedy("class_map", sentence="If the two sides number or name classes apart, pass {}."),
        )
    is_used &= is_scored
    strays = is_used & np.array(classes.unlabelled or False)
    # Where no class is shared, the labels plainly mean nothing, and pooling them all is the point.
    if protocol.class_agnostic and strays.any() and (is_used & ~strays).any():
        yield remark(
            f"The truth lacks some detected classes ({listed(strays)}). They are pooled with the rest, "
            "so such a detection is a false positive unless it finds an object.",
            Remedy("ignore", sentence="If the truth does not label such things, leave them out with {}."),
        )
