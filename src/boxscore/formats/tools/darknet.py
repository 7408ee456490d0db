"""The `result.json` of Darknet's `detector test`: a list of frames, each with its `objects`."""

from collections.abc import Sequence
from itertools import chain
from operator import itemgetter
from pathlib import Path

from boxscore._util.wording import format_list
from boxscore.formats.helpers.builder import MALFORMED, TableBuilder
from boxscore.formats.helpers.contents import read_json_list
from boxscore.formats.helpers.fields import Dialect, Record, without
from boxscore.formats.helpers.spelling import numbers_of
from boxscore.formats.options import ReadOptions
from boxscore.tables.naming import image_key
from boxscore.tables.objects import Table

BOX_FIELDS = ("center_x", "center_y", "width", "height")
_BOX_OF = itemgetter(*BOX_FIELDS)
DIALECT = Dialect(unit="frame", layout="cxcywhn", shape_fields=("class_id", "name"), defined=("confidence",))


def read_detections(path: Path, options: ReadOptions) -> Table:
    builder = TableBuilder(path, options, DIALECT)
    positions: dict[str, int] = {}
    repeated: set[str] = set()
    with builder.reading(path):
        for builder.number, frame in enumerate(read_json_list(path), 1):
            try:
                if (key := image_key(frame["filename"])) in positions:
                    builder.image = positions[key]
                    repeated.add(key)
                else:
                    builder.add_image(key, frame["filename"])
                    positions[key] = builder.image
                    if options.attributes:
                        builder.describe_image(without(frame, ("filename", "objects")))
                _add_objects(builder, frame["objects"])
            except MALFORMED as error:
                builder.refuse(error)
    if repeated:
        builder.warnings.append(
            f"{path}: several frames are of one picture, and all their detections count: "
            f"{format_list(sorted(repeated))}."
        )
    return builder.table()


def _add_objects(builder: TableBuilder, objects: Sequence[Record]) -> None:
    """Add a frame's objects all at once, or one by one if any is faulty."""
    try:
        boxes = [*chain.from_iterable([_BOX_OF(found["relative_coordinates"]) for found in objects])]
        builder.add_boxes([found["name"] for found in objects], numbers_of(boxes, *BOX_FIELDS), objects)
    except MALFORMED as error:
        if len(objects) == 1:
            builder.refuse(error)
        else:
            for found in objects:
                _add_objects(builder, [found])
