"""A real Dask cluster on loopback gives what one process gives."""

import json
import os
import socket
import subprocess
import sys
from copy import deepcopy
from dataclasses import fields, replace

import dask
import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pytest
from click.testing import CliRunner
from distributed import Client, WorkerPlugin
from pyarrow.parquet import read_table, write_table

import boxscore
from benchmarks.faults.planted import FAULTS
from benchmarks.faults.sets import sound_set
from boxscore import InputError, InputWarning
from boxscore.cli import main
from boxscore.cluster import storage
from boxscore.cluster.connection import connected, local_cluster
from boxscore.protocols.benchmarks import COCO, PROTOCOLS
from tests.refusals import refused

NAMES = np.array(["cat", "dog", "bird", "fish"])
BOX = ["left", "top", "width", "height"]
IMAGES = 60


@pytest.fixture(scope="module")
def client():
    with local_cluster(n_workers=2) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture(autouse=True)
def several_tasks(monkeypatch):
    monkeypatch.setattr(storage, "TASK_ROWS", 700)
    monkeypatch.setattr("boxscore.analysis.outcomes.parts.PART_ROWS", 50)


def scene():
    """Return truth and detections with few distinct scores, in no order. Some images lack either."""
    rng = np.random.default_rng(0)
    boxes = np.hstack([rng.integers(0, 60, (300, 2)) * 8, rng.integers(2, 18, (300, 2)) * 8])
    truth = pd.DataFrame(boxes.astype(float), columns=BOX).assign(
        image_id=rng.integers(3, IMAGES, 300), class_id=rng.integers(0, 4, 300)
    )
    detections = truth[truth.image_id != 7].sample(2000, replace=True, random_state=0).reset_index(drop=True)
    detections[BOX] += rng.choice([0, 0, 0, 0, 2, 4, 8], (2000, 4))
    detections["score"] = rng.integers(0, 12, 2000) / 12 + 0.01
    detections.loc[::9, "class_id"] = rng.integers(0, 4, 223)
    detections.loc[::50, "image_id"] = 1
    truth = truth.assign(iscrowd=rng.random(300) < 0.05, difficult=rng.random(300) < 0.05)
    truth["vis_ratio"] = rng.choice([1, 1, 0.5, 0.1], 300)
    return pd.concat([truth, pd.DataFrame({"image_id": [0, 1, 2]})], ignore_index=True), detections


def write(folder, truth, detections):
    """Write folders of parts, one of them empty, whose names sort otherwise than they were written."""
    for name, frame in ("gt", truth), ("dt", detections):
        (folder / name).mkdir()
        cuts = [round(share * len(frame)) for share in (0, 0.1, 0.1, 0.7, 1)]
        for part, first, last in zip((9, 2, 10, 1), cuts, cuts[1:], strict=False):
            frame.iloc[first:last].to_parquet(
                folder / name / f"part-{part}.parquet", index=False, row_group_size=400
            )
    return folder / "gt", folder / "dt"


def assert_same(client, files, *arguments, **options):
    alone = boxscore.evaluate(*files, *arguments, **options)
    together = boxscore.evaluate(*files, *arguments, client=client, **options)
    assert together.to_json() == alone.to_json()
    for field in fields(alone.totals):
        np.testing.assert_array_equal(getattr(together.totals, field.name), getattr(alone.totals, field.name))
    return alone, together


def assert_same_tables(client, files, folder, *arguments, **options):
    """Return the table of detections."""
    alone = boxscore.evaluate(*files, *arguments, **options)
    together = boxscore.evaluate(*files, *arguments, client=client, tables=folder, **options)
    assert together.to_json() == alone.to_json()
    for kind in "detections", "objects", "images":
        whole, parts = alone.table(kind), sorted((folder / f"{kind}.parquet").iterdir())
        stored = pa.concat_tables(map(read_table, parts))
        assert stored.schema == whole.schema
        assert stored.to_pydict() == whole.to_pydict()
        notes = [json.loads(table.schema.metadata[b"boxscore.outcomes"]) for table in (whole, stored)]
        assert notes[1] == notes[0] | {"columns": whole.column_names, "part": 0, "parts": len(parts)}
    return alone.table("detections")


