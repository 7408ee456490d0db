import pytest
from hypothesis import given
from hypothesis import strategies as st

from boxscore.data.catalogues import Images
from boxscore.data.errors import InputError
from boxscore.data.naming import image_key
from boxscore.formats.folders import files_in
from boxscore.formats.image_files import output_path, output_paths


def test_files_are_found_at_any_depth_and_strays_are_not(tmp_path):
    for name in "b.txt", "a.v2.TXT", "sub/c.txt", "._b.txt", ".git/d.txt", "__MACOSX/b.txt", "e.jpg":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)
    assert files_in(tmp_path, [".txt"]) == ["a.v2.TXT", "b.txt", "sub/c.txt"]


def test_only_a_picture_extension_is_stripped():
    assert [image_key(name) for name in ("a.b.JPG", "a.b", r"x\y.png")] == ["a.b", "a.b", "x/y"]


@given(st.text(st.sampled_from("./\\:a ~$\0")))
def test_no_name_leaves_the_folder_or_hides(tmp_path, name):
    path = output_path(tmp_path, name, ".txt")
    assert not any(part.startswith((".", "~$")) for part in path.resolve().relative_to(tmp_path).parts)


def test_two_images_may_not_share_a_file(tmp_path):
    with pytest.raises(InputError, match="would share"):
        output_paths(tmp_path, Images([1, 2], ["a.jpg", "A.png"]), ".txt")
