"""A YOLO dataset with what Ultralytics saves of a run on it."""

import pytest
from PIL import Image

from boxscore import check, convert, evaluate, read_detections, read_truth
from boxscore.loading.class_maps import COCO_IDS
from tests.formats.reading import saved
from tests.loading.exports import HEIGHT, PERFECT, WIDTH, Picture, Thing, album, found_in, frame_of, yolo
from tests.refusals import refused

NAMES = ["cat", "dog", "owl"]
ALBUM = album()


def dataset(root, names=NAMES, **splits):
    for split, pictures in splits.items():
        yolo(root / "labels" / split, pictures, names)
        for picture in pictures:
            Image.new("1", (WIDTH, HEIGHT)).save(saved(root / "images" / split / f"{picture.stem}.png", ""))
    entries = (f"{split.removesuffix('2017')}: images/{split}\n" for split in splits)
    return saved(root / "data.yaml", f"{''.join(entries)}names: {names}")


def predictions(pictures, ids, names=NAMES, *, file_names=False):
    return [
        {
            "image_id": picture.stem,
            "category_id": ids[names.index(thing.label)],
            "bbox": thing.xywh,
            "score": 0.9,
        }
        | ({"file_name": f"{picture.stem}.png"} if file_names else {})
        for picture in pictures
        for thing in picture.things
    ]


def saved_run(folder, pictures):
    for file in yolo(folder, pictures, NAMES).glob("*.txt"):
        file.write_text("".join(f"{line} 0.9\n" for line in file.read_text().splitlines()))
    return folder


@pytest.mark.parametrize(
    ("used", "first", "file_names", "words"),
    [
        (NAMES, 0, False, "as they are"),
        (NAMES, 0, True, "as they are"),
        (NAMES, 1, False, "the truth has no class 3"),
        (NAMES[:2], 1, True, "beside a `file_name`"),
    ],
)
def test_the_ids_tell_where_they_start(tmp_path, used, first, file_names, words):
    pictures = album(labels=used)
    truth, found = (
        dataset(tmp_path, val=pictures),
        predictions(pictures, range(first, 9), file_names=file_names),
    )
    for given in found, read_detections(found).take(range(len(found))):
        result = evaluate(truth, given)
        assert result.map == PERFECT
        assert words in " ".join(result.assumptions)
    assert evaluate(truth, found, class_map=-first).map == PERFECT


@pytest.mark.parametrize(
    ("split", "used", "ids"),
    [("val", [0, 20, 79], COCO_IDS), ("val2017", [0, 20], COCO_IDS), ("val", [0, 20], range(1, 81))],
)
def test_eighty_classes(tmp_path, split, used, ids):
    names = [f"kind{label}" for label in range(80)]
    pictures = album(labels=[names[label] for label in used])
    truth = dataset(tmp_path, names, **{split: pictures})
    assert evaluate(truth, predictions(pictures, ids, names, file_names=True)).map == PERFECT


def test_ids_that_do_not_tell_are_not_chosen_by_their_score(tmp_path):
    pictures = album(20, labels=NAMES[:2])
    truth, found = dataset(tmp_path, val=pictures), predictions(pictures, [1, 2])
    with refused("--class-map -1"):
        evaluate(truth, found)
    result = evaluate(truth, found, as_is=True)
    assert result.map == 0
    assert "though none is 0" in " ".join(result.warnings)


def test_pictures_in_several_folders(tmp_path):
    stems = "day/1", "day/cam_2", "night/1", "cam/2"
    pictures = [Picture(stem, picture.things) for stem, picture in zip(stems, ALBUM, strict=False)]
    run = saved_run(
        tmp_path / "run", [Picture(each.stem.replace("/", "_"), each.things) for each in pictures]
    )
    assert evaluate(dataset(tmp_path, val=pictures), run).map == PERFECT


