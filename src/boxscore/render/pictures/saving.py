"""Drawing a list of mistakes into a folder. Only earlier pictures of the same kind are replaced."""

import os
import stat
import struct
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from boxscore._util.errors import InputError
from boxscore._util.files import PathLike, naming_failures, real_path, scratch_folder
from boxscore._util.messages import Message, Remedy
from boxscore._util.output_folders import check_folder, folder_entries, move_into
from boxscore._util.output_kinds import last_bytes
from boxscore._util.reads import recording_reads, refuse_reads
from boxscore._util.threads import streamed
from boxscore._util.wording import counted, format_list
from boxscore.analysis.errors.types import ErrorType
from boxscore.analysis.mistakes import Mistakes
from boxscore.analysis.outcomes.rows import source_rows
from boxscore.formats.helpers.pictures import picture_paths
from boxscore.render.pictures.names import file_names
from boxscore.render.pictures.photos import UnusablePictureError
from boxscore.render.pictures.scenes import Scene, Scenes
from boxscore.tables.catalogues import Images
from boxscore.tables.inputs import note_inputs
from boxscore.tables.naming import image_key
from boxscore.tables.scaling import GIVE_PICTURES

Progress = Callable[[int, int], object]
"""Is told how many files are done, and how many there are in all."""
Files = dict[str, list[int]]
"""For each file's path within the folder, the places in the list of the mistakes that it shows."""

_MISSING = "is missing"
_END_OF_JPEG = b"\xff\xd9"


@dataclass(frozen=True)
class Framing:
    noun: str
    draw: Callable[[Scene, Sequence[int]], Image.Image]
    shows_one: bool
    """Whether a file shows one mistake, or else all of one class and type in its image."""

    @property
    def ending(self) -> bytes:
        """A comment, and then the end of the file. An editor would move the comment to the start."""
        comment = f"A {self.noun} drawn by boxscore".encode()
        return b"\xff\xfe" + struct.pack(">H", len(comment) + 2) + comment + _END_OF_JPEG

    def recognises(self, path: Path) -> bool:
        return last_bytes(path).endswith(self.ending)

    def check(self, folder: PathLike, pictures: Path | None) -> Path:
        """Refuse folders that will not do, and return that of the pictures. Call this before slow work."""
        check_folder(folder)
        if pictures is None:
            raise InputError("Drawing mistakes takes their pictures.", GIVE_PICTURES)
        if real_path(folder).is_relative_to(real_path(pictures)):
            raise InputError(
                f"{folder} lies in {pictures}, where the next run would take the {self.noun}s for the "
                "dataset's own pictures. Name a folder outside it."
            )
        return pictures


CROPS = Framing("crop", Scene.crop, shows_one=True)
WHOLE_PICTURES = Framing("picture", Scene.whole, shows_one=False)


@dataclass(frozen=True)
class Drawn:
    paths: list[Path]
    warnings: list[str]


@recording_reads()
def save_drawn(
    mistakes: Mistakes,
    framing: Framing,
    folder: PathLike,
    pictures: Path | None,
    progress: Progress | None = None,
) -> Drawn:
    """Write `CLASS/TYPE/NAME.jpg` into a folder. An image without a usable picture is left out."""
    pictures, images = framing.check(folder, pictures), mistakes.result.tables.images
    note_inputs([mistakes.result.dataset])
    sources, planned = picture_paths(pictures, images), _planned(mistakes, framing)
    _refuse_others(Path(folder), [name for files in planned.values() for name in files], framing)

    faults = {image: _MISSING for image in planned if sources[image] is None}
    tasks = [(image, path, planned[image]) for image in planned if (path := sources[image])]
    done, total = 0, sum(len(files) for _, _, files in tasks)
    with _drafting(Path(folder), framing) as draft:
        draw = partial(_draw_image, Scenes(mistakes), framing, draft)
        with closing(streamed(lambda task: draw(*task), tasks)) as answers:
            for (image, _, files), fault in zip(tasks, answers, strict=True):
                if fault:
                    faults[image] = fault
                done += len(files)
                if progress:
                    progress(done, total)
        if faults and len(faults) == len(planned):
            raise InputError("No mistake could be drawn.", _in_words(faults, images, pictures))

    paths = [Path(folder, name) for image, files in planned.items() if image not in faults for name in files]
    warnings = list(_earlier_ones(Path(folder), paths, framing))
    if faults:
        left_out = counted(int(np.isin(mistakes.images, list(faults)).sum()), "mistake")
        warnings.append(Message(f"Could not draw {left_out}.", _in_words(faults, images, pictures)))
    return Drawn(paths, warnings)


