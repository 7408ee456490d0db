"""What a loop or `evaluate` is given for one side, as the plain list of dicts that `read_batch` takes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any

from boxscore._util.errors import InputError
from boxscore._util.messages import Remedy
from boxscore._util.wording import format_list
from boxscore.formats.batches.frameworks import (
    CLASS_NAMES,
    Fields,
    fields_of,
    has_own_layout,
    in_pixels,
    is_detr_target,
    is_sample,
    size_of,
)
from boxscore.protocols.shapes import Shape
from boxscore.tables.catalogues import Key
from boxscore.tables.keys import as_key
from boxscore.tables.naming import loose_name

LABELS_OF_TEXT = -(1 << 62)
"""Labels up to this one stand for text."""


def are_plain(given: object) -> bool:
    """Whether a side is a list of torchvision's dicts already."""
    if not isinstance(given, list | tuple):
        return False
    for sample in given:
        if type(sample) is not dict or (labels := sample.get("labels")) is None or _are_texts(labels):
            return False
    return True


def _are_texts(labels: Any) -> bool:
    if isinstance(labels, list | tuple):
        return bool(labels) and isinstance(labels[0], str)
    return (
        getattr(getattr(labels, "dtype", None), "kind", "") in ("U", "O", "T")
        and labels.ndim == 1
        and _are_texts(labels[:1].tolist())
    )


def samples_of(given: Any, name: str, shape: Shape, layout: str | None, option: str) -> list[Fields]:
    """`layout` is what the user has said of this side's boxes, by that `option`."""
    is_one_image = is_sample(given) or (isinstance(given, Mapping) and "labels" in given)
    if is_one_image or isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"`{name}` must be a list with one dict for each image, not {given!r:.60}.")
    samples = []
    for key, sample in given.items() if isinstance(given, Mapping) else enumerate(given):
        if layout not in (None, "xyxy") and has_own_layout(sample) and len(sample):
            raise InputError(
                f"{name}[{key!r}] holds corners in pixels, so it cannot be read as {layout}.",
                Remedy(option, "xyxy", "Pass {} for this side."),
            )
        fields = fields_of(sample, f"{name}[{key!r}]", shape)
        is_detr = layout is None and is_detr_target(sample)
        if is_detr or (layout or "").endswith("n"):
            fields.pop("area", None)  # Beside fractions, it is one too, or is that of a resized picture.
        if is_detr and (size := size_of(fields)) is not None:
            fields = in_pixels(fields, "cxcywh", size, as_corners=True)
        samples.append(fields | {"image_id": _key_of(key)} if isinstance(given, Mapping) else fields)
    return samples


def _key_of(key: Any) -> Any:
    return str(key) if hasattr(key, "__fspath__") else key


def in_order_of(targets: Sequence[Fields], preds: Sequence[Fields]) -> list[Fields]:
    """Line up predictions that were given by image. An image without an entry has no detections."""
    ids = [_id_of(each) for each in targets]
    if None in ids:
        return list(preds)
    by_id = {_id_of(each): each for each in preds}
    if strays := by_id.keys() - set(ids):
        raise InputError(
            f"`preds` has images that `targets` lacks: {format_list(strays)}. Give both for the same images."
        )
    return [by_id.get(key, {"labels": [], "scores": []}) | {"image_id": key} for key in ids]


def _id_of(fields: Fields) -> Key | None:
    value = fields.get("image_id")
    value = value.tolist() if value is not None and hasattr(value, "tolist") else value
    return as_key(value[0] if isinstance(value, list) and len(value) == 1 else value)


def refuse_other_numbering(preds: Sequence[Fields], targets: Sequence[Fields]) -> None:
    """Labels pair by number in a loop without `names`, which is wrong if the samples name them otherwise."""
    found, true = (
        {label: name for each in side for label, name in each.get(CLASS_NAMES, {}).items()}
        for side in (preds, targets)
    )
    for label in sorted(found.keys() & true.keys()):
        if loose_name(found[label]) != loose_name(true[label]):
            raise InputError(
                f"Label {label} is {found[label]!r} in `preds`, but {true[label]!r} in `targets`. "
                "List the classes with `names`, so that they pair by name."
            )


def scaled(samples: Sequence[Fields], others: Sequence[Fields], name: str, layout: str) -> list[Fields]:
    """Bring one side's fractions to pixels, by the sizes that either side states."""
    in_units = []
    for index, (fields, other) in enumerate(zip(samples, [*others, *[{}] * len(samples)], strict=False)):
        size = size_of(other) if (own := size_of(fields)) is None else own
        if size is None and len(fields.get("labels", ())):
            raise InputError(
                f"{name}[{index}] is in fractions of the image ({layout}), and the other side in pixels. "
                "Give each target its `orig_size`, as (height, width)."
            )
        in_units.append(fields if size is None else in_pixels(fields, layout, size))
    return in_units


@dataclass
class Vocabulary:
    """Turns labels of text into numbers. One that has no number gets a hash, the same in every process."""

    names: Mapping[Key, str]
    texts: dict[Key, str] = field(default_factory=dict)
    """The text that each hash stands for."""

    def __post_init__(self) -> None:
        self._labels: dict[Key, Key] = {name: key for key, name in self.names.items()}
        self._loosely = {loose_name(name): key for key, name in self.names.items()}

    def label_of(self, text: Any) -> Key:
        if (label := self._labels.get(text)) is None:
            if (label := self._loosely.get(loose_name(str(text)))) is None:
                digest = blake2b(str(text).encode(errors="surrogatepass"), digest_size=7).digest()
                self.texts[label := LABELS_OF_TEXT - int.from_bytes(digest)] = str(text)
            self._labels[text] = label
        return label

    def numbered(self, samples: Sequence[Fields]) -> list[Fields]:
        """A sample's own names for its labels count where there are `names` to find them in."""
        return [self._numbered(fields) for fields in samples]

    def _numbered(self, given: Fields) -> Fields:
        fields = {name: value for name, value in given.items() if name != CLASS_NAMES}
        labels: Any = fields.get("labels")
        if self.names and (own_names := given.get(CLASS_NAMES)) and hasattr(labels, "tolist"):
            labels = [own_names.get(label, str(label)) for label in labels.tolist()]
        return fields | {"labels": list(map(self.label_of, labels))} if _are_texts(labels) else fields
