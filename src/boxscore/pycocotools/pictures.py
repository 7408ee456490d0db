"""Showing annotations with Matplotlib, and fetching a dataset's pictures."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.request import urlretrieve

import numpy as np

from boxscore._util.errors import InputError
from boxscore._util.files import replacing
from boxscore._util.wording import printable
from boxscore.pycocotools.annotations import Record


def show(coco: Any, annotations: Iterable[Record], with_boxes: bool) -> None:
    for number, annotation in enumerate(annotations):
        if "caption" in annotation:
            print(printable(annotation["caption"]))
            continue
        axes = import_module("matplotlib.pyplot").gca()
        if axes.images:
            axes.set_autoscale_on(False)
        colour = f"C{number}"
        if segmentation := annotation.get("segmentation"):
            _show_mask(
                axes, segmentation if isinstance(segmentation, list) else coco.annToMask(annotation), colour
            )
        if "keypoints" in annotation:
            skeleton = coco.cats[annotation["category_id"]].get("skeleton", ())
            _show_pose(axes, np.reshape(annotation["keypoints"], (-1, 3)), skeleton, colour)
        if with_boxes:
            x, y, width, height = annotation["bbox"]
            xs, ys = [x, x + width, x + width, x], [y, y, y + height, y + height]
            axes.fill(xs, ys, fill=False, edgecolor=colour, linewidth=2)


def _show_mask(axes: Any, shape: Any, colour: str) -> None:
    tint = import_module("matplotlib.colors").to_rgba(colour, 0.4)
    if isinstance(shape, np.ndarray):
        axes.imshow(shape[..., None] * np.array(tint))
        return
    for ring in shape:
        axes.fill(ring[0::2], ring[1::2], facecolor=tint, edgecolor=colour, linewidth=2)


def _show_pose(axes: Any, points: Any, skeleton: Iterable[Any], colour: str) -> None:
    for limb in skeleton:
        ends = points[np.subtract(limb, 1)]
        if (ends[:, 2] > 0).all():
            axes.plot(ends[:, 0], ends[:, 1], color=colour, linewidth=3)
    x, y, visibility = points[points[:, 2] > 0].T
    axes.scatter(x, y, color=colour, edgecolors=[colour if seen > 1 else "black" for seen in visibility])


def download(images: Iterable[Record], folder: Path) -> None:
    for image in images:
        target, address = folder / image["file_name"], image["coco_url"]
        if not target.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"Image {image['id']!r}: its file name {image['file_name']!r} leaves {folder}.")
        if not address.startswith(("http://", "https://")):
            raise InputError(f"Image {image['id']!r}: its `coco_url` {address!r} is no web address.")
        if not target.exists():
            with replacing(target) as scratch:
                urlretrieve(address, scratch)
