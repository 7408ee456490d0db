"""Sound inputs, small but with every kind of field, for the targets to damage."""

import json
from io import BytesIO

import pyarrow as pa
from PIL import Image
from pyarrow import parquet

RUN_LENGTHS = [
    {"size": [6, 5], "counts": "7330005"},
    {"size": [6, 5], "counts": "01234OON3"},
    {"size": [6, 5], "counts": "n0"},
    {"size": [40, 50], "counts": "Y3:n000e0jf1"},
]

_POSE = [1, 1, 2, 3, 4, 1]
_NESTED = {"occluded": True, "area": [3], "rotation": 0.0}
_SHAPES = [
    {
        "segmentation": [[1, 1, 4, 1, 4, 5, 1, 5]],
        "attributes": _NESTED,
        "keypoints": _POSE,
        "num_keypoints": 2,
    },
    {"segmentation": RUN_LENGTHS[0], "keypoints": _POSE, "iscrowd": 1, "attributes": {}},
    {"segmentation": {"size": [6, 5], "counts": [7, 3, 20]}, "image_id": "b", "file_name": "b.jpg"},
    {"segmentation": [[0, 0, 3, 0, 2, 2.5], [3, 3, 5, 3, 5, 6]], "category_id": 2, "extra": [{"a": "}, {"}]},
]
_COMMON = {"image_id": 1, "category_id": 1, "bbox": [1, 1, 3, 4.0], "poly": [1, 1, 4, 2, 4, 5, 1, 4]}
RECORDS = [_COMMON | {"area": 12, "score": 0.9 - number / 8} | shape for number, shape in enumerate(_SHAPES)]
DATASET = {
    "images": [
        {"id": key, "file_name": f"{key}.jpg", "width": 5, "height": 6, "neg_category_ids": [2]}
        for key in (1, "b")
    ],
    "annotations": RECORDS,
    "categories": [{"id": key, "name": name, "frequency": "f"} for key, name in ((1, "cat"), (2, "dog"))],
}

LINES = [
    ("txt", b"cat 1 2 30 40\r\ntraffic light 1 2 3.5e1 4 difficult"),
    ("txt", b'\xef\xbb\xbfcat;"0,5";1,234;2;3\n# note\ndog,1,2,3,4'),
    ("yolo", b"0 0.5 0.5 0.25 0.125 0.9\n1 .1 .1 .9 .1 .5"),
    ("yolo", b"0 .5 .5 .25 .125\n1 .1 .1 .9 .1 .5 .9 .1 .8"),
    ("yolo", b"0 .5 .5 .25 .125 7\n1 .1 .1 .9 .1 .5 .9 12"),
    ("dota", b"imagesource:x\n1 1 4 2 4 5 1 4 plane 0"),
    ("voc-results", b"a 0.12345678901234567 -1E-5 +3. 4 12.3456789012345678901234"),
]

