"""`COCO`: loading, looking up and fetching."""

import json
import multiprocessing
import os
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from boxscore import InputError
from boxscore.pycocotools import COCO
from tests.pycocotools.libraries import IOU_TYPES, OURS, indexed, on_both, sample, saved

ATTRIBUTES = ("dataset", "anns", "imgs", "cats", "imgToAnns", "catToImgs")


def attributes(coco):
    return {name: getattr(coco, name) for name in ATTRIBUTES}


@pytest.mark.parametrize(
    "call",
    [
        "getAnnIds()",
        "getAnnIds([14, 3, 3, 99], 4)",
        "getAnnIds(catIds=[1, 7], areaRng=[100, 1024], iscrowd=False)",
        "getAnnIds(np.array([5, 9]), iscrowd=1)",
        "getCatIds()",
        "getCatIds('dog')",
        "getCatIds(['bus', 'cat'], ['v'])",
        "getCatIds(catIds=7)",
        "getImgIds()",
        "getImgIds([21, 3, 99])",
        "getImgIds(catIds=[1, 7])",
        "getImgIds([2, 3, 5], 4)",
        "loadAnns([100, 99])",
        "loadCats(7)",
        "loadImgs((9, 2))",
    ],
)
def test_lookups(call, files):
    assert on_both(lambda api: eval(f"coco.{call}", {"coco": api.COCO(files[0]), "np": np}))


def test_attributes_and_masks(files):
    def client(api):
        coco = api.COCO(files[0])
        masks = [(coco.annToRLE(record), coco.annToMask(record)) for record in coco.anns.values()]
        return attributes(coco), attributes(api.COCO()), masks

    on_both(client)


def test_the_index_holds_the_datasets_own_dicts(files):
    coco = COCO(files[0])
    image, record = coco.imgs[9], coco.imgToAnns[9][0]
    assert image is coco.dataset["images"][0]
    assert record is coco.anns[record["id"]]
    assert any(record is other for other in coco.dataset["annotations"])


@pytest.mark.parametrize("iou_type", IOU_TYPES)
@pytest.mark.parametrize("from_file", [False, True])
def test_loaded_results(iou_type, from_file, tmp_path):
    truth, results = sample(iou_type)
    files = saved(tmp_path, truth, results)
    given = files[1] if from_file else results
    on_both(lambda api, given: attributes(api.COCO(files[0]).loadRes(given)), given)


def test_captions_and_bare_image_lists(tmp_path, capsys):
    images = [{"id": 1}, {"id": 2}]
    captions = [{"id": 5, "image_id": 2, "caption": "A cat."}]
    files = saved(tmp_path, {"info": {"year": 1}, "images": images, "annotations": captions}, captions)
    on_both(lambda api: (attributes(api.COCO(files[0])), attributes(api.COCO(files[0]).loadRes(files[1]))))
    COCO(files[0]).showAnns(captions)
    COCO(files[0]).info()
    assert capsys.readouterr().out == "A cat.\nyear: 1\n"
    saved(tmp_path, {"images": images}, [])
    on_both(lambda api: attributes(api.COCO(files[0])))


@pytest.mark.parametrize("from_file", [False, True])
def test_results_on_unknown_images_fail_an_assertion(from_file, tmp_path):
    truth, results = sample()
    results[5]["image_id"] = "3"
    files = saved(tmp_path, truth, results)
    with pytest.raises(AssertionError, match=r"images that the truth lacks \('3'\); its own ids are 9, 3"):
        COCO(files[0]).loadRes(files[1] if from_file else results)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"image_id": 3, "bbox": [1, 2', "cut short"),
        ("", "is empty"),
        ('{"annotations": []}', "must be a list of results, not a dict"),
        ('[{"image_id": 3, "score": 1}]', "record 1: expected a dict with one of caption, bbox"),
        ('[{"image_id": 3, "bbox": [1, 2, 3, 4]}, {"image_id": 3}]', "record 2: .* valid `bbox`"),
        ('[{"image_id": 3, "segmentation": {"size": [2, 2], "counts": "9"}}, 4]', "record 1: .*corrupt"),
    ],
)
def test_faulty_results_are_named(text, message, files, tmp_path):
    (tmp_path / "faulty.json").write_text(text)
    with pytest.raises(InputError, match=rf"faulty\.json.*{message}"):
        COCO(files[0]).loadRes(tmp_path / "faulty.json")


def test_results_in_place_of_a_dataset(files):
    with pytest.raises(InputError, match="Load results with `loadRes`"):
        COCO(files[1])


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_workers_do_not_parse_the_file_again(files):
    coco = COCO(files[0])

    def work():
        json.loads = None
        assert len(coco.anns) == 45

    worker = multiprocessing.get_context("fork").Process(target=work)
    worker.start()
    worker.join()
    assert worker.exitcode == 0


def test_download(tmp_path):
    (tmp_path / "a.png").write_bytes(b"picture")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/a.png"
        names = {1: "kept.png", 2: "../outside.png"}
        images = [{"id": key, "file_name": name, "coco_url": address} for key, name in names.items()]
        coco = indexed(OURS, {"images": images})
        coco.download(tmp_path / "pictures", [1])
    assert (tmp_path / "pictures" / "kept.png").read_bytes() == b"picture"
    with pytest.raises(InputError, match=r"Image 2: .* leaves"):
        coco.download(tmp_path / "pictures")


@pytest.mark.parametrize("box", [[], (), [1, 2], (1, 2, 3)])
def test_a_result_with_a_short_box_is_refused(box, files):
    truth = OURS.COCO(files[0])
    result = {"image_id": truth.getImgIds()[0], "category_id": 1, "score": 0.5, "bbox": [1, 2, 3, 4]}
    with pytest.raises(InputError, match="record 2: each needs"):
        truth.loadRes([result, result | {"bbox": box}])
