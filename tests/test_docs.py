"""The examples in the README and docs/ really run, and print what the pages show."""

import re

import click
import pytest

import boxscore
from boxscore.cli import main
from docs.generate import renewed
from tests.pages import PAGES, ROOT, assert_runs, example_sessions, python_examples, run_beside_examples


@pytest.mark.parametrize("code", python_examples(with_frameworks=False))
def test_python_example(code, tmp_path):
    assert_runs(code, tmp_path)


@pytest.mark.parametrize("page", list(filter(example_sessions, PAGES)), ids=lambda page: page.name)
def test_commands(page, tmp_path):
    for commands, shown in example_sessions(page):
        printed = ""
        for command in commands:
            finished = run_beside_examples(command, tmp_path)
            gate_failed = finished.returncode == 1 and "--fail-" in command
            assert finished.returncode == 0 or gate_failed, f"{command}\n{finished.stderr}"
            assert "Traceback" not in finished.stderr
            printed += finished.stdout + finished.stderr
        # Lines wrap with the terminal's width.
        rest = " ".join(printed.split())
        for part in re.split(r"(?m)^\.\.\.$", shown):
            words = " ".join(part.split())
            assert words in rest, printed
            rest = rest[rest.index(words) + len(words) :]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_names_every_command_flag_and_export():
    text = "".join((ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("reference.md", "api.md"))
    commands = [main.get_command(None, name) for name in main.list_commands(None)]
    options = [
        option for command in commands for option in command.params if isinstance(option, click.Option)
    ]
    names = {
        *main.list_commands(None),
        *(max(option.opts, key=len) for option in options),
        *boxscore._MODULES,
    }
    assert {name for name in names if not re.search(rf"`{name}[` (.\[]|### {name}\n", text)} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_generated_tables_are_up_to_date(page):
    text = page.read_text(encoding="utf-8")
    assert renewed(text) == text, "Run `make docs`."
