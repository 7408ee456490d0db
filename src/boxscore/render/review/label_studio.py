"""A review as Label Studio's tasks, the most suspect image first.

A task's annotation holds the image's labels as they are. One prediction shows the doubts among them in
colour, and another has the fixes made. Each task lists the classes, so one labelling setup serves any set.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from boxscore._util.errors import InputError
from boxscore._util.files import real_path
from boxscore._util.output_kinds import OutputKind, starting_with
from boxscore.formats.helpers.contents import read_json_list
from boxscore.formats.tools.label_studio import picture_field, picture_name
from boxscore.formats.tools.label_studio_min import as_tasks
from boxscore.render.review.contents import PROPOSAL_COLOUR, SUSPECT_COLOUR, Doubt, Label, Review
from boxscore.render.review.shapes import Shape
from boxscore.tables.naming import without_upload_prefix
from boxscore.tables.scaling import GIVE_PICTURES

Record = dict[str, Any]

_STAMP = {"written_by": "boxscore"}
KIND = OutputKind(
    "review for Label Studio",
    starting_with(rf'\[\n(\n\]\n\Z|\{{"meta": {re.escape(json.dumps(_STAMP))},)'),
)
_UNDOUBTED = "#3d9be9"
_LONGEST_BLOCK = 1 << 16


def text_of(review: Review) -> str:
    addresses, classes = _addresses(review), review.class_names
    tasks = (_task(review, image, addresses[image], classes) for image in review.doubts)
    return "[\n" + ",\n".join(json.dumps(task, allow_nan=False) for task in tasks) + "\n]\n"


def notes_on(review: Review) -> Iterator[str]:
    if not review.source_file("label-studio") and review.pictures:
        folder = real_path(review.pictures)
        yield (
            f"For Label Studio to show the pictures, serve local files from {folder.parent}, "
            f"and add {folder} to the project as a local storage."
        )


def _addresses(review: Review) -> list[str]:
    """Return where Label Studio finds each picture: where it did before, or else among its local files."""
    export = review.source_file("label-studio")
    known = _addresses_in(export) if export else {}
    # A local storage must lie below the folder that is served, so that is the one above the pictures.
    folder = f"{real_path(review.pictures).name}/" if review.pictures else ""

    def address(name: str) -> str:
        is_url = re.match(r"\w+://", name)
        return name if is_url else f"/data/local-files/?d={quote(folder + name, errors='backslashreplace')}"

    own_names = review.result.tables.images.all_names()
    return [
        known.get(own) or address(name)
        for own, name in zip(own_names, review.images.all_names(), strict=True)
    ]


def _addresses_in(export: Path) -> dict[str, str]:
    """Return the address of each picture, by either name that the reader may have given it."""
    data = (task["data"] for _, task in as_tasks(read_json_list(export), set()))
    known = {picture_name(address)[0]: address for address in (each[picture_field(each)] for each in data)}
    return {without_upload_prefix(name): address for name, address in known.items()} | known


def _task(review: Review, image: int, address: str, classes: Sequence[str]) -> Record:
    width, height = review.images.known_sizes()[image].tolist()
    if not (width > 0 and height > 0):
        raise InputError(
            f"Label Studio places shapes in percent, which takes the size of {review.images.name(image)}.",
            GIVE_PICTURES,
        )
    numbers = count(1)

    def region(label: Label, **fields: Any) -> Record:
        # No id may be used twice, even in another annotation.
        return {"id": f"{image}-{next(numbers)}", **_region(label, round(width), round(height)), **fields}

    def prediction(version: str, changed: Sequence[tuple[Label, Doubt]]) -> Record:
        # A predicted region needs a score. What is not in doubt counts as certain.
        regions = [region(label, score=doubt.mistake.suspicion) for label, doubt in changed]
        regions += [region(label, score=1) for label in labels if label not in suspects]
        return {"model_version": version, "score": doubts[0].mistake.suspicion, "result": regions}

    doubts, labels = review.doubts[image], review.labels_beside_doubts(image)
    suspects = {doubt.label for doubt in doubts}
    marks = [(mark, colour, doubt) for doubt in doubts for mark, colour in _marks(doubt)]
    colours = {mark.name: colour for mark, colour, _ in marks}
    return {
        "meta": _STAMP,
        # Unless told otherwise, Label Studio ranks an imported annotation above the reviewer's own.
        "annotations": [{"ground_truth": False, "result": list(map(region, labels))}],
        "predictions": [
            prediction("boxscore doubts", [(mark, doubt) for mark, _, doubt in marks]),
            prediction("boxscore fixes", [(_fixed(doubt), doubt) for doubt in doubts]),
        ],
        "data": {
            "image": address,
            "suspicion": round(doubts[0].mistake.suspicion, 4),
            "fixes": "\n".join(doubt.note for doubt in doubts),
            "classes": [
                *({"value": name, "background": _UNDOUBTED} for name in classes if name not in colours),
                *({"value": name, "background": colour} for name, colour in colours.items()),
            ],
        },
    }


def _marks(doubt: Doubt) -> Iterator[tuple[Label, str]]:
    """Yield the suspect and the proposal under names that say so, each with its colour."""
    if doubt.label:
        instead = "" if doubt.proposal else f", proposed: {doubt.proposed_class}"
        yield replace(doubt.label, name=f"suspect: {doubt.label.name}{instead}"), SUSPECT_COLOUR
    if doubt.proposal:
        yield Label(f"proposed: {doubt.proposed_class}", doubt.proposal), PROPOSAL_COLOUR


def _fixed(doubt: Doubt) -> Label:
    if doubt.label is None:
        assert doubt.proposal is not None
        return Label(doubt.proposed_class, doubt.proposal)
    return replace(doubt.label, name=doubt.proposed_class, shape=doubt.proposal or doubt.label.shape)


def _region(label: Label, width: int, height: int) -> Record:
    shape, percent = label.shape, np.array([100 / width, 100 / height])
    value: Record
    if len(shape.rings) == 1:
        control, kind = "polygon", "polygonlabels"
        value = {"points": (np.reshape(shape.rings[0], (-1, 2)) * percent).tolist(), "closed": True}
    elif shape.runs:  # A polygon in several parts would be several objects.
        control, kind = "brush", "brushlabels"
        value = {"format": "rle", "rle": _brush(shape, width, height)}
    else:
        control, kind = "label", "rectanglelabels"
        (left, top), (right, bottom) = (np.reshape(shape.box, (2, 2)) * percent).tolist()
        value = {"x": left, "y": top, "width": right - left, "height": bottom - top, "rotation": 0}
    return {
        "type": kind,
        "from_name": control,
        "to_name": "image",
        "original_width": width,
        "original_height": height,
        "image_rotation": 0,
        "value": value | {kind: [label.name]},
        **({"meta": {"text": [", ".join(label.flags)]}} if label.flags else {}),
    }


def _brush(shape: Shape, width: int, height: int) -> list[int]:
    """Pack a mask as `from_brush` reads it: bytes of RGBA, in blocks that each repeat one value."""
    values = 4 * width * height
    if values >= 1 << 32:
        raise InputError(f"Label Studio holds no mask of {width} x {height} pixels. Review it in CVAT.")
    # The count, 8 bits a value, and 3, 4, 8 or 16 bits a length. Only the last kind of length is used.
    bits = [f"{values:032b}{7:05b}{2:04b}{3:04b}{7:04b}{15:04b}"]
    ends = np.append(4 * shape.flips_along_rows(0, 0, width, height), values)
    for run, length in enumerate(np.diff(ends, prepend=0).tolist()):
        for done in range(0, length, _LONGEST_BLOCK):
            bits.append(f"111{min(length - done, _LONGEST_BLOCK) - 1:016b}{255 * (run % 2):08b}")
    text = "".join(bits)
    text += "0" * (-len(text) % 8)
    return list(int(text, 2).to_bytes(len(text) // 8))
