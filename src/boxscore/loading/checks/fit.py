"""Whether the truth and a protocol suit each other."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from boxscore._util.arrays import Bools
from boxscore._util.messages import Remedy, either
from boxscore._util.wording import counted, format_list
from boxscore.loading.checks.problems import Problem, fault, remark
from boxscore.loading.non_objects import names_regions
from boxscore.protocols.rules import Protocol
from boxscore.tables.catalogues import Presence
from boxscore.tables.objects import Truth
from boxscore.tables.scaling import GIVE_PICTURES, is_normalised


def protocol_problems(truth: Truth, protocol: Protocol) -> Iterator[Problem]:
    """Check truth that has been paired, and so is in pixels if any side gave the images' sizes."""
    if is_normalised(truth) and protocol.needs_pixels:
        yield fault(
            f"{truth.source.name}: the boxes are normalised, but {protocol.name} measures "
            f"{protocol.iou_type} overlap in pixels.",
            GIVE_PICTURES,
        )
    yield from truth_problems(truth, protocol)


def truth_problems(truth: Truth, protocol: Protocol) -> Iterator[Problem]:
    """Remark on what the truth holds and the protocol passes over, and the reverse."""
    name = truth.source.name
    yield from _image_label_problems(truth, protocol)
    if not protocol.class_agnostic:
        yield from _twin_classes(truth)
    has_sizes = any(area.low > 0 or area.high < np.inf for area in protocol.area_ranges[1:])
    if has_sizes and len(truth) > 1 and truth.area is not None and not truth.area.any():
        yield remark(
            f"{name}: every `area` is 0, so all objects count as the smallest size. "
            "Remove the field, and the shapes' own areas are used."
        )
    yield from flag_problems(
        {flag: int(flags.sum()) for flag, flags in idle_flags(truth, protocol).items()}, protocol
    )
    if truth.source.format == "dota" and protocol.shape.is_box:
        yield remark(
            f"{name} holds oriented boxes, but {protocol.name} compares the upright boxes around them.",
            Remedy("protocol", "dota", "For DOTA's number pass {}."),
            Remedy("iou_type", "obb", "To compare oriented boxes pass {}."),
        )
    if "painted-regions" in protocol.preparation and not _may_hold_regions(truth):
        yield remark(
            f"{name} has no class called `ignored region`, so {protocol.name} removes nothing, and every "
            "numbered class is scored. For the benchmark's number, give its own annotations."
        )
    if not len(truth):
        yield no_objects(name)


def _may_hold_regions(truth: Truth) -> bool:
    return truth.region is not None or any(map(names_regions, truth.classes.all_names()))


def no_objects(name: str) -> Problem:
    return remark(f"{name} holds no objects to find, so every score is undefined.")


def idle_flags(truth: Truth, protocol: Protocol) -> dict[str, Bools]:
    """Return the flags that the protocol takes no notice of."""
    flags = {"iscrowd": truth.crowd, "difficult": truth.difficult, "ignore": truth.ignore}
    honoured = protocol.crowds != "ordinary", protocol.honours_difficult, protocol.honours_ignore
    idle, set_aside = {}, np.zeros(len(truth), np.bool_)
    for (name, flagged), is_honoured in zip(flags.items(), honoured, strict=True):
        if flagged is not None and is_honoured:
            set_aside |= flagged
        elif flagged is not None:
            idle[name] = flagged
    # Exporters often repeat one flag in another, and such an object is set aside anyway.
    return {name: flagged & ~set_aside for name, flagged in idle.items()}


def flag_problems(counts: Mapping[str, int], protocol: Protocol) -> Iterator[Problem]:
    for name, count in counts.items():
        if count:
            yield remark(
                f"The `{name}` flag, set on {counted(count, 'object')}, plays no part under "
                f"{protocol.name}: flagged objects count like any other."
            )


def no_image_labels(name: str, protocol: Protocol, advice: str | Remedy) -> Problem:
    return remark(
        f"{name} does not say which classes are absent from an image, so {protocol.name} ignores every "
        "detection of a class that has no object in its image, which raises AP.",
        advice,
    )


def _twin_classes(truth: Truth) -> Iterator[Problem]:
    """Find classes that differ only in case. Single letters may well be meant so."""
    names = truth.classes.all_names()
    if len(set(map(str.casefold, names))) == len(names):
        return
    spellings = defaultdict(set)
    for label in np.unique(truth.label).tolist():
        spellings[names[label].casefold()].add(names[label])
    if twins := [
        " and ".join(sorted(alike)) for name, alike in spellings.items() if len(alike) > 1 < len(name)
    ]:
        yield remark(
            f"{truth.source.name} has classes that differ only in case ({format_list(twins)}), and each has "
            "an AP of its own. If they are one class, spell it one way.",
        )


def _image_label_problems(truth: Truth, protocol: Protocol) -> Iterator[Problem]:
    name, labels = truth.source.name, truth.image_labels
    verified = labels is not None and (labels.presence != Presence.BLACKLISTED).any()
    is_lvis = labels is not None and truth.source.format == "coco" and truth.classes.frequencies
    expects_lvis = any(metric.frequency for metric in protocol.metrics)
    if is_lvis and not expects_lvis:
        yield remark(
            f"{name} is LVIS truth, which labels only some classes in each image, and {protocol.name} does "
            "not give LVIS's number.",
            Remedy("protocol", "lvis"),
        )
    elif verified and not protocol.verified_labels_only:
        yield remark(
            f"{name} says which classes were verified in each image, but {protocol.name} counts detections "
            "of the others as false positives too.",
            *either("protocol", ["lvis", "openimages"]),
        )
    elif protocol.verified_labels_only and not verified and not is_lvis and len(truth):
        give = Remedy("image_labels", sentence="Give them with {}.")
        yield no_image_labels(
            name, protocol, "LVIS lists them as `neg_category_ids`." if expects_lvis else give
        )
