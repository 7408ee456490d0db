"""Renew the parts of the manual that come from the code. Each stands between two comments with its name."""

import ast
import inspect
import re
import textwrap
from collections import Counter
from functools import cache
from itertools import pairwise
from pathlib import Path

import click

import boxscore
from boxscore._util.options import options_of
from boxscore.cli import COMMANDS, main
from boxscore.cli.flags import flag_of
from boxscore.cli.help import grouped
from boxscore.formats.records.layouts import LAYOUTS
from boxscore.loading.options import Options

DOCS = Path(__file__).parent
KEYWORDS = {flag_of(name): name for name in options_of(Options)}
GUIDES = {
    "eval": "evaluating.md",
    "view": "report.md#the-viewer",
    "rank": "rankings.md",
    "check": "diagnosis.md",
    "convert": "formats.md#converting",
}
"""Every other command's guide has its name."""
_OF_TABLES = "side source source_rows as_read rows_read rows_as_read columns assuming warning"
INTERNAL = {
    "Agreement": "of partners tables",
    "Comparison": "draws spread",
    "Detections": f"{_OF_TABLES} place",
    "Errors": "iou_index given_score",
    "Mistakes": "of outcomes errors detections objects score_is_given filters images true_labels "
    "detected_labels labels chosen",
    "Problem": "given",
    "Protocol": "shape applies needs_pixels reshapes_masks attributes subsets threshold_index settings",
    "Rankings": "items shows_matrices",
    "Result": "class_list totals curves dataset sized ranking threshold_index",
    "Slices": "of outcomes score_is_given",
    "Thresholds": "iou_index image_curve",
    "Truth": f"{_OF_TABLES} states_visibility other_images labelled_points",
}
"""Members that only other modules of boxscore use."""


def table(header, rows):
    lines = (header, ["---"] * len(header), *rows)
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def layouts():
    rows = ((f"`{each.name}`", each.side or "both", f"{each.about}.", _sign_of(each)) for each in LAYOUTS)
    return table(("format", "side", "what it is", "known by"), rows)


def _sign_of(layout):
    if layout.marks:
        return ", ".join(f"`{mark}`" for mark in layout.marks)
    return f"{'words' if layout.is_packed else 'lines'} of `{layout.columns.replace(',', ' ')}`"


def _flags(command):
    return [flag for flags in grouped(command.params).values() for flag in flags]


def _name(flag):
    return max(flag.opts, key=len)


def _entry(flag):
    value = "" if flag.is_flag else f" {flag.metavar or '|'.join(flag.type.choices)}"
    return f"- `{'`, `'.join(flag.opts)}{value}`: {flag.help}\n"


def _is_option(flag):
    return KEYWORDS.get(_name(flag)) == flag.name


def commands():
    every = {name: main.get_command(None, name) for name in COMMANDS}
    uses = Counter(_entry(flag) for command in every.values() for flag in _flags(command))
    shared, sections = {}, []
    for name, command in every.items():
        flags = [flag for flag in _flags(command) if not _is_option(flag)]
        common = {_entry(flag): f"`{_name(flag)}`" for flag in flags if uses[_entry(flag)] > 1}
        shared |= common
        usage = " ".join(command.collect_usage_pieces(click.Context(command)))
        also = ", ".join([*common.values(), *_options_taken(command)])
        sections += [
            f"### {name}\n\n```text\nboxscore {name} {usage}\n```\n",
            f"{inspect.cleandoc(command.help)} See [the guide]({GUIDES.get(name, f'{name}.md')}).\n",
            "".join(_entry(flag) for flag in flags if _entry(flag) not in common),
            f"It also takes {' and '.join(also.rsplit(', ', 1))}.\n",
        ]
    return "\n".join(filter(None, [*sections, "## Shared flags\n", "".join(shared)]))


def _options_taken(command):
    taken = {_name(flag) for flag in _flags(command) if _is_option(flag)}
    others = " or ".join(f"`{flag}`" for flag in KEYWORDS if flag not in taken)
    return [f"any [option](#options){f' but {others}' * bool(others)}"] if taken else []