def assert_same_refusal(client, files, pattern, **options):
    with refused(pattern) as alone:
        boxscore.evaluate(*files, **options)
    with pytest.raises(InputError) as together:
        boxscore.evaluate(*files, client=client, **options)
    assert str(together.value) == str(alone.value)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return write(tmp_path_factory.mktemp("scene"), *scene())


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_every_protocol(client, files, protocol):
    alone, _ = assert_same(client, files, protocol)
    assert 0 < alone.map < 1


def test_equal_scores_rank_in_the_truths_order(client, files):
    alone, _ = assert_same(client, files, "crowdhuman")
    assert alone.map != boxscore.evaluate(*files, replace(alone.protocol, equal_scores="image-id")).map


def test_regions_are_painted_and_others_fill_the_caps(client, files, tmp_path):
    names = ["car", "ignored region", "others", "van"]
    alone, _ = assert_same(client, files, "visdrone", names=names)
    assert len(assert_same_tables(client, files, tmp_path, "visdrone", names=names)) == 2000
    assert list(alone.classes) == ["car", "van"]
    assert 0 < alone.metrics["AR1"] < alone.metrics["AR10"] < alone.metrics["AR100"]


def test_an_object_without_the_attribute_of_a_subset_is_named(client, tmp_path):
    truth, detections = scene()
    truth.loc[truth[truth.class_id == 1].index[-1], "vis_ratio"] = None
    assert_same_refusal(
        client, write(tmp_path, truth, detections), "part-1.*vis_ratio", protocol="citypersons"
    )


def test_the_scene_depends_on_the_order_of_rows(files, tmp_path):
    truth, detections = scene()
    assert boxscore.evaluate(*write(tmp_path, truth, detections[::-1])).map != boxscore.evaluate(*files).map


@pytest.mark.parametrize(
    "options",
    [
        {"class_agnostic": True, "ignore": "2", "max_dets": [2, 5]},
        {"iou": np.linspace(0.1, 0.95, 18), "area_ranges": {"tiny": (0, 900)}, "ignore": "0"},
        {"class_iou": {"1": 0.8}, "image_list": list(range(5, 40))},
        {"ignore": ["0", "1", "2", "3"]},
    ],
)
def test_settings(client, files, options):
    assert_same(client, files, **options)


def test_curves_are_thinned_and_keep_their_precision(client, files):
    alone, together = assert_same(client, files)
    for name, scores in alone.classes.items():
        for iou in 0.5, 0.75:
            whole, thin = scores.curve(iou), together.classes[name].curve(iou)
            assert len(thin.scores) <= 204 < len(whole.scores)
            assert (thin.precision_at(COCO.recall_grid) == whole.precision_at(COCO.recall_grid)).all()
            points = [set(zip(curve.scores, curve.tp, curve.fp, strict=True)) for curve in (thin, whole)]
            assert points[0] < points[1]
    with refused("keeps no boxes"):
        together.verdicts()


@pytest.mark.parametrize("rule", ["drop", "background"])
def test_names_and_what_the_truth_lacks(client, tmp_path, rule):
    truth, detections = scene()
    truth["class"] = truth.class_id.map(dict(enumerate(NAMES)))
    truth["file_name"] = [f"pictures/{key:03.0f}.jpg" for key in truth.image_id]
    detections.loc[::40, "image_id"] += 100
    detections["image"] = pd.Categorical([f"{key:03}.png" for key in detections.pop("image_id")])
    detections["label"] = np.char.upper(NAMES)[detections.pop("class_id")]
    detections.loc[1900::7, "label"] = "horse"
    files = write(tmp_path, truth, detections)
    alone, _ = assert_same(client, files, unknown_images=rule)
    assert any("50 detections" in warning for warning in alone.warnings)
    assert "horse" in alone.classes
    assert_same_refusal(client, files, r"part-1\.parquet, row 1: 50 detections")


def test_keys_that_are_numbers_in_some_files_only(client, tmp_path):
    """As text, image 10 ranks before image 9."""
    truth, detections = scene()
    for frame in truth, detections:
        frame["image_id"] = frame.image_id.astype(str).replace("1", "one")
    detections = detections.sort_values("image_id", kind="stable")
    assert_same(client, write(tmp_path, truth, detections))


