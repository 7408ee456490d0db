import numpy as np
import pytest
from PIL import Image

from boxscore import InputError, Truth, read_truth
from boxscore.formats.helpers.pictures import size_of
from boxscore.tables.catalogues import Images
from boxscore.tables.naming import PICTURE_SUFFIXES


def picture_sizes(folder, images):
    truth = Truth.from_arrays(images=[], labels=[], boxes=[], all_images=images.keys)
    return read_truth(truth, images=folder).images.sizes


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
@pytest.mark.parametrize(("orientation", "size"), [(1, [4, 2]), (3, [4, 2]), (6, [2, 4]), (8, [2, 4])])
def test_exif_rotation(tmp_path, suffix, orientation, size):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.new("RGB", (4, 2)).save(tmp_path / f"a{suffix}", exif=exif)
    assert picture_sizes(tmp_path, Images(["a"])).tolist() == [size]


@pytest.mark.parametrize(
    "options", [{}, {"progressive": True}, {"icc_profile": bytes(20_000)}, {"comment": "a"}]
)
def test_jpegs_without_exif(tmp_path, options):
    Image.new("RGB", (300, 2)).save(tmp_path / "a.jpg", **options)
    assert picture_sizes(tmp_path, Images(["a"])).tolist() == [[300, 2]]


def test_images_find_their_pictures(tmp_path):
    for width, name in enumerate(["day/a.png", "night/a.png", "000139.PNG", "day/b.1.png"], 1):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("L", (width, 1)).save(tmp_path / name)
    sizes = picture_sizes(tmp_path, Images(["day/a", "data/night/a.jpg", 139, "b.1", "a", "absent"]))
    np.testing.assert_array_equal(sizes[:, 0], [1, 2, 3, 4, np.nan, np.nan])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", [".pgm", ".jpg", ".PNG", ".tif", ".bmp"])
@pytest.mark.parametrize("limit", [100, 400], ids=["refuses", "warns"])
def test_a_picture_that_pillow_finds_too_large_has_a_size(tmp_path, monkeypatch, suffix, limit):
    Image.new("L", (30, 20)).save(tmp_path / f"a{suffix}")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", limit)
    assert picture_sizes(tmp_path, Images(["a"])).tolist() == [[30, 20]]


def test_a_huge_picture_has_a_size(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 30000 20000 255 ")
    assert picture_sizes(tmp_path, Images(["a"])).tolist() == [[30000, 20000]]


@pytest.mark.parametrize("content", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_the_content_counts_whatever_the_extension(tmp_path, content):
    for suffix in PICTURE_SUFFIXES:
        Image.new("RGB", (30, 20)).save(path := tmp_path / f"a{suffix}", content)
        assert size_of(path) == (30, 20)


def test_a_damaged_picture_is_named(tmp_path):
    (tmp_path / "a.jpg").write_text("not a picture")
    with pytest.raises(InputError, match=r"a\.jpg"):
        size_of(tmp_path / "a.jpg")
