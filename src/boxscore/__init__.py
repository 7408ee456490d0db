"""How good is your object detector, and what should you do about it?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from boxscore.api.evaluate import evaluate as evaluate
from boxscore.data.errors import InputError as InputError
from boxscore.data.tables import Detections as Detections
from boxscore.data.tables import Truth as Truth
from boxscore.engine.result import Result as Result
from boxscore.engine.verdicts import Verdict as Verdict
from boxscore.protocols import PROTOCOLS as PROTOCOLS
from boxscore.protocols import Protocol as Protocol

if TYPE_CHECKING:
    from boxscore.analysis.bootstrap import Intervals as Intervals
    from boxscore.analysis.comparison import Comparison as Comparison
    from boxscore.analysis.errors.analysis import Errors as Errors
    from boxscore.analysis.errors.types import ErrorType as ErrorType
    from boxscore.analysis.explanation import Explanation as Explanation
    from boxscore.analysis.ranking import Rankings as Rankings
    from boxscore.analysis.threshold_file import read_thresholds as read_thresholds
    from boxscore.analysis.thresholds import Thresholds as Thresholds
    from boxscore.api.check import Check as Check
    from boxscore.api.check import check as check
    from boxscore.api.compare import compare as compare
    from boxscore.api.compare import interval as interval
    from boxscore.api.convert import convert as convert
    from boxscore.api.errors import errors as errors
    from boxscore.api.evaluator import Evaluator as Evaluator
    from boxscore.api.explain import explain as explain
    from boxscore.api.rank import average_precision as average_precision
    from boxscore.api.rank import rank as rank
    from boxscore.api.thresholds import thresholds as thresholds
    from boxscore.engine.curves import Curve as Curve
    from boxscore.render.charts.sets import charts as charts
    from boxscore.render.charts.sets import write_plots as write_plots
    from boxscore.render.report.document import write_report as write_report

__version__ = "0.1.0"

# Imported on first use, so that plain scoring starts quickly.
_LAZY = {
    "Explanation": "analysis.explanation",
    "explain": "api.explain",
    "Errors": "analysis.errors.analysis",
    "ErrorType": "analysis.errors.types",
    "errors": "api.errors",
    "Thresholds": "analysis.thresholds",
    "read_thresholds": "analysis.threshold_file",
    "thresholds": "api.thresholds",
    "Check": "api.check",
    "check": "api.check",
    "Comparison": "analysis.comparison",
    "Intervals": "analysis.bootstrap",
    "Rankings": "analysis.ranking",
    "average_precision": "api.rank",
    "rank": "api.rank",
    "compare": "api.compare",
    "interval": "api.compare",
    "convert": "api.convert",
    "Evaluator": "api.evaluator",
    "Curve": "engine.curves",
    "charts": "render.charts.sets",
    "write_plots": "render.charts.sets",
    "write_report": "render.report.document",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_LAZY]