def test_nested_columns_and_text_as_views(client, tmp_path):
    truth, detections = scene()
    truth["class"] = truth.pop("class_id").map(dict(enumerate(NAMES)))
    truth.to_parquet(tmp_path / "gt.parquet")
    columns = {
        "image_id": detections.image_id,
        "class": pa.array(NAMES[detections.class_id].tolist(), pa.string_view()),
        "box": detections[BOX].to_dict("records"),
        "score": detections.score.astype("float32"),
    }
    write_table(pa.table(columns), tmp_path / "dt.parquet", row_group_size=400)
    assert_same(client, (tmp_path / "gt.parquet", tmp_path / "dt.parquet"))


def test_a_class_map_that_leaves_detections_out(client, tmp_path):
    truth, detections = scene()
    detections["class_id"] += 1
    detections.loc[::3, "class_id"] = 12
    detections.loc[[1500, 1501], "image_id"] = 500
    detections.loc[1503, "image_id"] = 501
    files = write(tmp_path, truth, detections)
    alone, _ = assert_same(client, files, class_map="coco91-80", unknown_images="background")
    assert alone.image_count == IMAGES + 1


@pytest.mark.parametrize("sized", [True, False])
def test_normalised_boxes(client, tmp_path, sized):
    truth, detections = scene()
    detections[BOX] /= 640
    if sized:
        detections = detections.assign(image_width=640, image_height=640)
    else:
        truth[BOX] /= 640
    _, together = assert_same(client, write(tmp_path, truth, detections))
    assert together.sized == sized


def test_a_file_of_tiny_boxes_is_still_in_pixels(client, tmp_path):
    truth, detections = scene()
    detections.loc[1400:, BOX] /= 640
    files = write(tmp_path, truth, detections)
    assert_same_refusal(client, files, "scaled by about 0.001")
    assert_same(client, files, as_is=True)


def test_oriented_boxes(client, tmp_path):
    def turned(frame):
        left, top, width, height = (frame.pop(name) for name in BOX)
        xs, ys = (left, left + width, left + width + 9, left + 9), (top, top + 5, top + height, top + height)
        corners = {f"{axis}{n + 1}": each[n] for n in range(4) for axis, each in (("x", xs), ("y", ys))}
        return frame.assign(**corners)

    files = write(tmp_path, *map(turned, scene()))
    assert_same(client, files, "dota")
    assert_same(client, files, "ultralytics", iou_type="obb")


def test_partitioned_folders_beside_coco_truth_with_verified_labels(client, tmp_path):
    truth, detections = scene()
    detections.to_parquet(tmp_path / "dt", partition_cols=["class_id"], index=False)
    coco = {
        "images": [
            {"id": key, "neg_category_ids": [key % 4], "not_exhaustive_category_ids": [key % 3]}
            for key in range(IMAGES)
        ],
        "categories": [
            {"id": key, "name": name, "frequency": "f"} for key, name in enumerate(NAMES.tolist())
        ],
        "annotations": [
            {"image_id": row.image_id, "category_id": int(row.class_id), "bbox": list(row[:4])}
            for row in truth.dropna().itertuples(index=False)
        ],
    }
    assert_same(client, (coco, tmp_path / "dt"), "lvis")


def test_no_detections(client, tmp_path):
    truth, detections = scene()
    alone, _ = assert_same(client, write(tmp_path, truth, detections[:0]))
    assert alone.map == 0


@pytest.mark.parametrize(
    ("column", "value"),
    [("score", np.nan), ("score", np.inf), ("width", -5), ("top", np.nan), ("class_id", None)],
)
def test_a_bad_row_is_named_by_its_file(client, tmp_path, column, value):
    truth, detections = scene()
    detections.loc[1300, column] = value
    assert_same_refusal(client, write(tmp_path, truth, detections), r"part-10\.parquet, row 1101: ")


def test_names_that_disagree_across_files(client, tmp_path):
    truth, detections = scene()
    detections["class"] = NAMES[detections.class_id]
    detections.loc[:199, "class"] = "ant"
    assert_same_refusal(client, write(tmp_path, truth, detections), r"part-9\.parquet, row 1: class is 'ant'")


