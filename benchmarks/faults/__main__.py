"""Print the share of faults that are caught, and how sound and odd sets fare."""

import argparse
from collections import Counter
from itertools import product

import numpy as np

from benchmarks.faults.odd import ODD, ordinary
from benchmarks.faults.planted import FAULTS, struck_images
from benchmarks.faults.sets import by_evaluate, by_evaluator, sound_set, verdict

SHARES = 0.02, 0.05, 0.1, 0.25, 0.5, 1
SET_SIZES = 20, 100, 1000, 5000
SHAPES = "bbox", "segm", "obb"


def caught(rng, images, share, report):
    """Return the shares of all faults that are refused or doubted, and that are refused."""
    verdicts = Counter()
    for iou_type, pattern in product(SHAPES, ("run", "scattered")):
        scene = sound_set(rng, images, iou_type=iou_type)
        for name, plant in FAULTS[iou_type].items():
            said, _ = verdict(by_evaluate, plant(scene, struck_images(rng, images, share, pattern)))
            verdicts[said] += 1
            if said == "scored":
                report(f"silent: {name}, {iou_type}, {pattern}, {share:.0%} of {images}")
    return 1 - verdicts["scored"] / verdicts.total(), verdicts["refused"] / verdicts.total()


def outcomes(rng, makers, count, report):
    verdicts = Counter()
    for number in range(count):
        make, iou_type = makers[number % len(makers)], rng.choice(SHAPES, p=[0.7, 0.15, 0.15]).item()
        scene = make(rng, images := int(rng.choice([3, 10, 30, 100, 300, 1000])), iou_type)
        scorers = [by_evaluate] if iou_type == "segm" else [by_evaluate, by_evaluator]
        said, message = min(
            (verdict(score, scene) for score in scorers), key=lambda found: "rds".index(found[0][0])
        )
        verdicts[said] += 1
        if said == "refused" or (said == "doubted" and make is ordinary):
            report(f"{said}: {make.__name__}, {iou_type}, {images} images: {message}")
    return f"{verdicts['refused']} refused and {verdicts['doubted']} doubted of {count:,}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--sets", type=int, default=1000, help="how many sound sets, and how many odd ones")
    parser.add_argument("--images", type=int, nargs="*", default=SET_SIZES, help="the table's rows")
    parser.add_argument("--verbose", action="store_true", help="list each miss and each false alarm")
    given = parser.parse_args()
    rng, report = np.random.default_rng(given.seed), print if given.verbose else lambda line: None

    print("| images | " + " | ".join(f"{share:.0%}" for share in SHARES) + " |\n|--:|" + "--:|" * len(SHARES))
    for images in given.images:
        cells = ("{:.0%} ({:.0%})".format(*caught(rng, images, share, report)) for share in SHARES)
        print(f"| {images:,} | " + " | ".join(cells) + " |")
    print("Ordinary detectors:", outcomes(rng, [ordinary], given.sets, report))
    print("Odd or bad detectors:", outcomes(rng, ODD, given.sets, report))


if __name__ == "__main__":
    main()
