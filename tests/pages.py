"""Finding and running the examples in the README and docs/."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FRAMEWORKS = ("torch", "torchvision", "torchmetrics", "dask", "distributed")


def blocks(page, language):
    found = re.findall(rf"^ *```{language}\n(.*?)^ *```", page.read_text(encoding="utf-8"), re.M | re.S)
    return [textwrap.dedent(block) for block in found]


def example_sessions(page):
    """Return each block's commands on the examples, with the output that the page shows right after it."""
    pattern = r"^ *```sh\n(.*?)^ *```\n(?:\n```text\n(.*?)^```)?"
    sessions = []
    for block, shown in re.findall(pattern, page.read_text(encoding="utf-8"), re.M | re.S):
        lines = textwrap.dedent(block).replace("\\\n", " ").splitlines()
        if commands := [line for line in lines if line.startswith("boxscore ") and "examples/" in line]:
            sessions.append((commands, shown))
    return sessions


def frameworks_in(code):
    return [name for name in FRAMEWORKS if re.search(rf"^\s*(import|from) [\w.]*\b{name}\b", code, re.M)]


def python_examples(with_frameworks):
    return [
        pytest.param(code, id=f"{page.name}-{number}")
        for page in PAGES
        for number, code in enumerate(blocks(page, "python"), 1)
        if bool(frameworks_in(code)) == with_frameworks
    ]


def run_beside_examples(command, folder):
    """Run a shell command in a folder with a copy of examples/, so that its outputs land there."""
    if not (folder / "examples").exists():
        shutil.copytree(ROOT / "examples", folder / "examples")
    path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )


def assert_runs(code, folder):
    (folder / "example.py").write_text(code, encoding="utf-8")
    finished = run_beside_examples(f"{shlex.quote(sys.executable)} example.py", folder)
    assert finished.returncode == 0, finished.stderr