@pytest.mark.parametrize("column", ["video", "model"])
def test_rows_of_two_videos_or_models_are_not_pooled(client, tmp_path, column):
    truth, detections = scene()
    detections[column] = "a"
    detections.loc[1300, column] = "b"
    assert_same_refusal(client, write(tmp_path, truth, detections), f"row 1101: {column} is 'b'")


def test_unusable_inputs(client, files, tmp_path):
    assert_same_refusal(client, files[::-1], "swapped")
    assert_same_refusal(client, files, "Unknown class 'cow'", ignore="cow")
    broken = write(tmp_path, *scene())
    (broken[1] / "part-3.parquet").write_bytes(b"PAR1 and no more")
    assert_same_refusal(client, broken, "part-3.parquet: this is not a whole Parquet file")
    with refused("Parquet only"):
        boxscore.evaluate("examples/shapes/truth.json", "examples/shapes/sharp.json", client=client)


def test_other_layouts_are_refused_and_can_be_converted(client, files, tmp_path):
    truth, plain = files[0], boxscore.read_detections(files[1])
    with refused("cannot follow --dt-columns"):
        boxscore.evaluate(*files, client=client, dt_columns="class=_")
    rows = zip(plain.image, plain.label, plain.score, plain.boxes.xyxy.tolist(), strict=True)
    nested = [
        {
            "image": plain.images.keys[image],
            "found": [{"label": plain.classes.name(label), "score": score, "xyxy": box}],
        }
        for image, label, score, box in rows
    ]
    write_table(pa.Table.from_pylist(nested), path := tmp_path / "nested.parquet")
    with refused("one detection a row.*the columns are image, found.*`convert`"):
        boxscore.evaluate(truth, path, client=client)
    boxscore.convert(path, converted := tmp_path / "plain.parquet", "parquet")
    assert boxscore.evaluate(truth, converted, client=client).map == boxscore.evaluate(truth, path).map


def planted(folder, fault):
    """Write a seeded set in which a third of the images have the fault, if there is one."""
    scene = sound_set(np.random.default_rng(0), 150)
    scene = FAULTS["bbox"][fault](scene, np.arange(150) < 50) if fault else scene

    def frame(rows):
        width, height = scene.sizes[rows.image].T
        keys = {"image_id": rows.image, "class_id": rows.label, "image_width": width, "image_height": height}
        return pd.DataFrame(rows.boxes, columns=BOX).assign(**keys)

    return write(folder, frame(scene.truth), frame(scene.found).assign(score=scene.found.score))


@pytest.mark.parametrize(
    ("fault", "finding"),
    [
        ("corners", "in images [12] to 50 in order of id.*two corners"),
        ("letterboxed to 512", "scaled and padded"),
        ("class ids from 1", "one too high"),
    ],
)
def test_a_fault_in_a_part_is_refused_as_in_one_process(client, tmp_path, fault, finding):
    files = planted(tmp_path, fault)
    assert_same_refusal(client, files, finding)
    assert assert_same(client, files, as_is=True)[1].as_is


@pytest.mark.parametrize(
    ("fault", "finding"),
    [("lost", "no detections on 50 images"), ("saved twice", r"row \d+: an exact duplicate")],
)
def test_a_doubt_is_raised_as_in_one_process(client, tmp_path, fault, finding):
    with pytest.warns(InputWarning, match=finding) as caught:
        assert_same(client, planted(tmp_path, fault))
    assert sum(each.category is InputWarning for each in caught) == 2


def test_sound_detections_raise_no_alarm(client, tmp_path):
    assert assert_same(client, planted(tmp_path, None))[1].warnings == ()


