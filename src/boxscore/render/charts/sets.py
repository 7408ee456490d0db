"""Which charts each kind of result has."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from boxscore._util.errors import InputError, unknown_name
from boxscore.analysis.comparison import Comparison
from boxscore.analysis.errors.analysis import Errors
from boxscore.analysis.explanation import Explanation
from boxscore.analysis.leaderboard import Leaderboard
from boxscore.analysis.slices.slices import Slices
from boxscore.analysis.thresholds import Thresholds
from boxscore.api.errors import errors
from boxscore.api.thresholds import thresholds
from boxscore.engine.accumulation import Ranking
from boxscore.engine.result import Result
from boxscore.rankings.results import METHODS, Rankings
from boxscore.render.charts import changes, classes, mistakes, scores
from boxscore.render.charts.curves import curve_rows, envelope_row, precision_recall
from boxscore.render.charts.style import MODELS, Chart, Row
from boxscore.render.terminal import percent
from boxscore.render.wording import at_overlap

Subject = Result | Comparison | Leaderboard | Errors | Thresholds | Rankings | Explanation | Slices

_MOST_CURVES = 100
_CURVES_ON_A_SHEET = 20


def charts(subject: Subject, *, curves: Sequence[str] | None = None) -> dict[str, Chart]:
    """Return Altair charts, by name, of what `evaluate`, `compare` or one of the analyses returned.

    `curves` names the classes or lists whose precision-recall curves are drawn. By default
    they are the 100 with the most objects. A chart with nothing to show is left out.

    >>> from boxscore import rank
    >>> list(charts(rank([1, 0, 1], [0.9, 0.8, 0.7])))
    ['precision-recall']
    """
    match subject:
        case Result():
            return _of_result(subject, curves)
        case Comparison():
            return _of_comparison(subject, curves)
        case Leaderboard():
            return {"leaderboard": changes.standings(subject)}
        case Rankings():
            return _of_rankings(subject, curves)
        case Thresholds():
            return _of_thresholds(subject)
        case Errors():
            return _of_errors(subject)
        case Slices():
            return {"slices": changes.slice_differences(subject)} if subject.slices else {}
        case Explanation(walk=walk) if walk:
            return {"steps": changes.walk_steps(walk)}
        case Explanation():
            maps = {
                name: scored.map
                for name, scored in subject.scores.items()
                if not scored.protocol.metrics[0].lower_is_better
            }
            return {"protocols": classes.ap_bars(maps, "mAP by protocol", "The same detections each time.")}
    raise InputError(f"A {type(subject).__name__} has no charts. Give a result, a comparison or an analysis.")


def _class_curve(results: Sequence[Result], name: str) -> list[Row]:
    """Return one class's rows for `precision_recall`: those of one model, or of A and B."""
    if len(results) == 1:
        return curve_rows(results[0].classes[name].curve(), results[0].protocol.recall_grid)
    return [
        envelope_row(model, result.classes[name].curve())
        for model, result in zip(MODELS, results, strict=True)
        if name in result.classes
    ]


def _has_objects(result: Result) -> bool:
    return bool(result.totals.objects[0].any())


def _error_types(models: Sequence[Errors]) -> dict[str, Chart]:
    return {"error-types": mistakes.error_types(*models)} if _has_objects(models[0].result) else {}


def _by_iou(results: Sequence[Result]) -> dict[str, Chart]:
    several = len(results[0].protocol.iou_thresholds) > 1
    return {"ap-by-iou": classes.ap_by_iou(*results)} if several and _has_objects(results[0]) else {}


def _of_thresholds(found: Thresholds) -> dict[str, Chart]:
    if not (_has_objects(found.result) and len(found.overall.sweep.scores)):
        return {}
    return {"score-sweep": scores.score_sweep(found), "miss-rate": scores.miss_rate(found)}


