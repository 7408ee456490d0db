"""The fields of annotation tools: which fill a column, and which are kept as attributes."""

import json
from dataclasses import replace

import pytest

from boxscore import Truth
from boxscore.formats.tools import voc
from boxscore.tables.attributes import NO_ATTRIBUTES, Attributes, attributes_of, values_of
from tests.formats.reading import detections_at, objects, saved, truth_at
from tests.refusals import refused

BOX = "<name>cat</name><bndbox><xmin>1</xmin><ymin>2</ymin><xmax>3</xmax><ymax>4</ymax></bndbox>"
CORNERS = 'xtl="1" ytl="2" xbr="3" ybr="4"'
REGION = {"x": 1, "y": 2, "width": 3, "height": 4}
SIZE = {"original_width": 100, "original_height": 100}


def voc_file(folder, records):
    def thing(record):
        fields = (
            f"<attribute><name>{name}</name><value>{record[name]}</value></attribute>" for name in record
        )
        return f"<object>{BOX}<attributes>{''.join(fields)}</attributes></object>"

    return saved(folder / "a.xml", f"<annotation>{''.join(map(thing, records))}</annotation>")


def cvat_file(folder, records):
    def box(record):
        fields = (f'<attribute name="{name}">{value}</attribute>' for name, value in record.items())
        return f'<box label="cat" {CORNERS}>{"".join(fields)}</box>'

    return saved(
        folder / "a.xml", f'<annotations><image name="a">{"".join(map(box, records))}</image></annotations>'
    )


def labelme_file(folder, records):
    shape = {"label": "cat", "shape_type": "rectangle", "points": [[1, 2], [3, 4]]}
    return saved(
        folder / "a.json", json.dumps({"shapes": [shape | {"attributes": each} for each in records]})
    )


def studio_file(folder, records):
    results = []
    for number, record in enumerate(records, 1):
        results.append({"id": number, "value": REGION | {"rectanglelabels": ["cat"]}, **SIZE})
        for name, value in record.items():
            kind, answer = ("choices", [value]) if isinstance(value, str) else ("number", value)
            results.append({"id": number, "from_name": name, "type": kind, "value": REGION | {kind: answer}})
    versions = [{"result": results}]
    task = {"data": {"image": "a.jpg"}, "annotations": versions, "predictions": versions}
    return saved(folder / "a.json", json.dumps([task]))


every_tool = pytest.mark.parametrize("write", [voc_file, cvat_file, labelme_file, studio_file])


def listed(attributes):
    return {name: values_of(column) for name, column in attributes.items()}


def both_readings(path, read=truth_at):
    """Return the attributes of objects and images, having checked that asking for them changes no row."""
    plain, full = read(path), read(path, attributes=True)
    assert plain.attributes is plain.images.attributes is NO_ATTRIBUTES
    assert (objects(plain), plain.images.keys) == (objects(full), full.images.keys)
    return listed(full.attributes), listed(full.images.attributes)


@every_tool
def test_the_schemas_columns_are_known_in_every_tool(tmp_path, write):
    records = [
        {"Ignore": "yes", "is_crowd": 0, "Confidence": 0.5},
        {"is_crowd": 1, "difficult": 0, "score": 0.25},
    ]
    path = write(tmp_path, records)
    truth = truth_at(path)
    assert (truth.ignore.tolist(), truth.crowd.tolist(), truth.difficult) == (
        [True, False],
        [False, True],
        None,
    )
    assert "play no part. Check that it holds true objects" in truth.source.warnings[0]
    assert detections_at(path).score.tolist() == [0.5, 0.25]
    assert both_readings(path)[0] == {"Confidence": [0.5, None], "score": [None, 0.25]}


