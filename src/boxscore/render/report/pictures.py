"""`Pictures`: the picture of each of a page's images, and what is wrong with them."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path

import numpy as np

from boxscore._util.arrays import Floats
from boxscore._util.errors import InputError
from boxscore._util.files import real_path
from boxscore._util.messages import Message, Remedy
from boxscore._util.wording import counted, format_list
from boxscore.formats.helpers.pictures import picture_paths, size_of
from boxscore.render.report.thumbnails import full_size, most_pixels, stored_size, thumbnails
from boxscore.tables.catalogues import Images

# Resizing rounds a side, which changes the shape by less than this.
_SAME_SHAPE = 0.02


class Pictures:
    def __init__(self, folder: Path | None, images: Images) -> None:
        self.folder, self._images = folder, images
        self._paths = [None] * len(images) if folder is None else picture_paths(folder, images)
        self._stated = images.known_sizes()

    def __len__(self) -> int:
        return len(self._paths)

    def path(self, image: int) -> Path | None:
        """Return None too for a link that leads out of the folder."""
        if self.folder is None or (path := self._paths[image]) is None:
            return None
        target = real_path(path)
        return target if target.is_relative_to(real_path(self.folder)) and target.is_file() else None

    @property
    def found(self) -> list[int]:
        return [image for image, path in enumerate(self._paths) if path]

    @cached_property
    def sizes(self) -> Floats:
        """Each image's width and height as stated, or else its picture's, or else NaN."""
        sizes = self._stated.copy()
        for image in np.flatnonzero(~(np.isfinite(sizes) & (sizes > 0)).all(axis=1)).tolist():
            sizes[image] = self._own_size(image)
        return sizes

    def whole(self, image: int) -> tuple[str, bytes] | None:
        """Return a picture's media type and content, or None if there is none that can be read."""
        path = self.path(image)
        return None if path is None else full_size(path, self._stated[image].tolist())

    def small(self, images: Sequence[int], most_bytes: int) -> tuple[dict[int, str], list[int]]:
        """Return `data:` addresses for as long as they fit, and the images whose pictures are damaged."""
        paths, urls, damaged = list(map(self.path, images)), {}, []
        with closing(thumbnails(paths, self._stated[list(images)])) as made:
            for image, path, url in zip(images, paths, made, strict=True):
                if url and (most_bytes := most_bytes - len(url)) < 0:
                    break
                if url:
                    urls[image] = url
                elif path:
                    damaged.append(image)
        return urls, damaged

    def warnings(self, checked: Sequence[int], damaged: Sequence[int] = ()) -> Iterator[str]:
        """Say which pictures are lacking, and of those `checked` which cannot be shown as they are."""
        if self.folder is None:
            return
        if lacking := [image for image, path in enumerate(self._paths) if path is None]:
            share = "any" if len(lacking) == len(self) else f"{len(lacking):,}"
            yield Message(
                f"No picture was found for {share} of the {counted(len(self), 'image')}: "
                f"{self._names(lacking)}.",
                Remedy("images", sentence="Check the folder given with {}."),
            )
        if linked := [image for image in checked if self._paths[image] and not self.path(image)]:
            yield (
                "Links that lead out of the folder of pictures are not followed, which left out "
                f"{self._names(linked)}. Name the folder that holds the pictures themselves."
            )
        sizes = {image: self._own_size(image) for image in checked if self.path(image)}
        if huge := [image for image, size in sizes.items() if size.prod() > most_pixels()]:
            yield (
                f"Pictures of more than {most_pixels():,} pixels are not shown, which left out "
                f"{self._names(huge)}. Give smaller copies."
            )
            sizes = {image: size for image, size in sizes.items() if image not in huge}
        if unreadable := [image for image, size in sizes.items() if np.isnan(size[0]) or image in damaged]:
            yield f"The picture cannot be read for {self._names(unreadable)}."
        if odd := [image for image, size in sizes.items() if self._differs(image, size)]:
            own, stated = (
                " x ".join(map("{:g}".format, size)) for size in (sizes[odd[0]], self._stated[odd[0]])
            )
            yield Message(
                f"Of {counted(len(sizes), 'picture')} looked at, {len(odd):,} had another shape than the "
                f"truth states: {self._images.name(odd[0])} is {own}, not {stated}. They are stretched to "
                "fit, so shapes may miss their objects.",
                Remedy("images", sentence="Give the pictures that were labelled with {}."),
            )

    def _names(self, images: Sequence[int]) -> str:
        return format_list(list(map(self._images.name, images)), 3)

    def _own_size(self, image: int) -> Floats:
        with suppress(InputError):
            if path := self.path(image):
                return np.array(size_of(path), np.float64)
        return np.full(2, np.nan)

    def _differs(self, image: int, size: Floats) -> bool:
        width, height = self._stated[image].tolist()
        if not (width > 0 and height > 0 and abs(size[0] / size[1] * height / width - 1) > _SAME_SHAPE):
            return False
        # Labels that state the unturned size were drawn on the unturned picture, which is then shown.
        path = self.path(image)
        return path is not None and stored_size(path) != (width, height)
