"""Recognising the same image, or the same class, under the names that two sources give it."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence, Sized
from functools import partial
from itertools import product, repeat
from typing import Literal

from boxscore.tables.catalogues import UNKNOWN, Classes, Images, Key
from boxscore.tables.schema import plain_name

ImagesBy = Literal["id", "name"]

PICTURE_SUFFIXES = (
    *(".avif", ".bmp", ".dcm", ".dng", ".gif", ".heic", ".heif", ".jfif", ".jp2", ".jpeg", ".jpg"),
    *(".mpo", ".pfm", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"),
)

_EXTENSIONS = frozenset(suffix[1:] for suffix in PICTURE_SUFFIXES)
_INTEGER = re.compile(r"-?[0-9]{1,30}")
_ROBOFLOW_ENDING = re.compile(r"(?:_(?:jpe?g|png|bmp|webp|tiff?))?\.rf\.([0-9a-z]{20,32})$", re.IGNORECASE)
# Label Studio puts the second in front of a file that it is sent, and the first of one that it fetches.
_UPLOAD_PREFIX = re.compile(r"(?:[0-9a-f]{8}__)?(?:[0-9a-f]{8}-)?")
_LOST_IN_UPLOAD = re.compile(r"[^-\w.]")
_NO_CLASS = frozenset(("background", "none", "nofinding", "noobject", "negative", "empty", "nan"))
# A separator between two digits, or a leading minus, is part of a name.
_WORD_SEPARATOR = re.compile(r"(?<=\D)[\s_-]+|(?<=\d)[\s_-]+(?=\D)")


def image_key(name: str) -> str:
    """Return a picture's path with `/` and without its extension. Other dots are part of the name."""
    name = name.replace("\\", "/")
    stem, dot, extension = name.rpartition(".")
    return stem if dot and extension.lower() in _EXTENSIONS else name


def as_number(key: Key) -> Key:
    """Return the integer that a key spells, or else the key."""
    return int(key) if isinstance(key, str) and _INTEGER.fullmatch(key) else key


def positions_of(wanted: Sequence[Key], known: Sequence[Key], *looser: Callable[[Key], Key]) -> list[int]:
    """Find each key among the known ones; failing that, try each looser spelling of both in turn.

    A key that is known twice is not found, and a looser spelling must single out one key on each side.
    """
    exact = dict(zip(known, range(len(known)), strict=True))
    if len(exact) < len(known):
        exact = {key: exact[key] for key, count in Counter(known).items() if count == 1}
    positions = list(map(exact.get, wanted, repeat(UNKNOWN)))
    for spell in looser:
        if UNKNOWN not in positions:
            break
        spellings = list(map(spell, wanted))
        found = positions_of(spellings, list(map(spell, known)))
        if len(set(spellings)) < len(spellings):
            rivals = Counter(dict(zip(map(str, wanted), spellings, strict=True)).values())
            found = [new if rivals[key] == 1 else UNKNOWN for new, key in zip(found, spellings, strict=True)]
        positions = [new if old == UNKNOWN else old for old, new in zip(positions, found, strict=True)]
    return positions


def _stem(name: Key) -> str:
    return image_key(composed(str(name)))


def _parts(name: Key) -> list[str]:
    """Return a picture's stem, then its folders from the innermost out."""
    return _stem(name).split("/")[::-1]


def _path_end(count: int, name: Key) -> Key:
    return "/".join(_parts(name)[:count])


def _bare_stem(name: Key) -> Key:
    """Return what is left of a name when it has lost its folders, leading zeros and Roboflow's hash."""
    return as_number(_ROBOFLOW_ENDING.sub("", _stem(name).rpartition("/")[2]))


def roboflow_hash(name: str) -> str | None:
    """Return the hash that Roboflow gives each augmented copy of a picture, and each new export of it."""
    found = _ROBOFLOW_ENDING.search(_stem(name))
    return found and found[1].lower()


def _are_other_copies(name: str, other: str) -> bool:
    first, second = roboflow_hash(name), roboflow_hash(other)
    return bool(first and second and first != second)


def _depth(names: Sequence[str]) -> int:
    """Return the most folders that a name has."""
    joined = "\0".join(names).replace("\\", "/")
    return max(map(str.count, joined.split("\0"), repeat("/"))) if "/" in joined else 0


def _last_parts(names: Sequence[str]) -> list[str]:
    return [_stem(name).rpartition("/")[2] for name in names]


def _upload_prefixes(names: Sequence[str]) -> list[str]:
    found = map(_UPLOAD_PREFIX.match, set(_last_parts(names)))
    return [match[0] for match in found if match and match[0]]


def are_uploads(names: Sequence[str]) -> bool:
    """Whether pictures have Label Studio's random prefixes. A date looks like one, but has no letters."""
    prefixes = _upload_prefixes(names)
    return 0 < len(prefixes) <= 2 * sum(re.search("[a-f]", prefix) is not None for prefix in prefixes)


