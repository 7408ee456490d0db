"""`write_report`: putting the page together."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import vl_convert

from boxscore._util.errors import InputError
from boxscore._util.files import PathLike
from boxscore._util.messages import Message, Spelling, as_keyword
from boxscore._util.output_kinds import OutputKind, starting_with
from boxscore.analysis.bootstrap import Intervals
from boxscore.analysis.comparison import Comparison
from boxscore.analysis.errors.analysis import Errors
from boxscore.analysis.findings import findings
from boxscore.analysis.gallery import KINDS, Marks
from boxscore.api.compare import interval
from boxscore.api.errors import errors
from boxscore.engine.result import Result
from boxscore.render.charts.changes import differences
from boxscore.render.charts.curves import precision_recall
from boxscore.render.charts.files import specification
from boxscore.render.charts.sets import charts, class_curve, overview
from boxscore.render.charts.style import Chart
from boxscore.render.report import classes
from boxscore.render.report.gallery import gallery_of
from boxscore.render.report.paths import without_folders
from boxscore.render.report.templates import filled
from boxscore.render.wording import ERROR_NAMES

REPORT = OutputKind("report", starting_with(r"(?s)<!doctype html>.*? · boxscore</title>\s*<style>"))

# Vega, which draws the charts in the page. Bundling it takes a second or two, and no network.
_chart_library = cache(vl_convert.javascript_bundle)


def write_report(
    subject: Result | Comparison,
    path: PathLike,
    *,
    images: PathLike | None = None,
    intervals: Intervals | None = None,
    spell: Spelling = as_keyword,
) -> None:
    """Write one HTML file, which needs no network, about what `evaluate` or `compare` returned.

    Args:
        path: A name that ends in `.html`. An earlier report is replaced, and any other file refused.
        images: The folder of pictures. Without it, shapes are drawn on a blank canvas.
        intervals: A result's intervals, in place of those that `interval` gives by default.
        spell: How the warnings write an option. The default is as a Python keyword.

    >>> from boxscore import evaluate
    >>> result = evaluate("examples/shapes/truth.json", "examples/shapes/sharp.json")
    >>> write_report(result, "report.html", images="examples/shapes/images")
    """
    check_report_path(path)
    if not isinstance(subject, Result | Comparison):
        raise InputError(f"A report is about a result or a comparison, not a {type(subject).__name__}.")
    contents = _contents(subject, None if images is None else Path(images).expanduser(), intervals, spell)
    REPORT.write_text(path, filled("report.html", **contents, library=_chart_library()))


def check_report_path(path: PathLike) -> None:
    """Refuse a name that a browser would not open, and a file that may not be replaced."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so {path} should end in .html.")
    REPORT.check(path)


def _contents(
    subject: Result | Comparison, folder: Path | None, intervals: Intervals | None, spell: Spelling
) -> dict[str, Any]:
    results = [subject] if isinstance(subject, Result) else [subject.a, subject.b]
    analyses = list(map(errors, results))
    models = list(map(Marks.of, analyses))
    gallery = gallery_of(models, folder)
    present = classes.listed_classes(results)
    names = present[: classes.MOST_CLASSES]
    points = classes.curve_points(len(names))
    left_out = [*gallery.left_out, f"A class's curve is drawn through at most about {points} points."]
    if len(names) < len(present):
        left_out.append(f"The table lists the {len(names):,} commonest of {len(present):,} classes.")

    estimates = (intervals or interval(subject)) if isinstance(subject, Result) else None
    curve = {"": class_curve(results, names[0], points) if names else []}
    specifications = {name: _for_page(chart) for name, chart in _charts(subject, analyses).items()}
    inputs = [table.source.name for each in results for table in (each.tables.truth, each.tables.detections)]
    assumptions = dict.fromkeys(note for result in results for note in result.assumptions)
    warnings = subject.warnings + (estimates.warnings if estimates else ())
    return {
        "results": results,
        "compared": subject if isinstance(subject, Comparison) else None,
        "estimates": estimates,
        "warnings": without_folders((Message(warning).worded(spell) for warning in warnings), inputs),
        "assumptions": without_folders((Message(note).worded(spell) for note in assumptions), inputs),
        "files": [Path(result.tables.detections.source.name).absolute().name for result in results],
        "findings": findings(analyses[-1]),
        "advice": classes.advice(analyses[-1].best_f1.overall),
        "names": names,
        "figures": {name: spec.pop("title") for name, spec in specifications.items()},
        "left_out": left_out,
        "data": {
            "kinds": KINDS,
            "errorNames": ERROR_NAMES,
            "overlap": results[0].protocol.shape.similarity,
            "charts": specifications,
            "curve": _for_page(precision_recall(curve, "", models=len(results) > 1)) | {"title": None},
            "classes": [classes.class_data(results, name, points) for name in names],
            "models": [classes.model_data(marks, names) for marks in models],
            "images": gallery.images,
        },
    }


def _charts(subject: Result | Comparison, analyses: Sequence[Errors]) -> Mapping[str, Chart]:
    if isinstance(subject, Result):
        return overview(analyses) | charts(analyses[0].best_f1) | charts(analyses[0])
    return overview(analyses) | ({"differences": differences(subject)} if subject.classes else {})


def _for_page(chart: Chart) -> dict[str, Any]:
    return specification(chart) | {"background": "transparent", "padding": 4}
