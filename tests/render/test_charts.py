from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import boxscore
from boxscore.render.charts.curves import curve_rows
from tests.analysis.examples import BLURRY, SHARP, TRUTH, box, ranking, tables
from tests.refusals import refused
from tests.render.pages import AWKWARD_NAMES, named


def texts_of(path):
    return list(ElementTree.parse(path).getroot().itertext())


def test_the_drawn_curve_gives_the_ap():
    for protocol in "coco", "voc12":
        result = boxscore.evaluate(TRUTH, BLURRY, protocol)
        for scores in result.classes.values():
            raw, envelope, sampled = curve_rows(scores.curve(), result.protocol.recall_grid)
            area = np.diff(envelope["recall"]) @ envelope["precision"][1:]
            assert (sampled["precision"].mean() if protocol == "coco" else area) == pytest.approx(
                scores.ap_by_iou[0.5]
            )
            assert len(raw["recall"]) == scores.tp + scores.fp


def test_a_thinned_curve_keeps_its_ends_and_stays_on_the_curve():
    curve = ranking([n % 3 == 0 for n in range(900)], 400).classes["cat"].curve()
    raw = curve_rows(curve, (), points=40)[0]
    drawn, whole = (
        list(zip(*pair, strict=True))
        for pair in ((raw["recall"], raw["precision"]), (curve.recall, curve.precision))
    )
    assert 30 <= len(drawn) <= 41
    assert (drawn[0], drawn[-1]) == (whole[0], whole[-1])
    assert set(drawn) <= set(whole)


@pytest.mark.parametrize("points", [4, 20, 400])
def test_a_thinned_envelope_stays_on_or_above_the_curve(points):
    hits = np.random.default_rng(0).random(900) < np.linspace(1, 0, 900)
    curve = ranking(hits.tolist(), 500).classes["cat"].curve()
    envelope = curve_rows(curve, (), points)[1]
    drawn = envelope["precision"][np.searchsorted(envelope["recall"], curve.recall)]
    assert (drawn >= curve.precision).all()


def test_every_definition_is_valid_vega_lite():
    subjects = boxscore.evaluate(TRUTH, SHARP), boxscore.compare(TRUTH, SHARP, BLURRY, resamples=20)
    titles = [
        chart.to_dict()["title"]["text"] for each in subjects for chart in boxscore.charts(each).values()
    ]
    assert len(titles) == 13


def test_names_stay_text(tmp_path):
    boxscore.write_plots(named([*AWKWARD_NAMES, "bell\a"]), tmp_path, "svg")
    for chart in "ap-by-class", "counts-by-class", "confusion":
        assert {*AWKWARD_NAMES, "bell\\x07"} <= set(texts_of(tmp_path / f"{chart}.svg"))
    assert {f"{name}: AP 25.2" for name in AWKWARD_NAMES} <= set(texts_of(tmp_path / "precision-recall.svg"))


@pytest.mark.parametrize(("objects", "detections"), [([("cat", box(0))], []), ([], [("cat", box(0), 0.5)])])
def test_an_empty_side(tmp_path, objects, detections):
    files = boxscore.write_plots(boxscore.evaluate(*tables(objects, detections)), tmp_path, "svg")
    # Without objects the truth labels no class, so there are no scores to calibrate.
    assert len(files) == (6 if objects else 1)
    assert not [path for path in files if "NaN" in "".join(texts_of(path))]


def test_curves_come_in_sheets_or_as_chosen():
    result = named([f"class {n}" for n in range(130)], size=(2000, 100))
    sheets = [chart for name, chart in boxscore.charts(result).items() if name.startswith("precision-recall")]
    assert len(sheets) == 5
    assert "100 commonest among 130" in sheets[0].title.subtitle
    assert "class 129" in boxscore.charts(result, curves=["class 129"])["precision-recall"].title.subtitle
    with pytest.raises(boxscore.InputError, match="Unknown class or list 'cow'"):
        boxscore.charts(result, curves=["cow"])


def test_a_name_that_xml_forbids_is_spelled_out(tmp_path):
    boxscore.write_plots(boxscore.errors(named(["a\ufffe\uffff"])), tmp_path, "svg")
    assert r">a\ufffe\uffff<" in (tmp_path / "confusion.svg").read_text("utf-8")


@pytest.mark.parametrize("chart", ["precision-recall", "ap-by-class", "confusion"])
def test_a_long_name_keeps_both_ends_and_whole_letters(tmp_path, chart):
    boxscore.charts(named(["a" + "🐱" * 40, "🐱" * 40]))[chart].save(tmp_path / "chart.svg")
    text = (tmp_path / "chart.svg").read_text("utf-8")
    assert ">a🐱🐱" in text
    assert ("🐱… AP 25.2<" if chart == "precision-recall" else "🐱…🐱") in text


@pytest.mark.parametrize("format", ["png", "svg", "pdf"])
def test_a_chart_replaces_an_earlier_one_unless_that_was_edited(tmp_path, format):
    (path,) = boxscore.write_plots(boxscore.rank([1, 0]), tmp_path, format)
    first = path.read_bytes()
    path.chmod(0o640)
    boxscore.write_plots(boxscore.rank([0, 1]), tmp_path, format)
    assert (path.read_bytes() != first, path.stat().st_mode & 0o777) == (True, 0o640)
    if format == "png":
        with Image.open(path) as picture:
            assert picture.text == {"Software": "boxscore"}
            picture.rotate(90).save(path)
    elif format == "svg":
        ElementTree.parse(path).write(path)
    else:
        path.write_bytes(first + b"% An update is appended to a PDF.\n" * 3)
    with refused("not recognised as a chart"):
        boxscore.write_plots(boxscore.rank([0, 1]), tmp_path, format)


def test_an_svg_from_before_the_stamp_is_replaced(tmp_path):
    ranked = boxscore.rank([1, 0])
    boxscore.charts(ranked)["precision-recall"].save(tmp_path / "precision-recall.svg")
    (path,) = boxscore.write_plots(ranked, tmp_path, "svg")
    assert "Drawn by boxscore" in path.read_text("utf-8")
