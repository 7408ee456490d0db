from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import given, settings
from hypothesis import strategies as st

from boxscore._util.errors import InputError
from tests.formats.reading import detections_at, truth_at
from tests.formats.text.folders import lay_out

WORDS = [
    "0",
    "1",
    "2",
    "0.5",
    "0,25",
    "40",
    "-1",
    "1e999",
    "cat",
    "difficult",
    "#",
    '"',
    ",",
    ";",
    "\x0c",
    "a.jpg",
]
LINES = st.lists(st.sampled_from(WORDS), max_size=12) | st.lists(
    st.sampled_from(WORDS[:4]), min_size=5, max_size=12
)
TEXTS = st.lists(LINES.map(" ".join), max_size=3).map("\n".join)


@settings(max_examples=300)
@given(
    st.dictionaries(st.sampled_from(["a.txt", "classes.txt", "Task1_cat.txt", "labels/b.txt"]), TEXTS),
    st.sampled_from([None, "txt", "yolo", "dota", "voc-results"]),
    st.sampled_from(["bbox", "segm", "obb", "keypoints"]),
)
def test_any_lines_give_a_table_or_an_input_error(files, format_name, iou_type):
    with TemporaryDirectory() as folder:
        for read in truth_at, detections_at:
            with suppress(InputError):
                table = read(lay_out(Path(folder), files), format=format_name, iou_type=iou_type)
                assert all(", line " in table.where(row) for row in range(len(table)))
