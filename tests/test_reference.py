"""The figures that each benchmark's own program gave on public and synthetic data."""

import json
from dataclasses import replace
from functools import partial

import pytest

import boxscore
from boxscore.protocols.benchmarks import COCO, DOTA, LVIS_FIXED

exactly = partial(pytest.approx, abs=1e-12, nan_ok=True)

ELEVEN_POINT_GRIDS = {
    "grid_numpy": None,
    "grid_matlab": [step * 0.1 if step <= 5 else 1 - (10 - step) * 0.1 for step in range(11)],
    "grid_exact": [step / 10 for step in range(11)],
}
INPUTS = {
    "cartucho": ("gt", "dt"),
    "padilla-example": ("gt", "dt"),
    "voc-synthetic": ("Annotations", "results"),
    "coco100": ("gt.json", "dt_bbox.json"),
    "dota": ("labelTxt", "dt"),
    "lvis100": ("gt.json", "dt.json"),
    "openimages": ("boxes.csv", "predictions.csv"),
    "imagenet": ("annotations", "predictions.txt"),
    "citypersons": ("val_gt.json", "dt.json"),
    "visdrone": ("annotations", "results"),
}


@pytest.fixture
def expected(reference):
    return lambda name, file="expected.json": json.loads((reference / name / file).read_text())


@pytest.fixture
def evaluate(reference, monkeypatch):
    """Score a set from inside its folder, so that options can name its files."""

    def run(name, protocol, **options):
        monkeypatch.chdir(reference / name)
        return boxscore.evaluate(*INPUTS[name], protocol=protocol, **options)

    return run


def aps_by_name(result):
    return {name: each.ap for name, each in result.classes.items() if each.objects}


def aps_by_id(result):
    return {str(each.id): each.ap for each in result.classes.values() if each.objects}


def defined(aps):
    return {key: ap for key, ap in aps.items() if ap not in (None, -1)}


def assert_aps(result, figures):
    assert aps_by_name(result) == exactly(defined(figures["ap"]))
    assert result.map == exactly(figures["mAP"])


def test_cartucho(evaluate, expected):
    result, figures = evaluate("cartucho", "voc12"), expected("cartucho")
    assert_aps(result, figures)
    assert_aps(result, figures["voc_devkit_all_point"])
    assert {name: (each.objects, each.detections, each.tp) for name, each in result.classes.items()} == {
        name: (figures["n_gt"].get(name, 0), figures["n_dt"].get(name, 0), hits)
        for name, hits in figures["n_tp"].items()
    }


def test_cartucho_variants(evaluate, expected):
    ignoring, own_thresholds = expected("cartucho")["variants"]
    assert_aps(evaluate("cartucho", "voc12", ignore=["chair", "sofa"]), ignoring)
    assert_aps(evaluate("cartucho", "voc12", class_iou={"chair": 0.75, "sofa": 0.3}), own_thresholds)


def test_voc_all_point(evaluate, expected):
    assert_aps(evaluate("voc-synthetic", "voc12"), expected("voc-synthetic")["all_point"])


@pytest.mark.parametrize("grid", ELEVEN_POINT_GRIDS)
@pytest.mark.parametrize("name", ["cartucho", "voc-synthetic"])
def test_voc_eleven_point(evaluate, expected, name, grid):
    result = evaluate(name, "voc07", recall_grid=ELEVEN_POINT_GRIDS[grid])
    assert_aps(result, expected(name)["eleven_point"][grid])


@pytest.mark.parametrize("iou", [0.3, 0.5])
@pytest.mark.parametrize(("protocol", "key"), [("voc12", "ap_all_point"), ("voc07", "ap_eleven_point")])
def test_padilla(evaluate, expected, iou, protocol, key):
    [figures] = [each for each in expected("padilla-example")["results"] if each["iou"] == iou]
    result = evaluate("padilla-example", protocol, iou=iou, gt_boxes="xywh", dt_boxes="xywh")
    person = result.classes["person"]
    assert person.ap == exactly(figures[key])
    assert (person.objects, person.tp, person.fp) == (figures["n_gt"], figures["n_tp"], figures["n_fp"])
    assert person.curve().precision.tolist() == exactly(figures["precision"])
    assert person.curve().recall.tolist() == exactly(figures["recall"])


@pytest.mark.parametrize(
    ("protocol", "releases"),
    [("ultralytics-8.3", ["8.3.0", "8.4.36"]), ("ultralytics", ["8.4.37", "8.4.175", "8.4.176", "8.4.190"])],
)
def test_ultralytics(evaluate, expected, protocol, releases):
    metrics = evaluate("cartucho", protocol).metrics
    names = {"mAP50-95": "AP", "mAP50": "AP50", "precision": "precision", "recall": "recall"}
    ours = {theirs: metrics[name] for theirs, name in names.items()}
    for release in releases:
        assert ours == pytest.approx(expected("cartucho", "expected_ultralytics.json")[release], abs=1e-6)


