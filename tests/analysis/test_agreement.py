import json
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import boxscore
from boxscore import Detections, Truth
from boxscore.analysis.agreement import assignment
from tests.analysis.examples import BLURRY, SHARP, TRUTH, box, outlined
from tests.cli.test_analyses import run
from tests.refusals import refused

# Few places and widths, so that shapes compete and overlaps tie.
shapes = st.lists(
    st.tuples(
        st.sampled_from("pq"), st.sampled_from(["cat", "cat", "dog"]), st.integers(0, 8), st.integers(6, 10)
    ),
    min_size=1,
    max_size=10,
)


def table(rows, scores=None, images="pq"):
    columns = {
        "images": [row[0] for row in rows],
        "labels": [row[1] for row in rows],
        "boxes": [box(*row[2:]) for row in rows],
    }
    return (
        Truth.from_arrays(**columns, all_images=list(images))
        if scores is None
        else Detections.from_arrays(**columns, scores=scores)
    )


def best_by_brute_force(a, b, iou):
    """Return the most pairs, and with that many the most overlap."""

    def overlap(own, other):
        shared = max(min(own[2] + own[3], other[2] + other[3]) - max(own[2], other[2]), 0)
        return shared / (own[3] + other[3] - shared) if own[:2] == other[:2] else 0

    @cache
    def best(place, free):
        if place == len(a):
            return 0, 0.0
        choices = [best(place + 1, free)]
        for other in free:
            if (gain := overlap(a[place], b[other])) >= iou:
                pairs, total = best(place + 1, free - {other})
                choices.append((pairs + 1, total + gain))
        return max(choices)

    return best(0, frozenset(range(len(b))))


@settings(max_examples=150)
@given(shapes, shapes, st.sampled_from([0.31, 0.51, 0.71]))
def test_it_equals_the_best_by_brute_force(a, b, iou):
    agreed = boxscore.agree(table(a), table(b), iou=iou, as_is=True)
    pairs, total = best_by_brute_force(a, b, iou)
    assert (agreed.tp, agreed.fp, agreed.fn) == (pairs, len(b) - pairs, len(a) - pairs)
    assert agreed.mean_iou == pytest.approx(total / pairs if pairs else np.nan, nan_ok=True)


@settings(max_examples=100)
@given(shapes, shapes, st.randoms(), st.booleans())
def test_no_order_of_rows_or_images_changes_it(a, b, random, scored):
    sides = [[(row, random.choice([0.3, 0.6, 0.9])) for row in rows] for rows in (a, b)]

    def answer(images):
        shuffled = (zip(*random.sample(side, len(side)), strict=True) for side in sides)
        tables = (table(rows, scores if scored else None, images) for rows, scores in shuffled)
        found = boxscore.agree(*tables, as_is=True).to_json()
        return {
            name: value for name, value in found.items() if name not in ("warnings", "doubts", "assumptions")
        }

    assert answer("pq") == answer("qp")


def test_the_best_overlap_gives_way_to_one_pair_more():
    a, b = [("p", "cat", 0), ("p", "cat", 3)], [("p", "cat", 1), ("p", "cat", -3)]
    agreed = boxscore.agree(table(a), table(b))
    assert (agreed.tp, agreed.mean_iou) == (2, pytest.approx((7 / 13 + 8 / 12) / 2))


def test_counts_confusions_images_and_tables():
    a = [("p", "cat", 0), ("p", "dog", 50), ("p", "cat", 100), ("q", "cat", 0)]
    b = [("p", "cat", 0), ("p", "cat", 1), ("p", "cat", 50), ("p", "cat", 106), ("r", "owl", 0)]
    agreed = boxscore.agree(table(a, images="pqrs"), table(b, images="p"))
    assert (agreed.tp, agreed.fp, agreed.fn, agreed.count_error) == (1, 4, 3, 3 / 4)
    assert {name: (each.tp, each.fp, each.fn, each.count_error) for name, each in agreed.classes.items()} == {
        "cat": (1, 3, 2, 3 / 4),
        "dog": (0, 0, 1, 1 / 4),
        "owl": (0, 1, 0, 1 / 4),
    }
    assert agreed.confusions == [("dog", "cat", 1)]
    images = agreed.images
    assert (images.tp, images.fp, images.fn, images.tn, images.false_alarm_rate) == (1, 1, 1, 1, 0.5)
    assert "(owl), which count as disagreements" in agreed.warnings[-1]
    detections, objects = agreed.table("detections").to_pydict(), agreed.table("objects").to_pydict()
    assert detections["error"] == [None, "Dupe", "Cls", "Loc", "Bkg"]
    assert (detections["object"], detections["score"]) == ([0, 0, 1, 2, None], [None] * 5)
    assert (objects["error"], objects["detection"]) == ([None, "Cls", "Loc", "Miss"], [0, 2, 3, None])
    assert agreed.to_frame("images")["fp"].tolist() == [3, 0, 1, 0]


