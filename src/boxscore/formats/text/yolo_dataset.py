"""Finding the labels, pictures and class names of a YOLO dataset, however it is laid out."""

import math
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from boxscore._util.errors import InputError, unknown_name
from boxscore._util.wording import counted, format_list
from boxscore.formats.helpers.contents import (
    YAML_SUFFIXES,
    filled_lines,
    read_bytes,
    read_yaml,
    refuse_pipe,
    sampled_text,
)
from boxscore.formats.helpers.folders import entries_of, files_in, is_companion
from boxscore.formats.options import ReadOptions
from boxscore.formats.text.labels import names_file_in
from boxscore.formats.text.lines import Files
from boxscore.tables.naming import PICTURE_SUFFIXES, image_key
from boxscore.tables.schema import split_kind

DESCRIPTION_SUFFIXES = (*YAML_SUFFIXES, ".data")
# In the order in which one is chosen.
_SPLITS = ("val", "valid", "validation", "test", "train")
_NAMES_ENTRY = re.compile(r"(?m)^names\s*[:=]")
_NOTHING: tuple[object, ...] = (None, "", "null", "~", [])
# Model weights end in `.data` too.
_DESCRIPTION_BYTES = 1 << 16


@dataclass(frozen=True)
class YoloDataset:
    labels: Files
    pictures: Mapping[str, Path | None] = field(default_factory=dict)
    """The images that are known besides those with label files, by key, and their pictures."""
    names_file: Path | None = None
    keypoint_shape: tuple[int, int] | None = None
    description: Path | None = None
    stated_sigmas: object = None
    """`kpt_oks_sigmas` as it is written. It is checked only where poses are read."""
    split: str | None = None
    """The split that was asked for, if that is what was found."""
    assumptions: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def sigmas(self, points: int) -> tuple[float, ...]:
        """Return the OKS sigmas that the description states, if it does."""
        if (stated := self.stated_sigmas) in _NOTHING:
            return ()
        with suppress(TypeError, ValueError):
            sigmas = tuple(map(float, stated)) if isinstance(stated, list) else ()
            if len(sigmas) == points and all(0 < sigma < math.inf for sigma in sigmas):
                return sigmas
        raise InputError(
            f"{self.description}: `kpt_oks_sigmas` is {stated!r:.80}. Write it as a list of "
            f"{counted(points, 'positive number')}, one for each keypoint."
        )


def find_dataset(path: Path, options: ReadOptions) -> YoloDataset:
    """Resolve a description, a list of pictures, a dataset's root, a folder of labels or one label file."""
    refuse_pipe(path)
    if path.is_dir():
        if len(descriptions := descriptions_in(path)) > 1:
            raise InputError(
                f"{path} has several descriptions: {format_list(descriptions)}. Give the one to use."
            )
        return _described(descriptions[0], options) if descriptions else _of_folder(path, options)
    if path.suffix.lower() in DESCRIPTION_SUFFIXES:
        return _described(path, options)
    if lists_pictures(path):
        return _with_names(_of_entries([path], path.parent), [path.parent])
    return _with_names(YoloDataset(Files.at(path)), [path.parent])


def images_by_split(path: Path) -> dict[str, list[str]]:
    """Return the image keys of each split that a dataset has and that can be found."""
    found = {}
    for split in "val", "test", "train":
        with suppress(InputError, OSError):
            if (dataset := find_dataset(path, ReadOptions(side="truth", split=split))).split:
                found[split] = list(
                    dict.fromkeys([*map(image_key, dataset.labels.stems()), *dataset.pictures])
                )
    return found


def lists_pictures(path: Path) -> bool:
    first_line = sampled_text(read_bytes(path, 4096)).lstrip().partition("\n")[0]
    return first_line.strip().lower().endswith(PICTURE_SUFFIXES)


def descriptions_in(folder: Path) -> list[Path]:
    """Return the files directly in a folder that are like `obj.data`, or its `data.yaml` alone."""
    paths = [folder / name for name in entries_of(folder)[0] if name.endswith(DESCRIPTION_SUFFIXES)]
    found = [
        path for path in paths if _NAMES_ENTRY.search(sampled_text(read_bytes(path, _DESCRIPTION_BYTES)))
    ]
    return [folder / "data.yaml"] if folder / "data.yaml" in found else found


def _settings(description: Path) -> dict[str, object]:
    if description.suffix.lower() in YAML_SUFFIXES:
        return read_yaml(description)
    return dict(re.findall(r"(?m)^\s*(\w+)\s*=\s*(.*\S)", "\n".join(filled_lines(description))))