def without_upload_prefix(name: str) -> str:
    folder, slash, last = name.rpartition("/")
    return folder + slash + _UPLOAD_PREFIX.sub("", last, count=1)


def _upload_spellings(names: Sequence[str]) -> list[list[str]]:
    """Return the stems as an upload would spell them and, if they have prefixes, without those too."""
    stems = [_LOST_IN_UPLOAD.sub("", stem.replace(" ", "_")) for stem in _last_parts(names)]
    return [stems, list(map(without_upload_prefix, stems))] if are_uploads(names) else [stems]


def _flattened(names: Sequence[str]) -> list[str]:
    """Return what Ultralytics calls the pictures' files: the paths below their common folder, with `_`."""
    stems = list(map(_stem, names))
    folder = "".join(os.path.commonprefix(stems).rpartition("/")[:2])  # noqa: RUF071
    return [stem.removeprefix(folder).replace("/", "_") for stem in stems]


def find_pictures_by_name(wanted: Sequence[str], known: Sequence[str]) -> list[int]:
    """Find each picture's path among the known ones, as it is or as a tool has renamed it."""
    positions = _find_by_path(wanted, known)
    if _could_find_more(positions, known) and (_depth(wanted) or _depth(known)):
        # All or none are flattened, since `cam_2` may stand for `cam/2` or for `day/cam_2`.
        flat = positions_of(_flattened(wanted), _flattened(known))
        positions = flat if flat.count(UNKNOWN) < positions.count(UNKNOWN) else positions
    return _with_uploads_found(positions, wanted, known) if _could_find_more(positions, known) else positions


def _could_find_more(positions: list[int], known: Sized) -> bool:
    """Whether some are not found, while some of the known ones are still free."""
    return UNKNOWN in positions and len(set(positions)) <= len(known)


def _with_uploads_found(positions: list[int], wanted: Sequence[str], known: Sequence[str]) -> list[int]:
    """Pair what is left, if one side went through Label Studio or each did on its own."""
    lost = [row for row, position in enumerate(positions) if position == UNKNOWN]
    free = sorted(set(range(len(known))) - set(positions))
    own, others = _upload_spellings(wanted), _upload_spellings(known)
    ways = list(product(own, others))
    # Another prefix is another picture if some prefixes agree, or if they repeat as a clip's id does.
    if len(ways) == 4 and (
        len(lost) < len(wanted)
        or any(len(set(prefixes)) < len(prefixes) for prefixes in map(_upload_prefixes, (wanted, known)))
    ):
        ways.pop()
    alike = set(_last_parts(wanted)) & set(_last_parts(known))

    def found(spellings: list[str], known_spellings: list[str]) -> dict[int, int]:
        counts = Counter(spellings[row] for row in lost)
        # Stems that were equal all along are kept apart by their folders.
        rows = [row for row in lost if counts[spellings[row]] == 1 and _path_end(1, wanted[row]) not in alike]
        places = positions_of([spellings[row] for row in rows], [known_spellings[at] for at in free])
        return {row: free[place] for row, place in zip(rows, places, strict=True) if place != UNKNOWN}

    most = max((found(*way) for way in ways), key=len)
    return [most.get(row, position) for row, position in enumerate(positions)]


def _find_by_path(wanted: Sequence[str], known: Sequence[str]) -> list[int]:
    """Find each picture by as much of the end of its path as it takes."""
    depths = _depth(wanted), _depth(known)
    ends = [partial(_path_end, count) for count in range(min(depths) + 1, 0, -1)] if any(depths) else []
    positions = positions_of(wanted, known, _stem, *ends, _bare_stem)
    if ".rf." in "".join(known):
        pairs = zip(wanted, positions, strict=True)
        positions = [
            UNKNOWN if at == UNKNOWN or _are_other_copies(name, known[at]) else at for name, at in pairs
        ]
    if not all(depths):
        return positions
    paths, known_paths = list(map(_parts, wanted)), list(map(_parts, known))
    folders, known_folders = (
        {folder for path in side for folder in enumerate(path[1:])} for side in (paths, known_paths)
    )

    def elsewhere(path: list[str], other: list[str]) -> bool:
        """Whether two paths part at a folder that both sides know, as `day/a` and `night/a` do."""
        for own, others in zip(enumerate(path[1:]), enumerate(other[1:]), strict=False):
            if own != others:
                return own in known_folders or others in folders
        return False

    return [
        UNKNOWN if position == UNKNOWN or elsewhere(path, known_paths[position]) else position
        for path, position in zip(paths, positions, strict=True)
    ]


