import copy
import gzip
import io
import json
import re
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from boxscore import InputError
from boxscore.formats import coco
from boxscore.formats.coco import document, pieces
from boxscore.formats.coco.fields import fields_for
from boxscore.formats.options import ReadOptions
from boxscore.tables.catalogues import Presence

TRUTH, DETECTIONS = ReadOptions(side="truth"), ReadOptions(side="detections")
RECORD = {"image_id": 1, "category_id": 2, "bbox": [1, 2, 3, 4], "score": 0.5}

# Text and nesting that look like the boundary between two records.
DECOYS = [
    '}, {"image_id": 1',
    [{"image_id": 7, "score": 1}, {"image_id": 8}],
    {"annotations": [{}, {}]},
    "]",
    None,
]
NUMBERS = st.integers(0, 999) | st.floats(0, 1e6)


@st.composite
def records(draw):
    record = {
        "image_id": draw(st.sampled_from([0, 5, -3, 2**63 - 1, "a", 'ü\\"', ""])),
        "category_id": draw(st.integers(0, 3)),
        "bbox": draw(st.lists(NUMBERS, min_size=4, max_size=4)),
        "score": draw(NUMBERS),
        **draw(
            st.fixed_dictionaries(
                {}, optional={"area": NUMBERS, "iscrowd": st.sampled_from([0, 1, True, None])}
            )
        ),
        **draw(st.dictionaries(st.sampled_from(["extra", "bbox_kind", "é"]), st.sampled_from(DECOYS))),
    }
    return dict(draw(st.permutations(list(record.items()))))


def read_without_fallback(read, path, options):
    with (
        mock.patch.multiple(pieces, PIECE_BYTES=(40, 40), THREADED_BYTES=300),
        mock.patch.object(document, "parse_json", side_effect=AssertionError("left the fast path")),
    ):
        return read(path, options)


def assert_holds(table, expected):
    assert [table.images.keys[image] for image in table.image] == [record["image_id"] for record in expected]
    assert [table.classes.keys[label] for label in table.label] == [
        record["category_id"] for record in expected
    ]
    assert table.boxes.values.tolist() == [record["bbox"] for record in expected]


@given(st.lists(records(), max_size=12), st.sampled_from([None, 0, 2]), st.booleans())
def test_results_read_alike_in_pieces_and_as_dicts(tmp_path_factory, results, indent, escaped):
    path = tmp_path_factory.getbasetemp() / "dt.json"
    path.write_text(json.dumps(results, indent=indent, ensure_ascii=escaped), encoding="utf-8")
    for table in (
        read_without_fallback(coco.read_detections, path, DETECTIONS),
        coco.read_detections(results, DETECTIONS),
    ):
        assert_holds(table, results)
        assert table.score.tolist() == [record["score"] for record in results]


@given(st.lists(records(), max_size=12), st.permutations(["annotations", "categories", "info"]))
def test_annotations_are_found_wherever_they_stand(tmp_path_factory, annotations, order):
    sections = {"annotations": annotations, "categories": [{"id": n} for n in range(4)], "info": [RECORD] * 3}
    path = tmp_path_factory.getbasetemp() / "gt.json"
    path.write_text(json.dumps({name: sections[name] for name in order}))
    truth = read_without_fallback(coco.read_truth, path, TRUTH)
    assert_holds(truth, annotations)
    crowd = np.zeros(len(truth), bool) if truth.crowd is None else truth.crowd
    assert crowd.tolist() == [bool(record.get("iscrowd")) for record in annotations]
    area = np.full(len(truth), np.nan) if truth.area is None else truth.area
    np.testing.assert_array_equal(area, [record.get("area", np.nan) for record in annotations])


OPTIONAL_FIELDS = {
    "file_name": st.sampled_from([None, "a.jpg"]),
    "bbox": st.sampled_from([None, [], [1, 2, 3, 4]]),
    "keypoints": st.sampled_from([None, [], [1, 2, 2]]),
    "segmentation": st.sampled_from([None, [], [[0, 0, 1, 1, 0, 1]], {"size": [1, 2], "counts": "11"}]),
}


