"""Compiles the kernels: every module that imports `cython`."""

import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from Cython.Build import cythonize
from Cython.Compiler import Options
from setuptools import Extension, setup

SOURCE = Path("src")
SIMDJSON = Path("build/simdjson")
# Cython's support code for array views is most of a kernel's size, so it is compiled once and shared.
RUNTIME = "boxscore._cython_runtime"

# Fused multiply-add would change last bits, and with them verdicts at a threshold.
PORTABLE_FLAGS = ["-std=c++17", "-O3", "-g0", "-ffp-contract=off", "-fvisibility=hidden"]
FLAGS = ["/std:c++17", "/fp:precise"] if sys.platform == "win32" else PORTABLE_FLAGS
CHECKED = bool(os.environ.get("BOXSCORE_BOUNDS_CHECKS"))
if CHECKED and sys.platform != "win32":
    FLAGS = [*FLAGS, "-O1", "-g1", "-D_GLIBCXX_ASSERTIONS"]


def kernels():
    # setuptools wants sources inside the project, and a path that stays the same from build to build.
    SIMDJSON.mkdir(parents=True, exist_ok=True)
    for name in "simdjson.h", "simdjson.cpp":
        shutil.copy2(Path(find_spec("simdjson").origin).with_name(name), SIMDJSON)
    for path in sorted(SOURCE.rglob("_*.py")):
        text = path.read_text(encoding="utf-8")
        if "\nimport cython\n" in text:
            yield Extension(
                ".".join(path.relative_to(SOURCE).with_suffix("").parts),
                [str(path), *[str(SIMDJSON / "simdjson.cpp")] * (".simdjson import" in text)],
                language="c++",
                include_dirs=[str(SIMDJSON)],
                extra_compile_args=FLAGS,
            )


def extensions():
    # Cython only warns of a misspelt type, and then makes it a slow Python object.
    Options.warning_errors = True
    return cythonize(
        [*kernels(), Extension(RUNTIME, ["src/boxscore/_cython_runtime.cpp"], extra_compile_args=FLAGS)],
        shared_utility_qualified_name=RUNTIME,
        build_dir="build/checked" if CHECKED else "build/cython",
        include_path=[str(SOURCE)],
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
        },
    )


setup(
    # The Makefile compiles in place, so its editable installs need not compile everything again.
    ext_modules=[] if os.environ.get("BOXSCORE_SKIP_KERNELS") else extensions(),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