def test_a_split_and_a_class_of_regions(client, tmp_path):
    truth, detections = scene()
    truth["class"] = truth.pop("class_id").map(dict(enumerate(["cat", "dog", "bird", "DontCare"])))
    detections["class"] = NAMES[detections.pop("class_id")]
    truth["split"] = np.where(truth.image_id % 2, "train", "val")
    files = write(tmp_path, truth, detections[detections["class"] != "fish"])
    assert_same_refusal(client, files, "several splits")
    alone, _ = assert_same(client, files, split="val")
    assert (alone.image_count, alone.classes["DontCare"].objects) == (IMAGES // 2, 0)


def test_a_split_of_the_detections(client, tmp_path):
    truth, detections = scene()
    for frame in truth, detections:
        frame["split"] = np.where(frame.image_id % 2, "train", "val")
    detections.loc[detections.image_id == 40, "image_id"] = 400
    files = write(tmp_path, truth, detections)
    count = (detections.image_id == 400).sum()
    assert_same_refusal(client, files, f"{count} detections on 1 image", split="val")
    assert assert_same(client, files, split="val", unknown_images="drop")[0].image_count == IMAGES // 2


def scene_with_attributes():
    """Some describe the images, some only seem to until a late row, and some have a value in one part."""
    truth, detections = scene()
    truth["class"] = truth.class_id.map(dict(enumerate(NAMES)))
    truth["supercategory"] = truth.class_id.map({0: "pet", 1: "pet", 2: "wild"})
    truth["occluded"] = truth.index % 3 == 0
    detections["camera"] = pd.Categorical(np.array(["north", " south"])[detections.image_id % 2])
    detections["shift"] = (detections.image_id % 5).where(detections.index != 1300, 9)
    detections["light"] = (detections.image_id / 8).where(detections.index != 1900)
    detections["track"] = pd.array([7 if row == 100 else None for row in range(2000)], "Int64")
    detections["hash"] = np.where(detections.index == 1500, np.uint64(2**63), np.uint64(1))
    detections["verdict"] = detections.index % 2 == 0
    detections["nothing"] = None
    # A row without a box is counted in a file, but not in a folder.
    bare = pd.DataFrame({"image_id": [7], "camera": ["west"]})
    kept = detections.dtypes[["camera", "track", "nothing"]].to_dict() | {"hash": "UInt64"}
    kept |= {"camera": "category", "shift": "Int64", "verdict": "boolean"}
    detections = detections.astype(kept)
    return truth, pd.concat([detections[:500], bare, detections[500:]], ignore_index=True).astype(kept)


def test_tables_have_the_attributes_and_rows_of_one_process(client, tmp_path):
    truth, detections = scene_with_attributes()
    files, out = write(tmp_path, truth, detections), tmp_path / "out"
    table = assert_same_tables(client, files, out)
    assert table.column_names[13:] == [
        "supercategory",
        "camera",
        "shift",
        "light",
        "track",
        "hash",
        "attribute_verdict",
    ]
    assert (table["row"][-1].as_py(), len(set(table["error"].to_pylist()))) == (1999, 6)
    assert read_table(out / "images.parquet").column_names[8:] == ["camera"]
    assert all(len(list(folder.iterdir())) > 1 for folder in out.iterdir())

    detections.to_parquet(tmp_path / "one.parquet", row_group_size=400)
    table = assert_same_tables(
        client, (files[0], tmp_path / "one.parquet"), out, class_agnostic=True, ignore="dog"
    )
    assert table["row"][-1].as_py() == 2000


def test_tables_of_text_alone_and_a_cap_on_each_class(client, tmp_path):
    truth, detections = scene()
    detections["code"] = np.where(detections.index == 1500, "007", "1.50")
    detections["depth"] = np.where(detections.index == 100, "2.5", "2")
    files = write(tmp_path, truth, detections.astype(str))
    rules = replace(PROTOCOLS["lvis-fixed"], max_dets_per_class=150, verified_labels_only=False)
    rules = replace(rules, equal_scores=PROTOCOLS["crowdhuman"].equal_scores)
    table = assert_same_tables(client, files, tmp_path / "out", rules)
    assert (table["code"].type, table["depth"].type) == (pa.string(), pa.float64())
    assert table["verdict"].to_pylist().count("ignored") >= 2000 - 4 * 150


@pytest.mark.parametrize(
    "options",
    [{"ignore": "2"}, {"ignore": "2", "image_list": list(range(5, 40))}, {"class_map": "-1,coco80-91,-1"}],
)
def test_tables_keep_the_rows_that_were_left_out(client, tmp_path, options):
    truth, detections = scene()
    detections[BOX] /= 640
    truth = truth.assign(image_width=640, image_height=640)
    if "class_map" in options:
        detections["class_id"] = (detections.class_id + 1).where(detections.index % 7 > 0, 0)
    assert (
        len(assert_same_tables(client, write(tmp_path, truth, detections), tmp_path / "out", **options))
        == 2000
    )


def test_tables_replace_earlier_ones_whole(client, files, tmp_path, monkeypatch):
    def names():
        return sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if path.is_file())

    whole = ["detections.parquet", "images.parquet", "notes.txt", "objects.parquet"]
    (tmp_path / "notes.txt").write_text("mine")
    boxscore.evaluate(*files, tables=tmp_path)
    (tmp_path / "detections.parquet").chmod(0o600)
    boxscore.evaluate(*files, client=client, tables=tmp_path)
    before, part = names(), tmp_path / "detections.parquet/part-00001.parquet"
    assert part.stat().st_mode & 0o777 == 0o600

    with refused("part-00000.parquet is one of the inputs"):
        boxscore.evaluate(files[0], part.parent, as_is=True, tables=tmp_path)
    with refused("Unknown class"):
        boxscore.evaluate(*files, ignore="cow", client=client, tables=tmp_path)
    for name, content in ("part-00009.parquet", b"PAR1"), ("kept.parquet", part.read_bytes()):
        part.with_name(name).write_bytes(content)
        with refused(f"holds {name}, which is not recognised"):
            boxscore.evaluate(*files, client=client, tables=tmp_path)
        part.with_name(name).unlink()
    assert names() == before

    monkeypatch.setattr(storage, "TASK_ROWS", 10_000)
    assert_same_tables(client, files, tmp_path)
    assert not part.exists()
    boxscore.evaluate(*files, tables=tmp_path)
    assert names() == whole


