"""Matched sets of images, and the one checked result that they make together."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from boxscore._util.arrays import Indices, as_indices
from boxscore._util.frozen import frozen
from boxscore._util.ordering import grouped
from boxscore._util.threads import run_both
from boxscore.engine.accumulation import Ranking
from boxscore.engine.matching import Matches, match
from boxscore.engine.preparation import picks_classes
from boxscore.engine.result import Result
from boxscore.engine.scoring import integrated, select_classes
from boxscore.engine.setup import set_up_matching
from boxscore.formats.batches.batch import Batch
from boxscore.loading.checks.digest import Digest
from boxscore.loading.checks.fit import idle_flags
from boxscore.protocols.rules import Protocol
from boxscore.tables.catalogues import UNKNOWN, Classes, Images, Key, key_order
from boxscore.tables.dataset import Dataset
from boxscore.tables.selection import new_positions, renumbered


@frozen
class MatchedImages:
    """What is kept of some images: their matches and their digest, on a numbering of their own."""

    ids: Sequence[Key] | None
    image_count: int
    class_keys: Sequence[Key]
    matches: Matches
    digest: Digest
    flagged: Mapping[str, Indices]
    """For each flag that the protocol takes no notice of, the images of the objects that have it."""
    has_image_labels: bool
    """Whether any image lists classes as absent or not exhaustive."""
    dataset: Dataset | None = None
    """The rows that were matched, if they are to be kept."""

    @classmethod
    def of(
        cls, batch: Batch, protocol: Protocol, names: Mapping[Key, str], layout: str, *, keep: bool = False
    ) -> Self:
        dataset = batch.dataset(names, layout)
        if picks_classes(protocol):
            dataset = _with_all_classes(dataset, names)
        dataset = select_classes(dataset, protocol)
        setup = set_up_matching(dataset, protocol)
        digest_of, matches = run_both(lambda: Digest.begun(setup), lambda: match(setup), len(setup.status))
        return cls(
            batch.ids,
            len(batch),
            dataset.classes.keys,
            matches,
            digest_of(matches),
            {name: dataset.truth.image[flags] for name, flags in idle_flags(dataset.truth, protocol).items()},
            any(len(listed.labels) for listed in batch.image_labels),
            dataset if keep else None,
        )

    @classmethod
    def joined(cls, parts: Sequence["MatchedImages"]) -> "MatchedImages":
        """Put the images of all parts end to end."""
        if len(parts) == 1:
            return parts[0]
        keys = list(dict.fromkeys(key for part in parts for key in part.class_keys))
        positions = {key: position for position, key in enumerate(keys)}
        moved, count = [], 0
        for part in parts:
            image = np.arange(count, count := count + part.image_count, dtype=np.int32)
            moved.append(part._renumbered(image, as_indices([positions[key] for key in part.class_keys])))
        flags = dict.fromkeys(name for part in parts for name in part.flagged)
        return cls(
            [key for part in parts for key in part.ids or ()] or None,
            count,
            keys,
            Matches.concatenate([part.matches for part in moved]),
            Digest.concatenate([part.digest for part in moved]),
            {
                name: np.concatenate([part.flagged[name] for part in moved if name in part.flagged])
                for name in flags
            },
            any(part.has_image_labels for part in parts),
        )

    def in_order(
        self, names: Mapping[Key, str], frequencies: Mapping[Key, str]
    ) -> tuple["MatchedImages", Images, Classes]:
        """Number images and classes as `evaluate` would, and keep one copy of each image."""
        if self.ids is None:
            images, kept = Images(range(self.image_count)), list(range(self.image_count))
        else:  # The order of ids settles equal scores.
            chosen = self._chosen_copies(self.ids)
            keys, order = list(chosen), key_order(list(chosen))
            images, kept = Images([keys[at] for at in order]), [chosen[keys[at]] for at in order]
        new_image = new_positions(self.image_count, kept)
        classes = self._classes(new_image, names, frequencies)
        positions = {key: position for position, key in enumerate(classes.keys)}
        new_label = as_indices([positions.get(key, UNKNOWN) for key in self.class_keys])
        whole = replace(
            self._renumbered(new_image, new_label), image_count=len(images), class_keys=classes.keys
        )
        if self.dataset is not None:
            own = self.dataset.images.take(kept)
            images = replace(images, attributes=own.attributes, sizes=own.sizes)
            whole = replace(
                whole,
                dataset=Dataset(
                    renumbered(self.dataset.truth, images, new_image, classes, new_label),
                    renumbered(self.dataset.detections, images, new_image, classes, new_label),
                ),
            )
        return whole, images, classes

    def result(self, protocol: Protocol, classes: Classes, *, sized: bool) -> Result:
        """Accumulate images that are `in_order`."""
        matches = self.matches
        if classes.unlabelled:
            matches = matches.set_aside(np.array(classes.unlabelled), len(protocol.iou_thresholds))
        ranking = Ranking.of(matches, protocol, len(classes))
        return integrated(ranking, classes, self.image_count, sized=sized, dataset=self.dataset)

    def _renumbered(self, new_image: Indices, new_label: Indices) -> "MatchedImages":
        matches = self.matches.renumbered(new_image, new_label)
        if UNKNOWN in new_image:
            matches = matches.take(
                np.flatnonzero(matches.image >= 0), np.flatnonzero(matches.object_image >= 0)
            )
        moved = {name: new_image[image] for name, image in self.flagged.items()}
        flagged = {name: image[image != UNKNOWN] for name, image in moved.items()}
        return replace(
            self, matches=matches, digest=self.digest.renumbered(new_image, new_label), flagged=flagged
        )

    def _classes(
        self, new_image: Indices, names: Mapping[Key, str], frequencies: Mapping[Key, str]
    ) -> Classes:
        """List the classes that are named or have objects, then those that only the detections have."""

        def used(image: Indices, label: Indices) -> set[Key]:
            counts = np.bincount(label[new_image[image] != UNKNOWN] if UNKNOWN in new_image else label)
            return {self.class_keys[position] for position in np.flatnonzero(counts).tolist()}

        matches = self.matches
        labelled = used(matches.object_image, matches.object_label).union(names)
        keys, strays = list(labelled), list(used(matches.image, matches.label) - labelled)
        classes = Classes(
            keys,
            [names.get(key, str(key)) for key in keys],
            [frequencies.get(key, "") for key in keys] if frequencies else None,
        ).take(key_order(keys))
        strays = [strays[at] for at in key_order(strays)]
        # An image that lists a class as absent does judge its detections.
        return classes.extended(strays, list(map(str, strays)), unlabelled=not self.has_image_labels)

    def _chosen_copies(self, ids: Sequence[Key]) -> dict[Key, int]:
        """Return a position for each id. Copies that differ are chosen by content, not by arrival."""
        chosen = dict(zip(ids, range(len(ids)), strict=True))
        if len(chosen) == len(ids):
            return chosen
        matches, copies, keys = self.matches, Counter(ids), np.array(self.class_keys)
        by_image = grouped(matches.image, len(ids))

        def content(position: int) -> list[Any]:
            rows = by_image.of(position)
            columns = matches.score[rows], keys[matches.label[rows]], matches.outcomes[..., rows]
            return [column.tolist() for column in columns]

        for position, key in enumerate(ids):
            if copies[key] > 1:
                chosen[key] = max(chosen[key], position, key=content)
        return chosen


def _with_all_classes(dataset: Dataset, names: Mapping[Key, str]) -> Dataset:
    """List every named class, so that which are scored does not depend on those that a batch holds."""
    absent = [key for key in names if key not in dataset.classes.keys]
    classes = dataset.classes.extended(absent, [names[key] for key in absent])
    return Dataset(replace(dataset.truth, classes=classes), replace(dataset.detections, classes=classes))