def first_ambiguity(names: Sequence[str], known: Sequence[str]) -> tuple[list[str], list[str]] | None:
    """Return paths that could be the same picture, with more or fewer folders, and are not one to one."""
    groups: defaultdict[Key, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, paths in enumerate((names, known)):
        plain = map(without_upload_prefix, map(_stem, paths)) if are_uploads(paths) else paths
        for path, spelling in zip(paths, plain, strict=True):
            groups[_bare_stem(spelling)][side].append(path)
    for own, others in groups.values():
        if own and others and len(own) + len(others) > 2 and not _are_other_copies(own[0], others[0]):
            folders = zip(_parts(own[0])[1:], _parts(others[0])[1:], strict=False)
            if all(first == second for first, second in folders):
                return own, others
    return None


def _settled_by_id(by_name: list[int], wanted: Images | Classes, known: Images | Classes) -> list[int]:
    """Where a name is listed twice, only the id can tell which is meant."""
    if UNKNOWN not in by_name:
        return by_name
    by_id = positions_of(wanted.keys, known.keys, as_number)
    return [
        same_id if named == UNKNOWN != same_id and known.name(same_id) == wanted.name(index) else named
        for index, (named, same_id) in enumerate(zip(by_name, by_id, strict=True))
    ]


def find_images_by(way: ImagesBy, wanted: Images, known: Images) -> list[int]:
    """Return each wanted image's position among the known ones, or `UNKNOWN`."""
    if way == "id":
        return positions_of(wanted.keys, known.keys, as_number)
    return _settled_by_id(find_pictures_by_name(wanted.all_names(), known.all_names()), wanted, known)


def pair_images(wanted: Images, known: Images, *, keys_are_ids: bool = False) -> tuple[ImagesBy, list[int]]:
    """Find images all by id or all by name: the expected way, unless the other finds more."""
    if wanted.file_names and known.file_names:
        return "name", find_images_by("name", wanted, known)
    has_ids = not wanted.file_names and (keys_are_ids or str not in map(type, wanted.keys))
    ways: tuple[ImagesBy, ImagesBy] = ("id", "name") if has_ids else ("name", "id")
    expected = find_images_by(ways[0], wanted, known)
    if _could_find_more(expected, known):
        other = find_images_by(ways[1], wanted, known)
        if other.count(UNKNOWN) < expected.count(UNKNOWN):
            return ways[1], other
    return ways[0], expected


def find_images(wanted: Images, known: Images) -> list[int]:
    """Return each wanted image's position among the known ones, or `UNKNOWN`."""
    return pair_images(wanted, known)[1]


def has_names(classes: Classes) -> bool:
    """Whether classes are known by name rather than by number alone."""
    if classes.names is not None:
        return True
    return str in map(type, classes.keys) and str in map(type, map(as_number, classes.keys))


def names_nothing(name: str) -> bool:
    """Whether a class is called as the mark of an image without objects commonly is."""
    return plain_name(name) in _NO_CLASS


def composed(name: str) -> str:
    """Spell accents as most systems do. A Mac's file names keep them apart from their letters."""
    return unicodedata.normalize("NFC", name)


def _trimmed(name: Key) -> Key:
    return composed(str(name)).strip()


def loose_name(name: Key) -> Key:
    """Spell a class's name without regard to case, spaces, hyphens or underscores."""
    return _WORD_SEPARATOR.sub("", str(_trimmed(name)).casefold())


def find_classes(wanted: Classes, known: Classes, in_use: Collection[int] = ()) -> list[int]:
    """Return each wanted class's position among the known ones: by name if both have names, else by id.

    Of known classes with one name, those `in_use` come first: Roboflow lists an unused parent so.
    """
    if not (has_names(wanted) and has_names(known)):
        by_id = positions_of(wanted.keys, known.keys, as_number)
        if UNKNOWN not in by_id:
            return by_id
        # Classes may be called 0, 1, 2 and have other ids.
        spelt = positions_of(wanted.all_names(), known.all_names())
        return spelt if spelt.count(UNKNOWN) < by_id.count(UNKNOWN) else by_id
    namesakes = defaultdict(list)
    for position, name in enumerate(known.all_names()):
        namesakes[name].append(position)
    kept = [
        position
        for positions in namesakes.values()
        for position in [position for position in positions if position in in_use] or positions
    ]
    known = known.take(kept)
    names = list(map(composed, wanted.all_names()))
    found = _settled_by_id(positions_of(names, known.all_names(), _trimmed, loose_name), wanted, known)
    return [UNKNOWN if position == UNKNOWN else kept[position] for position in found]


def original_name(key: str) -> str:
    """Return the name that a picture had before Roboflow copied it, or else its own."""
    return _ROBOFLOW_ENDING.sub("", key) if ".rf." in key else key


def is_named_by_ids(images: Images) -> bool:
    """Tell from a sample whether each picture's name spells its id, as COCO's do."""
    sample = range(0, len(images), len(images) // 50 + 1)
    return all(_bare_stem(images.name(index)) == images.keys[index] for index in sample)
