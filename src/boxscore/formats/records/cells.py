"""Text without a header: one file, or a folder of them, as a list of cells for each line."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

from boxscore._util.errors import InputError
from boxscore.formats.helpers.contents import read_bytes, sampled_text
from boxscore.formats.helpers.folders import files_in, is_companion
from boxscore.tables.objects import Side

SUFFIXES = (".txt", ".csv", ".tsv")
SPACES = " "
_SAMPLE_LINES, _SAMPLE_BYTES = 16, 4096
_NUMERAL = re.compile(r"[-+]?[\d.,]+(?:[eE][-+]?\d+)?")
_NUMERAL_CELL = re.compile(r"""(?:^|[\s,;"])-?\d*\.?\d+(?:$|[\s,;"])""")


def files_by_stem(path: Path) -> dict[str, Path]:
    """Return the files by their path inside the folder, without the extension."""
    if not path.is_dir():
        return {path.stem: path}
    stems = {name.rpartition(".")[0]: path / name for name in files_in(path, SUFFIXES)}
    return {stem: file for stem, file in stems.items() if not is_companion(stem)}


def require_files(files: list[Path], folder: Path) -> list[Path]:
    if not files:
        raise InputError(f"{folder}: the folder has no files of records. Check the path and the format.")
    return files


def files_of_side(path: Path, side: Side) -> list[Path]:
    """MOTChallenge keeps each sequence's truth and detections side by side."""
    other = "det/det" if side == "truth" else "gt/gt"
    return [file for stem, file in files_by_stem(path).items() if not f"/{stem}".endswith(f"/{other}")]


def data_lines(text: str) -> tuple[list[int], list[str]]:
    """Return the numbers and the text of the lines that are no comment, no blank and no heading."""
    lines = list(map(str.strip, text.splitlines()))
    numbers = [
        number
        for number, line in enumerate(lines, 1)
        if (text := line.lstrip(",;\t")) and not (text[0] == "#" and _is_comment(text))
    ]
    if numbers and _is_heading(lines[numbers[0] - 1]):
        del numbers[0]
    return numbers, [lines[number - 1] for number in numbers]


def _is_comment(line: str) -> bool:
    """A line of data may start with `#` too, as in `#1.jpg` or a spreadsheet's `#DIV/0!`."""
    return line[1:2].isspace() or len(re.findall(r"[\s,;]-?\d", line)) < 4


def _is_heading(line: str) -> bool:
    if re.fullmatch(r"0\W1\W2\W3\W4(?:\W\d+)*", line):  # pandas numbers the columns that have no names.
        return True
    if _NUMERAL_CELL.search(line):
        return False
    return sum(map(bool, cells_of(line, delimiter_of([line])))) >= 4


def delimiter_of(lines: Sequence[str]) -> str:
    """Return what parts the longest lines into the most numbers, and else into the most cells.

    Commas may also mark decimals, so they lose a tie.
    """
    longest = sorted(lines, key=len)[-_SAMPLE_LINES:]
    bare = [re.sub(r"\s*([,;])\s*", r"\1", line) for line in longest]

    def merit(mark: str) -> tuple[int, int]:
        cells = [
            cell.strip('" ') for line in (longest if mark == "\t" else bare) for cell in line.split(mark)
        ]
        return sum(bool(_NUMERAL.fullmatch(cell)) for cell in cells), len(cells)

    return max("\t;" + SPACES + ",", key=merit)


def cells_of(line: str, delimiter: str) -> list[str]:
    if '"' in line:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    return line.split() if delimiter == SPACES else [cell.strip() for cell in line.split(delimiter)]


def sample_rows(path: Path, side: Side) -> list[list[str]]:
    """Return the cells of the first lines of a few files."""
    lines: list[str] = []
    for file in files_of_side(path, side):
        head = read_bytes(file, _SAMPLE_BYTES)
        text = sampled_text(head)
        if _is_heading(text.strip().partition("\n")[0]) and file.suffix.lower() != ".txt":
            return []  # Its own names say more than any layout.
        whole = text if len(head) < _SAMPLE_BYTES else text.rpartition("\n")[0]
        lines += data_lines(whole)[1][:_SAMPLE_LINES]
        if len(lines) >= _SAMPLE_LINES:
            break
    delimiter = delimiter_of(lines)
    return [cells_of(line, delimiter) for line in lines]


def with_name_joined(cells: list[str], position: int, width: int) -> list[str]:
    """Where spaces part the cells, a class such as `traffic light` takes several."""
    end = position + 1
    while len(cells) - (end - position - 1) > width and not _NUMERAL.fullmatch(cells[end]):
        end += 1
    return [*cells[:position], " ".join(cells[position:end]), *cells[end:]]
