"""The `result.json` of Darknet's `detector test`: a list of frames, each with its `objects`."""

from itertools import chain
from operator import itemgetter
from pathlib import Path

from boxscore.formats.helpers.builder import TableBuilder
from boxscore.formats.helpers.contents import read_json_list
from boxscore.formats.helpers.spelling import numbers_of
from boxscore.formats.options import ReadOptions
from boxscore.tables.naming import image_key
from boxscore.tables.objects import Table

BOX_FIELDS = ("center_x", "center_y", "width", "height")


def read_detections(path: Path, options: ReadOptions) -> Table:
    builder, box_of = TableBuilder(path, options, "frame", layout="cxcywhn"), itemgetter(*BOX_FIELDS)
    with builder.reading(path):
        for builder.number, frame in enumerate(read_json_list(path), 1):
            builder.add_image(image_key(frame["filename"]), frame["filename"], None, None)
            objects = frame["objects"]
            boxes = [*chain.from_iterable([box_of(found["relative_coordinates"]) for found in objects])]
            builder.add_detections(
                [found["name"] for found in objects],
                numbers_of(boxes, *BOX_FIELDS),
                [found["confidence"] for found in objects],
            )
    return builder.table()
