import numpy as np
from hypothesis import given, settings

import boxscore
from boxscore.analysis.gallery import HIT, Marks, telling_images
from tests.analysis.examples import box, box_protocols, flagged_scenes


@settings(max_examples=60)
@given(flagged_scenes, box_protocols)
def test_marks_agree_with_the_other_analyses(scene, protocol):
    try:
        result = boxscore.evaluate(*scene, protocol)
    except boxscore.InputError:
        return
    errors, sweep = boxscore.errors(result), boxscore.thresholds(result).overall.sweep
    marks = Marks.of(errors)
    histogram = marks.histogram()
    for step, threshold in enumerate(marks.thresholds):
        counts = sweep.at(threshold)
        assert (histogram[HIT, step:].sum(), histogram[:HIT, step:].sum()) == (counts.tp, counts.fp)
    of_each_image = np.bincount(marks.mistakes()[0], minlength=result.image_count)
    assert of_each_image.tolist() == (errors.images.fp + errors.images.fn).tolist()


def test_a_rare_class_gets_an_image_although_others_are_worse():
    images = [*range(40), *range(40), 40]
    truth = boxscore.Truth.from_arrays(images=images, labels=["cat"] * 80 + ["yak"], boxes=[box(0)] * 81)
    found = boxscore.Detections.from_arrays(images=[0], labels=["cat"], boxes=[box(0)], scores=[0.5])
    chosen = telling_images([Marks.of(boxscore.errors(boxscore.evaluate(truth, found)))], 26)
    assert chosen[:25] == [*range(1, 25), 40]
