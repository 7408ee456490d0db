"""The command's entry point, which alone may tune the process."""

import gc
import io
import os
import sys
import warnings


def run() -> None:
    # No command uses BLAS, whose threads would start with NumPy and spin beside ours.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # Redirected on Windows, it cannot encode every name.
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.filterwarnings("ignore", module="PIL")  # Damaged EXIF data and large pictures are common.
    # Imports leave no garbage, so searching them for it, now or at exit, is time lost.
    gc.disable()
    try:
        import boxscore.api.evaluate  # noqa: F401
        from boxscore.cli import main
    except KeyboardInterrupt:  # Imports are much of a short run.
        raise SystemExit(130) from None

    gc.freeze()
    gc.enable()
    main(prog_name="boxscore")


if __name__ == "__main__":
    run()
