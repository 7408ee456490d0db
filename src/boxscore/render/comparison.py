"""A comparison on the terminal."""

import math
from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.text import Text

from boxscore.analysis.comparison import Comparison
from boxscore.engine.cutoffs import Tally
from boxscore.engine.result import Result
from boxscore.render.intervals import ends, interval_remark, interval_title, points
from boxscore.render.summary import heading
from boxscore.render.terminal import Row, both_ends, percent, plain, table
from boxscore.render.wording import (
    at_overlap,
    distinct_metrics,
    headline_title,
    inputs_of,
    lower_is_better_note,
    verdict_words,
)

_IMAGES_EACH_WAY, _MOST_SLICES = 5, 6
_VERDICTS = {
    "better": ("B is better than A.", "bold green"),
    "worse": ("B is worse than A.", "bold red"),
    "no clear difference": ("There is no clear difference.", "bold yellow"),
    "too few images": ("There are too few images for a verdict.", "bold yellow"),
}


def comparison_summary(compared: Comparison, *, all_classes: bool = False, hint: str = "") -> RenderableType:
    """Lay out the verdict, then the metrics, the classes and the images."""
    overall, bootstrap = compared.map, compared.bootstrap
    notes = [note for note in compared.b.assumptions if note not in compared.a.assumptions]
    lead = (
        f"{points(overall.difference, 2)} points, "
        f"{interval_remark(overall, bootstrap, points, noun=compared.groups.noun)}"
    )
    return Group(
        heading(compared.a, detections=False, notes=[*notes, *compared.groups.notes]),
        plain(f"A: {_source(compared.a)}"),
        plain(f"B: {_source(compared.b)}"),
        "",
        Text(*_VERDICTS[verdict_words(overall)]),
        plain(f"{headline_title(compared.a)} {percent(overall.a, 2)} to {percent(overall.b, 2)}: {lead}"),
        *(
            plain(f"B has no detection of {name}, of which A finds {hits:,}.", "red")
            for name, hits in compared.lost_classes.items()
        ),
        *_metrics(compared),
        *_classes(compared, all_classes, hint),
        *_slices(compared),
        *_images(compared),
        "",
        plain(f"Scores in percent. {bootstrap.resamples:,} paired resamples, seed {bootstrap.seed}.", "dim"),
    )


def _source(result: Result) -> str:
    detections = inputs_of(result)[-1]
    return f"{result.dataset.detections.source.name}, {detections}" if result.dataset else detections


def classes_by_gain(compared: Comparison) -> list[str]:
    """Return the classes' names, first the one on which B improves most."""
    sign = 1 if compared.map.lower_is_better else -1
    return sorted(compared.classes, key=lambda name: sign * compared.classes[name].difference)


def _metrics(compared: Comparison) -> Iterator[RenderableType]:
    a, b = compared.a.metrics, compared.b.metrics
    if len(shown := distinct_metrics(compared.a)) > 1:
        rows = ((name, percent(a[name]), percent(b[name]), points(b[name] - a[name])) for name in shown)
        yield ""
        yield table(["Metric", "A", "B", "B - A"], rows)
        if note := lower_is_better_note(compared.a):
            yield plain(note, "dim")


def _classes(compared: Comparison, all_classes: bool, hint: str) -> Iterator[RenderableType]:
    def row(name: str) -> Row:
        each = compared.classes[name]
        return (
            name,
            percent(each.a),
            percent(each.b),
            points(each.difference),
            ends(each, points),
            verdict_words(each),
        )

    if rows := both_ends(classes_by_gain(compared), row, hint, whole=all_classes):
        yield ""
        yield table(["Class", "A", "B", "B - A", interval_title(compared.bootstrap), "Verdict"], rows)


def _slices(compared: Comparison) -> Iterator[RenderableType]:
    rows = [
        (each.title, each.objects, points(each.difference), ends(each, points)) for each in compared.slices
    ]
    if rows:
        yield ""
        headings = [
            "Slices that changed most",
            "Objects",
            "AP beyond the rest",
            interval_title(compared.bootstrap),
        ]
        yield table(headings, rows[:_MOST_SLICES])


def _images(compared: Comparison) -> Iterator[RenderableType]:
    def spelled(counts: Tally) -> str:
        return f"{counts.tp}/{counts.fp}/{counts.fn}"

    for title, sign in ("Images where B does worse", 1), ("Images where B does better", -1):
        images = [image for image in compared.images if image.change * sign > 0]
        rows = [
            (image.name, spelled(image.a), spelled(image.b), f"{image.change:+}")
            for image in images[:_IMAGES_EACH_WAY]
        ]
        if rows:
            yield ""
            yield table([f"{title} ({len(images):,})", "A TP/FP/FN", "B TP/FP/FN", "Mistakes"], rows)
    if compared.images:
        a, b = ("none" if math.isnan(score) else repr(score) for score in compared.score_thresholds)
        overlap = at_overlap(compared.a.protocol)
        yield ""
        yield plain(f"Images at {overlap} and each model's best score for F1: A {a}, B {b}.", "dim")
