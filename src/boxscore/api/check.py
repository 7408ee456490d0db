"""`check`: what the inputs hold, and all that is wrong with them."""

from dataclasses import asdict, dataclass
from typing import Any, Unpack

from boxscore._util.errors import InputError
from boxscore._util.options import documented
from boxscore.loading.checks.contents import Contents
from boxscore.loading.checks.fit import truth_problems
from boxscore.loading.checks.problems import Problem, fault, remark
from boxscore.loading.checks.tables import table_problems
from boxscore.loading.examination import pair_all
from boxscore.loading.loader import Loader
from boxscore.loading.options import Options
from boxscore.protocols.rules import Protocol
from boxscore.tables.inputs import DetectionsInput, TruthInput

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Check:
    """What two inputs hold, and their problems."""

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
        """Return the object that `boxscore check` prints as JSON."""
        problems = [
            {"message": each.message, "fatal": each.fatal, "doubtful": each.doubtful}
            for each in self.problems
        ]
        return {"format_version": FORMAT_VERSION, "ok": self.ok, **asdict(self), "problems": problems}


@documented(Options)
def check(
    truth: TruthInput,
    detections: DetectionsInput | None = None,
    protocol: str | Protocol = "coco",
    **options: Unpack[Options],
) -> Check:
    """Read the inputs as `evaluate` would, and list every problem in place of raising the first.

    Returns:
        What each side holds, and the problems, each with its `message` and whether it is `fatal`.

    >>> check("examples/shapes/truth.json", "examples/shapes/sharp.json").ok
    True
    """
    loader, rules = Loader.for_protocol(protocol, options)
    problems: list[Problem] = []
    objects = found = dataset = None
    try:
        objects = loader.truth(truth)
    except InputError as error:
        problems += _faults(error)
    try:
        found = None if detections is None else loader.detections(detections, objects)
    except InputError as error:
        problems += _faults(error)

    if objects is not None and found is not None:
        (paired,) = pair_all(loader, objects, [found], rules)
        dataset = paired.dataset
        problems += paired.examined(rules)[1]
    elif objects is not None:
        problems += [*table_problems(objects), *truth_problems(objects, rules)]
    elif found is not None:
        problems += table_problems(found)

    steps = [dataset] if dataset else [table.source for table in (objects, found) if table is not None]
    problems += (remark(warning) for step in steps for warning in step.warnings)
    return Check(
        None if objects is None else Contents.of(objects, rules),
        None if found is None else Contents.of(found, rules),
        tuple(note for step in steps for note in step.assumptions),
        tuple(sorted(dict.fromkeys(problems), key=lambda problem: (not problem.fatal, not problem.doubtful))),
    )


def _faults(error: InputError) -> list[Problem]:
    return [fault(message) for message in (error.message, *getattr(error, "__notes__", ()))]
