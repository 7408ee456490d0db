"""Run an unchanged program with boxscore in the place of pycocotools and faster-coco-eval.

usage: python -m boxscore.pycocotools SCRIPT [ARGUMENT ...]
       python -m boxscore.pycocotools -m MODULE [ARGUMENT ...]
"""

import runpy
import sys
from pathlib import Path

from boxscore.pycocotools import install


def main() -> int:
    match sys.argv[1:]:
        case ["-h" | "--help", *_]:
            print(__doc__, end="")
        case ["-m", module, *_]:
            del sys.argv[:2]
            install()
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case [script, *_] if Path(script).is_file():
            del sys.argv[0]
            if not sys.flags.safe_path:
                sys.path[0] = str(Path(script).resolve().parent)
            install()
            runpy.run_path(str(Path(script).absolute()), run_name="__main__")
        case arguments:
            print(
                f"There is no script {arguments[0]!r}.\n" if arguments else __doc__, end="", file=sys.stderr
            )
            return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