def test_progress_is_shown_on_a_terminal_only(client, files, capsys, monkeypatch):
    boxscore.evaluate(*files, client=client)
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    boxscore.evaluate(*files, client=client)
    shown = capsys.readouterr()
    assert shown.out == ""
    assert "% Completed" in shown.err.partition("3/3 Scoring")[2]


def test_nothing_listens_beyond_loopback(client):
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [each for process in processes for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_a_local_cluster_leaves_the_environment_as_it_was(monkeypatch):
    for name in "MALLOC_TRIM_THRESHOLD_", "OMP_NUM_THREADS":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PYTHONHASHSEED", "0")  # Dask overwrites this value.
    before, settings = dict(os.environ), deepcopy(dask.config.config)
    with local_cluster(n_workers=1) as cluster, connected(cluster.scheduler_address) as client:
        assert dask.config.config == settings
        assert client.submit(os.getenv, "MALLOC_TRIM_THRESHOLD_").result() == str(8 << 20)
    assert os.environ == before


@pytest.mark.parametrize("scheduler", ["address", "local"])
def test_command(client, files, scheduler):
    address = client.scheduler.address if scheduler == "address" else scheduler
    command = [sys.executable, "-m", "boxscore", "eval", *files, "--json", "--scheduler", address]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"BOXSCORE_THREADS": "1"})
    assert json.loads(done.stdout) == json.loads(json.dumps(boxscore.evaluate(*files).to_json()))
    assert all(line.startswith("Warning: ") for line in done.stderr.splitlines())


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["local", "--interval"], "--interval and --report need"), ([""], "nor a scheduler's address")],
)
def test_command_refusals(files, flags, message):
    done = CliRunner().invoke(main, ["eval", *map(str, files), "--scheduler", *flags])
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


def test_an_address_where_nothing_listens(files):
    with socket.socket() as taken, dask.config.set({"distributed.comm.timeouts.connect": "0.3s"}):
        taken.bind(("127.0.0.1", 0))
        with refused("Cannot reach a Dask scheduler"):
            boxscore.evaluate(*files, client=f"tcp://127.0.0.1:{taken.getsockname()[1]}")


def test_a_worker_killed_while_it_holds_matches(client, files, tmp_path):
    class Killer(WorkerPlugin):
        def transition(self, key, start, finish, **details):
            if "_match" in str(key) and finish == "memory" and not (tmp_path / "killed").exists():
                (tmp_path / "killed").touch()
                psutil.Process().kill()

    client.register_plugin(Killer(), name="killer")
    try:
        assert_same(client, files)
    finally:
        client.unregister_worker_plugin("killer")
    assert (tmp_path / "killed").exists()