def _described(description: Path, options: ReadOptions) -> YoloDataset:
    settings, home = _settings(description), description.parent
    stated_splits = [split for split in _SPLITS if settings.get(split) not in _NOTHING]
    if not stated_splits:
        return _with_settings(_of_folder(home, options), description)
    stated = Path(str(settings.get("path", ""))).expanduser()
    # A dataset that has been moved keeps a stale `path`.
    roots = [home / stated, *([stated] if stated != Path() else []), home]
    entries, splits = [], _chosen(stated_splits, options.split, description)
    for split, entry in [(name, listed) for name in splits for listed in _as_list(settings[name])]:
        places = (place for root in roots for place in _places(root, str(entry)))
        # The labels are enough: pictures are often left on another machine.
        found = next((place for place in places if place.exists() or _label_place(place).is_dir()), None)
        if found is None:
            raise InputError(
                f"{description}: cannot find {entry!r}, its `{split}` split, from {roots[0]}. "
                "Mend the entry, or give the folder of labels instead."
            )
        entries.append(found)
    dataset = _of_entries(entries, home)
    assumptions = (f"Read the `{'`, `'.join(splits)}` split of {description}.",)
    return _with_settings(replace(dataset, assumptions=assumptions, split=options.split), description)


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _chosen(splits: list[str], wanted: str | None, place: Path) -> list[str]:
    """Return those of a dataset's splits that are to be read: by default the first."""
    if wanted in (None, "all"):
        return splits if wanted else splits[:1]
    chosen = []
    for asked in map(str.strip, str(wanted).split(",")):
        alike = [split for split in splits if asked.isalpha() and split_kind(split) == split_kind(asked)]
        if not alike:
            raise InputError(f"{place}:", unknown_name("split", asked, splits).message)
        chosen.append(asked if asked in alike else alike[0])
    return chosen


def _places(root: Path, entry: str) -> list[Path]:
    """Return where an entry may lie: as written, then without leading folders such as `..` or `data`."""
    parts = Path(entry.replace("\\", "/")).parts
    # `valid/images` must not shrink to `images`, which would be every split.
    return [root.joinpath(*parts[start:]) for start in range(len(parts) - _kept_parts(parts) + 1)]


def _kept_parts(parts: tuple[str, ...]) -> int:
    if "images" not in parts:
        return 1
    images = len(parts) - 1 - parts[::-1].index("images")
    return len(parts) - images + (images > 0 and parts[images - 1] in _SPLITS)


def _swapped(path: Path, old: str, new: str) -> Path:
    parts = list(path.parts)
    if old in parts:
        parts[len(parts) - 1 - parts[::-1].index(old)] = new
    return Path(*parts)


def _label_place(folder: Path) -> Path:
    """Return where the labels of a folder of pictures lie: in its twin under `labels`, else beside them."""
    for pictures in "images", "JPEGImages":
        if (twin := _swapped(folder, pictures, "labels")) != folder and twin.is_dir():
            return twin
    return folder


def _of_entries(entries: Iterable[Path], home: Path) -> YoloDataset:
    """Gather the pictures of folders and lists, and the label file of each."""
    # Both are keyed by the folder of labels and the image's key in it.
    pictures: dict[tuple[Path, str], Path | None] = {}
    labels: dict[tuple[Path, str], str] = {}
    folders: set[Path] = set()
    orphans: list[str] = []
    for entry in entries:
        if entry.is_file():
            listed = _listed_pictures(entry, home)
            folders |= (parents := {parent for parent, _ in listed})
            pictures |= listed
            for parent in parents:
                names = [name for name in entries_of(parent)[0] if name.lower().endswith(".txt")]
                labels |= {(parent, name[:-4]): name for name in names if (parent, name[:-4]) in listed}
            continue
        folders.add(folder := _label_place(entry).resolve())
        found = {image_key(name): entry / name for name in _pictures_in(entry)}
        pictures |= {(folder, key): picture for key, picture in found.items()}
        for name in files_in(folder, [".txt"]):
            if not found or name[:-4] in found:
                labels[folder, name[:-4]] = name
            elif not is_companion(name[:-4]):
                orphans.append(name)
    base = Path(os.path.commonpath(list(folders)))
    if not labels:
        raise InputError(f"{base} holds no label file for any of the {counted(len(pictures), 'picture')}.")

    prefixes = {folder: "".join(f"{part}/" for part in folder.relative_to(base).parts) for folder in folders}
    warning = f"Left out, as YOLO does, label files that have no picture: {format_list(orphans)}."
    return YoloDataset(
        Files(base, sorted({prefixes[folder] + name for (folder, _), name in labels.items()})),
        {prefixes[folder] + key: picture for (folder, key), picture in pictures.items()},
        warnings=(warning,) if orphans else (),
    )


