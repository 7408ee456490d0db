"""Images that are not independent of each other: frames of one clip, or copies of one picture.

Intervals and tests draw whole groups. Taking such images one by one would make them far too sure.
"""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any
from zlib import crc32

import numpy as np

from boxscore import geometry
from boxscore._util.arrays import Bools, Floats, Indices, Rows, as_indices
from boxscore._util.errors import InputError, unknown_name
from boxscore._util.messages import Message, Remedy
from boxscore._util.wording import counted
from boxscore.engine.result import Result
from boxscore.geometry.neighbours import Placed, overlapping
from boxscore.loading.checks.chance import ENOUGH_TO_REFUSE, surprise
from boxscore.tables.attributes import NO_ATTRIBUTES, values_of
from boxscore.tables.catalogues import Images
from boxscore.tables.naming import image_key, original_name
from boxscore.tables.objects import Truth
from boxscore.tables.schema import plain_name

EACH_IMAGE, FOLDER = "image", "folder"
_CLIP_FIELD = re.compile(r"(?:video|vid|sequence|seq|clip|recording|track)(?:id|name|idx|index|num|number)?")
_TRACK_FIELD = re.compile(r"track(?:er|ing)?(?:id)?")
_FRAME_NUMBER = re.compile(r"\d+(?=\D*$)")
# How far the same object overlaps itself a frame later, and how far if a track says that it is the same.
_STILL, _TRACKED = 0.5, 0.1
_LONGER_LAGS = 2, 3


@dataclass(frozen=True, eq=False)
class ImageGroups:
    of_image: Indices
    """Each image's group, from 0."""
    count: int
    by: str | None = None
    """What the groups are, as in `the values of `video``. None if each image is one."""

    @classmethod
    def of_values(cls, values: Sequence[Hashable], by: str) -> "ImageGroups":
        """An image without a value is a group of its own."""
        numbers: dict[Hashable, int] = {}
        keys = ((None, place) if value is None else value for place, value in enumerate(values))
        of_image = as_indices([numbers.setdefault(key, len(numbers)) for key in keys])
        return cls(of_image, len(numbers), by if len(numbers) < len(values) else None)

    @property
    def noun(self) -> str:
        return "images" if self.by is None else "groups of images"

    def extended_to(self, own: Images, images: Images) -> Indices:
        """Return the group of each of some images. Background images may be missing from the `own`.

        Each of those joins a group by its name, so that it is drawn alike for every model that has it.
        """
        if list(own.keys) == list(images.keys):
            return self.of_image
        known = dict(zip(own.keys, self.of_image.tolist(), strict=True))
        return as_indices([known.get(key, crc32(ascii(key).encode()) % self.count) for key in images.keys])

    @property
    def notes(self) -> tuple[str, ...]:
        if self.by is None:
            return ()
        found = (
            f"The images are not independent, so intervals rest on {counted(self.count, 'group')}: {self.by}."
        )
        return (Message(found, Remedy("group_by", sentence="{} overrules that.")),)

    def to_json(self) -> dict[str, Any]:
        return {"count": self.count, "by": self.by}


def groups_of(result: Result, group_by: str | None = None) -> ImageGroups:
    """`group_by` is an attribute, `folder`, or `image` for none. By default groups are found in the data."""
    if group_by in (EACH_IMAGE, "none") or (group_by is None and result.dataset is None):
        return ImageGroups(np.arange(result.image_count, dtype=np.int32), result.image_count)
    truth = result.tables.truth
    if group_by is not None:
        return _named_groups(truth, str(group_by))
    outlines = geometry.prepare(truth, result.tables.detections.take([]), result.protocol).truth
    corners = outlines.upright(truth, np.arange(len(truth)))
    try:
        return _found_groups(truth, corners)
    except InputError:  # The files have changed or gone since they were read, and their attributes with them.
        bare = replace(
            truth, attributes=NO_ATTRIBUTES, images=replace(truth.images, attributes=NO_ATTRIBUTES)
        )
        return _found_groups(bare, corners)


def _found_groups(truth: Truth, corners: Floats) -> ImageGroups:
    images = truth.images
    for name, values in images.attributes.items():
        if _CLIP_FIELD.fullmatch(plain_name(name)) and (groups := _by_attribute(name, values_of(values))).by:
            return groups
    names = list(map(image_key, images.all_names()))
    copies = ImageGroups.of_values(list(map(original_name, names)), "Roboflow's copies of one picture")
    runs = _runs_of_frames(truth, corners, names)
    if runs is None:
        return copies
    return runs if copies.by is None else _merged(runs, copies)


def _by_attribute(name: str, values: Sequence[Any]) -> ImageGroups:
    return ImageGroups.of_values(values, f"the values of `{name}`")


