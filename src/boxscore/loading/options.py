"""The options for reading and pairing. Each is declared here alone: its keyword, its flag and its docs."""

from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Any, Literal, TypedDict

from boxscore._util.files import PathLike
from boxscore._util.options import Option
from boxscore.formats import FormatName
from boxscore.protocols.settings import Settings
from boxscore.tables.catalogues import Key
from boxscore.tables.inputs import Frame
from boxscore.tables.naming import ImagesBy
from boxscore.tables.shapes import BoxLayout

Names = PathLike | Sequence[str] | Mapping[Any, str]
ColumnsSpec = str | Mapping[str, str] | Sequence[str]
Angles = Literal["degrees", "radians", "degrees-ccw", "radians-ccw", "none"]


class Reading(TypedDict, total=False):
    """A reader gets an option if `ReadOptions` has a field of its name, less any `gt_` or `dt_`."""

    gt_format: Annotated[FormatName | None, Option("The truth's format, if it is not recognised.", "NAME")]
    dt_format: Annotated[
        FormatName | None, Option("The detections' format, if it is not recognised.", "NAME")
    ]
    gt_boxes: Annotated[
        BoxLayout | None, Option("The truth's box layout. A final n means fractions of the image.", "LAYOUT")
    ]
    dt_boxes: Annotated[BoxLayout | None, Option("The detections' box layout.", "LAYOUT")]
    gt_columns: Annotated[
        ColumnsSpec | None,
        Option(
            "The truth's fields, as in image=uri,class=hits.kind,xyxy=hits.rect. "
            "Without a header, the roles in order, as in image,_,xmin,ymin,xmax,ymax,class.",
            "SPEC",
        ),
    ]
    dt_columns: Annotated[
        ColumnsSpec | None, Option("The detections' fields, written as for the truth, with a score.", "SPEC")
    ]
    gt_angles: Annotated[
        Angles | None,
        Option(
            "How a field such as `angle` turns the truth's boxes: clockwise on the screen, unless ccw.",
            "UNIT",
        ),
    ]
    dt_angles: Annotated[Angles | None, Option("How such a field turns the detections' boxes.", "UNIT")]
    gt_offset: Annotated[
        float | Sequence[float] | str | None,
        Option(
            "Pixels to subtract from the truth's left, top, right and bottom: 1, "
            "or 1,1,0,0 for VOC's own XML.",
            "N",
        ),
    ]
    names: Annotated[
        Names | None, Option("Names for numbered classes. In Python, also a list or a mapping.", "FILE")
    ]
    dt_names: Annotated[
        Names | None, Option("Names for the detections' classes, if they are numbered otherwise.", "FILE")
    ]
    class_map: Annotated[
        int | PathLike | Mapping[Any, Any] | None,
        Option(
            "From detected to true classes: +1, -1, coco80-91, coco91-80, positions, "
            "pairs such as 0=cat,1=dog, or a file.",
            "MAP",
        ),
    ]
    pair_images: Annotated[ImagesBy | None, Option("Pair images by their ids or by their file names.", "WAY")]
    images: Annotated[PathLike | None, Option("The folder of pictures.", "DIR")]
    split: Annotated[
        str | None, Option("Score only this part of the dataset, such as val. `all` pools the parts.", "NAME")
    ]
    image_list: Annotated[PathLike | Collection[Key] | None, Option("Score only these images.", "FILE")]
    metadata: Annotated[
        PathLike | Frame | None,
        Option("A table with an `image` column. Its other columns become attributes of the images.", "FILE"),
    ]
    image_labels: Annotated[PathLike | None, Option("Open Images' image-level labels.", "FILE")]
    hierarchy: Annotated[PathLike | None, Option("Open Images' class hierarchy.", "FILE")]
    blacklist: Annotated[PathLike | None, Option("ImageNet's blacklist.", "FILE")]
    as_is: Annotated[bool | None, Option("Score the input although there is evidence that it is misread.")]


class Options(Settings, Reading, total=False):
    """All keyword options of `evaluate`."""
