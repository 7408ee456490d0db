"""The `result.json` of Darknet's `detector test`: a list of frames, each with its `objects`."""

from itertools import chain
from operator import itemgetter
from pathlib import Path

from boxscore._util.wording import format_list
from boxscore.formats.helpers.builder import TableBuilder
from boxscore.formats.helpers.contents import read_json_list
from boxscore.formats.helpers.fields import Dialect, without
from boxscore.formats.helpers.spelling import numbers_of
from boxscore.formats.options import ReadOptions
from boxscore.tables.naming import image_key
from boxscore.tables.objects import Table

BOX_FIELDS = ("center_x", "center_y", "width", "height")
DIALECT = Dialect(unit="frame", layout="cxcywhn", shape_fields=("class_id", "name"), defined=("confidence",))


def read_detections(path: Path, options: ReadOptions) -> Table:
    builder, box_of = TableBuilder(path, options, DIALECT), itemgetter(*BOX_FIELDS)
    positions: dict[str, int] = {}
    repeated: set[str] = set()
    with builder.reading(path):
        for builder.number, frame in enumerate(read_json_list(path), 1):
            if (key := image_key(frame["filename"])) in positions:
                builder.image = positions[key]
                repeated.add(key)
            else:
                builder.add_image(key, frame["filename"])
                positions[key] = builder.image
                if options.attributes:
                    builder.describe_image(without(frame, ("filename", "objects")))
            objects = frame["objects"]
            boxes = [*chain.from_iterable([box_of(found["relative_coordinates"]) for found in objects])]
            builder.add_boxes([found["name"] for found in objects], numbers_of(boxes, *BOX_FIELDS), objects)
    if repeated:
        builder.warnings.append(
            f"{path}: several frames are of one picture, and all their detections count: "
            f"{format_list(sorted(repeated))}."
        )
    return builder.table()