def _in_words(faults: Mapping[int, str], images: Images, pictures: Path) -> Message:
    missing = [images.name(image) for image, fault in faults.items() if fault == _MISSING]
    unusable = [f"{images.name(image)} {fault}" for image, fault in faults.items() if fault != _MISSING]
    return Message(
        f"{pictures} has no picture, or several, for {format_list(missing)}." if missing else "",
        f"{format_list(unusable, 3)}." if unusable else "",
        Remedy("images", sentence="Check that {} holds the pictures that were labelled."),
    )


def _planned(mistakes: Mistakes, framing: Framing) -> dict[int, Files]:
    """Return each image's files. A name holds the `row` of the detection or the missed object."""
    tables = mistakes.result.tables
    classes = file_names(tables.classes.all_names())
    images = file_names(list(map(image_key, tables.images.all_names())))
    columns = (
        mistakes.images,
        mistakes.labels,
        mistakes.errors,
        source_rows(tables.truth, mistakes.objects),
        source_rows(tables.detections, mistakes.detections),
    )
    planned: dict[int, Files] = defaultdict(lambda: defaultdict(list))
    for place, (image, label, error, row, found) in enumerate(
        zip(*(each.tolist() for each in columns), strict=True)
    ):
        which = f"-object-{row}" if error == ErrorType.Miss else f"-detection-{found}"
        name = images[image] + which if framing.shows_one else images[image]
        planned[image][f"{classes[label]}/{ErrorType(error).name}/{name}.jpg"].append(place)
    return planned


def _draw_image(
    scenes: Scenes,
    framing: Framing,
    folder: Path,
    image: int,
    source: Path,
    files: Mapping[str, list[int]],
) -> str | None:
    """Write one image's files, or else return what is wrong with its picture."""
    try:
        scene = scenes.of(image, [place for places in files.values() for place in places], source)
    except UnusablePictureError as error:
        return str(error)
    for name, places in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            # Subsampling would blur the colour of thin lines.
            framing.draw(scene, places).save(file, "JPEG", quality=88, subsampling=0)
            file.seek(-len(_END_OF_JPEG), os.SEEK_END)
            file.write(framing.ending)
    return None


@contextmanager
def _drafting(folder: Path, framing: Framing) -> Iterator[Path]:
    """Yield a scratch folder, whose files join those of `folder` only if the block completes."""
    target = real_path(folder)
    with naming_failures(folder), scratch_folder(target if target.exists() else target.parent) as scratch:
        (draft := scratch / "new").mkdir()
        yield draft
        if target.exists():
            names = [name for name, _ in folder_entries(draft)]
            _refuse_others(folder, [name for name in names if not name.endswith("/")], framing)
            move_into(names, draft, target, scratch)
        else:
            draft.rename(target)


def _refuse_others(folder: Path, names: Sequence[str], framing: Framing) -> None:
    """Refuse whatever stands where the files would, unless it is an earlier one. No link is followed."""
    subfolders = {parent for name in names for parent in Path(name).parents[:-1]}
    with naming_failures(folder):
        for path in (folder / each for each in sorted(subfolders)):
            if os.path.lexists(path) and not stat.S_ISDIR(path.lstat().st_mode):
                raise InputError(f"Cannot write into {path}: it is a file or a link. Name another folder.")
        earlier = {path: path.lstat() for name in names if os.path.lexists(path := folder / name)}
        refuse_reads(earlier)
        for path, status in earlier.items():
            if not stat.S_ISREG(status.st_mode) or (status.st_size and not framing.recognises(path)):
                raise InputError(
                    f"{path} exists, and is not recognised as a {framing.noun} that boxscore wrote. "
                    "Choose another folder, or remove the file."
                )


def _earlier_ones(folder: Path, written: Collection[Path], framing: Framing) -> Iterator[str]:
    """Nothing is deleted, so say if the mistakes of another run now lie among these."""
    others = set(folder.glob("*/*/*.jpg")) - set(written)
    earlier = sorted(
        path for path in others if os.access(path, os.R_OK) and path.is_file() and framing.recognises(path)
    )
    if earlier:
        yield (
            f"{folder} also holds {counted(len(earlier), framing.noun)} from an earlier run, such as "
            f"{earlier[0]}. Name a new folder to see only this run's."
        )
