"""The schema: what each column is called in sources, and how it is filled.

A number or flag of an object is declared as a field of `Truth` or `Detections`, with `column`. Every reader
asks for all of its side's columns, so none keeps a list of its own.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cache, lru_cache
from itertools import product
from typing import Any, Literal

import numpy as np

from boxscore._util.arrays import Floats

# The spellings of the fields that become an image's or a class's entry in its catalogue, as plain names.
IMAGE_FILES = (
    *("filename", "imagename", "imagepath", "filepath", "imagefile", "imgname", "imgpath"),
    *("file", "path", "imagefilename", "imagefilepath", "imageurl", "imageuri"),
)
FRAMES = ("frame", "frameid")
IMAGES = ("image", "imageid", "imgid", "img", *IMAGE_FILES, *FRAMES)
IMAGE_SIZES = [(prefix + "width", prefix + "height") for prefix in ("image", "img", "")]
SPLITS = ("split", "subset", "set", "datasplit", "datasetsplit", "partition", "phase", "mluse")
CLASS_NAMES = ("classname", "categoryname", "labelname", "class", "label", "category", "name")
CLASSES = ("classid", "categoryid", "labelid", "clsid", "cls", "class", "label", "category", *CLASS_NAMES)
ANGLES = tuple(
    name + unit
    for name in ("rotation", "angle", "theta", "rotationangle", "rot")
    for unit in ("", "deg", "degrees", "rad", "radians")
)
"""A turn of the box. It becomes the box's corners, and is not kept."""

QUAD = ("x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4")
BOX_PREFIXES = ("bbox", "box", "")
CORNERS = (
    ("xmin", "ymin", "xmax", "ymax"),
    ("minx", "miny", "maxx", "maxy"),
    ("x1", "y1", "x2", "y2"),
    ("x0", "y0", "x1", "y1"),
    ("left", "top", "right", "bottom"),
    ("xtl", "ytl", "xbr", "ybr"),
)
_CENTRES = (
    *(("cx", "cy"), ("xc", "yc")),
    *((f"x{word}", f"y{word}") for word in ("center", "centre")),
    *((f"{word}x", f"{word}y") for word in ("center", "centre")),
)
_ORIGINS = (*(names[:2] for names in CORNERS), ("x", "y"))
# Bare `width` and `height` come last, since they may be the image's.
_EXTENTS = tuple(
    (prefix + across, prefix + down)
    for prefix in BOX_PREFIXES
    for across, down in (("w", "h"), ("width", "height"))
)
BOX_SPELLINGS = (
    (QUAD, "xyxy"),
    *((names, "xyxy") for names in CORNERS),
    *((centre + extent, "cxcywh") for centre, extent in product(_CENTRES, _EXTENTS)),
    *((origin + extent, "xywh") for origin, extent in product(_ORIGINS, _EXTENTS)),
)
COORDINATES = {prefix + name for prefix in BOX_PREFIXES for names, _ in BOX_SPELLINGS for name in names}
BOX_LISTS = ("bbox", "box", "boundingbox")
"""Names for a list of four numbers that leave its layout open."""
POLYGON = "polygon"


@lru_cache(1024)
def plain_name(name: str) -> str:
    """Return a field's name without case, spacing, punctuation or a unit: `X Min (px)` is `xmin`."""
    return re.sub(r"\(.*?\)|\[.*?\]|[\W_]", "", name.casefold())


def split_kind(name: str) -> str | None:
    """Return `train`, `val` or `test` if that is what a name such as `Validation` or `train2017` says."""
    found = re.fullmatch(
        r"(?:(train)(?:ing)?|(val)(?:id|idation|idate)?|(test)(?:ing)?)\d*", plain_name(name)
    )
    return found and found[found.lastindex or 0]


@dataclass(frozen=True)
class Column:
    """A number or a flag that each object may have."""

    key: str
    """What COCO and our own writers call it."""
    kind: Literal["number", "flag"]
    description: str
    """What a message calls its values."""
    synonyms: tuple[str, ...] = ()
    required: bool = False
    signed: bool = False
    """Whether a number may be negative."""
    name: str = ""
    """The field of the table."""

    @property
    def spellings(self) -> tuple[str, ...]:
        """The plain names that it is known by, the likeliest first."""
        return plain_name(self.key), *self.synonyms

    def typed(self, numbers: Floats) -> Any:
        """Return the column for a source's numbers, in which NaN is a gap."""
        return np.abs(numbers) > 0 if self.kind == "flag" else numbers


def column(declared: Column) -> Any:
    """Declare a field of a table. It is None where the source lacks it, unless it is required."""
    metadata = {"column": declared}
    return field(metadata=metadata) if declared.required else field(default=None, metadata=metadata)


def columns_of(table_type: type) -> tuple[Column, ...]:
    return _declared(table_type)


@cache
def _declared(table_type: type) -> tuple[Column, ...]:
    declared = (each for each in fields(table_type) if "column" in each.metadata)
    return tuple(replace(each.metadata["column"], name=each.name) for each in declared)


def column_called(table_type: type, name: str) -> Column | None:
    """Return the column that a source's field stands for, or None if it is an attribute."""
    return next((each for each in columns_of(table_type) if plain_name(name) in each.spellings), None)


def filled(table_type: type, numbers_of: Callable[[Column], Floats | None]) -> dict[str, Any]:
    """Ask a reader for each column, and return those that it has as fields of the table."""
    found = ((each, numbers_of(each)) for each in columns_of(table_type))
    return {each.name: each.typed(numbers) for each, numbers in found if numbers is not None}
