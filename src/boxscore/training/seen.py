"""Telling an image that comes again from another image with the same id."""

from collections.abc import Collection

from boxscore._util.errors import InputError
from boxscore.tables.catalogues import Key
from boxscore.training.batches import MIXED_IDS, Batch


class SeenImages:
    """A fingerprint of each image's truth. Whatever conflicts with them is refused, and changes nothing."""

    def __init__(self) -> None:
        self._digests: dict[Key, bytes] = {}
        self._lack_ids = False

    def admit(self, batch: Batch) -> None:
        if batch.ids:
            self._add(list(zip(batch.ids, batch.truth_digests(), strict=True)), lack_ids=False)
        else:
            self._add((), lack_ids=len(batch) > 0)

    def merge(self, other: "SeenImages") -> None:
        self._add(other._digests.items(), other._lack_ids)

    def _add(self, digests: Collection[tuple[Key, bytes]], lack_ids: bool) -> None:
        if (digests or self._digests) and (lack_ids or self._lack_ids):
            raise InputError(MIXED_IDS)
        new: dict[Key, bytes] = {}
        for key, digest in digests:
            if new.setdefault(key, self._digests.get(key, digest)) != digest:
                raise InputError(
                    f"Image {key!r} came before with different truth. Give each image an `image_id` of "
                    "its own, and call `reset()` between epochs."
                )
        self._digests |= new
        self._lack_ids |= lack_ids