@given(st.lists(st.fixed_dictionaries({}, optional=OPTIONAL_FIELDS), min_size=1, max_size=8))
def test_absent_fields_keep_the_rows_in_line(tmp_path_factory, entries):
    results = [{"image_id": 1, "category_id": 2, "score": 0.5} | entry for entry in entries]
    fields = tuple(dict.fromkeys(fields_for("detections", "segm") + fields_for("detections", "keypoints")))
    path = tmp_path_factory.getbasetemp() / "dt.json"
    path.write_text(json.dumps(results))
    for read in (
        read_without_fallback(document.read_file, path, fields),
        document.read_value("", results, fields),
    ):
        columns = read.columns
        assert columns.texts("file_name") == [entry.get("file_name") or "" for entry in entries]
        boxes, points, masks = (
            columns.numbers("bbox"),
            columns.lists("keypoints"),
            columns.masks("segmentation"),
        )
        found = {
            "bbox": boxes is not None and boxes[::4] == 1,
            "keypoints": points is not None and points.lengths == 3,
            "segmentation": masks is not None and masks.present,
        }
        for name, present in found.items():
            assert np.all(present == np.array([bool(entry.get(name)) for entry in entries]))
        assert ("bbox" in columns.complete) == all(entry.get("bbox") for entry in entries)


def test_results_that_only_partly_name_their_file_keep_their_images():
    named = [RECORD | {"image_id": number, "file_name": f"{number}.jpg"} for number in (1, 2)]
    results = [named[0], RECORD, RECORD | {"image_id": 2}, named[1]]
    detections = coco.read_detections(results, DETECTIONS)
    assert_holds(detections, results)
    assert detections.images.file_names == ["1.jpg", "2.jpg"]


def test_a_nested_list_called_annotations_is_not_taken_for_the_truth(tmp_path):
    path = tmp_path / "gt.json"
    path.write_text(json.dumps({"info": {"annotations": [RECORD] * 2}, "annotations": [RECORD]}))
    assert len(coco.read_truth(path, TRUTH)) == 1


@pytest.mark.parametrize(
    "content",
    [
        json.dumps([RECORD]).encode("utf-8-sig"),
        json.dumps([RECORD]).encode("utf-16"),
        json.dumps([RECORD], indent=1).replace("\n", "\r\n").encode() + b"\r\n",
        json.dumps([RECORD | {"image_id": 1.0, "category_id": 2.0}]).encode(),
        json.dumps([RECORD | {"score": "0.5", "bbox": ["1", "2", "3", "4"]}]).encode(),
        json.dumps([RECORD | {"loss": float("nan")}]).encode(),
        json.dumps([RECORD]).replace("score", "\\u0073core").encode(),
        json.dumps([RECORD]).replace("{", '{"score": 0.1, "bbox": [9, 9, 9, 9], ').encode(),
    ],
)
def test_other_spellings_give_the_same_table(tmp_path, content):
    (tmp_path / "dt.json").write_bytes(content)
    (tmp_path / "dt.json.gz").write_bytes(gzip.compress(content))
    for name in "dt.json", "dt.json.gz":
        detections = coco.read_detections(tmp_path / name, DETECTIONS)
        assert_holds(detections, [RECORD])
        assert detections.score.tolist() == [0.5]


def test_numpy_values_are_read_and_records_are_not_changed():
    results = [
        {
            "image_id": np.int64(1),
            "category_id": np.uint8(2),
            "bbox": np.arange(1, 5),
            "score": np.float32(0.5),
        }
    ]
    before = copy.deepcopy(results)
    assert_holds(coco.read_detections(results, DETECTIONS), [RECORD])
    np.testing.assert_equal(results, before)


def test_every_truncation_is_refused(tmp_path):
    path = tmp_path / "cut.json"
    for value, read, options in (
        ([RECORD] * 2, coco.read_detections, DETECTIONS),
        ({"annotations": [RECORD] * 2, "images": [{"id": 1}]}, coco.read_truth, TRUTH),
    ):
        text = json.dumps(value)
        for length in range(len(text)):
            path.write_text(text[:length])
            with (
                mock.patch.multiple(pieces, PIECE_BYTES=(40, 40), THREADED_BYTES=300),
                pytest.raises(InputError, match=r"cut\.json"),
            ):
                read(path, options)


