"""A record's box: COCO's four numbers, detectron2's five and its `bbox_mode`, or Ultralytics' `rbox`."""

import math
from collections.abc import Iterator

import numpy as np

from boxscore._util.arrays import Floats, Offsets
from boxscore._util.errors import InputError
from boxscore.formats.coco.document import Document
from boxscore.formats.coco.fields import Kind
from boxscore.formats.helpers.rotation import degrees_of
from boxscore.formats.options import ReadOptions
from boxscore.tables.shapes import Boxes

# detectron2's `BoxMode`, in the order of its values.
_MODES = {
    "XYXY_ABS": "xyxy",
    "XYWH_ABS": "xywh",
    "XYXY_REL": "xyxyn",
    "XYWH_REL": "xywhn",
    "XYWHA_ABS": "cxcywh",
}
_LAYOUTS = _MODES | {str(value): layout for value, layout in enumerate(_MODES.values())}


def layout_of_mode(mode: object) -> str | None:
    return _LAYOUTS.get(str(mode).removeprefix("BoxMode."))


def _turned_field(document: Document) -> str | None:
    """Return the field that holds a centre, a size and an angle, if the boxes are given so."""
    columns = document.columns
    if columns.kinds["bbox"] == Kind.NUMBERS:
        return "bbox"
    present = columns.present()
    return "rbox" if "rbox" in present and not present & {"poly", "segmentation"} else None


def layout_of(document: Document, options: ReadOptions) -> str:
    """Return the layout of the boxes' first four numbers."""
    if options.boxes or _turned_field(document):
        return options.boxes or "cxcywh"
    modes, mode_of_row = document.columns.keys("bbox_mode")
    layouts = list(map(layout_of_mode, modes))
    for position, layout in enumerate(layouts):
        if layout is None or layout != layouts[0]:
            row = int((mode_of_row == position).argmax())
            rule = "one of detectron2's, 0 to 4" if layout is None else f"{modes[0]!r}, as in earlier records"
            raise InputError(
                f"{document.source().where(row)}: `bbox_mode` is {modes[position]!r:.60}, "
                f"but must be {rule}. Write all boxes in one mode."
            )
    return (layouts[0] if layouts else None) or "xywh"


def stated_boxes(document: Document, layout: str) -> Boxes | None:
    """Return the boxes before any turn, with NaN for the records that have none."""
    if field := _turned_field(document):
        lengths = _lengths(document, field)
        document.refuse(
            (lengths != 5) & (lengths > 0),
            lambda row: f"`{field}` has {lengths[row]} numbers, not 5 for a centre, a size and an angle.",
        )
        return Boxes.from_layout(_five_numbers(document, field)[:, :4], layout)
    numbers = document.columns.numbers("bbox") if document.columns.rows else np.empty(0)
    return None if numbers is None else Boxes.from_layout(numbers.reshape(-1, 4), layout)


def _lengths(document: Document, field: str) -> Offsets:
    lists = document.columns.lists(field)
    return np.zeros(document.columns.rows, np.int64) if lists is None else lists.lengths


def _five_numbers(document: Document, field: str) -> Floats:
    rows, lengths = np.zeros((document.columns.rows, 5)), _lengths(document, field)
    if (lists := document.columns.lists(field)) is not None:
        rows[lengths == 5] = lists.values[np.repeat(lengths == 5, lists.lengths)].reshape(-1, 5)
    rows[lengths == 0, :4] = np.nan
    return rows


def degrees_in_boxes(document: Document, options: ReadOptions) -> Floats | None:
    """Return the fifth numbers as degrees clockwise, or None if the boxes have four."""
    if (field := _turned_field(document)) is None:
        return None
    angles = _five_numbers(document, field)[:, 4]
    if not (options.angles or _states_turns(document)):
        _refuse_other_values(document, field, angles)
    degrees = degrees_of(angles, f"{field}[4]", document.name, options, _convention(document, field, angles))
    return np.zeros(len(angles)) if degrees is None else degrees


def _states_turns(document: Document) -> bool:
    return "cxcywh" in map(layout_of_mode, document.columns.keys("bbox_mode")[0])


def _convention(document: Document, field: str, angles: Floats) -> str | None:
    """Other tools use these fields with the other unit, so the angles must suit the documented one."""
    may_be_radians = abs(angles).max(initial=0) <= 2 * math.pi
    if field == "rbox":
        return "radians" if may_be_radians else None
    return "degrees-ccw" if _states_turns(document) or not may_be_radians else None


def _refuse_other_values(document: Document, field: str, fifth: Floats) -> None:
    keys, label = document.columns.keys("category_id")
    ids = np.array([key if isinstance(key, int) else np.nan for key in keys], np.float64)[label]
    for name, values in ("score", document.columns.numbers("score")), ("category_id", ids):
        if values is not None and fifth.any() and np.allclose(fifth, values, rtol=0, atol=1e-3):
            raise InputError(
                f"{document.source().where(0)}: the fifth number of each `{field}` is the `{name}`, and no "
                "angle. Keep only the box's four numbers."
            )


def box_notes(document: Document, options: ReadOptions) -> Iterator[str]:
    """Say how the boxes were read, where that is not as in COCO."""
    if field := _turned_field(document):
        convention = options.angles or _convention(document, field, _five_numbers(document, field)[:, 4])
        angle = f", and an angle in {convention}" if convention not in (None, "none") else ""
        layout = layout_of(document, options)
        yield f"The five numbers of `{field}` in {document.name} are read as {layout}{angle}."
    elif not options.boxes and (layout := layout_of(document, options)) != "xywh":
        yield f"The boxes in {document.name} are read as {layout}, as `bbox_mode` says."
