"""The examples in docstrings give what they show."""

import doctest
from importlib import import_module
from pathlib import Path

import pytest

import boxscore
from tests.pages import ROOT

SOURCE = Path(boxscore.__file__).parent
MODULES = [
    ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(SOURCE.rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("name", MODULES)
def test_examples(name, monkeypatch, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    failed, tried = doctest.testmod(import_module(name))
    assert (failed, tried > 0) == (0, True)


@pytest.mark.parametrize("name", [name for name in boxscore.__all__ if name.islower()])
def test_each_function_says_what_it_returns_and_shows_its_use(name):
    text = getattr(boxscore, name).__doc__
    assert ">>> " in text
    assert "Return" in text or name == "write_report"
