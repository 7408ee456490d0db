"""Score thresholds on the terminal."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.text import Text

from boxscore._util.wording import counted
from boxscore.analysis.sweep import Counts
from boxscore.analysis.thresholds import FEW_OBJECTS, SLACK, Choice, Goal, Thresholds
from boxscore.render.summary import MOST_CLASSES, heading
from boxscore.render.terminal import more_rows, percent, plain, table
from boxscore.render.whole_images import images_table
from boxscore.render.wording import at_overlap

_LARGEST_CLASSES = 30
_HEADINGS = ("Prec", "Rec", "F1", "TP", "FP", "FN", "FP/img")
_MARKS = {"few-objects": "*", "unreachable": "!"}


def _goal_in_words(goal: Goal) -> str:
    if goal.kind == "f-score":
        return f"the best F{goal.value:g}"
    other = "recall" if goal.kind == "precision" else "precision"
    return f"the most {other} at {100 * goal.value:g}% {goal.kind}"


def thresholds_summary(found: Thresholds, *, all_classes: bool = False, hint: str = "") -> RenderableType:
    ladder = [(f"{step:g}", *_cells(counts)) for step, counts in found.ladder.items()]
    return Group(
        heading(found.result),
        "",
        *_advice(found),
        "",
        table(["Score >=", *_HEADINGS], ladder),
        "",
        _images(found),
        "",
        *_classes(found, all_classes, hint),
    )


def _images(found: Thresholds) -> RenderableType:
    deployed, best = found.images, found.images_at_best
    rows = {f"flagged at >= {deployed.threshold}": deployed}
    if best.fp + best.tn and best.accuracy > deployed.accuracy and best.accepted:
        rows[f"most accurate, >= {best.threshold}"] = best
    return images_table(rows)


def _advice(found: Thresholds) -> Iterator[RenderableType]:
    goal, overall = found.goal, found.overall
    at_iou = f"at {at_overlap(found.result.protocol, found.iou_index)}"
    if overall.status == "no-objects":
        yield plain("There are no objects, so no threshold can be chosen.", "bold yellow")
    elif overall.counts is None:
        yield plain(f"No detection is right {at_iou}, so no threshold can be chosen.", "bold yellow")
    elif overall.status == "unreachable":
        wanted = f"{100 * goal.value:g}% {goal.kind} is out of reach {at_iou}"
        yield plain(f"{wanted}; scores >= {overall.threshold} come closest", "bold yellow")
        yield plain(f"  {_shares(overall.counts)}")
    else:
        purpose = "" if goal.kind == "score" else f" for {_goal_in_words(goal)}"
        yield Text.assemble((f"Keep scores >= {overall.threshold}", "bold cyan"), f"{purpose} {at_iou}")
        yield plain(f"  {_shares(overall.counts)}")
        if overall.status == "few-objects":
            yield plain(
                f"  It rests on only {counted(overall.counts.tp, 'found object')}, so it may not hold.",
                "yellow",
            )
    if goal.kind != "score" and len(found.classes) > 1 and found.deployed.classes:
        yield plain("With a threshold for each class")
        yield plain(f"  {_shares(found.combined)}")
        if goal.kind != "f-score" and getattr(found.combined, goal.kind) < goal.value - SLACK:
            yield plain(f"  That is below {100 * goal.value:g}%, as not every class can reach it.", "yellow")


def _shares(counts: Counts) -> str:
    precision, recall, f1, *_, per_image = _cells(counts)
    return f"precision {precision}, recall {recall}, F1 {f1}, {per_image} false positives per image"


def _cells(counts: Counts) -> tuple[object, ...]:
    shares = map(percent, (counts.precision, counts.recall, counts.f1))
    return *shares, counts.tp, counts.fp, counts.fn, f"{counts.fp_per_image:.2f}"


def _classes(found: Thresholds, all_classes: bool, hint: str) -> Iterator[RenderableType]:
    listed = [
        (name, own) for name, own in found.classes.items() if own.sweep.objects or own.sweep.scores.size
    ]
    listed.sort(key=lambda item: -item[1].sweep.objects)
    shown = listed if all_classes or len(listed) <= MOST_CLASSES else listed[:_LARGEST_CLASSES]
    rows = [_row(name, choice) for name, choice in [("(all)", found.overall), *shown]]
    if len(shown) < len(listed):
        rows.append([more_rows(len(listed) - len(shown), "")])
    yield table(["Class", "Score >=", *_HEADINGS, "LAMR"], rows)
    yield ""
    statuses = {choice.status for _, choice in shown} | {found.overall.status}
    chosen = {choice.threshold for _, choice in shown}
    notes = {
        "Shares in percent. LAMR is the log-average miss rate; lower is better.": True,
        f"* Rests on fewer than {FEW_OBJECTS} found objects.": "few-objects" in statuses,
        "! The goal is out of reach; a threshold, if given, comes closest.": "unreachable" in statuses,
        "A class without a threshold uses that of (all).": None in chosen,
        f"The largest classes only; {hint or '`classes`'} gives them all.": len(shown) < len(listed),
    }
    yield from (plain(note, "dim") for note, applies in notes.items() if applies)


def _row(name: str, choice: Choice) -> list[object]:
    counts = choice.counts
    threshold = f"{'-' if counts is None else choice.threshold}{_MARKS.get(choice.status, ' ')}"
    cells = ["-"] * len(_HEADINGS) if counts is None else _cells(counts)
    return [name, threshold, *cells, percent(choice.sweep.log_average_miss_rate)]
