"""Making `import pycocotools` and `import faster_coco_eval` resolve to the drop-ins."""

import os
import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

_LIBRARIES = ("pycocotools", "faster_coco_eval")
_ALIAS_FOLDER = str(Path(__file__).with_name("alias"))


def install() -> None:
    """Serve `pycocotools` and `faster_coco_eval`, with their package metadata, here and in child processes.

    Raises:
        RuntimeError: If it is too late, because something has already looked for one of them.
    """
    for name in _LIBRARIES:
        if name in sys.modules and sys.modules[name] is not sys.modules.get(f"boxscore.{name}"):
            raise _too_late(f"the real {name} has been imported, and its importers would go on using it")
    flag = getattr(sys.modules.get("torchmetrics.utilities.imports"), "_PYCOCOTOOLS_AVAILABLE", None)
    if getattr(flag, "available", True) is False:
        raise _too_late("torchmetrics has been imported, and has settled that there is no pycocotools")

    redirect_imports()
    # `multiprocessing` hands `sys.path` to its workers. Other children get only the environment.
    if _ALIAS_FOLDER not in sys.path:
        # Scripts take the first entry for their own folder, so it stays first unless it holds a rival.
        has_rival = any(PathFinder.find_spec(name, sys.path[:1]) for name in _LIBRARIES)
        sys.path.insert(0 if has_rival else 1, _ALIAS_FOLDER)
    inherited = os.environ.get("PYTHONPATH", "")
    if _ALIAS_FOLDER not in inherited.split(os.pathsep):
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [_ALIAS_FOLDER, inherited]))


class _Redirect(MetaPathFinder, Loader):
    """Answers an import of either library, or of a module in it, with boxscore's module of that name."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] not in _LIBRARIES:
            return None
        if (own := find_spec(f"boxscore.{name}")) is None:
            raise ModuleNotFoundError(f"boxscore's drop-in has no module {name!r}.", name=name)
        return ModuleSpec(name, self, origin=own.origin)

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(f"boxscore.{module.__name__}")


_REDIRECT = _Redirect()


def redirect_imports() -> None:
    if _REDIRECT not in sys.meta_path:
        sys.meta_path.insert(0, _REDIRECT)


def _too_late(reason: str) -> RuntimeError:
    return RuntimeError(
        f"boxscore.pycocotools.install() was called too late: {reason}. Call it before the other "
        "imports, or start the program with `python -m boxscore.pycocotools SCRIPT`."
    )
