"""`check`: what the inputs hold, and all that is wrong with them."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any, Unpack

from boxscore._util.errors import InputError
from boxscore._util.options import documented
from boxscore.formats.helpers.faults import Faults
from boxscore.loading.checks.contents import Contents
from boxscore.loading.checks.fit import truth_problems
from boxscore.loading.checks.problems import Problem, fault, remark
from boxscore.loading.checks.tables import duplicate_objects, table_problems, unlabelled_problems
from boxscore.loading.examination import Paired, pair_all
from boxscore.loading.loader import Loader
from boxscore.loading.options import Options
from boxscore.protocols.rules import Protocol
from boxscore.tables.inputs import DetectionsInput, TruthInput
from boxscore.tables.objects import AnyTable

FORMAT_VERSION = 1
_LEFT_OUT = (
    "Faulty records are left out of these counts. "
    "Warnings that the gaps could cause, as of images without detections, wait until they are mended."
)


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

    Each kind of fault in a side's records is listed once, with its first place and its count. The other
    checks then run on the sound records.

    Returns:
        What each side holds, and the problems, each with its `message` and whether it is `fatal`.

    >>> check("examples/shapes/truth.json", "examples/shapes/sharp.json").ok
    True
    """
    loader, rules = Loader.for_protocol(protocol, options)
    objects, truth_faults = _read(loader, lambda each: each.truth(truth))
    found, detection_faults = _read(
        loader, lambda each: None if detections is None else each.detections(detections, objects)
    )
    problems, dataset = [*truth_faults, *detection_faults], None
    has_gaps = bool((truth_faults and objects) or (detection_faults and found))

    if objects is not None and found is not None:
        (paired,) = pair_all(loader, objects, [found], rules)
        dataset = paired.dataset
        problems += _paired_problems(paired, rules, has_gaps, truth_has_gaps=bool(truth_faults))
    elif objects is not None:
        problems += [*table_problems(objects), *truth_problems(objects, rules)]
    elif found is not None:
        problems += table_problems(found)

    steps = [dataset] if dataset else [table.source for table in (objects, found) if table is not None]
    problems += (remark(warning) for step in steps for warning in step.warnings)
    return Check(
        None if objects is None else Contents.of(objects, rules),
        None if found is None else Contents.of(found, rules),
        (*(note for step in steps for note in step.assumptions), *[_LEFT_OUT] * has_gaps),
        tuple(sorted(dict.fromkeys(problems), key=lambda problem: (not problem.fatal, not problem.doubtful))),
    )


def _read(loader: Loader, read: Callable[[Loader], AnyTable | None]) -> tuple[AnyTable | None, list[Problem]]:
    """Return the sound records of one side, or None if its faults leave none, and those faults."""
    faults, fatal = Faults(collecting=True), []
    try:
        table = read(replace(loader, faults=faults))
    except InputError as error:
        table, fatal = None, [fault(error.message)]
    problems = [*map(fault, faults.messages()), *fatal]
    return None if problems and not table else table, problems


def _paired_problems(
    paired: Paired, rules: Protocol, has_gaps: bool, *, truth_has_gaps: bool
) -> list[Problem]:
    """Records that were left out can cause a symptom, but prove no cause. So doubts are held back then."""
    result, problems = paired.examined(rules)
    if not has_gaps or result is None or paired.dataset is None:
        return problems
    held_back = {problem for problem in problems if problem.doubtful} - set(paired.judged([]))
    if truth_has_gaps:  # A class may have been lost with its only objects.
        held_back.update(unlabelled_problems(result.class_list, result.totals.detections))
    problems = [problem for problem in problems if problem not in held_back]
    # Duplicates are among the doubts, but no gap can cause them.
    found = paired.dataset.detections
    return problems if found.boxes is None else [*problems, *duplicate_objects(found, found.boxes)]
