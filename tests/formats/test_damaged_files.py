"""However a file is damaged, reading it ends in a table or an `InputError`."""

import json
import random
import re
from contextlib import suppress

import pytest

from boxscore import InputError
from tests.formats import test_annotation_tools as tools
from tests.formats import test_voc as voc
from tests.formats.reading import detections_at, saved, truth_at

BOX = {"center_x": 0.5, "center_y": 0.5, "width": 0.5, "height": 0.25}
RECORD = {"image": "a", "class": 3, "bbox": [1, 2, 3, 4], "score": 0.5, "width": 9, "height": 9, "iscrowd": 0}
SHAPE = {"label": "a", "shape_type": "circle", "points": [[1, 2], [3, 4]], "group_id": 1, "score": 1}
VERSIONS = [{"result": [tools.region(score=0.5, rotation=5)], "updated_at": "2024"}]
SAMPLES = {
    "cvat.xml": tools.CVAT,
    "voc.xml": voc.annotation(f"<name>cat</name><score>1</score>{voc.BOX}"),
    "labelme.json": json.dumps({"shapes": [SHAPE, {**SHAPE, "shape_type": "polygon"}], "imageWidth": 9}),
    "studio.json": json.dumps([tools.task("http://host/a.jpg", *VERSIONS, predictions=VERSIONS)]),
    "darknet.json": json.dumps(
        [
            {
                "frame_id": 1,
                "filename": "a",
                "objects": [{"name": "a", "relative_coordinates": BOX, "confidence": 1}],
            }
        ]
    ),
    "table.jsonl": f"{json.dumps(RECORD)}\n" * 2,
    "table.csv": 'image,class_id,name,bbox,score,area\na,1,cat,"[1,2,3,4]",0.5,7\nb,,,,,\n',
    "semicolons.csv": "image;class;x1;y1;x2;y2;conf;width;height\na;cat;1;2;3;4;1;9;9\n",
}
SPLINTERS = (
    "",
    "null",
    "[]",
    "{}",
    '"',
    '""',
    "[[1]]",
    '{"a": 1}',
    "1e999",
    "NaN",
    "true",
    "9" * 400,
    "\n",
    ",",
    "\0",
)
ROUNDS = 40
TOKEN = re.compile(r'\[[^][]*]|"[^"]*"|[\w.]+|.', re.DOTALL)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SAMPLES)
def test_damage_never_shows_a_traceback(tmp_path, name):
    generator, tokens = random.Random(0), TOKEN.findall(SAMPLES[name])
    survivors = 0
    for _ in range(ROUNDS):
        damaged = list(tokens)
        damaged[generator.randrange(len(tokens))] = generator.choice(SPLINTERS)
        path = saved(tmp_path / name, "".join(damaged))
        for read in truth_at, detections_at:
            with suppress(InputError):
                read(path, iou_type=generator.choice(["bbox", "segm", "obb"]))
                survivors += 1
    assert 0 < survivors < 2 * ROUNDS
