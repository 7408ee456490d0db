"""The layouts that are known by name. Each is data: how it shows, and what its fields mean."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

from boxscore.tables.naming import PICTURE_SUFFIXES
from boxscore.tables.objects import Side
from boxscore.tables.schema import QUAD
from boxscore.tables.shapes import BoxLayout


@dataclass(frozen=True)
class AllBut:
    value: str

    def __contains__(self, value: object) -> bool:
        return value != self.value


@dataclass(frozen=True)
class RowRule:
    """The rows in which a column has one of some values, in lower case."""

    column: str
    values: Container[str]
    and_also: "RowRule | None" = None


@dataclass(frozen=True, kw_only=True)
class Layout:
    name: str
    """What the user calls the format. The variants of one format share it."""
    about: str
    marks: tuple[str, ...] = ()
    """Fields that give the layout away, with `*` for any text."""
    prefix: str = ""
    """The list of records in which the marks were found, such as `results.`."""
    line: str = ""
    """For text without a header: a pattern that each line fits, once its cells are joined by commas.

    Whole numbers have lost any `.0` by then.
    """
    side: Side | None = None
    columns: str = ""
    """As the user would write them. Fields that have a usual name need no entry."""
    is_packed: bool = False
    """Whether a `PredictionString` holds the objects, each as a word for each of the `columns`."""
    boxes: BoxLayout | None = None
    names: str | tuple[str, ...] = ()
    """The names of numbered classes from 0 on, or the field that holds them."""
    skipped: RowRule | None = None
    """What is no object."""
    skips_boxless: bool = False
    """Whether the objects are listed with other things, such as lanes."""
    crowds: RowRule | None = None
    regions: RowRule | None = None
    """Where a detection of any class is ignored."""
    numbered_frames: bool = False
    """Whether the images are frames 1, 2, 3 and so on, those without objects being left out."""
    split: str | None = None
    """The split that is scored unless the user chooses another."""


_WHOLE, _NUMBER = r"-?\d+", r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_PICTURE = rf"[^,]+(?i:{'|'.join(map(re.escape, PICTURE_SUFFIXES))})"
_WORD = rf"(?!{_NUMBER}(?:,|$))[^,]+"
_BOX = ",".join([_NUMBER] * 4)
_IN_A_FRAME = rf"\d+,{_WHOLE},{_BOX}"
_TRUE_IN_A_FRAME = rf"\d+,\d+,{_BOX},[01]"

_KITTI = "class,truncated,occluded,alpha,xmin,ymin,xmax,ymax,_,_,_,_,_,distance,_,score"
_KITTI_LINE = rf"{_WORD}(?:,{_NUMBER}){{14,15}}"
_MOT = "frame,track_id,left,top,w,h"
_MOT_TRUTH = Layout(
    name="mot",
    about="MOTChallenge's `gt.txt`. Of what is not `considered`, people and distractors are regions",
    side="truth",
    line=rf"{_TRUE_IN_A_FRAME},{_WHOLE},{_NUMBER}",
    columns=f"{_MOT},considered,class,visibility",
    # Vehicles, occluders and crowds are in the file too, but excuse no detection.
    skipped=RowRule("considered", ("0",), RowRule("class", ("3", "4", "5", "6", "9", "10", "11", "13"))),
    regions=RowRule("considered", ("0",)),
    numbered_frames=True,
)
_VISDRONE_TRUTH = Layout(
    name="visdrone",
    about="VisDrone's annotations. Class 0 is a region, and a box that is not `considered` is a crowd",
    side="truth",
    line=rf"{_BOX},[01],(?:\d|1[01]),[01],[012]",
    columns="left,top,w,h,considered,class,truncation,occlusion",
    names=(
        *("ignored region", "pedestrian", "people", "bicycle", "car", "van", "truck", "tricycle"),
        *("awning-tricycle", "bus", "motor", "others"),
    ),
    crowds=RowRule("considered", ("0",)),
)
_BDD = Layout(
    name="bdd100k",
    about="Scalabel, and BDD100K's other sets. Labels without `box2d` are left out; `ignored` marks a crowd",
    marks=("box2d.x1", "category"),
    skips_boxless=True,
    crowds=RowRule("ignored", ("true", "1")),
)
_SAGEMAKER = Layout(
    name="sagemaker",
    about="SageMaker Ground Truth's manifest",
    marks=("source-ref", "*.annotations.class_id"),
    side="truth",
    columns="image=source-ref",
    names="*-metadata.class-map",
)
_YOLO_BOX = {"class": "0", "cx": "1", "cy": "2", "w": "3", "h": "4"}
_YOLO_CORNERS = {role: str(place) for place, role in enumerate(("class", *QUAD))}
_YOLO_ROWS: tuple[tuple[str, str, dict[str, str], BoxLayout], ...] = (
    ("boxes", "boxes", _YOLO_BOX, "cxcywhn"),
    ("pose", "poses, by their boxes", _YOLO_BOX, "cxcywhn"),
    ("obb", "oriented boxes", _YOLO_CORNERS, "xyxyn"),
    ("segments", "polygons, by the boxes around them", {"class": "0", "polygon": "1:"}, "xyxyn"),
)

LAYOUTS = (
    Layout(
        name="azure-ml",
        about="Azure ML's JSON Lines for AutoML",
        marks=("label.topX",),
        columns="xmin=label.topX,ymin=label.topY,xmax=label.bottomX,ymax=label.bottomY",
        boxes="xyxyn",
    ),
    Layout(
        name="azure-ml",
        about="Azure ML's predictions",
        marks=("boxes.box.topX",),
        columns="xmin=boxes.box.topX,ymin=boxes.box.topY,xmax=boxes.box.bottomX,ymax=boxes.box.bottomY",
        boxes="xyxyn",
    ),
    replace(
        _BDD,
        about="BDD100K's detection set. `other person`, `other vehicle` and `trailer` are regions",
        marks=(*_BDD.marks, "attributes.trafficLightColor"),
        regions=RowRule("category", ("other person", "other vehicle", "trailer")),
    ),
    _BDD,
    Layout(
        name="createml",
        about="CreateML, whose `x` and `y` are the centre",
        marks=("annotation*.coordinates.x", "annotation*.label"),
        boxes="cxcywh",
    ),
    Layout(
        name="createml",
        about="CreateML's objects under any other name, such as Turi Create's predictions",
        marks=("coordinates.x", "coordinates.width", "label"),
        boxes="cxcywh",
    ),
    Layout(
        name="crowdhuman",
        about="CrowdHuman's `.odgt`, by the full box. Masks and ignored people are regions",
        marks=("gtboxes.fbox",),
        side="truth",
        columns="image=ID,class=gtboxes.tag,xywh=gtboxes.fbox,ignore_region=gtboxes.extra.ignore",
        regions=RowRule("class", AllBut("person")),
    ),
    Layout(
        name="crowdhuman",
        about="Detections in CrowdHuman's `.odgt`",
        marks=("dtboxes.box",),
        side="detections",
        columns="image=ID,class=_,xywh=dtboxes.box",
    ),
    Layout(
        name="darknet",
        about="The `result.json` of Darknet's `detector test`",
        marks=("objects.relative_coordinates.center_x",),
        side="detections",
        columns="image=filename,class=objects.name",
        boxes="cxcywhn",
    ),
    Layout(
        name="kaggle",
        about="Kaggle's and Open Images' `PredictionString` of class, score and corners",
        is_packed=True,
        columns="class,score,xmin,ymin,xmax,ymax",
    ),
    Layout(
        name="kaggle",
        about="A `PredictionString` of score, left, top, width and height",
        side="detections",
        is_packed=True,
        columns="score,left,top,w,h",
    ),
    Layout(
        name="kaggle",
        about="A `PredictionString` of class and corners, as in ImageNet's solution files",
        side="truth",
        is_packed=True,
        columns="class,xmin,ymin,xmax,ymax",
    ),
    Layout(
        name="kitti",
        about="KITTI's labels and results. `DontCare` is a region",
        line=_KITTI_LINE,
        columns=_KITTI,
    ),
    Layout(
        name="kitti",
        about="KITTI's tracking files",
        line=rf"\d+,{_WHOLE},{_KITTI_LINE}",
        columns=f"frame,track_id,{_KITTI}",
    ),
    Layout(
        name="megadetector",
        about="MegaDetector's batch output",
        marks=("images.file", "images.detections.conf"),
        boxes="xywhn",
        names="detection_categories",
    ),
    Layout(
        name="mmdetection",
        about="The files of MMDetection's inferencer",
        marks=("bboxes", "labels", "scores"),
        side="detections",
        columns="xyxy=bboxes",
    ),
    _MOT_TRUTH,
    replace(
        _MOT_TRUTH,
        about="MOT15's `gt.txt`, which has no classes",
        line=rf"{_TRUE_IN_A_FRAME},(?:-1|-?\d+\.\d+),{_NUMBER},{_NUMBER}",
        columns=f"{_MOT},considered",
        skipped=None,
    ),
    Layout(
        name="mot",
        about="MOTChallenge's `det.txt`, and trackers' results",
        side="detections",
        line=rf"\d+,-1,{_BOX},{_NUMBER}|{_IN_A_FRAME},{_NUMBER},-1(?:,-1){{1,2}}",
        columns=f"{_MOT},score",
    ),
    Layout(
        name="mot",
        about="Trackers' results with a class, and VisDrone's results on video",
        side="detections",
        line=rf"{_IN_A_FRAME},{_NUMBER},\d+,{_WHOLE}(?:,{_WHOLE})?",
        columns=f"{_MOT},score,class",
    ),
    Layout(
        name="retinanet",
        about="RetinaNet's CSV without a header, with a score after the class for detections",
        line=rf"{_PICTURE}(?:,{_BOX},{_WORD}(?:,{_NUMBER})?)?",
        columns="image,xmin,ymin,xmax,ymax,class,score",
    ),
    Layout(
        name="roboflow",
        about="The answers of Roboflow's inference API, whose `x` and `y` are the centre",
        marks=("predictions.x", "predictions.confidence", "predictions.class", "image.width"),
        side="detections",
        boxes="cxcywh",
    ),
    _SAGEMAKER,
    replace(
        _SAGEMAKER,
        about="SageMaker's manifest, with the confidences of its metadata as scores",
        side="detections",
        columns="image=source-ref,score=*-metadata.objects.confidence",
    ),
    Layout(
        name="sku110k",
        about="SKU-110K's CSV without a header",
        side="truth",
        line=rf"{_PICTURE},{_BOX},{_WORD},\d+,\d+",
        columns="image,xmin,ymin,xmax,ymax,class,image_width,image_height",
    ),
    Layout(
        name="torchvision",
        about="torchvision's dicts, saved as JSON or Parquet",
        marks=("boxes", "labels"),
        columns="xyxy=boxes",
    ),
    *(
        Layout(
            name="ultralytics-ndjson",
            about=f"Ultralytics' NDJSON of {about}",
            marks=(f"annotations.{field}",),
            columns=",".join(f"{role}=annotations.{field}.{place}" for role, place in places.items()),
            boxes=boxes,
            names="class_names",
            split="val",
        )
        for field, about, places, boxes in _YOLO_ROWS
    ),
    _VISDRONE_TRUTH,
    replace(
        _VISDRONE_TRUTH,
        about="VisDrone's annotations of video",
        line=rf"\d+,{_WHOLE},{_VISDRONE_TRUTH.line}",
        columns=f"frame,track_id,{_VISDRONE_TRUTH.columns}",
        numbered_frames=True,
    ),
    Layout(
        name="visdrone",
        about="VisDrone's results",
        side="detections",
        line=rf"{_BOX},{_NUMBER},\d+(?:,(?:-1|[012])){{2}}",
        columns="left,top,w,h,score,class",
    ),
)


def layouts_of_lines(rows: Sequence[Sequence[str]]) -> list[Layout]:
    """Return the layouts without a header that most of these rows fit. The reader reports the others."""
    joined = (",".join(cell.replace(",", ".") for cell in cells).rstrip(",") for cells in rows)
    lines = [re.sub(r"(?<=\d)\.0*(?=,|$)", "", line) for line in joined]
    # All these layouts are in pixels, and YOLO's fractions could pass for some.
    if not any(re.search(r",(?:[2-9]|[1-9]\d+)(?:\.\d*)?(?:,|$)|\d[eE]\+0*[1-9]", line) for line in lines):
        return []
    lines = [line for line in lines if "," in line]
    fits = {each: sum(bool(re.fullmatch(each.line, line)) for line in lines) for each in LAYOUTS if each.line}
    return [
        each for each, count in fits.items() if count == max(fits.values()) and 3 * count > 2 * len(lines)
    ]
