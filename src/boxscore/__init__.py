"""How good is your object detector, and what should you do about it?

>>> import boxscore
>>> result = boxscore.evaluate("examples/shapes/truth.json", "examples/shapes/sharp.json")
>>> result.map > 0.5
True

`evaluate` scores files, records or frames, and `Evaluator` the batches of a training loop. `thresholds`,
`errors`, `interval` and `write_report` go on from their result. `check` says what is wrong with an input.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from boxscore._util.errors import InputError, InputWarning
    from boxscore.analysis.agreement.agreement import Agreement
    from boxscore.analysis.bootstrap import Intervals
    from boxscore.analysis.comparison import Comparison
    from boxscore.analysis.errors.analysis import Errors
    from boxscore.analysis.errors.types import ErrorType
    from boxscore.analysis.explanation import Explanation
    from boxscore.analysis.leaderboard import Leaderboard
    from boxscore.analysis.mistakes import Mistakes
    from boxscore.analysis.slices.slices import Slices
    from boxscore.analysis.threshold_file import read_thresholds
    from boxscore.analysis.thresholds import Thresholds
    from boxscore.api.agree import agree
    from boxscore.api.check import Check, check
    from boxscore.api.compare import compare, interval, leaderboard
    from boxscore.api.convert import convert
    from boxscore.api.errors import errors
    from boxscore.api.evaluate import evaluate
    from boxscore.api.explain import explain
    from boxscore.api.mistakes import mistakes
    from boxscore.api.rank import average_precision, rank
    from boxscore.api.read import read_detections, read_truth
    from boxscore.api.slices import slices
    from boxscore.api.thresholds import thresholds
    from boxscore.engine.curves import Curve
    from boxscore.engine.result import Result
    from boxscore.engine.verdicts import Verdict
    from boxscore.loading.checks.problems import Problem
    from boxscore.protocols.benchmarks import PROTOCOLS
    from boxscore.protocols.rules import AreaRange, Metric, Protocol, Subset
    from boxscore.rankings.results import Rankings
    from boxscore.render.charts.files import write_plots
    from boxscore.render.charts.sets import charts
    from boxscore.render.report.document import write_report
    from boxscore.tables.objects import Detections, Truth
    from boxscore.training.evaluator import Evaluator

__version__ = "0.1.0"
__all__ = [
    "PROTOCOLS",
    "Agreement",
    "AreaRange",
    "Check",
    "Comparison",
    "Curve",
    "Detections",
    "ErrorType",
    "Errors",
    "Evaluator",
    "Explanation",
    "InputError",
    "InputWarning",
    "Intervals",
    "Leaderboard",
    "Metric",
    "Mistakes",
    "Problem",
    "Protocol",
    "Rankings",
    "Result",
    "Slices",
    "Subset",
    "Thresholds",
    "Truth",
    "Verdict",
    "agree",
    "average_precision",
    "charts",
    "check",
    "compare",
    "convert",
    "errors",
    "evaluate",
    "explain",
    "interval",
    "leaderboard",
    "mistakes",
    "rank",
    "read_detections",
    "read_thresholds",
    "read_truth",
    "slices",
    "thresholds",
    "write_plots",
    "write_report",
]

# Each name is imported on first use, so that a program starts only what it needs.
_MODULES = {
    "InputError": "_util.errors",
    "InputWarning": "_util.errors",
    "Intervals": "analysis.bootstrap",
    "Comparison": "analysis.comparison",
    "Errors": "analysis.errors.analysis",
    "ErrorType": "analysis.errors.types",
    "Explanation": "analysis.explanation",
    "read_thresholds": "analysis.threshold_file",
    "Thresholds": "analysis.thresholds",
    "Check": "api.check",
    "check": "api.check",
    "compare": "api.compare",
    "interval": "api.compare",
    "convert": "api.convert",
    "errors": "api.errors",
    "Mistakes": "analysis.mistakes",
    "Slices": "analysis.slices.slices",
    "mistakes": "api.mistakes",
    "slices": "api.slices",
    "evaluate": "api.evaluate",
    "explain": "api.explain",
    "average_precision": "api.rank",
    "rank": "api.rank",
    "read_truth": "api.read",
    "read_detections": "api.read",
    "thresholds": "api.thresholds",
    "leaderboard": "api.compare",
    "Leaderboard": "analysis.leaderboard",
    "Subset": "protocols.rules",
    "agree": "api.agree",
    "Agreement": "analysis.agreement.agreement",
    "Curve": "engine.curves",
    "Result": "engine.result",
    "Verdict": "engine.verdicts",
    "Problem": "loading.checks.problems",
    "PROTOCOLS": "protocols.benchmarks",
    "Protocol": "protocols.rules",
    "Metric": "protocols.rules",
    "AreaRange": "protocols.rules",
    "Rankings": "rankings.results",
    "write_plots": "render.charts.files",
    "charts": "render.charts.sets",
    "write_report": "render.report.document",
    "Detections": "tables.objects",
    "Truth": "tables.objects",
    "Evaluator": "training.evaluator",
}

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__():
        return [*globals(), *_MODULES]
