"""Telling an image that comes again from another image with the same id."""

from collections.abc import Collection

from boxscore._util.errors import InputError
from boxscore.formats.batches.batch import MIXED_IDS, Batch
from boxscore.tables.catalogues import Key


class SeenImages:
    """A fingerprint of each image's truth. Whatever conflicts with them is refused, and changes nothing."""

    def __init__(self) -> None:
        self._fingerprints: dict[Key, bytes] = {}
        self._lack_ids = False

    def __contains__(self, key: object) -> bool:
        return key in self._fingerprints

    def admit(self, batch: Batch) -> None:
        if batch.ids:
            self._add(list(zip(batch.ids, batch.truth_fingerprints(), strict=True)), lack_ids=False)
        else:
            self._add((), lack_ids=len(batch) > 0)

    def copy(self) -> "SeenImages":
        copied = SeenImages()
        copied._fingerprints, copied._lack_ids = dict(self._fingerprints), self._lack_ids
        return copied

    def merge(self, other: "SeenImages") -> None:
        self._add(other._fingerprints.items(), other._lack_ids)

    def _add(self, fingerprints: Collection[tuple[Key, bytes]], lack_ids: bool) -> None:
        if (fingerprints or self._fingerprints) and (lack_ids or self._lack_ids):
            raise InputError(MIXED_IDS)
        new: dict[Key, bytes] = {}
        for key, fingerprint in fingerprints:
            if new.setdefault(key, self._fingerprints.get(key, fingerprint)) != fingerprint:
                raise InputError(
                    f"Image {key!r} came before with different truth. Give each image an `image_id` of "
                    "its own, and call `reset()` between epochs."
                )
        self._fingerprints |= new
        self._lack_ids |= lack_ids
