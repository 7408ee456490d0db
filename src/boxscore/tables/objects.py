"""`Truth` and `Detections`: frozen tables with one row for each object."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from boxscore._util.arrays import Bools, Floats, Indices, Offsets, Rows
from boxscore._util.errors import InputError
from boxscore._util.wording import counted, in_memory
from boxscore.tables.attributes import NO_ATTRIBUTES, Attribute, Attributes, attributes_of
from boxscore.tables.catalogues import Classes, ImageLabels, Images, Key
from boxscore.tables.keys import number_keys
from boxscore.tables.masks import encode_dense
from boxscore.tables.schema import Column, column, filled
from boxscore.tables.shapes import Boxes, BoxLayout, Masks
from boxscore.tables.source import Source

Side = Literal["truth", "detections"]
ClassNames = Sequence[str] | Mapping[int, str]
_COLUMN_TYPES = np.ndarray, Boxes, Masks
# Kernels number rows in 32 bits.
MAX_ROWS = 2**31 - 1


def check_row_count(name: object, rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{name} has {rows:,} rows, but a table holds {MAX_ROWS:,} at most. Split it.")


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Table:
    """What true and detected objects have in common. A column that the source lacks is `None`."""

    side: ClassVar[Side]
    source: Source
    images: Images
    classes: Classes
    image: Indices
    """Each row's position in `images`."""
    label: Indices
    """Each row's position in `classes`."""
    boxes: Boxes | None = None
    masks: Masks | None = None
    keypoints: Floats | None = None
    """(n, k, 3) x, y and visibility. Detections that were read only to be scored may have just x and y."""
    quads: Floats | None = None
    """(n, 4, 2) corners of oriented boxes."""
    area: Floats | None = None
    """The area in pixels that places a row in the area ranges; NaN where the shape's own does."""
    attributes: Attributes = NO_ATTRIBUTES
    """The source's other scalar fields. `images` and `classes` have attributes of their own."""
    source_rows: Indices | None = None
    """Each row's position as it was read, once rows have been dropped or moved."""
    as_read: "Table | None" = None
    """The table with all its rows, likewise."""

    def __post_init__(self) -> None:
        check_row_count(self.source.name, len(self))
        for name, values in self.columns().items():
            if len(values) != len(self):
                raise InputError(
                    f"{self.source.name}: {len(values)} values of {name} for {len(self)} objects."
                )
        # Kernels index with these two unchecked.
        for numbers, catalogue in (self.image, self.images), (self.label, self.classes):
            if len(numbers) and numbers.view(np.uint32).max() >= len(catalogue):
                raise InputError(f"{self.source.name}: a row refers to an image or class that is not listed.")

    def __len__(self) -> int:
        return len(self.image)

    def __repr__(self) -> str:
        counts = map(counted, (len(self), len(self.images), len(self.classes)), ("row", "image", "class"))
        origin = "arrays" if self.source.format == "arrays" else self.source.name
        return f"<{type(self).__name__} from {origin}: {', '.join(counts)}>"

    def columns(self) -> dict[str, Any]:
        """Return, by name, the fields that hold one entry a row."""
        return {name: value for name, value in vars(self).items() if isinstance(value, _COLUMN_TYPES)}

    def take(self, rows: ArrayLike) -> Self:
        """Return some rows, given by their positions or by a flag for each row.

        The catalogues of images and classes stay whole, and the rows remember where they came from.
        """
        chosen = self._positions(rows)
        taken = {name: values[chosen] for name, values in self.columns().items()}
        positions = chosen.astype(np.int32)
        taken.setdefault("source_rows", positions)
        return replace(
            self,
            **taken,
            attributes=self.attributes.take(positions),
            as_read=self if self.as_read is None else self.as_read,
        )

    def _positions(self, given: ArrayLike) -> Rows:
        rows = np.asarray(given)
        if rows.dtype == np.bool_ and rows.shape == (len(self),):
            return np.flatnonzero(rows)
        if rows.shape == (0,):
            return rows.astype(np.intp)
        if (
            rows.dtype.kind not in "iu"
            or rows.ndim != 1
            or not -len(self) <= rows.min() <= rows.max() < len(self)
        ):
            raise InputError(f"`take` needs {len(self):,} flags, or positions below that, not {given!r:.60}.")
        return rows if rows.min() >= 0 else rows.astype(np.intp) % len(self)

    def assuming(self, note: str) -> Self:
        """Return the table with a note on how it was read, which the output will state."""
        return replace(self, source=replace(self.source, assumptions=(*self.source.assumptions, note)))

    def warning(self, note: str) -> Self:
        return replace(self, source=replace(self.source, warnings=(*self.source.warnings, note)))

    def all_attributes(self) -> Attributes:
        """Return for each row the attributes of its class, its image and its own, which prevail."""
        return (
            self.classes.attributes.take(self.label)
            | self.images.attributes.take(self.image)
            | self.attributes
        )

    @property
    def rows_read(self) -> int:
        return len(self if self.as_read is None else self.as_read)

    def image_counts(self) -> Offsets:
        """Return how many objects each image has."""
        return np.bincount(self.image, minlength=len(self.images))

    def class_counts(self) -> Offsets:
        """Return how many objects each class has."""
        return np.bincount(self.label, minlength=len(self.classes))

    def rows_as_read(self, rows: Rows | None = None) -> Rows:
        """Return the position in the source of all rows, or of the given ones."""
        if rows is None:
            return np.arange(len(self), dtype=np.int32) if self.source_rows is None else self.source_rows
        return rows if self.source_rows is None else self.source_rows[rows]

    def where(self, row: int) -> str:
        """Describe where a row stands in the source."""
        return self.source.where(row if self.source_rows is None else int(self.source_rows[row]))


