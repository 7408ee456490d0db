"""Each command's help sorts its flags into groups."""

import re

import click
import pytest
from click.testing import CliRunner

from boxscore.cli import COMMANDS, main
from boxscore.cli.help import _GROUPS


def flags_by_title(command):
    text = CliRunner().invoke(main, [command, "--help"]).output
    sections = re.findall(r"^(\S.*):\n((?:  .*\n)+)", text, re.M)
    return {title: re.findall(r"^  (?:-\w, )?(--[\w-]+)", body, re.M) for title, body in sections}


def test_eval_starts_with_the_flags_that_most_runs_need():
    common, output, *_ = flags_by_title("eval").items()
    wanted = ["--protocol", "--iou-type", "--iou", "--images", "--fail-under", "--help"]
    assert common == ("Common options", wanted)
    assert output[1][:3] == ["--json", "--markdown", "--report"]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_flag_is_shown_once(name):
    groups = flags_by_title(name)
    options = [each for each in main.get_command(None, name).params if isinstance(each, click.Option)]
    assert next(iter(groups)) == "Common options"
    shown = [flag for flags in groups.values() for flag in flags]
    assert sorted(shown) == sorted(["--help", *(max(each.opts, key=len) for each in options)])


def test_the_groups_name_only_flags_that_exist():
    shown = {flag for flags in flags_by_title("eval").values() for flag in flags}
    assert {f"--{name}" for names in _GROUPS.values() for name in names.split()} <= shown
