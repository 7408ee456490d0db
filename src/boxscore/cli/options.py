"""The arguments and flags that several commands share. Their names are the API's keyword options."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_args

import click
import numpy as np
from click.core import ParameterSource

from boxscore.formats import FORMATS
from boxscore.protocols.benchmarks import PROTOCOLS
from boxscore.protocols.rules import MAX_THRESHOLDS, IouType
from boxscore.tables.shapes import BOX_LAYOUTS

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)


def parsed_by(
    parse: Callable[[Any], Any], example: str
) -> Callable[[click.Context, click.Parameter, Any], Any]:
    """Make a callback that parses a flag's value, and shows an example if it cannot."""

    def callback(context: click.Context, parameter: click.Parameter, value: Any) -> Any:
        try:
            return None if value in (None, ()) else parse(value)
        except (ValueError, ArithmeticError):
            raise click.BadParameter(f"expected something like {example}.") from None

    return callback


def any_given(*names: str) -> bool:
    """Tell whether the command line sets one of these options, if only to its default."""
    context = click.get_current_context()
    return any(context.get_parameter_source(name) is ParameterSource.COMMANDLINE for name in names)


def share(text: str) -> float:
    """Read a number from 0 to 1, or a percentage with its sign."""
    value = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    if not 0 <= value <= 1:
        raise ValueError
    return value


def _thresholds(text: str) -> list[float]:
    if ":" not in text:
        return [float(part) for part in text.split(",")]
    parts = [float(part) for part in text.split(":")]
    first, step, last = parts if len(parts) != 2 else (parts[0], 0.05, parts[1])
    steps = (last - first) / step
    if not (0 <= steps < MAX_THRESHOLDS and math.isclose(steps, round(steps), abs_tol=1e-6)):
        raise ValueError
    thresholds: list[float] = np.linspace(first, last, round(steps) + 1).tolist()
    return thresholds


def _assignments(parse: Callable[[str], Any]) -> Callable[[tuple[str, ...]], dict[str, Any]]:
    return lambda texts: {name: parse(value) for name, value in (text.rsplit("=", 1) for text in texts)}


def _range(text: str) -> tuple[float, float]:
    low, high = text.split(":")
    return float(low or 0), float(high or "inf")


def _together(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


truth_and_detections = _together(
    click.argument("truth", metavar="GT", type=PATH), click.argument("detections", metavar="DT", type=PATH)
)

json_flag = click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")

protocol_flag = click.option(
    "--protocol",
    type=click.Choice(list(PROTOCOLS)),
    default="coco",
    metavar="NAME",
    help=f"Whose rules to score by: {', '.join(PROTOCOLS)}. The default is coco.",
)

iou_type_flag = click.option(
    "--iou-type", type=click.Choice(get_args(IouType)), help="The shapes to compare."
)

iou_flag = click.option(
    "--iou",
    metavar="T",
    callback=parsed_by(_thresholds, "0.5, or 0.5,0.75, or 0.5:0.05:0.95 (first:step:last)"),
    help="IoU thresholds: 0.5, or 0.5,0.75, or 0.5:0.05:0.95.",
)

setting_flags = _together(
    iou_type_flag,
    iou_flag,
    click.option(
        "--class-iou",
        metavar="CLASS=T",
        multiple=True,
        callback=parsed_by(_assignments(float), "car=0.7"),
        help="A class's own threshold. Repeatable.",
    ),
    click.option(
        "--ignore",
        metavar="CLASS",
        multiple=True,
        callback=parsed_by(tuple, "car"),
        help="Leave a class out. Repeatable.",
    ),
    click.option(
        "--max-dets",
        metavar="N,...",
        callback=parsed_by(lambda text: [int(part) for part in text.split(",")], "1,10,100"),
        help="Caps on detections; AP uses the largest.",
    ),
    click.option(
        "--area",
        "area_ranges",
        metavar="NAME=LOW:HIGH",
        multiple=True,
        callback=parsed_by(_assignments(_range), "tiny=0:256"),
        help="An area range in square pixels, in place of small, medium and large. Repeatable.",
    ),
    click.option("--class-agnostic", is_flag=True, default=None, help="Score all classes as one."),
    click.option(
        "--keypoint-sigmas",
        metavar="S,...",
        callback=parsed_by(lambda text: [float(part) for part in text.split(",")], "0.026,0.025,0.035"),
        help="One OKS sigma for each keypoint.",
    ),
)

unknown_images_flag = click.option(
    "--unknown-images",
    type=click.Choice(["drop", "background"]),
    help="What to do with detections on images that the truth lacks.",
)

reading_flags = _together(
    click.option(
        "--gt-format",
        type=click.Choice(list(FORMATS)),
        metavar="NAME",
        help=f"The truth's format, if it is not recognised: {', '.join(FORMATS)}.",
    ),
    click.option(
        "--dt-format", type=click.Choice(list(FORMATS)), metavar="NAME", help="The detections' format."
    ),
    click.option(
        "--gt-boxes",
        type=click.Choice(BOX_LAYOUTS),
        metavar="LAYOUT",
        help="The truth's box layout: xyxy, xywh or cxcywh; add n for normalised.",
    ),
    click.option(
        "--dt-boxes", type=click.Choice(BOX_LAYOUTS), metavar="LAYOUT", help="The detections' box layout."
    ),
    click.option("--names", type=PATH, metavar="FILE", help="Names for numbered classes."),
    click.option(
        "--dt-names", type=PATH, metavar="FILE", help="The same, where the detections number them otherwise."
    ),
    click.option(
        "--class-map",
        metavar="MAP",
        help="From detected to true classes: +1, -1, coco80-91, coco91-80, positions, 0=cat,1=dog or a file.",
    ),
    click.option(
        "--pair-images",
        type=click.Choice(["id", "name"]),
        help="Pair images by their ids or their file names.",
    ),
    click.option("--images", type=PATH, metavar="DIR", help="The folder of pictures."),
    click.option("--image-list", type=PATH, metavar="FILE", help="Score only these images, one a line."),
    click.option("--image-labels", type=PATH, metavar="FILE", help="Open Images' image-level labels."),
    click.option("--hierarchy", type=PATH, metavar="FILE", help="Open Images' class hierarchy."),
    click.option("--blacklist", type=PATH, metavar="FILE", help="ImageNet's blacklist."),
)

bootstrap_flags = _together(
    click.option(
        "--resamples", default=1000, metavar="N", help="Resamples for intervals. The default is 1000."
    ),
    click.option(
        "--confidence",
        default="0.95",
        metavar="X",
        callback=parsed_by(share, "0.9 or 90%"),
        help="The intervals' level. The default is 95%.",
    ),
    click.option("--seed", default=0, metavar="N", help="The resampling's seed. The default is 0."),
)

evaluation_flags = _together(protocol_flag, setting_flags, reading_flags, unknown_images_flag)
"""Everything that `evaluate` takes."""