@every_tool
def test_a_field_that_only_shares_a_columns_name_stays_an_attribute(tmp_path, write):
    records = [{"area": 7, "crowd": "dense", "confidence": "high"}, {"area": 9, "crowd": "no"}]
    truth = truth_at(path := write(tmp_path, records))
    assert (truth.area, truth.crowd, truth.source.warnings) == (None, None, ())
    assert both_readings(path)[0] == {"area": [7, 9], "crowd": ["dense", "no"], "confidence": ["high", None]}
    with refused("confidence must be a finite number such as 12.5, but is 'high'"):
        detections_at(path)


@every_tool
def test_a_flag_that_is_not_followed_is_reported(tmp_path, write):
    truth = truth_at(write(tmp_path, [{"ignore": "yes"}, {"ignore": "partly"}]))
    assert truth.ignore is None
    assert "'ignore' is kept only as an attribute" in truth.source.warnings[0]


def test_an_area_among_a_shapes_own_fields(tmp_path):
    def read(area):
        text = f"<annotation><object>{BOX}<area>{area}</area></object></annotation>"
        return truth_at(saved(tmp_path / "a.xml", text), attributes=True)

    assert (read(7).area.tolist(), listed(read(7).attributes)) == ([7], {})
    assert (read("north").area, listed(read("north").attributes)) == (None, {"area": ["north"]})


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["1", "-20", ""], [1, -20, None]),
        (["1", "0.5", "1e-05"], [1.0, 0.5, 1e-5]),
        (["true", " False "], [True, False]),
        (["007", "8"], ["007", "8"]),
        (["1", "true"], ["1", "true"]),
        (["1e5"], ["1e5"]),
        (["nan"], ["nan"]),
        (["9" * 30], ["9" * 30]),
    ],
)
def test_xml_text_takes_the_type_that_its_whole_column_spells(tmp_path, texts, values):
    found = both_readings(cvat_file(tmp_path, [{"a": text} for text in texts]))[0]["a"]
    assert (found, list(map(type, found))) == (values, list(map(type, values)))


def test_voc_attributes(tmp_path):
    things = f"{BOX}<pose>Left</pose><truncated>1</truncated><difficult>1</difficult><part>\n<a/></part>", BOX
    head = "<folder>007</folder><filename>a.jpg</filename><segmented>0</segmented><size> <width/></size>"
    text = f"<annotation>{head}<object>{'</object><object>'.join(things)}</object></annotation>"
    assert both_readings(saved(tmp_path / "a.xml", text)) == (
        {"pose": ["Left", None], "truncated": [1, None]},
        {"folder": ["007"], "segmented": [0]},
    )


def test_cvat_attributes(tmp_path):
    text = f"""<annotations><image id="0" name="a" subset="val" task_id="3">
      <box label="cat" {CORNERS} occluded="0" source="manual" z_order="2" group_id="5"/>
      <box label="cat" {CORNERS} occluded="0"><attribute name="coat">__undefined__</attribute></box>
      <box label="cat" {CORNERS} occluded="1" group_id="5"><attribute name="coat">red</attribute></box>
      <tag label="rain"><attribute name="kind">light</attribute></tag>
    </image><image id="1" name="b"/></annotations>"""
    first = {"source": "manual", "z_order": 2, "group_id": 5, "coat": "red"}
    assert both_readings(saved(tmp_path / "a.xml", text)) == (
        {"occluded": [1, 0]} | {name: [value, None] for name, value in first.items()},
        {"subset": ["val", None], "task_id": [3, None], "rain": [True, False], "rain.kind": ["light", None]},
    )
    track = (
        f'<track id="7" label="cat" source="auto"><box frame="0" outside="0" keyframe="1" {CORNERS}/></track>'
    )
    video = saved(tmp_path / "a.xml", f"<annotations>{track}</annotations>")
    assert both_readings(video) == ({"keyframe": [1], "source": ["auto"], "track_id": [7]}, {})


