"""The arguments and flags that several commands share. Their names are the API's keyword options."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
import numpy as np
from click.core import ParameterSource

from boxscore._util.files import is_address, located
from boxscore._util.options import Option, explanation, options_of
from boxscore.cli.flags import flag_of
from boxscore.loading.options import Options
from boxscore.protocols.benchmarks import PROTOCOLS
from boxscore.protocols.rules import MAX_THRESHOLDS

Command = TypeVar("Command", bound=Callable[..., Any])


class _PathOrAddress(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Keep an address as text, since `Path` would drop one of its slashes."""
        return str(located(value)) if is_address(value) else super().convert(value, param, ctx)


PATH = _PathOrAddress(path_type=Path, readable=False)


def parsed_by(
    parse: Callable[[Any], Any], example: str
) -> Callable[[click.Context, click.Parameter, Any], Any]:
    """Make a callback that parses a flag's value, and shows an example if it cannot."""

    def callback(context: click.Context, parameter: click.Parameter, value: Any) -> Any:
        try:
            return None if value in (None, ()) else parse(value)
        except (ValueError, ArithmeticError):
            raise click.BadParameter(f"expected something like {example}.") from None

    return callback


def any_given(*names: str) -> bool:
    """Tell whether the command line sets one of these options, if only to its default."""
    context = click.get_current_context()
    return any(context.get_parameter_source(name) is ParameterSource.COMMANDLINE for name in names)


def share(text: str) -> float:
    """Read a number from 0 to 1, or a percentage with its sign."""
    value = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    if not 0 <= value <= 1:
        raise ValueError
    return value


def _thresholds(text: str) -> list[float]:
    if ":" not in text:
        return [float(part) for part in text.split(",")]
    parts = [float(part) for part in text.split(":")]
    first, step, last = parts if len(parts) != 2 else (parts[0], 0.05, parts[1])
    steps = (last - first) / step
    if not (0 <= steps < MAX_THRESHOLDS and math.isclose(steps, round(steps), abs_tol=1e-6)):
        raise ValueError
    thresholds: list[float] = np.linspace(first, last, round(steps) + 1).tolist()
    return thresholds


def _assignments(parse: Callable[[str], Any]) -> Callable[[tuple[str, ...]], dict[str, Any]]:
    return lambda texts: {name: parse(value) for name, value in (text.rsplit("=", 1) for text in texts)}


def _range(text: str) -> tuple[float, float]:
    low, high = text.split(":")
    return float(low or 0), float(high or "inf")


def _together(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


truth_and_detections = _together(
    click.argument("truth", metavar="GT", type=PATH), click.argument("detections", metavar="DT", type=PATH)
)

json_flag = click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")


def form_of(options: dict[str, Any]) -> str:
    """Remove `--json` and `--markdown` from the options, and return how the answer is to be printed."""
    chosen = [form for form in ("json", "markdown") if options.pop(f"as_{form}", False)]
    if len(chosen) > 1:
        raise click.UsageError("Give --json or --markdown, not both.")
    return chosen[0] if chosen else "terminal"


markdown_flag = click.option(
    "--markdown", "as_markdown", is_flag=True, help="Print Markdown, for a pull request or a job's page."
)
score_flag = click.option(
    "--score", type=float, metavar="S", help="The lowest score that counts. The default gives the best F1."
)
group_flag = click.option(
    "--group-by",
    metavar="NAME",
    help="The attribute, or `folder`, that marks images of one clip; `image` for none. "
    "By default they are found.",
)
confidence_flag = click.option(
    "--confidence",
    default="0.95",
    metavar="X",
    callback=parsed_by(share, "0.9 or 90%"),
    help="The intervals' level. The default is 95%.",
)

protocol_flag = click.option(
    "--protocol",
    type=click.Choice(list(PROTOCOLS)),
    default="coco",
    metavar="NAME",
    help=f"Whose rules to score by: {', '.join(PROTOCOLS)}. The default is coco.",
)


def _list_of(parse: Callable[[str], Any]) -> Callable[[str], list[Any]]:
    return lambda text: [parse(part) for part in text.split(",")]


# How to read the options that are more than a switch, a choice, a path or text: a parser and an example.
_LISTS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "iou": (_thresholds, "0.5, or 0.5,0.75, or 0.5:0.05:0.95 (first:step:last)"),
    "max_dets": (_list_of(int), "1,10,100"),
    "keypoint_sigmas": (_list_of(float), "0.026,0.025,0.035"),
    "recall_grid": (_thresholds, "0,0.5,1, or 0:0.01:1 (first:step:last)"),
}
_REPEATABLE: dict[str, tuple[Callable[[Any], Any], str]] = {
    "class_iou": (_assignments(float), "car=0.7"),
    "ignore": (tuple, "car"),
    "area_ranges": (_assignments(_range), "tiny=0:256"),
}


def _flag(name: str, option: Option) -> Callable[[Any], Any]:
    settings: dict[str, Any] = {"metavar": option.metavar, "help": explanation(option)}
    if parser := _LISTS.get(name) or _REPEATABLE.get(name):
        settings |= {"callback": parsed_by(*parser), "multiple": name in _REPEATABLE}
        settings["help"] += f" As in {parser[1]}.{' Repeatable.' * (name in _REPEATABLE)}"
    elif option.is_switch:
        settings |= {"is_flag": True, "default": None}
    elif option.choices:
        settings["type"] = click.Choice(option.choices)
    elif option.names_a_file:
        settings["type"] = PATH
    return click.option(flag_of(name), name, **settings)


def flags_of(declaration: type, *names: str) -> Callable[[Any], Any]:
    """Make the flags for the named options of the library, or for all of a declaration's."""
    options = options_of(declaration)
    return _together(*(_flag(name, options[name]) for name in names or options))


bootstrap_flags = _together(
    click.option(
        "--resamples", default=1000, metavar="N", help="Resamples for intervals. The default is 1000."
    ),
    confidence_flag,
    click.option("--seed", default=0, metavar="N", help="The resampling's seed. The default is 0."),
    group_flag,
)


def bootstrap_of(options: dict[str, Any]) -> dict[str, Any]:
    """Remove the `bootstrap_flags` from the options, and return them."""
    return {name: options.pop(name) for name in ("resamples", "confidence", "seed", "group_by")}


evaluation_flags = _together(protocol_flag, flags_of(Options))
"""Everything that `evaluate` takes."""


def _floor(text: str) -> tuple[str | None, float]:
    name, named, value = text.rpartition("=")
    return name if named else None, share(value)


def floor_flag(headline: str, example: str) -> Callable[[Any], Any]:
    return click.option(
        "--fail-under",
        "floors",
        metavar="[NAME=]X",
        multiple=True,
        callback=parsed_by(lambda texts: list(map(_floor, texts)), f"0.45, 45% or {example}"),
        help=f"Exit with status 1 if {headline}, or the metric or class NAME, is worse than X, "
        f"as in 45% or {example}. Repeatable.",
    )


tables_flag = click.option(
    "--tables",
    type=PATH,
    metavar="DIR",
    help="Write the outcome of every detection, object and image as Parquet.",
)
all_classes_flag = click.option(
    "--all-classes", is_flag=True, help="List every class, however many there are."
)
