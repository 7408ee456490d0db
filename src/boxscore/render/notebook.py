"""A result in a notebook."""

import base64

from boxscore.engine.result import Result
from boxscore.render.extra import lacking_libraries


def result_html(result: Result) -> str | None:
    """Return None without the report extra, so that the notebook shows plain text."""
    if lacking_libraries():
        return None
    from boxscore.render.charts.classes import ap_by_class
    from boxscore.render.charts.files import converted
    from boxscore.render.report.templates import filled

    chart = base64.b64encode(converted(ap_by_class(result), "svg")).decode()
    return filled("notebook.html", result=result, chart=chart)
