"""One HTML file that opens from disk: the answer, the classes, and the mistakes drawn on the pictures."""

from boxscore.render.extra import require_report_extra

require_report_extra()
