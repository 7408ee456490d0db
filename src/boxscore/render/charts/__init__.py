"""Charts. Altair draws them for files and notebooks; the report's page draws those of `lines` itself."""

from boxscore.render.extra import require_report_extra

require_report_extra()
