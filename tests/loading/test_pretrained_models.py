"""A model that knows other classes than the truth, or calls them otherwise."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import boxscore
from boxscore import evaluate
from boxscore.cli import main
from boxscore.render.report.parts import HIT
from tests.loading.exports import PERFECT, Picture, Thing, album, coco_of, found_in, frame_of
from tests.refusals import refused
from tests.render.pages import part_of

ALBUM = album(12, labels=("aeroplane", "sofa", "tv monitor", "dog"))
FOUND = found_in(ALBUM)
CUPS = found_in([Picture(picture.stem, [Thing("cup", [10, 300, 60, 350])]) for picture in ALBUM]).assign(
    score=1
)
SYNONYMS = {"airplane": "aeroplane", "couch": "sofa", "the telly": "tv monitor"}
RENAMED = FOUND.replace({"class": {true: said for said, true in SYNONYMS.items()}})


def analyses(truth, found):
    result = evaluate(truth, found)
    errors = boxscore.errors(result).to_json()
    del errors["classes"], errors["warnings"]
    return result.map, boxscore.thresholds(result, precision=0.9).overall.counts, errors


def test_a_class_that_is_not_labelled_changes_no_analysis():
    found = pd.concat([FOUND[2:], FOUND[:2].assign(ymin=300, ymax=390)])
    assert analyses(frame_of(ALBUM), pd.concat([found, CUPS])) == analyses(frame_of(ALBUM), found)
    (warning,) = evaluate(frame_of(ALBUM), pd.concat([found, CUPS])).warnings
    assert warning.startswith("The truth lacks the classes of 12 detections (cup).")


def test_the_report_counts_without_it(tmp_path):
    def counts(found):
        boxscore.write_report(evaluate(frame_of(ALBUM), found), tmp_path / "report.html")
        kinds = part_of(tmp_path / "report.html", "verdicts/0/0")["kind"].tolist()
        return [kinds.count(kind) for kind in range(HIT + 1)]

    assert counts(pd.concat([FOUND, CUPS])) == counts(FOUND)
    assert sum(counts(FOUND)) == len(FOUND)


def test_on_an_object_it_is_that_objects_confusion():
    found = FOUND.copy()
    found.loc[0, "class"] = "cup"
    confusion = boxscore.errors(evaluate(frame_of(ALBUM), pd.concat([found, CUPS])), score=0).confusion
    assert confusion.most_confused() == [(FOUND["class"][0], "cup", 1)]
    assert confusion.totals() == {"correct": len(FOUND) - 1, "confused": 1, "background": 0, "missed": 0}


def test_a_listed_class_without_objects_keeps_its_false_positives():
    truth = coco_of(ALBUM)
    truth["categories"].append({"id": 9, "name": "cup"})
    result = evaluate(truth, pd.concat([FOUND, CUPS]))
    errors = boxscore.errors(result, score=0)
    assert (result.map, result.classes["cup"].fp, result.warnings) == (PERFECT, 12, ())
    assert boxscore.thresholds(result, score=0).overall.counts.fp == errors.images.fp.sum() == 12
    assert (errors.calibration.count.sum(), len(errors.label_mistakes)) == (len(FOUND) + 12, 12)


@pytest.mark.parametrize("given", [[], ["--class-map", "couch=sofa"]])
def test_the_refusal_prints_a_complete_map_to_paste(tmp_path, given):
    frame_of(ALBUM).to_csv(tmp_path / "gt.csv", index=False)
    pd.concat([RENAMED, CUPS]).to_csv(tmp_path / "dt.csv", index=False)
    command = ["eval", str(tmp_path / "gt.csv"), str(tmp_path / "dt.csv"), "--json"]
    refusal = CliRunner().invoke(main, command + given)
    assert (refusal.exit_code, refusal.stdout) == (2, "")
    pasted = shlex.split(re.search(r"Pass (--class-map .*)\. To score", refusal.stderr)[1])
    assert json.loads(CliRunner().invoke(main, command + pasted).stdout)["map"] == PERFECT


def test_a_synonym_with_one_object_joins_the_map():
    truth = [*ALBUM, Picture("rare", [Thing("motorbike", [5, 5, 90, 90])])]
    rare = found_in(truth[-1:]).assign(**{"class": "motorcycle"})
    with refused("--class-map") as raised:
        evaluate(frame_of(truth), pd.concat([RENAMED, rare]))
    assert raised.value.message.remedies[0].value == SYNONYMS | {"motorcycle": "motorbike"}


def test_one_map_serves_all_models_and_splits():
    compared = boxscore.compare(frame_of(ALBUM), FOUND, RENAMED, class_map=SYNONYMS, resamples=20)
    assert (compared.a.map, compared.b.map, compared.warnings) == (PERFECT, PERFECT, ())
    truth = frame_of(ALBUM).query("`class` != 'sofa'")
    assert evaluate(truth, RENAMED, class_map=SYNONYMS, unknown_images="drop").map == PERFECT


def test_only_entries_that_fit_nothing_anywhere_are_reported():
    table = SYNONYMS | {"puppy": "dog", "lorry": "truck"}
    compared = boxscore.compare(frame_of(ALBUM), FOUND, RENAMED, class_map=table, resamples=20)
    (warning,) = compared.warnings
    assert warning.endswith("fit no detected class and no true one: lorry=truck.")


def test_a_misspelt_target_is_refused():
    with refused("Did you mean 'aeroplane'"):
        evaluate(frame_of(ALBUM), RENAMED, class_map=SYNONYMS | {"airplane": "aeroplan"})


@pytest.mark.parametrize(("shift", "cause"), [(-1, "lack a class"), (1, "have an extra class")])
def test_a_list_of_labels_that_is_off_by_one_class(shift, cause):
    pictures = album(60, labels=list("abcdefgh"))
    truth = coco_of(pictures)
    found = [
        record | {"score": score, "category_id": record["category_id"] + shift * (record["category_id"] > 3)}
        for record, score in zip(truth["annotations"], np.linspace(0.99, 0.01, 200).tolist(), strict=False)
        if shift > 0 or record["category_id"] != 3
    ]
    with refused(f"list of labels seems to {cause}") as raised:
        evaluate(truth, found)
    mended = evaluate(truth, found, class_map=raised.value.message.remedies[0].value)
    assert mended.map == pytest.approx(7 / 8 if shift < 0 else 1)
