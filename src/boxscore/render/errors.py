"""An error analysis on the terminal."""

from collections.abc import Iterator
from itertools import pairwise

from rich.console import Group, RenderableType

from boxscore.analysis.errors.analysis import Errors
from boxscore.render.summary import heading
from boxscore.render.terminal import Row, percent, plain, table, title
from boxscore.render.wording import at_overlap, at_score, distinct_metrics, score_text

_MEANINGS = {
    "Cls": "right place, wrong class",
    "Loc": "right class, too little overlap",
    "Both": "wrong class and too little overlap",
    "Dupe": "the object was already found",
    "Bkg": "nothing there",
    "Miss": "an object with no Cls or Loc error on it",
}

_MOST_MATRIX_CLASSES = 8
_SUBSET_METRICS = 2

Section = Iterator[RenderableType]


def errors_summary(errors: Errors, top: int = 10) -> RenderableType:
    """Lay out each analysis, with at most `top` rows in a list."""
    sections = [
        _types(errors),
        _confusion(errors, top),
        _calibration(errors),
        _images(errors, top),
        _label_mistakes(errors, top),
        *([_subsets(errors)] if errors.subsets else []),
    ]
    return Group(heading(errors.result), *(part for section in sections for part in ("", *section)))


def _types(errors: Errors) -> Section:
    costs, overlap = errors.costs, at_overlap(errors.result.protocol, errors.iou_index)
    yield title("Error types", f"all scores; AP is {percent(costs.base, 2)} at {overlap}")
    counts = errors.types.counts
    rows: list[Row] = [
        (kind, _MEANINGS[kind], counts[kind], percent(cost, 2)) for kind, cost in costs.by_type.items()
    ]
    rows.append(("FP", "all false positives", "", percent(costs.false_positives, 2)))
    rows.append(("FN", "all objects not found", "", percent(costs.false_negatives, 2)))
    yield table(["Type", "Meaning", "Count", "AP cost"], rows, text_columns=2)
    yield plain("A cost is the AP gained by repairing that type alone. Costs do not add up.", "dim")


def _confusion(errors: Errors, top: int) -> Section:
    confusion, totals = errors.confusion, errors.confusion.totals()
    yield title("Confusion", at_score(errors.score, errors.given_score is not None or not totals["correct"]))
    yield plain(
        "{correct:,} correct, {confused:,} taken for another class, {missed:,} missed, "
        "{background:,} false alarms".format(**totals)
    )
    if len(confusion.names) <= _MOST_MATRIX_CLASSES:
        # Columns go by number, as names would not fit.
        names = [f"{number} {name}" for number, name in enumerate(confusion.names, 1)]
        rows = zip([*names, "background"], confusion.matrix().tolist(), strict=True)
        columns = [*map(str, range(1, len(names) + 1)), "missed"]
        yield table(["True \\ detected", *columns], ([name, *(n or "." for n in row)] for name, row in rows))
    elif pairs := confusion.most_confused(top):
        yield table(["True class", "Taken for", "Count"], pairs, text_columns=2)


def _calibration(errors: Errors) -> Section:
    calibration = errors.calibration
    if calibration is None:
        yield title("Calibration", "has no meaning here: some scores lie outside 0 to 1")
        return
    yield title("Calibration", f"expected calibration error {percent(calibration.ece)}")
    spans = [f"{low:.3g} to {high:.3g}" for low, high in pairwise(calibration.edges)]
    shares = (
        map(percent, column) for column in (calibration.mean_score, calibration.precision, calibration.gap)
    )
    if rows := [row for row in zip(spans, calibration.count.tolist(), *shares, strict=True) if row[1]]:
        yield table(["Scores", "Detections", "Mean score", "Precision", "Gap"], rows)
        yield plain("In percent. A gap above 0 means overconfidence.", "dim")


def _images(errors: Errors, top: int) -> Section:
    worst = errors.images.worst(top)
    yield title(
        "Worst images", f"{'by FP + FN' if worst else 'none has a mistake'} at scores >= {errors.score}"
    )
    if worst:
        yield table(
            ["Image", "TP", "FP", "FN"], ([row[key] for key in ("name", "tp", "fp", "fn")] for row in worst)
        )


def _label_mistakes(errors: Errors, top: int) -> Section:
    mistakes = errors.label_mistakes
    remark = (
        f"{mistakes.likely:,} with a suspicion of {mistakes.bar:.3g} or more, "
        f"of {len(mistakes):,} that are ranked"
    )
    yield title("Likely label mistakes", remark if len(mistakes) else "none")
    if len(mistakes):
        rows = (
            (
                found.image,
                found.kind,
                found.labelled or "-",
                found.detected,
                score_text(found.score),
                f"{found.suspicion:.2f}",
            )
            for found in mistakes.likeliest(top)
        )
        yield table(["Image", "Doubt", "Labelled", "Detected", "Score", "Suspicion"], rows, text_columns=4)


def _subsets(errors: Errors) -> Section:
    names = distinct_metrics(errors.result)[: 1 + _SUBSET_METRICS]
    yield title("Subsets", "each averaged over the classes that it has")
    yield table(
        ["Subset", "Images", "Objects", *names],
        (
            (
                name,
                part.image_count,
                int(part.totals.objects[0].sum()),
                *(percent(part.metrics[n]) for n in names),
            )
            for name, part in [("(all)", errors.result), *errors.subsets.items()]
        ),
    )
