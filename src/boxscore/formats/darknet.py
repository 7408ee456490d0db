"""The `result.json` of Darknet's `detector test`: a list of frames, each with its `objects`."""

from itertools import chain
from operator import itemgetter
from pathlib import Path

from boxscore.data.naming import image_key
from boxscore.data.tables import Table
from boxscore.formats.contents import read_json_list
from boxscore.formats.drawings import Drawings
from boxscore.formats.options import ReadOptions
from boxscore.formats.spelling import numbers_of

BOX_FIELDS = ("center_x", "center_y", "width", "height")


def read_detections(path: Path, options: ReadOptions) -> Table:
    drawings, box_of = Drawings(path, options, "frame", layout="cxcywhn"), itemgetter(*BOX_FIELDS)
    with drawings.reading(path):
        for drawings.number, frame in enumerate(read_json_list(path), 1):
            drawings.add_image(image_key(frame["filename"]), frame["filename"], None, None)
            objects = frame["objects"]
            boxes = [*chain.from_iterable([box_of(found["relative_coordinates"]) for found in objects])]
            drawings.add_detections(
                [found["name"] for found in objects],
                numbers_of(boxes, *BOX_FIELDS),
                [found["confidence"] for found in objects],
            )
    return drawings.table()
