"""One page, in a file or from a server: the answer, the classes, and every mistake drawn on its picture."""

from boxscore.render.extra import require_report_extra

require_report_extra()
