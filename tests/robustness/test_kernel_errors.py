"""An error in compiled code reaches the caller: it is not swallowed, and does not end the process."""

import ast
import math
import sys
from pathlib import Path

import numpy as np
import pytest

import boxscore
from boxscore.formats.text._tokens import tokenise
from tests.robustness.capped import run_python

KERNELS = [
    text
    for path in Path(boxscore.__file__).parent.rglob("_*.py")
    if "\nimport cython\n" in (text := path.read_text(encoding="utf-8"))
]
ALLOCATING = {"append", "entry", "insert", "push_back", "reserve", "resize"}
CANNOT_RAISE = "cython.exceptval(check=False)"


def test_helpers_that_cannot_raise_call_nothing_that_can():
    """Cython would print such an error and carry on with a result of 0."""
    helpers = [
        (node, set(map(ast.unparse, node.decorator_list)))
        for text in KERNELS
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.FunctionDef) and "cython.cfunc" in map(ast.unparse, node.decorator_list)
    ]
    raising = ALLOCATING | {node.name for node, marks in helpers if CANNOT_RAISE not in marks}
    silent = [node for node, marks in helpers if CANNOT_RAISE in marks]
    faults = [
        (helper.name, ast.unparse(node))
        for helper in silent
        for node in ast.walk(helper)
        if isinstance(node, ast.Raise | ast.Assert)
        or (isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] in raising)
    ]
    assert silent
    assert faults == []


@pytest.mark.parametrize("undeclared", [".assign(", "libcpp.unordered_map", "libcpp.map"])
def test_no_kernel_allocates_where_cython_expects_no_exception(undeclared):
    assert not any(undeclared in text for text in KERNELS)


SHORT_OF_MEMORY = """
import os, resource, sys
import numpy as np
from boxscore._util._numbering import Numbering
from boxscore.formats.coco._buffer import RecordBuffer
from boxscore.formats.coco._dicts import read_dicts
from boxscore.formats.coco.fields import Field, Kind
from boxscore.formats.text._files import read_plain_files
from boxscore.pycocotools import mask

keys, records = np.arange(2_000_000), [{"segmentation": []}] * 4_000_000
buffer, zigzag = RecordBuffer([Field("segmentation", Kind.MASK)]), [0, 0, 2**20, 1] * 8
with open(sys.argv[1], "wb") as file:
    file.truncate(1 << 27)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (24 << 20),) * 2)
try:
    {call}
except MemoryError:
    os._exit(7)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    "call",
    [
        "Numbering().of_integers(keys)",
        "read_dicts(records, buffer)",
        "read_plain_files([os.fsencode(sys.argv[1])])",
        "mask.frPyObjects([zigzag], 4, 2**20)",
    ],
)
def test_a_failed_allocation_is_a_memory_error(call, tmp_path):
    finished = run_python("-c", SHORT_OF_MEMORY.replace("{call}", call), tmp_path / "large.txt")
    assert (finished.returncode, finished.stderr) == (7, "")


@pytest.mark.parametrize(("tail", "expected"), [("", 1.0), ("1", math.nextafter(1, 2))])
def test_a_digit_far_down_a_number_decides_a_tie(tail, expected):
    halfway = f"1.{5**53:053}"
    content = np.frombuffer(f"{halfway}{'0' * 5000}{tail}\n".encode(), np.uint8)
    *_, numbers, _ = tokenise(content, np.array([len(content)], np.int64), False, 1)
    assert numbers.tolist() == [expected]
