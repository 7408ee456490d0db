"""The `result.json` of Darknet's `detector test`: a list of frames, each with its `objects`."""

from pathlib import Path

from boxscore.data.naming import image_key
from boxscore.data.tables import Table
from boxscore.formats.contents import read_json
from boxscore.formats.drawings import Drawings, Outline
from boxscore.formats.options import ReadOptions
from boxscore.formats.spelling import number_of

BOX_FIELDS = ("center_x", "center_y", "width", "height")


def read_detections(path: Path, options: ReadOptions) -> Table:
    frames = read_json(path)
    drawings = Drawings(path, options, "darknet", "frame", layout="cxcywhn")
    with drawings.reading(path):
        for drawings.number, frame in enumerate(frames, 1):
            drawings.add_image(image_key(frame["filename"]), frame["filename"], None, None)
            for found in frame["objects"]:
                box = list(map(number_of, map(found["relative_coordinates"].get, BOX_FIELDS), BOX_FIELDS))
                drawings.add(found["name"], Outline(box), score=found.get("confidence"))
    return drawings.table()
