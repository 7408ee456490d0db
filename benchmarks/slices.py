"""How often the search for slices finds a weak one that was planted, and how often it finds one by chance."""

import argparse
import warnings

import numpy as np

import boxscore
from benchmarks.simulation import ATTRIBUTES, Simulation


def planted(rng, images, how):
    """A quarter of the images lose about 7 points, in one of three ways."""
    scene = Simulation.drawn(rng, images)
    struck = scene.attributes["light"] == "night"
    strengths = {"missed": {"lost": 0.13}, "loose": {"looseness": 1.28}, "false positives": {"clutter": 1.15}}
    return scene.result(rng, struck, **strengths[how])


def with_harder_classes(rng, images):
    scene = Simulation.drawn(rng, images, hard_classes_at_night=True)
    return scene.result(rng)


def is_planted(found):
    return found.slices[0].weak and found.slices[0].conditions == {"light": "night"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=100)
    given = parser.parse_args()
    rng = np.random.default_rng(given.seed)
    warnings.simplefilter("ignore", boxscore.InputWarning)

    for how in "missed", "loose", "false positives":
        runs = [boxscore.slices(planted(rng, 1000, how)) for _ in range(given.runs)]
        night = [next(iter(boxscore.slices(each.result, "light").slices)) for each in runs[:20]]
        loss = -100 * np.mean([each.difference for each in night])
        print(f"Planted, {how} ({loss:.1f} points): first in {sum(map(is_planted, runs))} of {given.runs}")
    for name, draw in {
        "Only harder classes": lambda: with_harder_classes(rng, 1000),
        "Nothing planted, 1,000 images": lambda: Simulation.drawn(rng, 1000).result(rng),
        "Nothing planted, 100 images": lambda: Simulation.drawn(rng, 100).result(rng),
        "Nothing planted, 40 clips": lambda: Simulation.drawn(rng, 40, frames=25).result(rng),
    }.items():
        results = (draw() for _ in range(given.runs))
        alarms = [
            (bool(boxscore.slices(each).weak), bool(boxscore.slices(each, ATTRIBUTES).weak))
            for each in results
        ]
        searched, listed = np.sum(alarms, axis=0)
        print(f"{name}: a weak slice in {searched} of {given.runs} searches, and in {listed} with `by`")


if __name__ == "__main__":
    main()
