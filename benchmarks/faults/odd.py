"""Sets whose detectors are odd or bad, and whose input is correct all the same."""

from dataclasses import replace

import numpy as np

from benchmarks.faults.sets import Rows, Set, detections_of, jittered, objects_of, scattered, sound_set


def _with_boxes(scene, boxes):
    return replace(scene, found=replace(scene.found, boxes=boxes))


def _biased(scene, bias):
    """Move each box by a share of its own size."""
    boxes = scene.found.boxes
    return _with_boxes(scene, boxes + np.array(bias) * np.tile(boxes[:, 2:], 2))


def _centred(rng, images, iou_type, spread):
    sizes = np.tile([640.0, 480], (images, 1))
    boxes = jittered(rng, np.tile([110.0, 80, 420, 320], (images, 1)), spread)
    truth = Rows(np.arange(images), rng.integers(3, size=images), boxes, np.zeros(images), np.ones(images))
    return Set(sizes, 3, truth, detections_of(rng, sizes, 3, truth, spread=0.02, alarms=1), iou_type)


def much_too_tight(rng, images, iou_type):
    inset = rng.uniform(0.1, 0.25)
    return _biased(
        _centred(rng, images, iou_type, rng.uniform(0.03, 0.15)), [inset, inset, -2 * inset, -2 * inset]
    )


def much_too_loose(rng, images, iou_type):
    margin = rng.uniform(0.1, 0.4)
    return _biased(sound_set(rng, images, iou_type=iou_type), [-margin, -margin, 2 * margin, 2 * margin])


def finds_only_the_top_half(rng, images, iou_type):
    return _biased(sound_set(rng, images, iou_type=iou_type), [0, 0, 0, -0.55])


def always_a_third_to_the_right(rng, images, iou_type):
    return _biased(sound_set(rng, images, iou_type=iou_type), [0.33, 0.3, 0, 0])


def sloppy(rng, images, iou_type):
    return sound_set(rng, images, iou_type=iou_type, spread=rng.uniform(0.2, 0.5))


def learnt_only_where_objects_usually_are(rng, images, iou_type):
    scene = _centred(rng, images, iou_type, 0.12)
    guess = scattered(rng, scene.sizes[:1], 0.3, 0.9)
    return _with_boxes(scene, jittered(rng, np.tile(guess, (len(scene.found.image), 1)), 0.03))


def untrained_and_unclipped(rng, images, iou_type):
    scene = sound_set(rng, images, iou_type=iou_type, recall=0, alarms=20)
    return _with_boxes(scene, scene.found.boxes * rng.uniform(0.5, 2, 4))


def takes_classes_for_a_few_others(rng, images, iou_type):
    scene = sound_set(rng, images, iou_type=iou_type)
    answer = np.where(
        rng.random(scene.classes) < 0.4, np.arange(scene.classes), rng.integers(4, size=scene.classes)
    )
    answer[:2] = 0
    return replace(scene, found=replace(scene.found, label=answer[scene.found.label]))


def often_takes_a_class_for_the_next(rng, images, iou_type):
    scene = sound_set(rng, images, iou_type=iou_type)
    label = np.minimum(scene.found.label + (rng.random(len(scene.found.label)) < 0.4), scene.classes - 1)
    return replace(scene, found=replace(scene.found, label=label))


def _clips(rng, images, iou_type, speed, **detector):
    """Repeat a few scenes, and the mistakes on them, while all moves at `speed` pixels a frame."""
    length = max(images // int(rng.integers(1, 9)), 1)
    scene = sound_set(rng, -(-images // length), iou_type=iou_type, **detector)

    def repeated(rows):
        frame = np.tile(np.arange(length), len(rows.image))
        rows = rows[np.repeat(np.arange(len(rows.image)), length)]
        boxes = jittered(rng, rows.boxes, 0.01) + np.outer(np.sin(frame / 9) * 9 * speed, [1, 0.3, 0, 0])
        return replace(
            rows,
            image=rows.image * length + frame,
            boxes=boxes,
            score=rows.score * rng.uniform(0.9, 1, len(frame)),
        )

    return replace(
        scene,
        sizes=np.repeat(scene.sizes, length, axis=0),
        truth=repeated(scene.truth),
        found=repeated(scene.found),
    )


def bad_on_fixed_cameras(rng, images, iou_type):
    return _clips(rng, images, iou_type, 0, spread=0.3, confusion=0.5)


def video_with_gaps_in_its_labels(rng, images, iou_type):
    scene = _clips(rng, images, iou_type, 3)
    return replace(scene, truth=scene.truth[rng.random(len(scene.truth.image)) > 0.15])


def one_of_twins_is_labelled(rng, images, iou_type):
    """The detector also finds each object's mirror image, as in a reflection."""
    scene = sound_set(rng, images, iou_type=iou_type)
    twins = scene.found[rng.random(len(scene.found.image)) < 0.2]
    boxes = twins.boxes.copy()
    boxes[:, 0] = scene.sizes[twins.image, 0] - boxes[:, 0] - boxes[:, 2]
    return replace(scene, found=scene.found + replace(twins, boxes=boxes, score=twins.score * 0.8))


def lost_in_a_dense_crowd(rng, images, iou_type):
    sizes = np.tile([640.0, 480], (min(images, 20), 1))
    truth = objects_of(rng, sizes, 1, 150, iou_type, smallest=0.05, largest=0.1)
    guesses = objects_of(rng, sizes, 1, 150, iou_type, smallest=0.05, largest=0.1)
    return Set(sizes, 1, truth, replace(guesses, score=rng.random(len(guesses.image))), iou_type)


ODD = [
    much_too_tight,
    much_too_loose,
    finds_only_the_top_half,
    always_a_third_to_the_right,
    sloppy,
    learnt_only_where_objects_usually_are,
    untrained_and_unclipped,
    takes_classes_for_a_few_others,
    often_takes_a_class_for_the_next,
    bad_on_fixed_cameras,
    video_with_gaps_in_its_labels,
    one_of_twins_is_labelled,
    lost_in_a_dense_crowd,
]


def ordinary(rng, images, iou_type):
    """A working detector, from weak to strong, saved with or without a threshold."""
    return sound_set(
        rng,
        images,
        classes=int(rng.choice([1, 2, 5, 20, 80])),
        objects=rng.choice([1, 2, 7]),
        iou_type=iou_type,
        recall=rng.uniform(0.65, 0.98),
        spread=rng.uniform(0.02, 0.1),
        confusion=rng.uniform(0, 0.25),
        alarms=rng.uniform(0.5, 20),
        cut=rng.choice([0, 0.05, 0.25]),
    )