def options():
    groups = grouped(list(filter(_is_option, _flags(main.get_command(None, "eval")))))
    return "\n".join(f"### {title}\n\n{''.join(map(_entry, flags))}" for title, flags in groups.items())


def functions():
    sections = []
    for name, function in _exports(inspect.isfunction):
        sections.append(f"### {name}\n\n`{_call(name, _node(function))}`\n\n{_markdown(function.__doc__)}\n")
    return "\n".join(sections)


def classes():
    sections = []
    for name, kind in _exports(inspect.isclass):
        members = {}
        for base in reversed(kind.__mro__):
            if base.__module__.startswith("boxscore"):
                members |= _members(_node(base))
        about = ast.get_docstring(_node(kind)) or ""
        call = f"`{members['__init__'][0].replace('__init__', name)}`\n" if "Args:" in about else ""
        hidden = INTERNAL.get(name, "").split()
        shown = [each for key, each in members.items() if not key.startswith("_") and key not in hidden]
        described = "".join(f"- `{label}`: {_paragraphs(text)}\n" for label, text in shown if text)
        sections += [f"### {name}\n", call, about and f"{_markdown(about)}\n", described]
        if bare := ", ".join(f"`{label}`" for label, text in shown if not text):
            sections.append(f"It {'also ' * bool(described)}has {bare}.\n")
    return "\n".join(filter(None, sections))


def _exports(is_wanted):
    return [(name, each) for name in boxscore.__all__ if is_wanted(each := getattr(boxscore, name))]


@cache
def _node(defined):
    """Return a definition's syntax, which alone holds fields' docstrings and the defaults as written."""
    tree = ast.parse(Path(inspect.getsourcefile(inspect.unwrap(defined))).read_bytes())
    return [node for node in tree.body if getattr(node, "name", None) == defined.__name__][-1]


def _call(name, node):
    """Write a function's signature without its types."""
    arguments = ast.parse(ast.unparse(node)).body[0].args
    arguments.args = [each for each in arguments.args if each.arg not in ("self", "cls")]
    for each in ast.walk(arguments):
        each.annotation = None
    return f"{name}({ast.unparse(arguments)})"


def _members(node):
    """Return each field's, property's and method's label and docstring by its name."""
    members = {}
    for each, following in pairwise([*node.body, None]):
        if isinstance(each, ast.FunctionDef):
            is_property = any("property" in ast.unparse(decorator) for decorator in each.decorator_list)
            members[each.name] = each.name if is_property else _call(each.name, each), ast.get_docstring(each)
        elif isinstance(each, ast.AnnAssign | ast.Assign):
            name = ast.unparse(each.target if isinstance(each, ast.AnnAssign) else each.targets[0])
            members[name] = name, following.value.value if isinstance(following, ast.Expr) else None
    return members


def _paragraphs(docstring):
    """Indent a docstring to stand in a list."""
    return textwrap.indent(_markdown(docstring), "    ").lstrip()


def _markdown(docstring):
    paragraphs = []
    for paragraph in inspect.cleandoc(docstring).split("\n\n"):
        title, _, body = paragraph.partition(":\n")
        if paragraph.startswith(">>>"):
            paragraph = f"```pycon\n{paragraph}\n```"
        elif title == "Options":
            paragraph = "The other keywords are [options](reference.md#options)."
        elif title in ("Args", "Methods"):
            paragraph = re.sub(r"(?m)^(\w[\w, -]*): ", r"- `\1`: ", textwrap.dedent(body))
        elif title in ("Returns", "Raises"):
            paragraph = f"*{title}:* {textwrap.dedent(body)}"
        paragraphs.append(paragraph)
    return "\n\n".join(paragraphs)


PARTS = {part.__name__: part for part in (layouts, commands, options, functions, classes)}


def renewed(text):
    return re.sub(
        r"(?s)(<!-- generated: (\w+) -->\n).*?(<!-- end -->)",
        lambda found: f"{found[1]}\n{PARTS[found[2]]()}\n{found[3]}",
        text,
    )


if __name__ == "__main__":
    for page in DOCS.rglob("*.md"):
        page.write_text(renewed(page.read_text(encoding="utf-8")), encoding="utf-8")