AnyTable = TypeVar("AnyTable", bound=Table)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Truth(Table):
    """The objects that are really there. `images` lists every image, with or without objects."""

    side = "truth"
    area: Floats | None = column(Column("area", "number", "stated areas"))
    crowd: Bools | None = column(Column("iscrowd", "flag", "crowd flags", ("crowd", "isgroupof")))
    difficult: Bools | None = column(Column("difficult", "flag", "difficult flags", ("isdifficult",)))
    ignore: Bools | None = column(Column("ignore", "flag", "ignore flags"))
    region: Bools | None = column(Column("ignore_region", "flag", "ignore regions"))
    """No object, but a region in which a detection of any class is not held against the detector."""
    keypoint_counts: Floats | None = column(Column("num_keypoints", "number", "counts of keypoints"))
    keypoint_sigmas: tuple[float, ...] = ()
    """The OKS sigmas that the dataset states for its skeleton."""
    states_visibility: bool = True
    """If not, the source has two numbers a keypoint, and the reader made up the third."""
    image_labels: ImageLabels | None = None
    other_images: Images | None = None
    """The images of the source that were not chosen. Detections on them are left out, too."""

    def labelled_points(self) -> Floats:
        """Return how many keypoints each object has: as stated, or else as many as are labelled."""
        found = np.zeros(len(self)) if self.keypoints is None else (self.keypoints[:, :, 2] > 0).sum(axis=1)
        stated = np.full(len(self), np.nan) if self.keypoint_counts is None else self.keypoint_counts
        return np.where(np.isnan(stated), found, stated)

    @classmethod
    def from_arrays(
        cls,
        *,
        images: ArrayLike,
        labels: ArrayLike,
        boxes: ArrayLike | None = None,
        masks: ArrayLike | Sequence[ArrayLike] | Masks | None = None,
        keypoints: ArrayLike | None = None,
        quads: ArrayLike | None = None,
        layout: BoxLayout = "xyxy",
        crowd: ArrayLike | None = None,
        difficult: ArrayLike | None = None,
        ignore: ArrayLike | None = None,
        region: ArrayLike | None = None,
        area: ArrayLike | None = None,
        attributes: Mapping[str, ArrayLike] | None = None,
        names: ClassNames | None = None,
        all_images: Sequence[Key] = (),
    ) -> Self:
        """Build the table from one entry an object.

        `images` and `labels` hold integers or strings. `names` names integer labels, and
        `all_images` adds the images that have no objects. The shapes are any of (n, 4) `boxes`,
        dense (n, height, width) `masks`, (n, k, 3) `keypoints` as x, y and visibility, or (n, k, 2)
        if all are visible, and the (n, 4, 2) corners of `quads`. `attributes` holds further columns by name.

        >>> Truth.from_arrays(images=["porch"], labels=["cat"], boxes=[[10, 10, 50, 50]])
        <Truth from arrays: 1 row, 1 image, 1 class>
        """
        given = locals()
        return cls(
            **_common_columns("truth", images, labels, layout, names, all_images, attributes),
            **shape_columns(boxes, layout, masks, keypoints, quads),
            **filled(cls, lambda each: _column(each.name, given.get(each.name))),
        )


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Detections(Table):
    """What a detector reported. A higher score means more confidence."""

    side = "detections"
    score: Floats = column(
        Column(
            "score",
            "number",
            "scores",
            ("scores", "confidence", "conf", "confidencescore", "probability", "prob"),
            required=True,
            signed=True,
        )
    )
    place: Indices | None = None
    """Each row's place in its image, once rows have been dropped that a cap in file order counts."""

    @classmethod
    def from_arrays(
        cls,
        *,
        images: ArrayLike,
        labels: ArrayLike,
        scores: ArrayLike,
        boxes: ArrayLike | None = None,
        masks: ArrayLike | Sequence[ArrayLike] | Masks | None = None,
        keypoints: ArrayLike | None = None,
        quads: ArrayLike | None = None,
        layout: BoxLayout = "xyxy",
        attributes: Mapping[str, ArrayLike] | None = None,
        names: ClassNames | None = None,
    ) -> Self:
        """Build the table from one entry a detection; see `Truth.from_arrays`."""
        columns = _common_columns("detections", images, labels, layout, names, (), attributes)
        columns |= shape_columns(boxes, layout, masks, keypoints, quads)
        return cls(**columns, score=_numbers("scores", scores, dimensions=1))


