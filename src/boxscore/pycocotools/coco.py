# ruff: noqa: N802, N803, N812
"""`pycocotools.coco`: a COCO dataset with its look-up tables."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sized
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from boxscore._util.errors import InputError
from boxscore._util.files import PathLike
from boxscore._util.wording import in_memory
from boxscore.pycocotools import index, results
from boxscore.pycocotools import mask as maskUtils
from boxscore.pycocotools.annotations import Record
from boxscore.pycocotools.files import HeldFile
from boxscore.pycocotools.lazy_annotations import LazyAnnotations
from boxscore.pycocotools.lazy_results import ResultsList, load_results
from boxscore.pycocotools.lazy_truth import TruthFile
from boxscore.pycocotools.overrides import is_replaced, skippable

_HOLD_ANNOTATIONS = frozenset({"dataset", "anns", "imgToAnns"})


class COCO:
    """Annotations from a file, from `loadRes`, or from an assigned `dataset` after `createIndex()`.

    The attributes are plain dicts, which may be edited or assigned. Those that hold annotations
    are built when one of them is first read.
    """

    _lazy: LazyAnnotations | None = None

    def __init__(self, annotation_file: PathLike | None = None) -> None:
        # A subclass may have assigned these before it called `__init__`.
        for name in (*_HOLD_ANNOTATIONS, "catToImgs", "imgs", "cats", "_lazy"):
            vars(self).pop(name, None)
        if annotation_file is None:
            return
        file = HeldFile(Path(annotation_file))
        try:
            lazy = TruthFile(file)
        except InputError:
            # Captions, panoptic segments and bare image lists are datasets too.
            dataset = file.value()
            if not isinstance(dataset, dict):
                raise InputError(f"{file.name} is no COCO dataset. Load results with `loadRes`.") from None
            self.dataset = dataset
            self.createIndex()
        else:
            self._hold(lazy)

    def _hold(self, lazy: LazyAnnotations) -> None:
        self._lazy = lazy
        if is_replaced(self, "createIndex"):
            self.createIndex()

    @cached_property
    def dataset(self) -> dict[str, Any]:
        if self._lazy is None:
            return {}
        # These index what was loaded, whatever becomes of the dataset's lists.
        self.imgs, self.cats  # noqa: B018
        self._lazy.open()
        return self._lazy.header

    @cached_property
    def anns(self) -> dict[Any, Record]:
        return self._index.by_id

    @cached_property
    def imgToAnns(self) -> defaultdict[Any, list[Record]]:
        return self._index.by_image

    @cached_property
    def catToImgs(self) -> defaultdict[Any, list[Any]]:
        return self._index.images_by_category

    @cached_property
    def imgs(self) -> dict[Any, Record]:
        return index.by_id(self._lazy.header.get("images", ())) if self._lazy else {}

    @cached_property
    def cats(self) -> dict[Any, Record]:
        return index.by_id(self._lazy.header.get("categories", ())) if self._lazy else {}

    @property
    def _index(self) -> index.Index:
        return self._lazy.open() if self._lazy else index.index_annotations([], has_categories=False)

    @property
    def _header(self) -> dict[str, Any]:
        """The dataset, for reading anything but its annotations."""
        return self._lazy.header if self._lazy and "dataset" not in vars(self) else self.dataset

    @property
    def _untouched(self) -> LazyAnnotations | None:
        """What was loaded, as long as nobody can have changed it."""
        is_touched = not self._lazy or self._lazy.is_open or not _HOLD_ANNOTATIONS.isdisjoint(vars(self))
        return None if is_touched else self._lazy

    @skippable
    def createIndex(self) -> None:
        """Rebuild the look-up tables from `dataset`."""
        dataset = self.dataset
        tables = index.index_annotations(dataset.get("annotations", ()), "categories" in dataset)
        self.anns, self.imgToAnns, self.catToImgs = tables
        self.imgs = index.by_id(dataset.get("images", ()))
        self.cats = index.by_id(dataset.get("categories", ()))
        self._lazy = None

    def info(self) -> None:
        """Print the dataset's `info`."""
        for key, value in self._header.get("info", {}).items():
            print(f"{key}: {value}")

    @skippable
    def getAnnIds(self, imgIds: Any = (), catIds: Any = (), areaRng: Any = (), iscrowd: Any = None) -> Any:
        """Return the ids of the annotations that pass every filter given. `areaRng` excludes its ends."""
        images = _as_sized(imgIds)
        records = index.on_images(self.imgToAnns, images) if len(images) else self.dataset["annotations"]
        records = index.of_categories(records, _as_sized(catIds))
        if len(areaRng):
            records = [record for record in records if areaRng[0] < record["area"] < areaRng[1]]
        return [record["id"] for record in records if iscrowd is None or record.get("iscrowd", 0) == iscrowd]

    def getCatIds(self, catNms: Any = (), supNms: Any = (), catIds: Any = ()) -> list[Any]:
        """Return the ids of the categories that pass every filter given, in the dataset's order."""
        categories = self._header.get("categories", ())
        for field, wanted in ("name", catNms), ("supercategory", supNms), ("id", _as_sized(catIds)):
            if wanted is not None and len(wanted):
                categories = [entry for entry in categories if field in entry and entry[field] in wanted]
        return [entry["id"] for entry in categories]

    def getImgIds(self, imgIds: Any = (), catIds: Any = ()) -> list[Any]:
        """Return the ids of the images, of all or of `imgIds`, that show every one of `catIds`."""
        images, categories = set(_as_sized(imgIds)), list(_as_sized(catIds))
        if not images:
            if not categories:
                return list(self.imgs)
            images = set(self.catToImgs[categories.pop(0)])
        for category in categories:
            images &= set(self.catToImgs[category])
        return list(images)

    @skippable
    def loadAnns(self, ids: Any = ()) -> list[Record]:
        return [self.anns[key] for key in _as_sized(ids)]

    def loadCats(self, ids: Any = ()) -> list[Record]:
        return [self.cats[key] for key in _as_sized(ids)]

    def loadImgs(self, ids: Any = ()) -> list[Record]:
        return [self.imgs[key] for key in _as_sized(ids)]

    def loadRes(self, resFile: Any) -> "COCO":
        """Load results on this dataset's images from a path, a list of dicts or an (n, 7) array."""
        own = self._header
        header = {
            "info": dict(info) if isinstance(info := own.get("info", {}), dict) else info,
            "images": list(own["images"] if "images" in own else self.imgs.values()),
            "categories": list(map(dict, own.get("categories", ()))),
        }
        if isinstance(resFile, str | os.PathLike):
            lazy = load_results(Path(resFile), header, self.imgs)
        else:
            records = self.loadNumpyAnnotations(resFile) if isinstance(resFile, np.ndarray) else resFile
            lazy = ResultsList(in_memory("resFile"), records, header, self.imgs)
        loaded = COCO()
        loaded._hold(lazy)
        return loaded

    def loadNumpyAnnotations(self, data: Any) -> list[Record]:
        """Turn rows of image id, x, y, width, height, score and category id into results."""
        if np.ndim(data) != 2 or np.shape(data)[1] != 7:
            raise InputError(f"An array of results must have the shape (n, 7), not {np.shape(data)}.")
        return [
            {"image_id": int(image), "bbox": box, "score": score, "category_id": int(category)}
            for image, *box, score, category in data
        ]

    @skippable
    def annToRLE(self, ann: Record) -> Any:
        """Return an annotation's polygons or run lengths as one compressed mask."""
        return results.run_lengths(ann, self.imgs)

    def annToMask(self, ann: Record) -> Any:
        """Return an annotation's mask as a (height, width) array of 0 and 1."""
        return maskUtils.decode(self.annToRLE(ann))

    def showAnns(self, anns: list[Record], draw_bbox: bool = False) -> None:
        """Draw annotations on Matplotlib's current axes, or print them if they are captions."""
        from boxscore.pycocotools.pictures import show

        show(self, anns, draw_bbox)

    def download(self, tarDir: PathLike | None = None, imgIds: Any = ()) -> None:
        """Fetch the pictures, all or those of `imgIds`, that a folder still lacks from their `coco_url`."""
        from boxscore.pycocotools.pictures import download

        if tarDir is None:
            raise InputError("Name the folder to download into with `tarDir`.")
        download(self.loadImgs(imgIds) or self.imgs.values(), Path(tarDir))


def _isArrayLike(obj: object) -> bool:
    """Private in pycocotools, but mmtrack imports it."""
    return isinstance(obj, Iterable) and isinstance(obj, Sized)


def _as_sized(ids: Any) -> Any:
    return ids if isinstance(ids, Sized) and not isinstance(ids, str) else [ids]
