"""Draw the synthetic examples in `shapes/` and `toys/`: pictures, their truth and simulated detectors.

No model runs here. A "detector" is the truth with seeded mistakes of every kind.
"""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

SEED = 7
PICTURES = 24
CROWDED_PICTURES = (5, 17)
EMPTY_PICTURE = 12
SIZE = np.array([480, 360])
OVERSAMPLING = 4
PAPERS = ("#f6f1e7", "#eaf1f4", "#f3ecf2", "#edf3ea")
INKS = ("#e76f51", "#f4a261", "#e9c46a", "#2a9d8f", "#457b9d", "#8e7dbe", "#264653")


@dataclass(frozen=True)
class Kind:
    radii: tuple[float, ...]
    """The distance of each corner from the centre."""
    share: float
    difficulty: float
    """Scales the rate of every mistake, so that classes differ."""
    mistaken_for: str


KINDS = {
    "circle": Kind((1,) * 36, 0.28, 0.7, "hexagon"),
    "hexagon": Kind((1,) * 6, 0.15, 1.4, "circle"),
    "square": Kind((1,) * 4, 0.22, 0.8, "hexagon"),
    "star": Kind((1, 0.48) * 5, 0.15, 1.2, "triangle"),
    "triangle": Kind((1,) * 3, 0.20, 1.0, "star"),
}
CLASS_IDS = {name: number for number, name in enumerate(KINDS, 1)}


@dataclass(frozen=True)
class Detector:
    jitter: float
    """The spread of a box's edges, as a fraction of its size."""
    misses: float
    confusions: float
    slips: float
    duplicates: float
    phantoms: float
    """Boxes on the background, for each picture."""
    doubt: float = 1
    """Scales the scores of wrong classes and misplaced boxes."""
    overlooks: str | None = None
    """A class of which it misses most objects."""


DETECTORS = {
    "sharp": Detector(jitter=0.03, misses=0.05, confusions=0.06, slips=0.06, duplicates=0.1, phantoms=0.7),
    "blurry": Detector(jitter=0.06, misses=0.12, confusions=0.14, slips=0.14, duplicates=0.2, phantoms=1.8),
}

# The tutorial's set. Its old model is weak at night. Its new one is not, but has unlearnt the stars.
TOY_PICTURES = 48
KEEN = Detector(
    jitter=0.03, misses=0.02, confusions=0.02, slips=0.02, duplicates=0.05, phantoms=0.3, doubt=0.6
)
DAZED = replace(KEEN, jitter=0.05, misses=0.3, confusions=0.08, slips=0.08)
RETRAINED = replace(KEEN, jitter=0.012, overlooks="star")
TOY_DETECTORS = {"old": {"day": KEEN, "night": DAZED}, "new": {"day": RETRAINED, "night": RETRAINED}}
WRONG_LABELS = {14: "wrong-class", 18: "unlabelled", 40: "misplaced"}


@dataclass(frozen=True)
class Thing:
    """One shape, or a crowd of them."""

    name: str
    outlines: list[np.ndarray]

    @property
    def is_crowd(self):
        return len(self.outlines) > 1


def outline(rng, name, centre, radius):
    radii = radius * np.array(KINDS[name].radii)
    angles = rng.uniform(0, 2 * np.pi) + np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    return (centre + radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])).round(1)


def box_around(outlines):
    points = np.vstack(outlines)
    return np.r_[points.min(axis=0), np.ptp(points, axis=0)]


def area_of(outlines):
    sides = (points.T for points in outlines)
    return sum(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 for x, y in sides)


def free_centre(rng, radius, taken):
    """Find room for a disc among the (centre, radius) pairs already taken, and add it to them."""
    for centre in rng.uniform(radius + 6, SIZE - radius - 6, (100, 2)):
        if all(np.hypot(*(centre - other)) > 0.9 * (radius + reach) for other, reach in taken):
            taken.append((centre, radius))
            return centre
    return None