TABLE_TYPES: Mapping[Side, type[Table]] = {"truth": Truth, "detections": Detections}


def _numbers(name: str, values: ArrayLike, dimensions: int | None) -> Floats:
    try:
        # A copy, so that a caller who reuses a buffer cannot change the table.
        numbers = np.array(np.asarray(values), np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"`{name}` must be an array of numbers: {error}") from None
    if dimensions not in (numbers.ndim, None) and numbers.shape != (0,):
        raise InputError(f"`{name}` must have one entry an object, but has the shape {numbers.shape}.")
    return numbers


def _column(name: str, values: ArrayLike | None) -> Floats | None:
    return None if values is None else _numbers(name, values, dimensions=1)


def _common_columns(
    side: Side,
    images: ArrayLike,
    labels: ArrayLike,
    layout: str,
    names: ClassNames | None,
    all_images: Sequence[Key],
    attributes: Mapping[str, ArrayLike] | None,
) -> dict[str, Any]:
    named = dict(names.items() if isinstance(names, Mapping) else enumerate(() if names is None else names))
    image_keys, image = number_keys("images", images, known=all_images)
    class_keys, label = number_keys("labels", labels, known=list(named))
    class_names = [named.get(key, str(key)) if isinstance(key, int) else key for key in class_keys]
    return {
        "source": Source(in_memory(side), "arrays", layout, unit="row"),
        "images": Images(image_keys),
        "classes": Classes(class_keys, class_names if named else None),
        "image": image,
        "label": label,
        "attributes": Attributes.of(
            {name: _attribute(name, values, len(image)) for name, values in (attributes or {}).items()}
        ),
    }


def _attribute(name: str, values: ArrayLike, count: int) -> Attribute:
    entries = np.asarray(values, object if isinstance(values, list | tuple) else None)
    if entries.shape != (count,):
        raise InputError(f"The attribute `{name}` has the shape {entries.shape}, for {count:,} objects.")
    return attributes_of({name: value} for value in entries.tolist()).get(name, np.full(count, None))


def shape_columns(
    boxes: ArrayLike | None,
    layout: str,
    masks: ArrayLike | Sequence[ArrayLike] | Masks | None,
    keypoints: ArrayLike | None,
    quads: ArrayLike | None,
) -> dict[str, Any]:
    """Return the given shapes as a table's columns."""
    columns: dict[str, Any] = {}
    if masks is not None:
        columns["masks"] = masks if isinstance(masks, Masks) else encode_dense(masks)
    if keypoints is not None:
        columns["keypoints"] = _keypoints(keypoints)
    if quads is not None:
        columns["quads"] = _quads(quads)
        columns["boxes"] = Boxes.enclosing(columns["quads"], normalised=layout.endswith("n"))
    if boxes is not None:
        columns["boxes"] = Boxes.from_layout(_numbers("boxes", boxes, dimensions=2), layout)
    if not columns:
        raise InputError("Give the objects' shapes: `boxes`, `masks`, `keypoints` or `quads`.")
    return columns


def _keypoints(values: ArrayLike) -> Floats:
    points = _numbers("keypoints", values, dimensions=3)
    if len(points) == 0 and points.ndim == 1:
        return points.reshape(0, 0, 3)
    if points.shape[2] not in (2, 3):
        raise InputError(f"`keypoints` must have the shape (n, k, 3) or (n, k, 2), not {points.shape}.")
    return with_visibility(points)


def with_visibility(points: Floats) -> Floats:
    """Return (n, k, 3) keypoints. Those that have only x and y count as visible."""
    return points if points.shape[2] == 3 else np.dstack([points, np.full(points.shape[:2], 2.0)])


def _quads(values: ArrayLike) -> Floats:
    corners = _numbers("quads", values, dimensions=None)
    if corners.shape[1:] not in ((4, 2), (8,)) and corners.shape != (0,):
        raise InputError(f"`quads` must have the shape (n, 4, 2) or (n, 8), not {corners.shape}.")
    return corners.reshape(-1, 4, 2)
