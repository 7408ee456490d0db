"""Recognising the same image, or the same class, under the names that two sources give it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from boxscore.data.catalogues import Classes, Images, Key

UNKNOWN = -1

_PICTURE_EXTENSION = re.compile(
    r"\.(jpe?g|jfif|jp2|png|bmp|gif|tiff?|webp|avif|hei[cf]|p[bgfp]m|dng|mpo|dcm)$", re.I
)


def picture_stem(name: Key) -> str:
    """Return a picture's path with forward slashes and without its extension. Other dots stay."""
    return _PICTURE_EXTENSION.sub("", unicodedata.normalize("NFC", str(name)).replace("\\", "/"))


def as_number(key: Key) -> Key:
    """Return the integer that a key spells, or else the key."""
    return int(key) if isinstance(key, str) and re.fullmatch(r"-?[0-9]{1,30}", key) else key


def positions_of(wanted: Sequence[Key], known: Sequence[Key], *looser: Callable[[Key], Key]) -> list[int]:
    """Find each key among the known ones; failing that, try each looser spelling of both in turn.

    A looser spelling counts only where it singles out one key on each side.
    """
    exact = dict(zip(known, range(len(known)), strict=True))
    if len(exact) < len(known):
        exact = {key: exact[key] for key, count in Counter(known).items() if count == 1}
    positions = [exact.get(key, UNKNOWN) for key in wanted]
    for spell in looser:
        if UNKNOWN not in positions:
            break
        spellings = [spell(key) for key in wanted]
        rivals = Counter(spell(key) for key in set(map(str, wanted)))
        found = positions_of(spellings, [spell(key) for key in known])
        positions = [
            new if old == UNKNOWN and rivals[spelling] <= 1 else old
            for old, new, spelling in zip(positions, found, spellings, strict=True)
        ]
    return positions


def _path_end(parts: int, name: Key) -> Key:
    return "/".join(str(name).split("/")[-parts:])


def _by_file_name(wanted: Images, known: Images) -> list[int]:
    stems = list(map(picture_stem, wanted.all_names())), list(map(picture_stem, known.all_names()))
    depth = min(max((stem.count("/") for stem in side), default=0) for side in stems) + 1
    ends = [partial(_path_end, parts) for parts in range(depth, 0, -1)]
    return positions_of(*stems, *ends, lambda stem: as_number(_path_end(1, stem)))


def _by_key(wanted: Images, known: Images) -> list[int]:
    return positions_of(wanted.keys, known.keys, as_number)


def _by_key_as_name(wanted: Images, known: Images) -> list[int]:
    return _by_file_name(Images(wanted.keys), Images(known.keys))


def find_images(wanted: Images, known: Images) -> list[int]:
    """Return each wanted image's position among the known ones, or `UNKNOWN`."""
    keyed_by_name = [all(isinstance(key, str) for key in images.keys) for images in (wanted, known)]
    if all(keyed_by_name):
        # A file's own name outranks the name written inside it, which goes stale.
        ways = (
            [_by_key_as_name, _by_file_name] if wanted.file_names or known.file_names else [_by_key_as_name]
        )
    elif wanted.file_names and (known.file_names or keyed_by_name[1]):
        ways = [
            lambda wanted, known: _by_file_name(wanted, Images(known.keys) if keyed_by_name[1] else known)
        ]
    elif keyed_by_name[0]:
        ways = [lambda wanted, known: _by_file_name(Images(wanted.keys), known), _by_key]
    else:
        ways = [_by_key, _by_key_as_name, _by_file_name]
    best: list[int] = []
    for way in ways:
        positions = way(wanted, known)
        if not best or positions.count(UNKNOWN) < best.count(UNKNOWN):
            best = positions
        if UNKNOWN not in best:
            break
    return best


def has_names(classes: Classes) -> bool:
    """Whether classes are known by name rather than by number alone."""
    return classes.names is not None or any(isinstance(as_number(key), str) for key in classes.keys)


def _loose_name(name: Key) -> Key:
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFC", str(name)).casefold())


def find_classes(wanted: Classes, known: Classes) -> list[int]:
    """Return each wanted class's position among the known ones: by name if both have names, else by id."""
    by_id = positions_of(wanted.keys, known.keys, as_number)
    if not (has_names(wanted) and has_names(known)):
        spelt = positions_of(wanted.all_names(), known.all_names())
        return [
            name if position == UNKNOWN else position for position, name in zip(by_id, spelt, strict=True)
        ]
    names, known_names = wanted.all_names(), known.all_names()
    by_name = positions_of(names, known_names, _loose_name)
    # Where a name is listed twice, only the id can tell which is meant.
    return [
        position if position != UNKNOWN and known_names[position] == name else named
        for position, named, name in zip(by_id, by_name, names, strict=True)
    ]