def _named_groups(truth: Truth, name: str) -> ImageGroups:
    images = truth.images
    if name in images.attributes:
        return _by_attribute(name, values_of(images.attributes[name]))
    if name == FOLDER:
        return ImageGroups.of_values(
            [image_key(each).rpartition("/")[0] for each in images.all_names()], "the folders"
        )
    if name not in truth.attributes:
        raise unknown_name(
            "attribute to group by",
            name,
            dict.fromkeys([*images.attributes, *truth.attributes, FOLDER, EACH_IMAGE]),
        )
    values = values_of(truth.attributes[name])
    shared = ImageGroups.of_values(values, "")
    return _connected(truth.image, shared.of_image, len(images), f"the images that share a value of `{name}`")


def _merged(first: ImageGroups, second: ImageGroups) -> ImageGroups:
    images = np.tile(np.arange(len(first.of_image), dtype=np.int32), 2)
    links = np.append(first.of_image, second.of_image + first.count)
    return _connected(images, links, len(first.of_image), f"{second.by}, and {first.by}")


def _connected(image: Indices, link: Indices, images: int, by: str) -> ImageGroups:
    """Group the images that have a link in common, directly or through others."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = images + int(link.max(initial=0)) + 1
    graph = coo_array((np.ones(len(image), np.bool_), (image, images + link)), shape=(size, size))
    return ImageGroups.of_values(connected_components(graph, directed=False)[1][:images].tolist(), by)


def _runs_of_frames(truth: Truth, corners: Floats, names: Sequence[str]) -> ImageGroups | None:
    """Find neighbours, by id or by name, whose objects coincide far more often than those of other images."""
    count = len(names)
    by_name = sorted(range(count), key=lambda place: _natural(names[place]))
    orders = [np.arange(count), *([np.array(by_name)] if by_name != list(range(count)) else [])]
    tracks = next((name for name in truth.attributes if _TRACK_FIELD.fullmatch(plain_name(name))), None)
    identity = truth.label
    if tracks is not None:
        identity = ImageGroups.of_values(
            list(zip(truth.label.tolist(), values_of(truth.attributes[tracks]), strict=True)), ""
        ).of_image
    objects, floor = Placed(truth.image, identity, corners), _STILL if tracks is None else _TRACKED
    has_objects = truth.image_counts() > 0
    orders = [order[has_objects[order]] for order in orders]
    if len(orders[0]) < 4:
        return None
    order, links = max(
        ((order, _coincide(objects, order, 1, floor)) for order in orders), key=lambda found: found[1].sum()
    )
    # Large objects in the middle of their pictures coincide in any two images.
    by_chance = _coincide(objects, order, len(order) // 2, floor).mean()
    if (
        links.mean() < max(0.1, 2 * by_chance)
        or surprise(int(links.sum()), len(links), max(by_chance, 0.01)) < ENOUGH_TO_REFUSE
    ):
        return None
    # Longer steps bridge a frame in which the objects jump, but would join unrelated images by chance.
    for lag in _LONGER_LAGS if by_chance < 0.02 else ():
        links |= np.convolve(_coincide(objects, order, lag, floor), np.ones(lag))[: len(links)] > 0
    clips = [_FRAME_NUMBER.sub("", names[place]) for place in order.tolist()]
    is_one_clip = np.array([before == after for before, after in pairwise(clips)], np.bool_)
    if (
        not is_one_clip.all()
        and links[is_one_clip].sum() > 0.5 * is_one_clip.sum()
        and links[~is_one_clip].mean() < 0.2
    ):
        return ImageGroups.of_values(
            [_FRAME_NUMBER.sub("", name) for name in names], "the clips that the images are named after"
        )
    run = np.full(count, -1)
    run[order] = np.append(0, np.cumsum(~links))
    # An empty frame belongs to the run around it.
    before = np.maximum.accumulate(run)
    after = np.minimum.accumulate(np.where(run < 0, count, run)[::-1])[::-1]
    run = np.where((run < 0) & (before == after), before, run)
    return ImageGroups.of_values(
        [None if each < 0 else each for each in run.tolist()],
        "runs of neighbouring images whose objects nearly coincide",
    )


def _natural(name: str) -> str:
    """Sort `frame2` before `frame10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def _coincide(objects: Placed, order: Rows, lag: int, floor: float) -> Bools:
    """Flag each image in `order` most of whose objects are still there `lag` places on."""
    place = np.full(int(order.max()) + 1, -1, np.int32)
    place[order] = np.arange(len(order))
    here = place[objects.image]
    later = here >= lag
    pairs = overlapping(
        objects._replace(image=here),
        Placed(here[later] - np.int32(lag), objects.label[later], objects.corners[later]),
        floor,
    )
    stays = np.bincount(pairs.detection, minlength=len(here)) > 0
    counts, staying = np.bincount(here, minlength=len(order)), np.bincount(here, stays, len(order))
    coincide: Bools = staying[:-lag] >= 0.5 * np.maximum(counts[:-lag], counts[lag:])
    return coincide