def test_a_pair_that_straddles_the_threshold_is_no_disagreement():
    rows = [("p", "cat", 50 * place) for place in range(5)]
    a, b = table(rows, [0.52, 0.48, 0.9, 0.4, 0.9]), table(rows, [0.48, 0.52, 0.1, 0.45, 0.8])
    agreed = boxscore.agree(a, b)
    assert (agreed.tp, agreed.fp, agreed.fn, agreed.to_json()["straddling"]) == (3, 0, 1, 2)
    assert (agreed.drift.score_change, agreed.drift.score_distance) == pytest.approx((-0.1 / 3, 0.06))
    assert agreed.table("objects")["own_score"].to_pylist() == [0.52, 0.48, 0.9, 0.4, 0.9]
    # Against labels, a faint detection has simply missed.
    against_labels = boxscore.agree(table(rows), b, score=0.5)
    assert (against_labels.tp, against_labels.fn, boxscore.agree(table(rows), b).tp) == (2, 3, 5)


@pytest.mark.parametrize("iou_type", ["bbox", "segm", "keypoints", "obb"])
def test_every_shape_with_and_without_scores(iou_type):
    truth, detections = outlined()
    unscored = [{name: value for name, value in each.items() if name != "score"} for each in detections]
    # Polygons cannot be drawn where neither side has the images' sizes.
    for side in [truth] if iou_type == "segm" else [truth, detections, unscored]:
        assert boxscore.agree(side, side, iou_type=iou_type).f1 == 1
    counts = boxscore.evaluate(truth, detections, iou_type=iou_type, iou=0.5).classes.values()
    for side in detections, unscored:
        agreed = boxscore.agree(truth, side, iou_type=iou_type)
        assert (agreed.tp, agreed.fp) == (sum(each.tp for each in counts), sum(each.fp for each in counts))


@pytest.mark.parametrize("to", ["coco", "csv", "parquet", "yolo", "voc", "txt"])
def test_files_without_scores_on_either_side(tmp_path, to):
    path = tmp_path / {"coco": "a.json", "csv": "a.csv", "parquet": "a.parquet"}.get(to, "a")
    truth = json.loads(TRUTH.read_text())
    truth["annotations"] = [each for each in truth["annotations"] if not each["iscrowd"]]
    boxscore.convert(truth, path, to=to)
    for a, b in (truth, path), (path, truth), (path, path):
        agreed = boxscore.agree(a, b)
        assert (agreed.tp, agreed.f1, agreed.warnings) == (len(truth["annotations"]), 1, ())
    assert "`agree`" in run("eval", TRUTH, path, status=2).stderr


def test_eval_points_here_when_all_scores_are_equal():
    equal = [each | {"score": 1} for each in json.loads(SHARP.read_text())]
    with pytest.warns(boxscore.InputWarning, match="`agree`"):
        boxscore.evaluate(TRUTH, equal)
    assert boxscore.agree(TRUTH, equal).warnings == ()


def test_misread_boxes_are_refused_as_in_an_evaluation():
    def as_corners(x, y, width, height):
        return [x, y, x + width, y + height]

    corners = [
        {name: value for name, value in each.items() if name != "score"} | {"bbox": as_corners(*each["bbox"])}
        for each in json.loads(SHARP.read_text())
    ]
    with refused("--dt-boxes xyxy"):
        boxscore.agree(TRUTH, corners)
    assert boxscore.agree(TRUTH, corners, dt_boxes="xyxy").tp == boxscore.agree(TRUTH, SHARP).tp


@pytest.mark.parametrize("options", [{"iou": [0.5, 0.75]}, {"max_dets": 5}, {"score": 0.5}])
def test_options_that_cannot_be_followed(options):
    with refused("--" + next(iter(options)).replace("_", "-")):
        boxscore.agree(TRUTH, TRUTH, **options)


def test_a_tangle_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(assignment, "MOST_CELLS", 8)
    rows = [("p", "cat", 0)] * 3
    with refused("3 shapes compete for 3"):
        boxscore.agree(table(rows), table(rows))


def test_the_command_and_its_gate():
    agreed = boxscore.agree(SHARP, BLURRY)
    assert json.loads(run("agree", SHARP, BLURRY, "--json").stdout)["f1"] == agreed.f1
    run("agree", SHARP, BLURRY, "--fail-under", agreed.f1, "--fail-under", "recall=10%")
    assert "F1 is" in run("agree", SHARP, BLURRY, "--fail-under", agreed.f1 + 0.01, status=1).stderr
    assert "| (all) |" in run("agree", SHARP, BLURRY, "--markdown").stdout


def test_a_quantised_export_has_looser_boxes(reference):
    original, export, earlier = (
        reference / f"voc100-detr/{name}.csv.gz" for name in ("layer6", "int8", "layer5")
    )
    agreed = boxscore.agree(original, export)
    assert "boxes are loose against" in str(agreed)
    assert agreed.drift.median_iou < 0.8 < 0.9 < boxscore.agree(original, earlier).drift.median_iou
