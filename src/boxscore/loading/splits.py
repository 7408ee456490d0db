"""Choosing the images to score: a split such as `val`, or a list."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from boxscore._util.errors import InputError, unknown_name
from boxscore._util.messages import Remedy
from boxscore._util.wording import counted, format_list
from boxscore.formats.helpers.narrowing import narrowed
from boxscore.formats.helpers.pictures import UNREADABLE
from boxscore.loading.checks.problems import Problem, remark
from boxscore.tables.catalogues import UNKNOWN, Images, Key
from boxscore.tables.naming import find_images
from boxscore.tables.objects import AnyTable, Detections, Table, Truth
from boxscore.tables.schema import split_kind

ALL = "all"


def splits_of(table: Table, *, by_any_folder: bool) -> Sequence[str] | None:
    """Return each image's split: as stated, or else the folder such as `train` that its file lies in.

    The pictures' own folders count only on request: LVIS's validation set has pictures from `train2017`.
    """
    if table.images.splits or not (by_any_folder or table.source.file_per_image):
        return table.images.splits
    paths = [name.replace("\\", "/").rpartition("/")[0] for name in table.images.all_names()]
    found = {path: next(filter(split_kind, reversed(path.split("/"))), "") for path in set(paths)}
    return [found[path] for path in paths] if any(found.values()) else None


def refuse_pooled_splits(truth: Truth) -> None:
    """Refuse to score training and validation images together, which is seldom meant."""
    source, pool = truth.source, Remedy("split", ALL, "or pass {} to score them together.")
    counts = Counter(splits_of(truth, by_any_folder=False) or ())
    if _are_of_several_kinds(counts):
        listed = [f"{name or 'none'} with {counted(count, 'image')}" for name, count in counts.items()]
        raise InputError(
            f"{source.name} holds several splits: {format_list(listed)}.",
            Remedy("split", _likeliest(counts), "Choose one, as in {},"),
            pool,
        )
    if not source.file_per_image and not counts:
        # The parts of a table, as in `val/part-0.parquet` or `train-00000-of-00002.parquet`.
        inner = (str(Path(file)).removeprefix(str(Path(source.name))) for file in source.files)
        words = (word for path in inner for word in re.split(r"[\W_]", path))
        if _are_of_several_kinds(names := sorted(set(filter(split_kind, words)))):
            raise InputError(
                f"{source.name} holds the files of several splits: {format_list(names)}. Give those of one,",
                pool,
            )


def pooled_folder_problems(truth: Truth) -> Iterator[Problem]:
    """Remark on pictures from folders such as `train` and `val`. LVIS mixes them on purpose."""
    images = truth.images
    if images.splits or truth.classes.frequencies or {"image_list", "split"} & truth.source.given_options:
        return
    if len(images) and re.search(r"[/\\]", images.name(0)):
        folders = sorted(set(splits_of(truth, by_any_folder=True) or ()) - {""})
        if _are_of_several_kinds(folders):
            yield remark(
                f"The pictures of {truth.source.name} lie in the folders {format_list(folders)}, "
                "and are scored together.",
                Remedy("split", _likeliest(folders), "If those are splits, choose one, as in {}."),
            )


def _are_of_several_kinds(splits: Iterable[str]) -> bool:
    return len(set(filter(None, map(split_kind, splits)))) > 1


def _likeliest(splits: Iterable[str]) -> str:
    """Return the split that is most often the one to score."""
    return min(
        filter(split_kind, splits), key=lambda name: ["val", "test", "train"].index(str(split_kind(name)))
    )


def in_split(table: AnyTable, wanted: str) -> AnyTable | None:
    """Keep the images of the splits that are named, with commas between. None if the table has no splits."""
    if wanted == ALL:
        return table
    if (splits := splits_of(table, by_any_folder=True)) is None:
        return None
    names, chosen = list(dict.fromkeys(splits)), set()
    for asked in [wanted] if wanted in names else map(str.strip, wanted.split(",")):
        exact = [name for name in names if name.casefold() == asked.casefold()]
        alike = [
            name
            for name in names
            if asked.isalpha() and split_kind(asked) and split_kind(name) == split_kind(asked)
        ]
        if not (exact or alike):
            raise InputError(
                f"{table.source.name}:", unknown_name("split", asked, filter(None, names)).message
            )
        chosen.update(exact or alike)
    if len(chosen) == len(names):
        return table
    kept = [position for position, name in enumerate(splits) if name in chosen]
    return narrowed(table, kept).assuming(
        f"Read the split {format_list(sorted(chosen))} of {table.source.name}."
    )


def detections_in_split(truth: Truth, detections: Detections, wanted: str | None) -> Detections:
    """Keep the detections of the split that the truth was narrowed to, or that it holds alone."""
    if wanted is None:
        return detections
    chosen = in_split(detections, wanted)
    if chosen is detections or splits_of(truth, by_any_folder=True) is not None:
        return detections if chosen is None else chosen
    # The truth's objects in any other split would all count as missed.
    if chosen is None or _images_shared(truth, chosen) < _images_shared(truth, detections):
        raise no_splits(truth)
    return chosen


def _images_shared(truth: Truth, detections: Detections) -> int:
    return len(set(find_images(detections.images, truth.images)) - {UNKNOWN})


def no_splits(table: Table) -> InputError:
    return InputError(
        f"{table.source.name} does not say which split an image is in.",
        Remedy("split", sentence="Leave out {},"),
        Remedy("image_list", sentence="or list the images with {}."),
    )


def listed_only(table: AnyTable, listed: Sequence[Key]) -> AnyTable:
    """Keep those of the listed images that the table has."""
    wanted = np.array(find_images(table.images, Images(listed))) != UNKNOWN
    if not wanted.any():
        raise InputError(
            f"{table.source.name} has none of the listed images.", Remedy("image_list", sentence="Check {}.")
        )
    return narrowed(table, np.flatnonzero(wanted).tolist())


def without_unseen_pictures(truth: Truth, models: Sequence[Detections]) -> Truth:
    """Leave out a YOLO dataset's damaged pictures, as its validation does, unless a model ran on them."""
    if truth.source.format != "yolo" or UNREADABLE not in truth.images.attributes:
        return truth
    unseen = truth.images.attributes[UNREADABLE].astype(np.bool_)
    # Where most are damaged, they are stand-ins for pictures that lie elsewhere.
    if 2 * unseen.sum() > len(unseen):
        return truth
    for model in models:
        found = np.array(find_images(model.images, truth.images), np.intp)
        unseen[found[found != UNKNOWN]] = False
    if not unseen.any():
        return truth
    names = format_list(truth.images.take(np.flatnonzero(unseen).tolist()).all_names())
    objects = counted(int(truth.image_counts()[unseen].sum()), "object")
    return narrowed(truth, np.flatnonzero(~unseen).tolist()).warning(
        f"Left out, as YOLO does, images whose picture cannot be read ({names}), with {objects}."
    )
