"""What a check finds."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from boxscore._util.errors import InputError
from boxscore.tables.objects import Detections, Table


@dataclass(frozen=True)
class Problem:
    message: str
    """What was found and where, and what to do about it."""
    fatal: bool = True
    """Whether a score would be wrong, rather than only in need of a remark."""


@dataclass(frozen=True)
class Suspicion:
    """Evidence that the input means something else than was read. The user's word outranks it."""

    finding: str
    remedy: str
    flag: str
    """The flag that settles it."""
    as_read: str
    """That flag's value for the present reading."""
    strong: bool = True

    def problem(self, given_flags: Collection[str]) -> Problem:
        if self.flag in given_flags:
            return Problem(f"{self.finding} Check {self.flag}, which was followed.", fatal=False)
        insist = f" To score the input as it was read, pass {self.flag} {self.as_read}." * self.strong
        return Problem(f"{self.finding} {self.remedy}{insist}", fatal=self.strong)


def boxes_flag(table: Table) -> str:
    return "--dt-boxes" if isinstance(table, Detections) else "--gt-boxes"


def layout_option(table: Table, layout: str) -> str:
    """Spell the way to read a table's boxes in a layout."""
    if table.source.format == "arrays":
        return f'layout="{layout}" to {type(table).__name__}.from_arrays'
    return (
        f"{layout} as the box layout" if table.source.format == "batch" else f"{boxes_flag(table)} {layout}"
    )


def layout_of(table: Table) -> str:
    """Return the layout that a table's boxes were read in."""
    return table.source.layout or ("xyxy" if table.boxes is None or table.boxes.corners else "xywh")


def refuse_fatal(problems: Iterable[Problem]) -> tuple[str, ...]:
    """Raise the first fatal problem, or else return the others as warnings."""
    warnings = []
    for problem in problems:
        if problem.fatal:
            raise InputError(problem.message)
        warnings.append(problem.message)
    return tuple(warnings)
