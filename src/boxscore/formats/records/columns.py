"""`Columns`: which field plays which role, as the user or a layout states it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

from boxscore._util.errors import InputError, unknown_name
from boxscore._util.messages import Remedy
from boxscore.formats.options import ReadOptions
from boxscore.tables.objects import Detections, Truth
from boxscore.tables.schema import (
    ANGLES,
    BOX_LISTS,
    CLASSES,
    COORDINATES,
    CORNERS,
    IMAGE_SIZES,
    IMAGES,
    POLYGON,
    SPLITS,
    columns_of,
    plain_name,
)
from boxscore.tables.shapes import BOX_LAYOUTS

NONE = "_"
"""In place of a role, it skips a column. In place of a field, it says that there is none."""

MEANINGS = {
    spelling: meaning
    for meaning, spellings in {
        "image": IMAGES,
        "class": CLASSES,
        "box": (*COORDINATES, *BOX_LAYOUTS, *BOX_LISTS),
        "split": SPLITS,
        "angle": ANGLES,
        "polygon": (POLYGON,),
        **{side: (side,) for side in chain(*IMAGE_SIZES)},
        **{column.key: column.spellings for column in (*columns_of(Truth), *columns_of(Detections))},
    }.items()
    for spelling in spellings
}
"""What a column of each plain name is read as."""
_USUAL_ROLES = (
    *("image", "class", "score", *CORNERS[0], "left", "top", "cx", "cy", "width", "height"),
    *("xyxy", "xywh", "cxcywh", "split", "iscrowd", "image_width", "image_height"),
)


def meaning_of(name: str) -> str | None:
    return MEANINGS.get(plain_name(name))


@dataclass(frozen=True)
class Columns:
    named: Mapping[str, str]
    """The field of each role, with dots into nested records and lists."""
    in_order: Sequence[str] = ()
    """The role of each column, where they have no names."""

    @classmethod
    def parse(cls, text: str) -> Self:
        entries = [entry.strip() for entry in text.split(",") if text]
        pairs = [entry.partition("=") for entry in entries if "=" in entry]
        return cls(
            {role.strip(): field.strip() for role, _, field in pairs},
            [each for each in entries if "=" not in each],
        )

    @property
    def outer_fields(self) -> set[str]:
        return {path.partition(".")[0] for path in self.named.values()}

    @classmethod
    def of(cls, options: ReadOptions) -> Self:
        """Check what the user gave: text, a mapping from roles to fields, or a list of roles."""
        if (given := options.columns) is None:
            return cls({})
        option = options.option("columns")
        if isinstance(given, Mapping):
            columns = cls({str(role): str(field) for role, field in given.items()})
        elif isinstance(given, list | tuple):
            columns = cls({}, list(map(str, given)))
        else:
            columns = cls.parse(str(given))
        roles = [role for role in (*columns.named, *columns.in_order) if role != NONE]
        stated = given.count("=") if isinstance(given, str) else len(columns.named)
        if (
            not roles
            or len(set(roles)) < len(roles)
            or stated != len(columns.named)
            or not all(columns.named.values())
        ):
            raise InputError(
                Remedy(
                    option,
                    sentence="{} gives each role once, with its field or else in the order of the columns,",
                ),
                "as in image=uri,class=hits.kind,xyxy=hits.rect or image,class,_,xmin,ymin,xmax,ymax; "
                f"not {given!r:.80}.",
            )
        for role in roles:
            if meaning_of(role) is None:
                raise InputError(
                    Remedy(option, sentence="{}:"), unknown_name("role", role, _USUAL_ROLES).message
                )
        return columns
