"""Evaluators as whole processes. Nothing heavy is imported here, since a child inherits our peak memory."""

import json
import math
import os
import shutil
import subprocess
import sys
from pathlib import Path


def boxscore(truth, detections, iou_type, protocol, *flags):
    search_path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    command = shutil.which("boxscore", path=search_path)
    printed = _output(
        command, "eval", truth, detections, "--iou-type", iou_type, "--protocol", protocol, "--json", *flags
    )
    return [math.nan if value is None else value for value in json.loads(printed)["metrics"].values()]


def peer(function_name, *arguments):
    """Run a script that calls one function of `evaluators` and prints its metrics."""
    script = (
        f"import json, sys; from benchmarks.evaluators import {function_name} as evaluate; "
        "print(json.dumps(evaluate(*sys.argv[1:])))"
    )
    return json.loads(_output(sys.executable, "-c", script, *arguments).splitlines()[-1])


def _output(*command):
    return subprocess.check_output(command, cwd=Path(__file__).parent.parent)