def test_labelme_attributes(tmp_path):
    shape = {"label": "cat", "points": [[1, 2], [3, 4], [1, 4]], "description": "", "difficult": False}
    shapes = [
        shape | {"group_id": 1, "flags": {"blurred": False, "difficult": True}},
        shape | {"group_id": 1, "flags": {"blurred": True}, "attributes": ["no", "mapping"]},
        shape | {"group_id": None, "description": "7", "mask": None},
    ]
    content = {"version": "5", "flags": {"night": True}, "camera": 2, "imageData": "AA", "shapes": shapes}
    assert both_readings(path := saved(tmp_path / "a.json", json.dumps(content))) == (
        {"group_id": [1, None], "blurred": [True, None], "description": [None, "7"]},
        {"night": [True], "camera": [2]},
    )
    assert truth_at(path).difficult.tolist() == [True, False]


def test_label_studio_attributes(tmp_path):
    results = [
        {"id": "w", "from_name": "weather", "type": "choices", "value": {"choices": ["rain", "fog"]}},
        {"id": "r", "from_name": "note", "type": "textarea", "value": REGION | {"text": ["torn"]}, **SIZE},
        {"id": "r", "type": "rectanglelabels", "value": REGION | {"rectanglelabels": ["cat"]}, **SIZE},
        {"id": "r", "from_name": "kind", "type": "taxonomy", "value": {"taxonomy": [["pet", "tabby"]]}},
    ]
    tasks = [
        {"data": {"photo": "unseen.jpg", "camera": 1}},
        {"data": {"camera": 2, "photo": "a.jpg"}, "annotations": [{"result": results}]},
    ]
    assert both_readings(path := saved(tmp_path / "a.json", json.dumps(tasks))) == (
        {"note": ["torn"], "kind": ["pet/tabby"]},
        {"camera": [2], "weather": ["rain, fog"]},
    )
    assert len(truth_at(path).source.warnings) == 1


def test_darknet_attributes(tmp_path):
    box = {"center_x": 0.5, "center_y": 0.5, "width": 0.5, "height": 0.25}
    found = {"class_id": 0, "name": "cat", "relative_coordinates": box, "confidence": 0.75}
    frames = [{"frame_id": 4, "filename": "a.jpg", "objects": [found, found | {"track": 3}]}]
    path = saved(tmp_path / "result.json", json.dumps(frames))
    assert both_readings(path, detections_at) == (
        {"track": [None, 3], "class_id": [0, 0], "frame_id": [4, 4]},
        {"class_id": [0], "frame_id": [4]},
    )


def two_cats(**attributes):
    return Truth.from_arrays(
        images=["a", "b"], labels=["cat"] * 2, boxes=[[1, 2, 3, 4]] * 2, attributes=attributes
    )


def test_voc_writes_attributes_so_that_they_are_read_back(tmp_path):
    columns = {
        "truncated": [True, False],
        "pose": ["Left", None],
        "a <b> & c": ["</value>&amp;", "猫"],
        "name": ["Tom", "007"],
        "area": [0.5, 1e-7],
        "crowd": ["dense", "no"],
        "wet": [None, True],
    }
    described = attributes_of([{"folder": "<x>", "filename": "old"}, {"camera": 2}])
    truth = two_cats(**columns)
    truth = replace(truth, images=replace(truth.images, attributes=Attributes.of(described)))
    assert voc.write(truth, tmp_path) == []
    assert both_readings(tmp_path) == (columns, listed(described))
    assert objects(truth_at(tmp_path)) == objects(truth)
    assert "<truncated>1</truncated>\n    <pose>Left</pose>" in (tmp_path / "a.xml").read_text()


def test_voc_writes_no_attribute_that_would_change_an_object(tmp_path):
    truth = two_cats(
        rotation=[90, 0], ignore=[1, 0], outside=[True, False], track_id=[1, 2], text=["\0\ud800", "a"]
    )
    (note,) = voc.write(truth, tmp_path)
    assert note.endswith("rotation, ignore, outside.")
    assert (objects(truth_at(tmp_path)), truth_at(tmp_path).ignore) == (objects(truth), None)
    assert both_readings(tmp_path)[0] == {"track_id": [1, 2], "text": ["__", "a"]}
