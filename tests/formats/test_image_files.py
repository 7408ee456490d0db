import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from boxscore import Detections, InputError, Truth, convert
from boxscore.formats.helpers.image_files import output_path, output_paths
from boxscore.tables.catalogues import Images
from tests.formats.reading import detections_at, truth_at


@pytest.mark.parametrize("to", ["txt", "voc"])
def test_every_digit_of_every_row_reaches_its_image(tmp_path, to):
    rng, count = np.random.default_rng(0), 10_000
    boxes = np.sort(rng.random((count, 4)) * 10.0 ** rng.integers(-9, 12, (count, 1)))
    images, scores = rng.integers(10, 40, count), rng.random(count)
    table = Detections.from_arrays(images=images, labels=["cat"] * count, boxes=boxes, scores=scores)
    convert(table, tmp_path / "out", to)
    back, order = detections_at(tmp_path / "out"), np.argsort(images, kind="stable")
    assert np.array_equal(np.array(back.images.keys, int)[back.image], images[order])
    assert np.array_equal(back.boxes.xyxy, boxes[order])
    assert np.array_equal(back.score, scores[order])


@pytest.mark.parametrize("to", ["txt", "voc"])
def test_images_without_any_object(tmp_path, to):
    convert(Truth.from_arrays(images=[], labels=[], boxes=[], all_images=["a", "b"]), tmp_path / "out", to)
    assert truth_at(tmp_path / "out").images.keys == ["a", "b"]


@given(st.text(st.sampled_from("./\\:a ~$\0")))
def test_no_name_leaves_the_folder_or_hides(tmp_path, name):
    path = output_path(tmp_path, name, ".txt")
    assert not any(part.startswith((".", "~$")) for part in path.resolve().relative_to(tmp_path).parts)


def test_two_images_may_not_share_a_file(tmp_path):
    with pytest.raises(InputError, match="would share"):
        output_paths(tmp_path, Images([1, 2], ["a.jpg", "A.png"]), ".txt")
