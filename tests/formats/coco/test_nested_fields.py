"""The fields in a record's `attributes`, as the JSON kernel reads them."""

import json
from functools import partial
from io import BytesIO

import numpy as np
import pytest

from boxscore.formats.coco.fields import fields_for
from boxscore.formats.coco.pieces import read_list

PLAIN = [("image_id", 1), ("category_id", 2), ("area", 3)]


@pytest.mark.parametrize("position", range(len(PLAIN) + 1))
@pytest.mark.parametrize(
    ("attributes", "rotation"),
    [
        ({"rotation": 30}, 30),
        ({"area": 9, "attributes": {"rotation": 1}, "rotation": 30, "tags": [{"rotation": 2}]}, 30),
        ({"rotation": None}, np.nan),
        ({}, np.nan),
        ([{"rotation": 30}], np.nan),
        ("rotation", np.nan),
        (None, np.nan),
    ],
)
def test_the_record_goes_on_after_its_attributes(position, attributes, rotation):
    record = dict([*PLAIN[:position], ("attributes", attributes), *PLAIN[position:]])
    text = json.dumps([record, dict(PLAIN, attributes={"rotation": 5}), record]).encode()
    columns, _ = read_list(partial(BytesIO, text), 0, fields_for("truth", "bbox"))
    assert columns.present() == {"image_id", "category_id", "area", "attributes.rotation"}
    assert columns.numbers("area").tolist() == [3, 3, 3]
    np.testing.assert_array_equal(columns.numbers("attributes.rotation"), [rotation, 5, rotation])
