"""What `help`, an editor and a type checker see, and how messages name options."""

import ast
import inspect
import pydoc
import re
from pathlib import Path
from typing import get_args

import pytest

import boxscore
from boxscore import formats
from boxscore._util.options import options_of
from boxscore.cli import main
from boxscore.cli.flags import flag_of
from boxscore.loading.options import Options

PACKAGE = Path(boxscore.__file__).parent
FUNCTIONS = [name for name in boxscore.__all__ if inspect.isfunction(getattr(boxscore, name))]


def nodes_below_the_command(kind):
    for path in sorted(PACKAGE.rglob("*.py")):
        if "cli" not in path.relative_to(PACKAGE).parts and path.name != "__main__.py":
            tree = ast.parse(path.read_bytes())
            yield from ((path, node) for node in ast.walk(tree) if isinstance(node, kind))


def test_no_flag_is_spelled_below_the_command():
    texts = ((path, node.value) for path, node in nodes_below_the_command(ast.Constant))
    flag = re.compile(r"(?<![\w!-])--[a-z]")
    assert [(path.name, text) for path, text in texts if isinstance(text, str) and flag.search(text)] == []


def test_every_remedy_names_a_real_keyword_and_a_real_flag():
    calls = (node for _, node in nodes_below_the_command(ast.Call))
    firsts = (call.args[0] for call in calls if getattr(call.func, "id", "") in ("Remedy", "either"))
    named = {first.value for first in firsts if isinstance(first, ast.Constant)}
    keywords = {key for name in FUNCTIONS for key in inspect.signature(getattr(boxscore, name)).parameters}
    commands = (main.get_command(None, name) for name in main.list_commands(None))
    flags = {flag for command in commands for option in command.params for flag in option.opts}
    assert len(named) > 15
    assert named <= keywords
    assert set(map(flag_of, named)) <= flags


def test_python_is_told_keywords():
    record = {"image_id": 1, "category_id": 1, "bbox": [1, 1, 5, 5]}
    truth = {"images": [{"id": 1}], "categories": [{"id": 1, "name": "cat"}], "annotations": [record]}
    found = [record | {"score": 1}]
    with pytest.raises(boxscore.InputError, match='use iou_type="bbox"'):
        boxscore.evaluate(truth, found, iou_type="segm")
    with pytest.raises(boxscore.InputError, match='Pass unknown_images="drop"'):
        boxscore.evaluate(truth, [*found, found[0] | {"image_id": 2}])


def test_help_lists_every_function():
    page = pydoc.render_doc(boxscore, renderer=pydoc.plaintext)
    assert [name for name in FUNCTIONS if f"\n    {name}(" not in page] == []
    assert {"evaluate", "read_truth", "read_detections", "Metric"} <= set(boxscore.__all__)


@pytest.mark.parametrize("name", ["evaluate", "compare", "check", "explain"])
def test_every_option_is_visible_and_explained(name):
    function = getattr(boxscore, name)
    assert options_of(Options).keys() <= inspect.signature(function).parameters.keys()
    assert [option for option in options_of(Options) if f"    {option}: " not in function.__doc__] == []
    assert "Returns:" in function.__doc__


def test_the_type_of_a_formats_name_lists_the_registry():
    assert get_args(formats.FormatName) == tuple(formats.FORMATS)


def test_a_type_checker_rejects_mistakes(tmp_path):
    api = pytest.importorskip("mypy.api")
    lines = [
        "import boxscore",
        'score: float = boxscore.evaluate("gt", boxscore.read_detections("dt"), gt_format="yolo").map',
        'boxscore.evalute("gt", "dt")',
        "boxscore.evaluate(3.5, None)",
        'boxscore.evaluate("gt", "dt", gt_format="yollo")',
        'boxscore.evaluate("gt", "dt", dt_box="xywh")',
    ]
    (script := tmp_path / "script.py").write_text("\n".join(lines))
    report = api.run([str(script)])[0]
    assert set(re.findall(r"script.py:(\d+): error", report)) == {"3", "4", "5", "6"}, report
