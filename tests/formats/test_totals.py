"""The row of sums that a spreadsheet puts below a table."""

import pytest

from tests.formats.reading import detections_at, objects, saved, truth_at

ROWS = "image,class,x1,y1,x2,y2\n7,cat,1,2,30,40\n8,cat,5,6,70,80\n"


@pytest.mark.parametrize(
    "footer", ["Total,,6,8,100,120", "TOTAL:,2,6,8,100,120", ",Mean,3,4,50,60", "Total,2,,,,"]
)
def test_csv(tmp_path, footer):
    truth = truth_at(saved(tmp_path / "gt.csv", ROWS + footer))
    assert objects(truth) == [(7, "cat", 1, 2, 30, 40), (8, "cat", 5, 6, 70, 80)]
    assert (truth.images.keys, truth.classes.keys) == ([7, 8], ["cat"])


def test_text(tmp_path):
    saved(tmp_path / "gt" / "a.txt", "cat 1 2 30 40\ncat 5 6 70 80\nTotal 6 8 100 120")
    assert truth_at(tmp_path / "gt").classes.keys == ["cat"]
    path = saved(
        tmp_path / "comp3_det_test_cat.txt", "a 0.5 1 2 30 40\nb 0.25 5 6 70 80\nSum 0.75 6 8 100 120"
    )
    assert detections_at(path).images.keys == ["a", "b"]


def test_the_total_on_a_receipt_is_an_object(tmp_path):
    saved(tmp_path / "gt" / "a.txt", "date 1 2 30 40\ntotal 5 6 70 80")
    assert len(truth_at(tmp_path / "gt")) == 2
    assert len(truth_at(saved(tmp_path / "gt.csv", ROWS + "8,total,9,9,20,20"))) == 3
