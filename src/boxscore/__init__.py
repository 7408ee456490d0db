"""How good is your object detector, and what should you do about it?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from boxscore._util.errors import InputError as InputError
    from boxscore.analysis.bootstrap import Intervals as Intervals
    from boxscore.analysis.comparison import Comparison as Comparison
    from boxscore.analysis.errors.analysis import Errors as Errors
    from boxscore.analysis.errors.types import ErrorType as ErrorType
    from boxscore.analysis.explanation import Explanation as Explanation
    from boxscore.analysis.threshold_file import read_thresholds as read_thresholds
    from boxscore.analysis.thresholds import Thresholds as Thresholds
    from boxscore.api.check import Check as Check
    from boxscore.api.check import check as check
    from boxscore.api.compare import compare as compare
    from boxscore.api.compare import interval as interval
    from boxscore.api.convert import convert as convert
    from boxscore.api.errors import errors as errors
    from boxscore.api.evaluate import evaluate as evaluate
    from boxscore.api.explain import explain as explain
    from boxscore.api.rank import average_precision as average_precision
    from boxscore.api.rank import rank as rank
    from boxscore.api.thresholds import thresholds as thresholds
    from boxscore.engine.curves import Curve as Curve
    from boxscore.engine.result import Result as Result
    from boxscore.engine.verdicts import Verdict as Verdict
    from boxscore.protocols.benchmarks import PROTOCOLS as PROTOCOLS
    from boxscore.protocols.rules import Protocol as Protocol
    from boxscore.rankings.results import Rankings as Rankings
    from boxscore.render.charts.files import write_plots as write_plots
    from boxscore.render.charts.sets import charts as charts
    from boxscore.render.report.document import write_report as write_report
    from boxscore.tables.objects import Detections as Detections
    from boxscore.tables.objects import Truth as Truth
    from boxscore.training.evaluator import Evaluator as Evaluator

__version__ = "0.1.0"

# Each name is imported on first use, so that a program starts only what it needs.
_MODULES = {
    "Intervals": "analysis.bootstrap",
    "Comparison": "analysis.comparison",
    "Errors": "analysis.errors.analysis",
    "ErrorType": "analysis.errors.types",
    "Explanation": "analysis.explanation",
    "Rankings": "rankings.results",
    "read_thresholds": "analysis.threshold_file",
    "Thresholds": "analysis.thresholds",
    "Check": "api.check",
    "check": "api.check",
    "compare": "api.compare",
    "interval": "api.compare",
    "convert": "api.convert",
    "errors": "api.errors",
    "evaluate": "api.evaluate",
    "Evaluator": "training.evaluator",
    "explain": "api.explain",
    "average_precision": "api.rank",
    "rank": "api.rank",
    "thresholds": "api.thresholds",
    "InputError": "_util.errors",
    "Detections": "tables.objects",
    "Truth": "tables.objects",
    "Curve": "engine.curves",
    "Result": "engine.result",
    "Verdict": "engine.verdicts",
    "PROTOCOLS": "protocols.benchmarks",
    "Protocol": "protocols.rules",
    "charts": "render.charts.sets",
    "write_plots": "render.charts.files",
    "write_report": "render.report.document",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_MODULES]