@pytest.mark.parametrize("stem", ["p", "q"], ids=["shared names", "other names"])
@pytest.mark.parametrize("rule", ["refuse", "drop", "background"])
def test_detections_on_another_split(tmp_path, stem, rule):
    test = album(8, seed=1, stem=stem)
    truth = dataset(tmp_path, val=ALBUM, test=test)
    with refused("the `test` split.* Pass --split test"):
        evaluate(truth, found_in(test), unknown_images=rule)
    assert evaluate(truth, found_in(test), split="test").map == PERFECT


def test_detections_on_all_splits(tmp_path):
    train = album(stem="q")
    truth, found = dataset(tmp_path, val=ALBUM, train=train), found_in(ALBUM + train)
    with refused(r"Other splits .* \(train\).*--split.*--unknown-images drop"):
        evaluate(truth, found)
    assert evaluate(truth, found, unknown_images="drop").map == PERFECT


def test_the_split_of_a_table_is_named_too():
    train = [Picture(each.stem, each.things, {"split": "train"}) for each in album(stem="q")]
    val = [Picture(each.stem, each.things, {"split": "val"}) for each in ALBUM]
    with refused("--split train"):
        evaluate(frame_of(train + val), found_in(train), split="val")


def test_an_unreadable_picture(tmp_path):
    truth = dataset(tmp_path, val=ALBUM)
    saved(tmp_path / "images/val/p0.png", "damaged")
    unseen = evaluate(truth, found_in(ALBUM[1:]))
    assert (unseen.map, unseen.image_count) == (PERFECT, len(ALBUM) - 1)
    assert "cannot be read (p0)" in " ".join(unseen.warnings)

    seen = evaluate(truth, saved_run(tmp_path / "run", ALBUM))
    in_pixels = evaluate(
        frame_of(ALBUM).filter(regex="^(?!image_)"), found_in(ALBUM), images=tmp_path / "images"
    )
    for result in seen, in_pixels:
        assert (result.map, result.image_count) == (PERFECT, len(ALBUM))
        assert "p0.png" in " ".join(result.warnings)

    with refused(r"needs the size.*Cannot read .*p0\.png"):
        evaluate(truth, found_in(ALBUM))
    with refused(r"needs the size.*Cannot read .*p0\.png"):
        convert(truth, tmp_path / "out.json", "coco")


@pytest.mark.parametrize(
    ("shape", "iou_type"),
    [
        ("0.5 0.5 0.5 0.5", "bbox"),
        (".25 .25 .75 .25 .75 .75 .25 .75", "obb"),
        (".5 .5 .5 .5" + " .4 .4 2" * 3, "bbox"),
    ],
)
@pytest.mark.parametrize("ids", [[0, 1], [7, 12]])
def test_track_ids_in_truth(tmp_path, shape, iou_type, ids):
    truth = read_truth(
        saved(tmp_path / "a.txt", "".join(f"0 {shape} {key}\n" for key in ids)), iou_type=iou_type
    )
    assert truth.boxes.xyxy.tolist() == [[0.25, 0.25, 0.75, 0.75]] * 2
    assert truth.attributes["track_id"].tolist() == ids


def test_some_lines_without_a_track_and_scores_in_place_of_ids(tmp_path):
    def lines(*ends):
        return saved(tmp_path / "labels/a.txt", "".join(f"0 0.5 0.5 0.2 0.2 {end}\n" for end in ends)).parent

    assert read_truth(lines(4, "")).attributes["track_id"][0] == 4
    assert read_detections(lines("0.5 4", "0.25 9")).attributes["track_id"].tolist() == [4, 9]
    for ends in (0.5, 3), (1, 1):
        with refused("if it is a score"):
            read_truth(lines(*ends))


def test_check_goes_on_past_a_class_without_a_name(tmp_path):
    pictures = [*ALBUM, Picture("odd", [Thing("yak", [5, 5, 50, 50])] * 2)]
    found = check(yolo(tmp_path, pictures, [*NAMES, "yak"]), names=NAMES)
    assert "class 3 has no name" in found.problems[0].message
    assert "2 records" in found.problems[0].message
    assert found.truth.rows == sum(len(picture.things) for picture in ALBUM)
