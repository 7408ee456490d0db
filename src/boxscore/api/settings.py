"""From a protocol's name and the user's settings to a `Protocol`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, TypedDict, Unpack

from boxscore.data.errors import InputError
from boxscore.protocols import AreaRange, IouType, Protocol, for_shapes, named


class Settings(TypedDict, total=False):
    """Changes to a protocol. `None` leaves a rule as the benchmark has it."""

    iou_type: IouType | None
    iou: float | Iterable[float] | None
    class_iou: Mapping[str, float] | None
    ignore: str | Iterable[str] | None
    max_dets: int | Iterable[int] | None
    area_ranges: Mapping[str, tuple[float, float]] | None
    class_agnostic: bool | None
    keypoint_sigmas: Iterable[float] | None
    recall_grid: Iterable[float] | None
    unknown_images: str | None


def configure(protocol: str | Protocol, **settings: Unpack[Settings]) -> Protocol:
    """Return the protocol with the settings applied."""
    given: dict[str, Any] = {name: value for name, value in settings.items() if value is not None}
    if unknown := settings.keys() - Settings.__annotations__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    base = protocol if isinstance(protocol, Protocol) else named(protocol)
    base = for_shapes(base, given.pop("iou_type", None))

    for name in "iou", "max_dets", "keypoint_sigmas", "recall_grid":
        if name in given:
            given[name] = _numbers(name, given[name])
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
        given["ignored_classes"] = tuple(map(str, _one_or_several(given.pop("ignore"))))
    if "area_ranges" in given:
        given["area_ranges"] = _area_ranges(given["area_ranges"], base)
    return replace(base, **given) if given else base


def _one_or_several(given: Any) -> list[Any]:
    given = given.tolist() if hasattr(given, "tolist") else given
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return [value.item() if hasattr(value, "item") else value for value in several]


def _numbers(name: str, given: Any) -> tuple[Any, ...]:
    values = tuple(_one_or_several(given))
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
