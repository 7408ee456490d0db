import gzip
import json

import pytest

import boxscore
from boxscore._util.errors import InputError
from boxscore.formats.helpers import contents
from tests.formats.reading import saved

ENTRIES = [{"a": "], [", "b": [1, {}]}, 12345.678, "猫", [], None]


@pytest.mark.parametrize("chunk", [1, 3, 16, 1000])
@pytest.mark.parametrize("indent", [None, 2])
def test_a_list_is_streamed_wherever_its_chunks_end(tmp_path, monkeypatch, chunk, indent):
    monkeypatch.setattr(contents, "JSON_CHUNK", chunk)
    monkeypatch.delattr(contents, "read_json")
    path = saved(tmp_path / "a.json", f"\ufeff {json.dumps(ENTRIES, indent=indent, ensure_ascii=False)}\r\n")
    assert list(contents.read_json_list(path)) == ENTRIES


@pytest.mark.parametrize(
    ("name", "content", "entries"),
    [
        ("a.json", "[]", []),
        ("a.json", '{"a": [1]}', [{"a": [1]}]),
        ("a.json", "[1, 2]".encode("utf-16"), [1, 2]),
        ("a.json", "[1, 2]".encode("utf-16-le"), [1, 2]),
        ("a.json.gz", gzip.compress(b"[1, 2]", mtime=0), [1, 2]),
    ],
)
def test_other_json_is_read_whole(tmp_path, name, content, entries):
    assert list(contents.read_json_list(saved(tmp_path / name, content))) == entries


@pytest.mark.parametrize("text", ["", "[1, 2", "[1, 2,]", "[1, 2] [3]", "[1, 2], 3]", "[1 2]"])
def test_a_broken_list_is_refused(tmp_path, text):
    with pytest.raises(InputError, match="not valid JSON"):
        list(contents.read_json_list(saved(tmp_path / "a.json", text)))


@pytest.mark.parametrize(
    ("name", "to", "start"),
    [("a.JSON.GZ", "coco", b'{"info"'), ("a.CSV.GZ", "csv", b'"image",'), ("a.tsv.gz", "csv", b'"image"\t')],
)
def test_writers_read_an_extension_as_readers_do(tmp_path, name, to, start):
    boxscore.convert([{"image": "a.jpg", "class": "cat", "xyxy": [1, 2, 30, 40]}], tmp_path / name, to)
    assert gzip.decompress((tmp_path / name).read_bytes()).startswith(start)
