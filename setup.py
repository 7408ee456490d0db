"""Compiles the kernels: every module that imports `cython`."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

from Cython.Build import cythonize
from Cython.Compiler import Options
from setuptools import Extension, setup

SOURCE = Path("src")
SIMDJSON = Path(find_spec("simdjson").origin).parent

# Fused multiply-add would change last bits, and with them verdicts at a threshold.
PORTABLE_FLAGS = ["-std=c++17", "-O3", "-g0", "-ffp-contract=off", "-fvisibility=hidden"]
FLAGS = ["/std:c++17", "/fp:precise"] if sys.platform == "win32" else PORTABLE_FLAGS
CHECKED = bool(os.environ.get("BOXSCORE_BOUNDS_CHECKS"))


def kernels():
    for path in sorted(SOURCE.rglob("_*.py")):
        if "\nimport cython\n" in path.read_text(encoding="utf-8"):
            yield Extension(
                ".".join(path.relative_to(SOURCE).with_suffix("").parts),
                [str(path)],
                language="c++",
                include_dirs=[str(SIMDJSON)],
                extra_compile_args=FLAGS,
            )


# Cython only warns of a misspelt type, and then makes it a slow Python object.
Options.warning_errors = True

setup(
    ext_modules=cythonize(
        list(kernels()),
        build_dir="build/checked" if CHECKED else "build/cython",
        include_path=[str(SOURCE)],
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
