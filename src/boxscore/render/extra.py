"""The libraries that charts and the report need, which are optional."""

from importlib.util import find_spec

from boxscore._util.errors import InputError


def lacking_libraries() -> list[str]:
    return [name for name in ("altair", "vl_convert", "jinja2") if find_spec(name) is None]


def require_report_extra() -> None:
    if lacking := lacking_libraries():
        raise InputError(
            f"Charts and reports need {', '.join(lacking)}. "
            'Install the report extra: run pip install ".[report]" in a clone of boxscore.'
        )
