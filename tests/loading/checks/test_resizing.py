from dataclasses import replace

import numpy as np
import pytest

import boxscore
from boxscore import InputError
from tests.loading.checks.street import coco, street

TRUTH, FOUND = street()
# Every third picture is twice as large, so that no single factor undoes a resizing.
ZOOM = 1 + (np.arange(30) % 3 == 0)


@pytest.mark.parametrize("factor", [0.5, 1.1, 2])
def test_one_factor(factor):
    scaled = coco(replace(FOUND, numbers=FOUND.numbers * factor))
    with pytest.raises(InputError, match="scaled by about") as refusal:
        boxscore.evaluate(coco(TRUTH), scaled)
    assert float(str(refusal.value).partition("about ")[2].partition(":")[0]) == pytest.approx(
        factor, rel=0.01
    )
    assert boxscore.evaluate(coco(TRUTH), scaled, dt_boxes="xywh").map < 0.2


@pytest.mark.parametrize(
    ("numbers", "wording"),
    [
        (FOUND.numbers / [6.4, 4.8, 6.4, 4.8], "stretched to about 100 x 100"),
        (FOUND.numbers / 10, "longer side of about 64"),
        (FOUND.numbers / 10 + [0, 8, 0, 0], "padded to about 64 x 64"),
    ],
)
def test_the_size_of_the_models_input(numbers, wording):
    truth = coco(replace(TRUTH, numbers=TRUTH.numbers * ZOOM[TRUTH.image, None]))
    for image, zoom in zip(truth["images"], ZOOM.tolist(), strict=True):
        image |= {"width": 640 * zoom, "height": 480 * zoom}
    with pytest.raises(InputError, match=wording):
        boxscore.evaluate(truth, coco(replace(FOUND, numbers=numbers)))
