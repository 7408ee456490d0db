"""From a protocol's name and the user's settings to a `Protocol`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Annotated, Any, TypedDict, Unpack

from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy
from boxscore._util.options import Option, checked
from boxscore.protocols.benchmarks import for_shapes, named
from boxscore.protocols.rules import AreaRange, Protocol, UnknownImages
from boxscore.protocols.shapes import IouType


class Settings(TypedDict, total=False):
    """Changes to a protocol. `None` leaves a rule as the benchmark has it."""

    iou_type: Annotated[IouType | None, Option("The shapes to compare.", "TYPE")]
    iou: Annotated[float | Iterable[float] | None, Option("One IoU threshold or several.", "T")]
    class_iou: Annotated[
        Mapping[str, float] | None, Option("A threshold of its own for each named class.", "CLASS=T")
    ]
    ignore: Annotated[str | Iterable[str] | None, Option("Classes to leave out.", "CLASS")]
    max_dets: Annotated[
        int | Iterable[int] | None, Option("Caps on detections. AP uses the largest.", "N,...")
    ]
    area_ranges: Annotated[
        Mapping[str, tuple[float, float]] | None,
        Option("Named ranges of square pixels, in place of small, medium and large.", "NAME=LOW:HIGH"),
    ]
    class_agnostic: Annotated[bool | None, Option("Score all classes as one.")]
    keypoint_sigmas: Annotated[Iterable[float] | None, Option("One OKS sigma for each keypoint.", "S,...")]
    recall_grid: Annotated[
        Iterable[float] | None, Option("The recalls at which precision is sampled.", "R,...")
    ]
    unknown_images: Annotated[
        UnknownImages | None, Option("What to do with detections on images that the truth lacks.", "RULE")
    ]


def configure(protocol: str | Protocol, **settings: Unpack[Settings]) -> Protocol:
    """Return the protocol with the settings applied."""
    given = checked(Settings, settings)
    base = protocol if isinstance(protocol, Protocol) else named(protocol)
    base = for_shapes(base, given.pop("iou_type", None))

    _refuse_idle(given, base)
    for name in "iou", "max_dets", "keypoint_sigmas", "recall_grid":
        if name in given:
            given[name] = _numbers(name, given[name])
    if given.get("keypoint_sigmas") == ():
        raise InputError(Remedy("keypoint_sigmas", sentence="{} needs one positive sigma for each keypoint."))
    if "iou" in given:
        given["iou_thresholds"] = tuple(dict.fromkeys(given.pop("iou")))
    if "max_dets" in given:
        given["max_dets"] = tuple(sorted(set(given["max_dets"])))
        # Where the benchmark caps whole images, that is the cap the user means.
        if base.max_dets_per_image is not None:
            if len(given["max_dets"]) != 1:
                raise InputError(
                    f"{base.name} has one cap for a whole image, so give one number for max_dets."
                )
            (given["max_dets_per_image"],) = given.pop("max_dets")
    if "class_iou" in given:
        if not isinstance(given["class_iou"], Mapping):
            raise InputError("`class_iou` must map each class's name to its threshold.")
        given["class_iou"] = tuple((str(name), iou) for name, iou in given["class_iou"].items())
    if "ignore" in given:
        given["ignored_classes"] = tuple(map(str, one_or_several(given.pop("ignore"))))
    if "area_ranges" in given:
        given["area_ranges"] = _area_ranges(given["area_ranges"], base)
    return replace(base, **given) if given else base


def _refuse_idle(given: Mapping[str, Any], base: Protocol) -> None:
    """Refuse a setting that the protocol has no use for."""
    if "keypoint_sigmas" in given and not base.shape.has_sigmas:
        raise InputError(
            Remedy("keypoint_sigmas", sentence="{} is for poses."),
            Remedy("iou_type", "keypoints", "Leave it out, or pass {}."),
        )
    if "area_ranges" in given and base.subsets:
        raise InputError(
            f"{base.name} has subsets of its own.", Remedy("area_ranges", sentence="Leave out {}.")
        )
    if "max_dets" in given and any(subset.first_detections for subset in base.subsets.values()):
        raise InputError(f"{base.name} has caps of its own.", Remedy("max_dets", sentence="Leave out {}."))
    if "recall_grid" in given and not base.recall_grid:
        raise InputError(
            f"{base.name} takes the area under the whole curve.",
            Remedy("recall_grid", sentence="Leave out {}."),
        )


def one_or_several(given: Any) -> list[Any]:
    """Return an option's value, or its values, as a list of Python's own. Text is one value."""
    given = given.tolist() if hasattr(given, "tolist") else given
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return [value.item() if hasattr(value, "item") else value for value in several]


def _numbers(name: str, given: Any) -> tuple[Any, ...]:
    values = tuple(one_or_several(given))
    if not all(isinstance(value, Real) for value in values):
        raise InputError(f"`{name}` must be a number or a list of numbers, not {given!r:.60}.")
    return values


def _area_ranges(given: Mapping[str, tuple[float, float]], base: Protocol) -> tuple[AreaRange, ...]:
    try:
        ranges = {
            str(name): AreaRange(str(name), float(low), float(high)) for name, (low, high) in given.items()
        }
    except (AttributeError, TypeError, ValueError):
        raise InputError("`area_ranges` must map each name to its lowest and highest area.") from None
    everything = base.area_ranges[0]
    return (ranges.pop(everything.name, everything), *ranges.values())