_BOX = {"center_x": 0.5, "center_y": 0.5, "width": 0.5, "height": 0.25}
_ROW = {"image": "a", "class": 3, "bbox": [1, 2, 3, 4], "score": 0.5, "width": 9, "height": 9, "iscrowd": 0}
_DRAWN = {"label": "a", "shape_type": "circle", "points": [[1, 2], [3, 4]], "group_id": 1, "score": 1}
_REGION = {
    "type": "rectanglelabels",
    "original_width": 9,
    "original_height": 9,
    "score": 0.5,
    "value": {"x": 1, "y": 2, "width": 30, "height": 40, "rotation": 5, "rectanglelabels": ["cat"]},
}
_VERSIONS = [{"result": [_REGION], "updated_at": "2024"}]
_SHORT = _REGION["value"] | {"original_width": 9, "original_height": 9}
_TURNED = {"image_id": "a", "category_id": 1, "bbox": [3, 3, 2, 1, 30], "score": 0.5}
_DATUMARO = [
    {"label_id": 0, "group": group, "attributes": {"score": 0.5, "rotation": 5, "is_crowd": False}} | shape
    for group, shape in (
        (0, {"type": "bbox", "bbox": [1, 1, 3, 4]}),
        (0, {"type": "ellipse", "points": [1, 1, 4, 5]}),
        (1, {"type": "polygon", "points": [1, 1, 4, 1, 4, 5]}),
        (1, {"type": "mask", "rle": RUN_LENGTHS[0]}),
        (0, {"type": "label"}),
    )
]
JSON_FILES = {
    "labelme.json": {"shapes": [_DRAWN, _DRAWN | {"shape_type": "rectangle"}], "imageWidth": 9},
    "studio.json": [{"data": {"image": "a.jpg"}, "annotations": _VERSIONS, "predictions": _VERSIONS}],
    "short.json": [
        {
            "image": "/data/upload/1/0a1b2c3d-a.jpg",
            "id": 1,
            "label": [_SHORT],
            "angle": [_SHORT | {"number": 3}],
        },
        {"image": "b.jpg", "id": 2, "annotation_id": None, "lead_time": 1.5, "kind": "day"},
    ],
    "datumaro.json": {
        "categories": {"label": {"labels": [{"name": "cat"}]}},
        "items": [{"id": "a", "image": {"path": "a.png", "size": [6, 5]}, "annotations": _DATUMARO}],
    },
    "turned.json": {
        "categories": [{"id": 0, "name": "empty"}, {"id": 1, "name": "cat"}],
        "annotations": [_TURNED, _TURNED | {"bbox_mode": 4}, _TURNED | {"bbox": None, "category_id": 0}],
    },
    "named.json": [_COMMON | {"score": 0.5, "category_name": "cat", "bbox_mode": 0}],
    "rbox.json": [{"image_id": "a", "category_id": 1, "score": 0.5, "rbox": [3, 3, 2, 1, 0.5]}],
    "darknet.json": [
        {
            "frame_id": 1,
            "filename": "a",
            "objects": [{"name": "a", "relative_coordinates": _BOX, "confidence": 1}],
        }
    ],
    "table.jsonl": _ROW,
}


def _parquet():
    parquet.write_table(pa.Table.from_pylist([_ROW]), file := BytesIO(), store_schema=False)
    return file.getvalue()


OTHER_FILES = {
    "table.parquet": _parquet(),
    "cvat.xml": b'<annotations><image id="0" name="a.jpg" width="64" height="48">'
    b'<box label="cat" xtl="1" ytl="2" xbr="3" ybr="4" rotation="9">'
    b'<attribute name="score">1</attribute></box>'
    b'<polygon label="dog" points="0,0;4,0;4,4" group_id="1"/></image></annotations>',
    "voc.xml": b"<annotation><size><width>64</width><height>48</height></size><object><name>cat</name>"
    b"<score>1</score><difficult>0</difficult><bndbox><xmin>1</xmin><xmax>3.5</xmax><ymin>2</ymin>"
    b"<ymax>4</ymax></bndbox></object></annotation>",
    "gbk.xml": '<?xml version="1.0" encoding="GBK"?><annotation><object><name>猫</name>'
    "<bndbox><xmin>1</xmin><xmax>3</xmax><ymin>2</ymin><ymax>4</ymax></bndbox></object></annotation>".encode(
        "gbk"
    ),
    "table.csv": b'image,class_id,name,bbox,score,area\na,1,cat,"[1,2,3,4]",0.5,7\nb,,,,,\n',
    "semicolons.csv": b"image;class;x1;y1;x2;y2;conf;width;height\na;cat;1,5;2;3;4;1;9;9\n",
    "open.csv": b"ImageID,LabelName,Score,XMin,XMax,YMin,YMax,IsGroupOf\na,/m/1,1,0.1,0.5,0.2,0.6,0\n",
    **{name: json.dumps(value).encode() for name, value in JSON_FILES.items()},
}
NAME_FILES = {
    "data.yaml": b"path: .\nnames:\n  0: cat\n  1: 'dog'\nval: [a, b]\n",
    "names.json": b'{"categories": [{"id": 1, "name": "cat"}, {"id": 2, "name": "dog"}]}',
    "map.pbtxt": b"item { id: 1 name: 'cat' display_name: \"Cat\" }",
    "map_det.txt": b"n02672831 1 accordion\nn02691156 2 airplane\n",
}


def _picture(kind, orientation=None):
    exif, file = Image.Exif(), BytesIO()
    exif[0x0112] = orientation or 1
    Image.new("L", (8, 6)).save(file, kind, **({"exif": exif} if orientation else {}))
    return file.getvalue()[:220]


PICTURES = [
    *[_picture("JPEG")] * 4,
    _picture("JPEG", 6),
    _picture("PNG", 6),
    _picture("BMP"),
    _picture("TIFF"),
]
