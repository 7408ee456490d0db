"""The layouts that are known by name. Each is data: how it shows, and what its fields mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from boxscore.tables.objects import Side
from boxscore.tables.schema import QUAD
from boxscore.tables.shapes import BoxLayout


@dataclass(frozen=True)
class Rows:
    """The rows in which a field has one of some values."""

    field: str
    values: tuple[str, ...]
    and_also: "Rows | None" = None


@dataclass(frozen=True, kw_only=True)
class Layout:
    name: str
    """What the user calls the format. The variants of one format share it."""
    about: str
    marks: tuple[str, ...] = ()
    """Fields that give the layout away, with `*` for any text."""
    line: str = ""
    """For text without a header: a pattern that each line fits, once its cells are joined by commas."""
    side: Side | None = None
    columns: str = ""
    """As the user would write them. Fields that have a usual name need no entry."""
    packed: str = ""
    """A field of text that holds several objects, each as a word for each of the `columns`."""
    boxes: BoxLayout | None = None
    names: str | tuple[str, ...] = ()
    """The names of numbered classes from 0 on, or the field that holds them."""
    skipped: Rows | None = None
    """What is no object, such as a tag or a lane."""
    crowds: Rows | None = None
    regions: Rows | None = None
    """Where a detection of any class is ignored."""
    numbered_frames: bool = False
    """Whether the images are frames 1, 2, 3 and so on, those without objects being left out."""


_ANY, _WHOLE, _NUMBER = r"[^,]*", r"-?\d+(?:\.0*)?", r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_PICTURE, _WORD = r"[^,]+\.(?i:jpe?g|png|bmp|webp|tiff?)", r"[^,]*[^,\d.+-][^,]*"
_BOX, _NONE = ",".join([_NUMBER] * 4), r"-1(?:\.0*)?"
_IN_A_FRAME = rf"\d+(?:\.0*)?,{_WHOLE},{_BOX}"

_KITTI = "class,truncated,occluded,alpha,xmin,ymin,xmax,ymax,_,_,_,_,_,distance,_,score"
_KITTI_LINE = rf"{_WORD}(?:,{_NUMBER}){{14,15}}"
_MOT = "frame,track_id,left,top,w,h"
_MOT_TRUTH = Layout(
    name="mot",
    about="MOTChallenge's `gt.txt`. People and distractors that are not to be considered are regions",
    side="truth",
    line=rf"{_IN_A_FRAME},[01](?:\.0*)?,{_WHOLE},{_NUMBER}",
    columns=f"{_MOT},considered,class,visibility",
    # Vehicles, occluders and crowds are in the file too, but excuse no detection.
    skipped=Rows("considered", ("0",), Rows("class", ("3", "4", "5", "6", "9", "10", "11", "13"))),
    regions=Rows("considered", ("0",)),
    numbered_frames=True,
)
_VISDRONE_TRUTH = Layout(
    name="visdrone",
    about="VisDrone's annotations. Class 0 is a region, and a score of 0 marks a crowd",
    side="truth",
    line=rf"{_BOX},[01],(?:\d|1[01]),[01],[012]",
    columns="left,top,w,h,considered,class,truncation,occlusion",
    names=(
        *("ignored region", "pedestrian", "people", "bicycle", "car", "van", "truck", "tricycle"),
        *("awning-tricycle", "bus", "motor", "others"),
    ),
    crowds=Rows("considered", ("0",)),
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
    Layout(
        name="bdd100k",
        about="BDD100K and Scalabel. Lanes and areas, which have no `box2d`, are left out",
        marks=("*labels.box2d.x1",),
        skipped=Rows("x1", ("",)),
    ),
    Layout(
        name="createml",
        about="CreateML, whose `x` and `y` are the centre",
        marks=("annotation*.coordinates.x", "annotation*.label"),
        boxes="cxcywh",
    ),
    Layout(
        name="crowdhuman",
        about="CrowdHuman's `.odgt`, by the full box. Masks and ignored people are regions",
        marks=("gtboxes.fbox",),
        columns="image=ID,class=gtboxes.tag,xywh=gtboxes.fbox,ignore_region=gtboxes.extra.ignore",
        regions=Rows("class", ("mask",)),
    ),
    Layout(
        name="crowdhuman",
        about="Detections in CrowdHuman's `.odgt`",
        marks=("dtboxes.box",),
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
        marks=("PredictionString",),
        packed="PredictionString",
        columns="class,score,xmin,ymin,xmax,ymax",
    ),
    Layout(
        name="kaggle",
        about="A `PredictionString` of score, left, top, width and height",
        marks=("PredictionString",),
        packed="PredictionString",
        columns="score,left,top,w,h",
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
        marks=("bboxes", "labels"),
        columns="xyxy=bboxes",
    ),
    _MOT_TRUTH,
    replace(
        _MOT_TRUTH,
        about="MOT15's `gt.txt`, which has no classes",
        line=rf"{_IN_A_FRAME},[01](?:\.0*)?,(?:{_NONE}|-?\d+\.\d+),{_NUMBER},{_NUMBER}",
        columns=f"{_MOT},considered",
        skipped=None,
    ),
    Layout(
        name="mot",
        about="MOTChallenge's `det.txt`, and trackers' results",
        side="detections",
        line=rf"\d+,{_NONE},{_BOX},{_NUMBER}|{_IN_A_FRAME},{_NUMBER},{_NONE}(?:,{_NONE}){{1,2}}",
        columns=f"{_MOT},score",
    ),
    Layout(
        name="mot",
        about="The same with a class, as in VisDrone's results on video",
        side="detections",
        line=rf"{_IN_A_FRAME},{_NUMBER},\d+(?:\.0*)?,{_WHOLE}(?:,{_WHOLE})?",
        columns=f"{_MOT},score,class",
    ),
    Layout(
        name="retinanet",
        about="RetinaNet's CSV without a header, with a score after the class for detections",
        line=rf"{_PICTURE}(?:,{_BOX},{_WORD}(?:,{_NUMBER})?|,{_BOX},\d+)?",
        columns="image,xmin,ymin,xmax,ymax,class,score",
    ),
    Layout(
        name="roboflow",
        about="The answers of Roboflow's inference API, whose `x` and `y` are the centre",
        marks=("predictions.x", "predictions.confidence", "predictions.class", "image.width"),
        boxes="cxcywh",
    ),
    Layout(
        name="sagemaker",
        about="SageMaker Ground Truth's manifest",
        marks=("source-ref", "*.annotations.class_id"),
        columns="image=source-ref",
        names="*-metadata.class-map",
    ),
    Layout(
        name="sku110k",
        about="SKU-110K's CSV without a header",
        side="truth",
        line=rf"{_PICTURE},{_BOX},{_ANY},\d+,\d+",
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


def layouts_of_lines(rows: Sequence[Sequence[str]], side: Side) -> list[Layout]:
    """Return the layouts without a header that all these rows of cells fit."""
    lines = [",".join(cell.replace(",", ".") for cell in cells).rstrip(",") for cells in rows]
    return [
        layout
        for layout in LAYOUTS
        if layout.line and layout.side in (None, side) and any("," in line for line in lines)
        if all(re.fullmatch(layout.line, line) for line in lines)
    ]
