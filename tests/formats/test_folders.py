from boxscore.formats.helpers.folders import files_in
from boxscore.tables.naming import image_key


def test_files_are_found_at_any_depth_and_strays_are_not(tmp_path):
    for name in "b.txt", "a.v2.TXT", "sub/c.txt", "._b.txt", ".git/d.txt", "__MACOSX/b.txt", "e.jpg":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)
    assert files_in(tmp_path, [".txt"]) == ["a.v2.TXT", "b.txt", "sub/c.txt"]


def test_only_a_picture_extension_is_stripped():
    assert [image_key(name) for name in ("a.b.JPG", "a.b", r"x\y.png")] == ["a.b", "a.b", "x/y"]