def main_chart(subject: Any) -> Chart | None:
    """Return the one chart that a notebook shows."""
    if isinstance(subject, Comparison):
        return changes.differences(subject) if subject.classes else None
    return next(iter(charts(subject).values()), None) if isinstance(subject, Subject) else None


def _of_errors(found: Errors) -> dict[str, Chart]:
    drawn = _error_types([found])
    if found.calibration and found.calibration.count.any():
        drawn["reliability"] = scores.reliability(found.calibration)
    return drawn | {"confusion": mistakes.confusion_matrix(found)}


def _of_result(result: Result, curves: Sequence[str] | None) -> dict[str, Chart]:
    drawn = _class_curves([result], curves) | _by_iou([result])
    if _has_objects(result):
        drawn |= {
            "ap-by-class": classes.ap_by_class(result),
            "counts-by-class": classes.counts_by_class(result),
        }
    # Results from batches keep no boxes, and those from a cluster no outcomes.
    if isinstance(result.curves, Ranking):
        drawn |= _of_thresholds(thresholds(result))
    return drawn if result.dataset is None else drawn | _of_errors(errors(result))


def _of_comparison(compared: Comparison, curves: Sequence[str] | None) -> dict[str, Chart]:
    results = compared.a, compared.b
    drawn = {"differences": changes.differences(compared)} if compared.classes else {}
    if all(result.dataset is not None for result in results):
        drawn |= _error_types(list(map(errors, results)))
    return drawn | _by_iou(results) | _class_curves(results, curves)


def _class_curves(results: Sequence[Result], curves: Sequence[str] | None) -> dict[str, Chart]:
    def panel(name: str) -> tuple[str, list[Row]]:
        found = (result.classes[name] for result in results if name in result.classes)
        aps = " to ".join(percent(next(iter(each.ap_by_iou.values()))) for each in found)
        return f"{name}: AP {aps}", _class_curve(results, name)

    sizes = {name: each.objects for name, each in results[0].classes.items()}
    subtitle = f"At {at_overlap(results[0].protocol)}."
    return _sheets(sizes, curves, panel, subtitle, models=len(results) > 1)


def _of_rankings(rankings: Rankings, curves: Sequence[str] | None) -> dict[str, Chart]:
    lists, subtitle = rankings.lists, f"By the {rankings.method} method."

    def panel(name: str) -> tuple[str, list[Row]]:
        title = f"{name}: AP" if len(lists) > 1 else "AP"
        rows = curve_rows(lists[name].curve, METHODS[rankings.method].recall_grid)
        return f"{title} {percent(lists[name].ap)}", rows

    drawn = _sheets({name: each.relevant for name, each in lists.items()}, curves, panel, subtitle)
    if len(lists) > 1:
        drawn["ap-by-list"] = classes.ap_bars(
            {name: each.ap for name, each in lists.items()}, "AP by list", subtitle
        )
    return drawn


def _sheets(
    sizes: Mapping[str, int],
    chosen: Sequence[str] | None,
    panel: Callable[[str], tuple[str, list[Row]]],
    subtitle: str,
    *,
    models: bool = False,
) -> dict[str, Chart]:
    if chosen is None:
        present = sorted(filter(sizes.__getitem__, sizes), key=lambda name: -sizes[name])
        chosen = present[:_MOST_CURVES]
        if len(present) > _MOST_CURVES:
            subtitle += f" Of the {_MOST_CURVES} commonest among {len(present):,}."
    names = [chosen] if isinstance(chosen, str) else list(chosen)
    if unknown := [name for name in names if name not in sizes]:
        raise unknown_name("class or list", unknown[0], sizes)
    sheets = [names[first : first + _CURVES_ON_A_SHEET] for first in range(0, len(names), _CURVES_ON_A_SHEET)]
    return {
        f"precision-recall{f'-{number}' if number > 1 else ''}": precision_recall(
            dict(map(panel, sheet)), subtitle, models=models
        )
        for number, sheet in enumerate(sheets, 1)
    }
