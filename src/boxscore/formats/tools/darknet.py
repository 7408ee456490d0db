"""The `result.json` of Darknet's `detector test`: a list of frames, each with its `objects`."""

from itertools import chain
from operator import itemgetter
from pathlib import Path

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
    with builder.reading(path):
        for builder.number, frame in enumerate(read_json_list(path), 1):
            builder.add_image(image_key(frame["filename"]), frame["filename"])
            if options.attributes:
                builder.describe_image(without(frame, ("filename", "objects")))
            objects = frame["objects"]
            boxes = [*chain.from_iterable([box_of(found["relative_coordinates"]) for found in objects])]
            builder.add_boxes([found["name"] for found in objects], numbers_of(boxes, *BOX_FIELDS), objects)
    return builder.table()