@pytest.mark.parametrize(
    "task",
    ["detect", "segment", "segment-overlapping", "pose", "pose-21", "pose-2d", "pose-own-sigmas", "obb"],
)
def test_ultralytics_runs(reference, task):
    folder = reference / f"ultralytics-{task}"
    for case in json.loads((folder / "case.json").read_text()):
        iou_type = case["args"][-1] if case["args"] else None
        result = boxscore.evaluate(folder / case["gt"], folder / case["dt"], "ultralytics", iou_type=iou_type)
        assert result.map == pytest.approx(case["expect"]["map"], abs=case["tolerance"])


@pytest.mark.parametrize(("key", "class_agnostic"), [("bbox", False), ("bbox_useCats0", True)])
def test_coco_metrics(evaluate, expected, key, class_agnostic):
    metrics = evaluate("coco100", "coco", class_agnostic=class_agnostic).metrics
    figures = expected("coco100")[key]
    assert list(metrics) == figures["names"]
    assert list(metrics.values()) == exactly(figures["stats"])


@pytest.mark.parametrize("key", ["segm", "segm_useCats0", "keypoints", "keypoints_bbox_field_removed"])
def test_coco_masks_and_keypoints(reference, expected, key):
    figures, folder = expected("coco100")[key], reference / "coco100"
    detections = folder / figures["dt"]
    if key.endswith("removed"):
        detections = [record | {"bbox": None} for record in json.loads(detections.read_text())]
    result = boxscore.evaluate(
        folder / figures["gt"], detections, iou_type=key.split("_")[0], class_agnostic="useCats0" in key
    )
    stats = [float("nan") if value == -1 else value for value in figures["stats"]]
    assert list(result.metrics.values()) == exactly(stats)
    if key == "segm":
        assert aps_by_id(result) == exactly(defined(figures["ap_per_category"]))


@pytest.mark.parametrize(
    ("key", "protocol"),
    [
        ("v1.0_eleven_point", DOTA),
        ("v1.0_all_point", replace(DOTA, integration="all-point")),
        ("v1.5_eleven_point", replace(DOTA, honours_difficult=False)),
    ],
)
def test_dota(evaluate, expected, key, protocol):
    assert_aps(evaluate("dota", protocol), expected("dota")[key])


def test_coco_classes_and_grids(evaluate, expected):
    figures = expected("coco100")
    assert aps_by_id(evaluate("coco100", "coco")) == exactly(defined(figures["bbox"]["ap_per_category"]))
    assert (list(COCO.iou_thresholds), list(COCO.recall_grid)) == (figures["iouThrs"], figures["recThrs"])


@pytest.mark.parametrize(
    ("key", "protocol", "cap"),
    [
        ("standard", "lvis", 300),
        ("fixed_ap_10000_per_category", "lvis-fixed", 10_000),
        ("fixed_ap_20_per_category", replace(LVIS_FIXED, max_dets_per_class=20), 20),
    ],
)
def test_lvis(evaluate, expected, key, protocol, cap):
    result, figures = evaluate("lvis100", protocol), expected("lvis100")[key]
    # The reference names its recalls after the cap on an image, which fixed AP sets to -1.
    metrics = {name.replace("@-1", f"@{cap}"): value for name, value in figures["results"].items()}
    assert dict(result.metrics) == exactly(metrics)
    assert aps_by_id(result) == exactly(figures["ap_per_category"])


@pytest.mark.parametrize(("key", "hierarchy"), [("expanded", "hierarchy.json"), ("not_expanded", None)])
def test_open_images(evaluate, expected, key, hierarchy):
    result = evaluate("openimages", "openimages", image_labels="labels.csv", hierarchy=hierarchy)
    assert_aps(result, expected("openimages")[key])


@pytest.mark.parametrize(
    ("key", "blacklist"), [("with_blacklist", "blacklist.txt"), ("without_blacklist", None)]
)
def test_imagenet(evaluate, expected, key, blacklist):
    result = evaluate("imagenet", "imagenet", image_list="val.txt", names="map_det.txt", blacklist=blacklist)
    figures = expected("imagenet")[key]
    assert_aps(result, figures | {"mAP": figures["mean_ap"]})
    assert result.metrics["medianAP"] == exactly(figures["median_ap"])


@pytest.mark.parametrize(("key", "suffix"), [("inside", ""), ("clipped", "_clipped")])
def test_crowdhuman(reference, expected, key, suffix):
    folder = reference / "crowdhuman"
    images = folder / "images" if suffix else None
    result = boxscore.evaluate(
        folder / f"gt{suffix}.odgt", folder / f"dt{suffix}.json", "crowdhuman", images=images
    )
    assert dict(result.metrics) == exactly(expected("crowdhuman")[key]["crowddet"])
    assert not result.warnings


@pytest.mark.parametrize(("name", "options"), [("citypersons", {}), ("visdrone", {"images": "images"})])
def test_citypersons_and_visdrone(evaluate, expected, name, options):
    result = evaluate(name, name, **options)
    assert dict(result.metrics) == exactly(expected(name)["metrics"])
    assert not result.doubts
