"""A result or an analysis in a notebook."""

import base64
from importlib import import_module
from typing import Any

from boxscore.engine.result import Result
from boxscore.render.extra import lacking_libraries
from boxscore.render.markup import as_html

_SUMMARIES = {
    "Agreement": ("agreement", "agreement_summary"),
    "Comparison": ("comparison", "comparison_summary"),
    "Errors": ("errors", "errors_summary"),
    "Leaderboard": ("leaderboard", "leaderboard_summary"),
    "Mistakes": ("mistakes", "mistakes_summary"),
    "Slices": ("slices", "slices_summary"),
    "Thresholds": ("thresholds", "thresholds_summary"),
}


def result_html(result: Result) -> str | None:
    """Return None without the report extra, so that the notebook shows plain text."""
    if lacking_libraries():
        return None
    from boxscore.render.charts.classes import ap_by_class
    from boxscore.render.charts.files import converted
    from boxscore.render.report.templates import filled

    chart = base64.b64encode(converted(ap_by_class(result), "svg")).decode()
    return filled("notebook.html", result=result, chart=chart)


def analysis_html(subject: Any) -> str:
    """Return an analysis's tables, and with the report extra its first chart."""
    module, function = _SUMMARIES[type(subject).__name__]
    summary = getattr(import_module(f"{__package__}.{module}"), function)(subject)
    html = as_html(summary, getattr(subject, "result", subject).warnings)
    if not lacking_libraries():
        from boxscore.render.charts.files import converted
        from boxscore.render.charts.sets import main_chart

        if (chart := main_chart(subject)) is not None:
            picture = base64.b64encode(converted(chart, "svg")).decode()
            html += f'\n<img alt="Chart" style="max-width: 100%" src="data:image/svg+xml;base64,{picture}">'
    return f'<div style="max-width: 56em">\n{html}\n</div>'
