"""`check`: what the inputs hold, and all that is wrong with them."""

from dataclasses import asdict, dataclass
from typing import Any, Unpack

from boxscore._util.errors import InputError
from boxscore.api.evaluate import Options, split_options
from boxscore.engine.scoring import score
from boxscore.loading.checks.contents import Contents
from boxscore.loading.checks.fit import truth_problems
from boxscore.loading.checks.problems import Problem
from boxscore.loading.reading import Input, examine
from boxscore.protocols.rules import Protocol
from boxscore.tables.dataset import Dataset

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Check:
    truth: Contents | None
    """None if it could not be read."""
    detections: Contents | None
    assumptions: tuple[str, ...]
    problems: tuple[Problem, ...]
    """The fatal ones first."""

    @property
    def ok(self) -> bool:
        """Whether no problem stands in the way of a score."""
        return not any(problem.fatal for problem in self.problems)

    def to_json(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, "ok": self.ok, **asdict(self)}


def check(
    truth: Input,
    detections: Input | None = None,
    protocol: str | Protocol = "coco",
    **options: Unpack[Options],
) -> Check:
    """Read the inputs as `evaluate` would, and list every problem in place of raising the first.

    A side that cannot be read at all gives the faults of the first kind that its reader meets.
    """
    reader, rules = split_options(protocol, options)
    examination = reader.examination(rules)
    problems: list[Problem] = []
    objects = found = dataset = None
    try:
        objects = reader.truth(truth)
    except InputError as error:
        problems += _faults(error)
    try:
        found = None if detections is None else reader.detections(detections, objects)
    except InputError as error:
        problems += _faults(error)

    if objects is not None and found is not None:
        dataset, problems = examine(reader, objects, found, rules)
        if dataset is not None and not any(problem.fatal for problem in problems):
            problems += _scoring_problems(dataset, rules)
    elif objects is not None:
        problems += [*examination.of_table(objects), *truth_problems(objects, rules)]
    elif found is not None:
        problems += examination.of_table(found)

    steps = [dataset] if dataset else [table.source for table in (objects, found) if table is not None]
    problems += (Problem(warning, fatal=False) for step in steps for warning in step.warnings)
    return Check(
        None if objects is None else Contents.of(objects, rules),
        None if found is None else Contents.of(found, rules),
        tuple(note for step in steps for note in step.assumptions),
        tuple(sorted(dict.fromkeys(problems), key=lambda problem: not problem.fatal)),
    )


def _faults(error: InputError) -> list[Problem]:
    return [Problem(fault) for fault in (error.message, *getattr(error, "__notes__", ()))]


def _scoring_problems(dataset: Dataset, protocol: Protocol) -> list[Problem]:
    """Some faults, such as a corrupt mask, show only when the shapes are measured."""
    try:
        score(dataset, protocol)
    except InputError as error:
        return [Problem(error.message)]
    return []
