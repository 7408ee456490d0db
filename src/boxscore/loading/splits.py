"""Choosing the images to score: a split such as `val`, or a list."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from boxscore._util.errors import InputError, unknown_name
from boxscore._util.messages import Remedy
from boxscore._util.wording import counted, format_list
from boxscore.tables.catalogues import UNKNOWN, Images, Key
from boxscore.tables.naming import find_images
from boxscore.tables.objects import AnyTable, Table, Truth
from boxscore.tables.schema import split_kind
from boxscore.tables.selection import only_images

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
    """A score on training and validation images together is nobody's number."""
    counts = Counter(splits_of(truth, by_any_folder=False) or ())
    if len(set(filter(None, map(split_kind, counts)))) > 1:
        listed = format_list(
            [f"{name or 'none'} with {counted(count, 'image')}" for name, count in counts.items()]
        )
        likeliest = min(
            filter(split_kind, counts), key=lambda name: ["val", "test", "train"].index(str(split_kind(name)))
        )
        raise InputError(
            f"{truth.source.name} holds several splits: {listed}.",
            Remedy("split", likeliest, "Choose one, as in {},"),
            Remedy("split", ALL, "or pass {} to score them together."),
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
    return _narrowed(table, kept).assuming(
        f"Read the split {format_list(sorted(chosen))} of {table.source.name}."
    )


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
    return _narrowed(table, np.flatnonzero(wanted).tolist())


def _narrowed(table: AnyTable, kept: Sequence[int]) -> AnyTable:
    narrowed = only_images(table, kept)
    if not isinstance(narrowed, Truth):
        return narrowed
    others = table.images.take(np.setdiff1d(np.arange(len(table.images)), kept).tolist())
    others = others if narrowed.other_images is None else others.joined(narrowed.other_images)
    return replace(narrowed, other_images=others)
