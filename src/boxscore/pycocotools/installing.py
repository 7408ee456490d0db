"""Making `import pycocotools` resolve to the drop-in."""

import sys
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path

_PACKAGE = "boxscore.pycocotools"
_ALIAS_FOLDER = str(Path(__file__).with_name("alias"))


def install() -> None:
    """Make `pycocotools` and its submodules name this package, here and in `multiprocessing` workers.

    Raises:
        RuntimeError: If it is too late, because something has already looked for pycocotools.
    """
    package = import_module(_PACKAGE)
    if sys.modules.get("pycocotools", package) is not package:
        raise _too_late("the real pycocotools has been imported, and its importers would go on using it")
    flag = getattr(sys.modules.get("torchmetrics.utilities.imports"), "_PYCOCOTOOLS_AVAILABLE", None)
    if getattr(flag, "available", True) is False:
        raise _too_late("torchmetrics has been imported, and has settled that there is no pycocotools")

    alias_modules()
    if _ALIAS_FOLDER not in sys.path:
        # Scripts take the first entry for their own folder, so it stays first unless it holds a rival.
        sys.path.insert(0 if PathFinder.find_spec("pycocotools", sys.path[:1]) else 1, _ALIAS_FOLDER)


def alias_modules() -> None:
    for suffix in "", ".coco", ".cocoeval", ".mask", "._mask":
        sys.modules[f"pycocotools{suffix}"] = import_module(_PACKAGE + suffix)


def _too_late(reason: str) -> RuntimeError:
    return RuntimeError(
        f"boxscore.pycocotools.install() was called too late: {reason}. Call it before the other "
        "imports, or start the program with `python -m boxscore.pycocotools SCRIPT`."
    )