def _pictures_in(folder: Path) -> list[str]:
    return files_in(folder, PICTURE_SUFFIXES) if folder.is_dir() else []


def _listed_pictures(listing: Path, home: Path) -> dict[tuple[Path, str], Path | None]:
    """Return the pictures in a list, by their folder of labels and their key."""
    folders: dict[str, tuple[Path, Path]] = {}
    pictures = {}
    for line in filled_lines(listing):
        written, _, name = line.replace("\\", "/").rpartition("/")
        if written not in folders:
            places = (place for root in (listing.parent, home, Path()) for place in _places(root, written))
            folder = next((place for place in places if _label_place(place).is_dir()), None)
            if folder is None and written.strip("./"):
                raise InputError(f"{listing} lists {line!r}, but its folder is not there. Mend the paths.")
            folder = folder or listing.parent
            folders[written] = folder, _label_place(folder).resolve()
        folder, labels = folders[written]
        pictures[labels, image_key(name)] = picture if (picture := folder / name).is_file() else None
    if not pictures:
        raise InputError(f"{listing} lists no pictures. Give the folder of labels instead.")
    return pictures


def _of_folder(root: Path, options: ReadOptions) -> YoloDataset:
    patterns = "labels/{}", "{}/labels", *["{}"] * (root.name == "labels")
    places = ((split, root / pattern.format(split)) for split in _SPLITS for pattern in patterns)
    in_splits: dict[str, Path] = {}
    for split, place in places:
        if place.is_dir():
            in_splits.setdefault(split, place)
    folder = root / "labels" if (root / "labels").is_dir() else root
    # Several are read from the folder above them, and then known by their folders' names.
    is_one = bool(in_splits) and len(chosen := _chosen(list(in_splits), options.split, root)) == 1
    folder = in_splits[chosen[0]] if is_one else folder
    assumptions = [f"Read the labels in {folder}."] if folder != root else []
    dataset = YoloDataset(
        Files.at(folder), split=options.split if is_one else None, assumptions=tuple(assumptions)
    )
    if options.side == "detections":
        return _with_names(dataset, [folder, root])

    place = folder.absolute()
    twin = _swapped(place, "labels", "images") if "labels" in place.parts[-2:] else place
    beside = twin if twin.is_dir() else folder
    pictures = {image_key(name): beside / name for name in _pictures_in(beside)}
    if pictures.keys().isdisjoint(dataset.labels.stems()):
        pictures = {}
    else:
        assumptions.append(f"The images are the pictures in {beside}, with or without a label file.")
    # The description of `labels/val` or `valid/labels` lies two folders up.
    # That of Darknet's `obj_train_data` lies one up.
    levels = 2 if "labels" in place.parts[-2:] else 1 if place.name.startswith("obj_") else 0
    around = [place, *place.parents[:levels]]
    return _with_names(replace(dataset, pictures=pictures, assumptions=tuple(assumptions)), around)


def _with_names(dataset: YoloDataset, folders: list[Path]) -> YoloDataset:
    for folder in folders:
        if len(descriptions := descriptions_in(folder)) == 1:
            return _with_settings(dataset, descriptions[0])
        if names_file := names_file_in(folder):
            return replace(dataset, names_file=names_file)
    return dataset


def _with_settings(dataset: YoloDataset, description: Path) -> YoloDataset:
    settings = _settings(description)
    names = settings.get("names")
    if isinstance(names, str):
        names_file = next((path for path in _places(description.parent, names) if path.is_file()), None)
    else:
        names_file = description if names else None
    match settings.get("kpt_shape"):
        case None:
            shape = None
        case [str(points), "2" | "3" as values] if re.fullmatch(r"[1-9][0-9]{0,4}", points):
            shape = int(points), int(values)
        case other:
            raise InputError(f"{description}: `kpt_shape` is {other!r}. Write it as [points, 2 or 3].")
    return replace(
        dataset,
        names_file=names_file,
        keypoint_shape=shape,
        description=description,
        stated_sigmas=settings.get("kpt_oks_sigmas"),
    )
