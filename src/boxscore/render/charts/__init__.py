"""Charts. Each is defined once, in Altair, for files, notebooks and the report alike."""

from boxscore.render.extra import require_report_extra

require_report_extra()
