import numpy as np
import pyarrow as pa
import pytest

import boxscore
from benchmarks.coverage import draw
from benchmarks.simulation import Simulation
from tests.analysis.examples import BLURRY, SHARP, TRUTH
from tests.cli.test_analyses import run
from tests.refusals import refused


def interval(scenes, group_by=None, options=None, **kind):
    truth, detections, _ = draw(np.random.default_rng(1), scenes, objects=6, **kind)
    return boxscore.interval(
        boxscore.evaluate(truth, detections, **options or {}), resamples=100, group_by=group_by
    )


@pytest.mark.parametrize(
    ("kind", "by"),
    [({}, None), ({"frames": 3}, "neighbouring"), ({"frames": 3, "roboflow": True}, "Roboflow")],
)
def test_groups_are_found_in_the_data(kind, by):
    groups = interval(40, **kind).groups
    assert groups.count == 40
    assert groups.by is None if by is None else by in groups.by


def test_frames_make_an_interval_no_narrower():
    clips, frames = interval(30, frames=20).map, interval(30, "image", frames=20).map
    assert clips.high - clips.low > 3 * (frames.high - frames.low)


def test_a_field_names_the_clips_and_another_overrules_it():
    metadata = {
        "metadata": pa.table({"image": range(40), "video_id": np.arange(40) % 10, "site": np.arange(40) % 5})
    }
    found, chosen = interval(40, options=metadata).groups, interval(40, "site", metadata).groups
    assert (found.count, found.by, chosen.count) == (10, "the values of `video_id`", 5)
    with refused("site"):
        interval(40, "sight", metadata)


def test_the_commands_say_what_was_used(tmp_path):
    rows = (f"{image},{place // 4}" for place, image in enumerate(boxscore.read_truth(TRUTH).images.keys))
    (tmp_path / "clips.csv").write_text("\n".join(["image,sequence", *rows]))
    for command in (
        ("eval", TRUTH, SHARP, "--interval"),
        ("compare", TRUTH, SHARP, BLURRY),
        ("slices", TRUTH, SHARP),
    ):
        for flags, is_said in ((), True), (("--group-by", "image"), False):
            printed = " ".join(run(*command, "--metadata", tmp_path / "clips.csv", *flags).stdout.split())
            assert ("6 groups: the values of `sequence`" in printed) == is_said


@pytest.mark.filterwarnings("ignore::boxscore.InputWarning")
def test_a_miss_that_drifts_through_a_clip_is_no_proof_of_a_misreading():
    for seed in range(40):
        truth, detections = draw(np.random.default_rng(seed), 20, skills=(0.5,), objects=1, frames=50)
        assert boxscore.evaluate(truth, detections).map < 0.6


def test_compare_shows_the_slice_that_changed():
    rng = np.random.default_rng(0)
    world = Simulation.drawn(rng, 600)
    a, alike, b = (
        world.result(rng),
        world.result(rng),
        world.result(rng, world.attributes["light"] == "night", lost=0.4),
    )
    lost, gained = boxscore.compare(a, b, resamples=20), boxscore.compare(b, a, resamples=20)
    assert [each.conditions for each in lost.slices] == [{"light": "night"}]
    assert lost.slices[0].high < -0.1
    assert gained.slices[0].difference == pytest.approx(-lost.slices[0].difference)
    assert "light = night" in str(lost)
    assert boxscore.compare(a, alike, resamples=20).slices == ()
