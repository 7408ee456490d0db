import numpy as np
import pytest

import boxscore
from boxscore.analysis.gallery import Gallery, telling_iou
from tests.analysis.examples import box


@pytest.mark.parametrize(
    ("leads", "opening"),
    [
        ([-0.01, -0.2, -0.1], 1),
        ([0.05, -0.1, -0.2], 2),
        ([0.1, 0.15, 0.1], 0),
        ([0, 0.002, 0], 0),
        ([-0.3], 0),
    ],
)
def test_a_comparison_opens_where_its_difference_shows(leads, opening):
    assert telling_iou(np.array(leads)) == opening


def test_the_few_images_that_got_worse_get_pictures_too():
    images = [*range(60), *range(60), 60]
    truth = boxscore.Truth.from_arrays(images=images, labels=["cat"] * 121, boxes=[box(0)] * 121)
    a, b = (
        boxscore.Detections.from_arrays(
            images=found, labels=["cat"] * len(found), boxes=[box(0)] * len(found), scores=[0.5] * len(found)
        )
        for found in ([60], images[:-1])
    )
    models = [boxscore.errors(boxscore.evaluate(truth, each)) for each in (a, b)]
    assert 60 in Gallery.of(models).telling_images(3)


def test_a_rare_class_gets_an_image_although_others_are_worse():
    images = [*range(40), *range(40), 40]
    truth = boxscore.Truth.from_arrays(images=images, labels=["cat"] * 80 + ["yak"], boxes=[box(0)] * 81)
    found = boxscore.Detections.from_arrays(images=[0], labels=["cat"], boxes=[box(0)], scores=[0.5])
    chosen = Gallery.of([boxscore.errors(boxscore.evaluate(truth, found))]).telling_images(27)
    assert chosen[:24] == list(range(1, 25))
    assert 40 in chosen
