"""CrowdHuman, CityPersons and VisDrone beside `coco`, each pair on the same files of that benchmark.

The workloads have the sizes of the three validation sets.
"""

import json
from collections import defaultdict
from functools import partial

from benchmarks.harness import Contender
from benchmarks.workloads import HEIGHT, WIDTH, Workload

WORKLOADS = (
    Workload("crowdhuman", images=4370, classes=1, objects=29, detections=100, polygons=False),
    Workload("citypersons", images=500, classes=1, objects=12, detections=300, polygons=False),
    Workload("visdrone", images=548, classes=11, objects=73, detections=500, polygons=False),
)


def by_image(truth, records):
    grouped = defaultdict(list)
    for record in records:
        grouped[record["image_id"]].append(record)
    return {image["id"]: grouped[image["id"]] for image in truth["images"]}


def write_crowdhuman(folder, truth, detections):
    """One box in five is a region. The detections state the pictures' sizes."""
    with (folder / "gt.odgt").open("w") as file:
        for image, records in by_image(truth, truth["annotations"]).items():
            boxes = [
                {"tag": "person" if each["id"] % 5 else "mask", "fbox": each["bbox"]} for each in records
            ]
            print(json.dumps({"ID": str(image), "gtboxes": boxes}), file=file)
    with (folder / "dt.odgt").open("w") as file:
        for image, records in by_image(truth, detections).items():
            boxes = [{"box": each["bbox"], "score": each["score"]} for each in records]
            print(
                json.dumps({"ID": str(image), "width": WIDTH, "height": HEIGHT, "dtboxes": boxes}), file=file
            )


def write_citypersons(folder, truth, detections):
    for each in truth["annotations"]:
        visible = (1, 0.9, 0.7, 0.4, 0.1)[each["id"] % 5]
        each |= {"ignore": int(each["id"] % 3 == 0), "height": each["bbox"][3], "vis_ratio": visible}
    (folder / "gt.json").write_text(json.dumps(truth))
    (folder / "dt.json").write_text(json.dumps(detections))


def write_visdrone(folder, truth, detections):
    """One box in 25 is a region."""

    def true(each):
        label = each["category_id"] if each["id"] % 25 else 0
        return *(round(value) for value in each["bbox"]), int(0 < label < 11), label, 0, 0

    def found(each):
        return *each["bbox"], each["score"], each["category_id"], -1, -1

    for side, records, cells in ("gt", truth["annotations"], true), ("dt", detections, found):
        (folder / side).mkdir()
        for image, own in by_image(truth, records).items():
            lines = (",".join(map(str, cells(each))) + "\n" for each in own)
            (folder / side / f"{image:07}_d.txt").write_text("".join(lines))


FILES = {
    "crowdhuman": (write_crowdhuman, ".odgt"),
    "citypersons": (write_citypersons, ".json"),
    "visdrone": (write_visdrone, ""),
}


def read(files):
    import boxscore

    truth = boxscore.read_truth(files[0])
    list(truth.attributes)  # They are read when they are first asked for.
    return truth, boxscore.read_detections(files[1])


def score(protocol, sides):
    import boxscore

    boxscore.evaluate(*sides, protocol).metrics  # noqa: B018


def contenders(workload):
    if workload.name not in FILES:
        return
    write, suffix = FILES[workload.name]
    folder = workload.derived("native", write)
    files = folder / f"gt{suffix}", folder / f"dt{suffix}"
    for name, protocol in ("boxscore", workload.name), ("coco", "coco"):
        yield Contender(name, partial(score, protocol, files), task="from files")
        yield Contender(name, partial(score, protocol), partial(read, files), task="from tables")
