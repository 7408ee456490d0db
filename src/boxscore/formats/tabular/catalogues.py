"""The images and the classes that a table's rows name."""

from collections import defaultdict
from itertools import chain

import numpy as np
import pyarrow as pa

from boxscore._util.arrays import Indices, cell_numbers
from boxscore.formats.helpers.spelling import keys_of
from boxscore.formats.tabular.sheet import Sheet
from boxscore.tables.catalogues import Classes, Images, Key
from boxscore.tables.naming import image_key
from boxscore.tables.schema import (
    CLASS_NAMES,
    CLASSES,
    FRAMES,
    IMAGE_FILES,
    IMAGES,
    SPLITS,
    plain_name,
    split_kind,
)

_VIDEOS = ("video", "videoid", "videoname", "sequence", "sequenceid")
# Rows that differ in one of these are not about one image, or not from one detector.
SPLITTING_COLUMNS = {
    _VIDEOS: "Join the two into one column, as in `clip/7`.",
    ("model", "modelname"): "Give the rows of one model; to pool them, drop the column.",
    (*FRAMES, "framenumber", "frameindex", "frameidx"): "Join the two into one column, as in `clip/7`.",
}
SPLITTING_NAMES = frozenset(chain(*SPLITTING_COLUMNS))


def image_column(sheet: Sheet) -> str:
    return sheet.find("imageid", "imgid") or sheet.require("image", *IMAGES)


def class_column(sheet: Sheet) -> str:
    if (column := sheet.find(*CLASSES)) is None:
        raise sheet.lacking("class", "Call it class, label or category.")
    return column


def find_split_column(sheet: Sheet) -> str | None:
    """Return the column of splits. A name such as `set` or `phase` is one only if its values say so."""
    for name in sheet.names:
        if plain_name(name) in SPLITS and not pa.types.is_nested(sheet.table[name].type):
            values = sheet.texts(name)[0]
            if plain_name(name) == "split" or any(map(split_kind, values)):
                return name
    return None


def images_of(sheet: Sheet) -> tuple[Images, Indices]:
    """Return the images, by their id where there is one, and each row's position among them; -1 if empty."""
    column = image_column(sheet)
    keys, image = sheet.keys(column)
    sheet.used.add(column)
    split_column = find_split_column(sheet)
    if split_column:
        keys, image = _apart_by_split(keys, image, *sheet.texts(split_column))
    for spellings, remedy in SPLITTING_COLUMNS.items():
        if (other := sheet.find(*spellings)) and other != column:
            _names_of_keys(sheet, column, keys, image, other, remedy)
    stems = _stems(keys)
    if len(set(stems)) < len(keys):
        keys, image = _one_for_each_picture(keys, image)
        stems = _stems(keys)
    file_names = [str(key) for key in keys] if stems != keys else None
    if (file_column := sheet.find(*IMAGE_FILES, "image")) not in (None, column):
        file_names = _names_of_keys(sheet, column, keys, image, str(file_column))
        sheet.used.add(str(file_column))
    splits = _names_of_keys(sheet, column, keys, image, split_column) if split_column else None
    # `a.jpg` and `a.png` are two images.
    return Images(stems if len(set(stems)) == len(keys) else keys, file_names, splits=splits), image


def _apart_by_split(
    keys: list[Key], image: Indices, splits: list[str], split: Indices
) -> tuple[list[Key], Indices]:
    """Where each split counts its images afresh, call them `train/0001` and `val/0001`."""
    stated = image >= 0
    cells, positions = np.unique(
        cell_numbers(image[stated], split[stated] + 1, len(splits) + 1), return_inverse=True
    )
    owners, parts = np.divmod(cells, len(splits) + 1)
    if np.bincount(owners[parts > 0]).max(initial=0) <= 1:
        return keys, image
    folders, moved = ["", *(f"{name}/" for name in splits)], image.copy()
    moved[stated] = positions
    pairs = zip(owners.tolist(), parts.tolist(), strict=True)
    return [f"{folders[part]}{keys[owner]}" for owner, part in pairs], moved


def _stems(keys: list[Key]) -> list[Key]:
    return [image_key(key) if isinstance(key, str) else key for key in keys]


def _one_for_each_picture(keys: list[Key], codes: Indices) -> tuple[list[Key], Indices]:
    """Merge spellings of one name: `a`, `a.jpg` and `a.JPG`, unless there is an `a.png` too."""
    names = list(map(str, keys))
    stems = list(map(image_key, names))
    spellings: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for stem, name in zip(stems, names, strict=True):
        spellings[stem].setdefault(name[len(stem) :].lower(), name)
    merged = []
    for stem, name in zip(stems, names, strict=True):
        ending, endings = name[len(stem) :].lower(), spellings[stem].keys() - {""}
        merged.append(spellings[stem][endings.pop() if len(endings) == 1 else ending])
    distinct, positions = keys_of(merged)
    return distinct, np.append(positions, np.int32(-1))[codes]


def classes_of(sheet: Sheet) -> tuple[Classes, Indices]:
    """Return the classes, by their id where there is one, and each row's position among them; -1 if empty."""
    column = class_column(sheet)
    keys, label = sheet.keys(column)
    sheet.used.add(column)
    others = [other for name in CLASS_NAMES if (other := sheet.find(name)) not in (None, column)]
    if others and (plain_name(column).endswith("id") or all(isinstance(key, int) for key in keys)):
        names = _names_of_keys(sheet, column, keys, label, str(others[0]))
        sheet.used.add(str(others[0]))
        return Classes(keys, [name or str(key) for name, key in zip(names, keys, strict=True)]), label
    return Classes(keys), label


def _names_of_keys(
    sheet: Sheet,
    column: str,
    keys: list[Key],
    codes: Indices,
    name_column: str,
    remedy: str = "Mend it, or drop one of the two columns.",
) -> list[str]:
    names, name_codes = sheet.texts(name_column)
    stated = (codes >= 0) & (name_codes >= 0)
    chosen = np.full(len(keys) + 1, -1, np.int32)
    chosen[codes[stated][::-1]] = name_codes[stated][::-1]
    advice = f"An earlier row with the same {column} has another. {remedy}"
    sheet.refuse(stated & (chosen[codes] != name_codes), name_column, advice)
    return [names[code] if code >= 0 else "" for code in chosen[:-1].tolist()]
