"""The splits of a VOC root: the lists of images in `ImageSets/Main`."""

from pathlib import Path

from boxscore._util.errors import InputError, unknown_name
from boxscore._util.messages import Remedy
from boxscore._util.wording import format_list
from boxscore.formats.helpers.contents import read_bytes
from boxscore.formats.helpers.folders import entries_of
from boxscore.formats.options import ReadOptions
from boxscore.formats.recognition import VOC_FOLDER
from boxscore.formats.side_files.names import read_image_list
from boxscore.tables.catalogues import UNKNOWN
from boxscore.tables.naming import find_pictures_by_name


def chosen_splits(root: Path, keys: list[str], options: ReadOptions) -> dict[str, str] | None:
    """Return the split of each chosen image, or None to read all. `keys` are those that have a file."""
    folder = root / "ImageSets" / "Main"
    names = entries_of(folder)[0] if folder.is_dir() else []
    lists = {name.removesuffix(".txt"): folder / name for name in names if name.endswith(".txt")}
    if not lists or options.split == "all":
        return None
    if options.split is None:
        if options.image_list is None:
            _refuse_several(root, _without_class_lists(lists), len(keys))
        return None
    splits: dict[str, str] = {}
    for split in map(str.strip, options.split.split(",")):
        if split not in lists:
            raise InputError(
                f"{folder}:", unknown_name("split", split, [*_without_class_lists(lists), "all"]).message
            )
        listed = read_image_list(lists[split])
        positions = find_pictures_by_name(listed, keys)
        if set(positions) == {UNKNOWN}:
            raise InputError(
                f"{lists[split]}: none of its images has a file in {root / VOC_FOLDER}.",
                Remedy("split", sentence="Choose an annotated one with {}."),
            )
        for name, position in zip(listed, positions, strict=True):
            splits.setdefault(name if position == UNKNOWN else keys[position], split)
    return splits


def _without_class_lists(lists: dict[str, Path]) -> dict[str, Path]:
    """Leave out the likes of `cat_val`, which says of each image in `val` whether it shows a cat."""
    return {
        name: file for name, file in lists.items() if not any(name.endswith(f"_{other}") for other in lists)
    }


def _refuse_several(root: Path, lists: dict[str, Path], annotated: int) -> None:
    lengths = {
        name: sum(map(bool, map(bytes.strip, read_bytes(file).splitlines()))) for name, file in lists.items()
    }
    if parts := [name for name, length in lengths.items() if 0 < length < annotated]:
        raise InputError(
            f"{root}: its {annotated:,} annotation files belong to more than one split.",
            Remedy("split", sentence="Choose with {}"),
            f"({format_list(parts)}, or all),",
            Remedy("image_list", sentence="or list the images with {}"),
            f"({format_list([lists[name] for name in parts], 3)}).",
        )
