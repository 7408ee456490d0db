"""Writing a table to the file or folder that the user named."""

from importlib import import_module
from pathlib import Path

from boxscore._util.errors import InputError
from boxscore._util.files import Location, PathLike, check_file, local_path, located, real_path, replacing
from boxscore._util.output_folders import check_contents, exists_already, filling
from boxscore._util.reads import refuse_reads
from boxscore.formats import WRITERS
from boxscore.tables.objects import Detections, Truth

# How the names end in the folder of each format that writes one. The whole names depend on the table.
FOLDER_CONTENTS = {"voc": (".xml",), "txt": (".txt",), "yolo": (".txt", "data.yaml")}


def check_target(given: PathLike, to: str, overwrite: bool) -> Location:
    """Refuse what can be refused before the table is known."""
    target = located(given) if to == "parquet" else local_path(given)
    if to in FOLDER_CONTENTS:
        check_contents(Path(given), lambda name: name.endswith(("/", *FOLDER_CONTENTS[to])), overwrite)
    elif check_file(target) and not overwrite:
        raise exists_already(target)
    if overwrite and isinstance(target, Path) and (place := real_path(target)).exists():
        # What a run leaves unread in a folder that it was given, such as another split, is input too.
        folders = {folder: folder.stat() for folder in (place, *place.parents)}
        refuse_reads(folders, f"is one of the inputs, so {target} is not replaced")
    return target


def write_table(table: Truth | Detections, given: PathLike, to: str, overwrite: bool) -> list[str]:
    """Write the table whole or not at all, and return what the format could not hold."""
    target = check_target(given, to, overwrite)
    with filling(Path(given), overwrite) if to in FOLDER_CONTENTS else replacing(target) as scratch:
        try:
            losses: list[str] = import_module(f"boxscore.formats.{WRITERS[to]}").write(table, scratch)
        except UnicodeEncodeError as error:
            text = error.object.removeprefix(str(scratch))
            raise InputError(
                f"{table.source.name} holds a name that is not valid text, in {text!a:.80}. "
                "Rename the class or image, or write the coco format."
            ) from None
    return losses
