"""A refusal names the true cause."""

import pytest

from boxscore import InputError
from tests.formats.reading import detections_at, saved


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"image_id": 1, "category_id": 1}]', "there is no `score`"),
        ('[{"image_id": 1, "category_id": 1', "It seems to be cut short"),
        ("```json\n[]\n```", "line 1, column 1: .* Correct it there"),
    ],
)
def test_the_cause_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        detections_at(saved(tmp_path / "dt.json", text))