def test_a_second_list_after_the_first_is_refused(tmp_path):
    (tmp_path / "twice.json").write_text(json.dumps([RECORD]) * 2)
    with pytest.raises(InputError, match="not valid JSON"):
        coco.read_detections(tmp_path / "twice.json", DETECTIONS)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (RECORD | {"bbox": [1, 2, 3]}, "`bbox` is [1, 2, 3]"),
        (RECORD | {"bbox": [1, 2, 3, float("nan")]}, "`bbox` is [1, 2, 3, nan]"),
        (RECORD | {"bbox": "1234"}, "`bbox` is '1234'"),
        (RECORD | {"bbox": None}, "there is no `bbox`"),
        (RECORD | {"score": float("inf")}, "`score` is inf"),
        (RECORD | {"score": None}, "`score` is None, but must be a finite number"),
        (RECORD | {"image_id": 1.5}, "`image_id` is 1.5"),
        (RECORD | {"category_id": [2]}, "`category_id` is [2]"),
        ([1, 2, 3], "expected an object"),
    ],
)
def test_a_bad_record_is_named(tmp_path, record, message):
    (tmp_path / "dt.json").write_text(json.dumps([RECORD, RECORD, record]))
    with pytest.raises(InputError, match=re.escape(f"dt.json, record 3: {message}")):
        coco.read_detections(tmp_path / "dt.json", DETECTIONS)


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ({"images": [{"id": 2}]}, "annotation 1: `image_id` 1 is not among"),
        ({"categories": [{"id": 1, "name": "a"}]}, "annotation 1: `category_id` 2 is not among"),
        (
            {"images": [{"id": 1, "file_name": "a"}, {"id": 1, "file_name": "b"}]},
            "stands for both 'a' and 'b'",
        ),
        ({"images": [{"file_name": "a"}]}, "image 1: there is no `id`"),
        ({"images": [{"id": 1, "width": "wide"}]}, "image 1: `width` is 'wide'"),
    ],
)
def test_a_dataset_that_contradicts_itself_is_refused(header, message):
    with pytest.raises(InputError, match=message):
        coco.read_truth({"annotations": [RECORD], **header}, TRUTH)


def test_masks_keep_their_form(tmp_path):
    shapes = [
        [[0, 0, 4, 0, 4, 4], [1, 1, 2, 1, 2, 2]],
        {"size": [2, 3], "counts": "24"},
        {"counts": [2, 4], "size": [2, 3]},
    ]
    results = [RECORD | {"segmentation": shape} for shape in shapes] + [RECORD]
    (tmp_path / "dt.json").write_text(json.dumps(results))
    options = ReadOptions(side="detections", iou_type="segm")
    for table in (
        read_without_fallback(coco.read_detections, tmp_path / "dt.json", options),
        coco.read_detections(results, options),
    ):
        masks = table.masks
        assert masks.sizes.tolist() == [[0, 0], [2, 3], [2, 3], [0, 0]]
        assert masks.rings.row(0).tolist() == [6, 6]
        assert masks.points.lengths.tolist() == [12, 0, 0, 0]
        assert masks.strings.row(1).tobytes() == b"24"
        assert masks.runs.row(2).tolist() == [2, 4]


def test_images_read_alike_in_pieces_and_as_dicts(tmp_path):
    images = [
        {"id": 9, "coco_url": "val/9.jpg", "width": 0, "neg_category_ids": [2, 77]},
        {"id": 1, "file_name": "1.png", "width": 4, "height": 3, "not_exhaustive_category_ids": [2]},
        {"id": 9, "coco_url": "val/9.jpg"},
    ]
    dataset = {"annotations": [RECORD], "images": images, "categories": [{"id": 5}, {"id": 2}]}
    path = tmp_path / "gt.json"
    path.write_text(json.dumps(dataset))
    for truth in read_without_fallback(coco.read_truth, path, TRUTH), coco.read_truth(dataset, TRUTH):
        assert (truth.images.keys, truth.images.file_names) == ([9, 1], ["val/9.jpg", "1.png"])
        np.testing.assert_array_equal(truth.images.sizes, [[np.nan, np.nan], [4, 3]])
        image_labels = zip(
            truth.image_labels.image, truth.image_labels.label, truth.image_labels.presence, strict=True
        )
        assert list(image_labels) == [(0, 1, Presence.ABSENT), (1, 1, Presence.NOT_EXHAUSTIVE)]


def test_nested_objects_do_not_mislead_the_cuts():
    record = json.dumps(RECORD | {"top": [{"category_id": n, "score": 0.1} for n in range(5)]})
    text = f"[{', '.join([record] * 50)}]".encode()
    with mock.patch.object(pieces, "PIECE_BYTES", (700, 700)):
        _, *commas, _ = pieces._cuts(io.BytesIO(text), 0, len(text), fields_for("detections", "bbox"))
    assert len(commas) > 10
    assert all(text.startswith(b', {"image_id"', comma) for comma in commas[:-1])