def crowd(rng, name, centre):
    """Small shapes packed like the seeds of a sunflower."""
    seeds = np.arange(16) + 0.5
    angles = seeds * np.pi * (3 - np.sqrt(5))
    offsets = 15 * np.sqrt(seeds)[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    return Thing(name, [outline(rng, name, centre + offset, 11) for offset in offsets])


def compose(rng, number):
    things, taken = [], []
    if number == EMPTY_PICTURE:
        return things
    if number in CROWDED_PICTURES:
        things.append(crowd(rng, str(rng.choice(["star", "triangle"])), free_centre(rng, 85, taken)))
    return things + scatter(rng, taken, smallest=13)


def scatter(rng, taken, smallest):
    """Place some single shapes, the largest first."""
    things = []
    for radius in np.sort(np.exp(rng.uniform(np.log(smallest), np.log(100), rng.integers(5, 11))))[::-1]:
        name = str(rng.choice(list(KINDS), p=[kind.share for kind in KINDS.values()]))
        if (centre := free_centre(rng, radius, taken)) is not None:
            things.append(Thing(name, [outline(rng, name, centre, radius)]))
    return things


def paint(rng, things, colours=128):
    canvas = Image.new("RGB", tuple(SIZE * OVERSAMPLING), rng.choice(PAPERS))
    pen = ImageDraw.Draw(canvas)
    for thing, ink in zip(things, np.resize(rng.permutation(INKS), len(things)), strict=True):
        for points in thing.outlines:
            pen.polygon((points * OVERSAMPLING).ravel().tolist(), fill=ink)
    return canvas.reduce(OVERSAMPLING).quantize(colours, Image.Quantize.MAXCOVERAGE)


def jittered(rng, box, spread):
    corners = np.r_[box[:2], box[:2] + box[2:]] + rng.normal(0, spread, 4) * np.tile(box[2:], 2)
    near, far = np.sort(corners.reshape(2, 2).clip(0, SIZE), axis=0)
    return np.r_[near, far - near]


def sightings(rng, detector, thing):
    """Yield the (class, box, score) of each detection that one thing causes."""
    kind, box = KINDS[thing.name], box_around(thing.outlines)
    if thing.is_crowd:
        for points in thing.outlines[::5]:
            yield thing.name, jittered(rng, box_around([points]), detector.jitter), rng.beta(4, 4)
        return
    difficulty = kind.difficulty * (1.6 if box[2:].prod() < 40**2 else 1)
    rates = np.array([detector.misses, detector.confusions, detector.slips, detector.duplicates])
    missed, confused, slipped, duplicated = rng.random(4) < rates * difficulty
    if missed or (thing.name == detector.overlooks and rng.random() < 0.7):
        return
    name = kind.mistaken_for if confused else thing.name
    if slipped:
        box = box + np.r_[rng.choice([-0.25, 0.25], 2) * box[2:], 0, 0]
    score = detector.doubt * rng.beta(4, 3) if confused or slipped else rng.beta(7, 1.8)
    yield name, jittered(rng, box, detector.jitter * np.sqrt(difficulty)), score
    if duplicated:
        yield name, jittered(rng, box, 2 * detector.jitter), score * rng.uniform(0.4, 0.9)


def detect(rng, detector, things):
    found = [sighting for thing in things for sighting in sightings(rng, detector, thing)]
    for _ in range(rng.poisson(detector.phantoms)):
        size = rng.uniform(20, 70) * rng.uniform(0.8, 1.2, 2)
        found.append((rng.choice(list(KINDS)), np.r_[rng.uniform(0, SIZE - size), size], rng.beta(2, 5)))
    return sorted(found, key=lambda sighting: -sighting[2])


def record(number, name, box):
    return {"image_id": number, "category_id": CLASS_IDS[name], "bbox": box.round(1).tolist()}


def annotation(number, thing):
    return record(number, thing.name, box_around(thing.outlines)) | {
        "area": round(area_of(thing.outlines), 1),
        "iscrowd": int(thing.is_crowd),
        "segmentation": [points.ravel().tolist() for points in thing.outlines],
    }


def one_a_line(records):
    return "[\n" + ",\n".join(map(json.dumps, records)) + "\n]"


def save_pictures(folder, pictures):
    """Save each numbered picture, and return its COCO record."""
    (folder / "images").mkdir(parents=True, exist_ok=True)
    width, height = SIZE.tolist()
    for number, picture in pictures.items():
        name = f"{folder.name}-{number:02}.png"
        picture.save(folder / "images" / name, optimize=True)
        yield {"id": number, "file_name": name, "width": width, "height": height}


def save_truth(folder, images, annotations):
    sections = {
        "info": json.dumps({"description": "Synthetic shapes, drawn by examples/draw_shapes.py"}),
        "categories": one_a_line({"id": number, "name": name} for name, number in CLASS_IDS.items()),
        "images": one_a_line(images),
        "annotations": one_a_line({"id": number} | fields for number, fields in enumerate(annotations, 1)),
    }
    body = ",\n".join(f'"{name}": {text}' for name, text in sections.items())
    (folder / "truth.json").write_text(f"{{\n{body}\n}}\n")


def save_detections(path, found):
    results = [
        record(number, name, box) | {"score": round(score, 4)}
        for number, sightings in found.items()
        for name, box, score in sightings
    ]
    path.write_text(one_a_line(results) + "\n")


def draw_shapes(folder):
    rng = np.random.default_rng(SEED)
    scenes = {number: compose(rng, number) for number in range(1, PICTURES + 1)}
    images = save_pictures(folder, {number: paint(rng, things) for number, things in scenes.items()})
    annotations = [annotation(number, thing) for number, things in scenes.items() for thing in things]
    save_truth(folder, images, annotations)
    for title, detector in DETECTORS.items():
        found = {number: detect(rng, detector, things) for number, things in scenes.items()}
        save_detections(folder / f"{title}.json", found)


def toy_labels(scenes):
    """Yield a box for each toy, but for the wrong labels. Each of those is of its picture's largest toy."""
    for number, things in scenes.items():
        for place, thing in enumerate(things):
            name, box = thing.name, box_around(thing.outlines)
            fault = None if place else WRONG_LABELS.get(number)
            if fault == "wrong-class":
                name = KINDS[name].mistaken_for
            if fault == "misplaced":
                box = box + np.r_[np.sign(SIZE / 2 - box[:2] - box[2:] / 2) * 0.25 * box[2:], 0, 0]
            if fault != "unlabelled":
                yield record(number, name, box) | {"area": round(box[2:].prod(), 1), "iscrowd": 0}


def draw_toys(folder):
    rng = np.random.default_rng(SEED)
    scenes = {number: scatter(rng, [], smallest=22) for number in range(1, TOY_PICTURES + 1)}
    light = {number: "night" if rng.random() < 0.3 else "day" for number in scenes}
    pictures = {}
    for number, things in scenes.items():
        picture = paint(rng, things, colours=12)
        if light[number] == "night":
            picture.putpalette([round(0.35 * level) for level in picture.getpalette()])
        pictures[number] = picture
    images = [
        image | {"light": light[image["id"]], "camera": str(rng.choice(["shelf", "floor"]))}
        for image in save_pictures(folder, pictures)
    ]
    save_truth(folder, images, toy_labels(scenes))
    for title, by_light in TOY_DETECTORS.items():
        found = {number: detect(rng, by_light[light[number]], things) for number, things in scenes.items()}
        save_detections(folder / f"{title}.json", found)


if __name__ == "__main__":
    draw_shapes(Path(__file__).parent / "shapes")
    draw_toys(Path(__file__).parent / "toys")
