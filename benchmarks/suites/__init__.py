"""One module a suite, found by its file name. A suite has three things:

- a docstring, whose first line titles its table;
- `WORKLOADS`, the `Workload` values that it runs by default;
- `contenders(workload)`, which returns or yields `Contender` values, boxscore's first.
"""

import pkgutil
from importlib import import_module


def discover():
    """Return the suites by name."""
    names = (module.name for module in pkgutil.iter_modules(__path__))
    return {name.replace("_", "-"): import_module(f"{__name__}.{name}") for name in names}
