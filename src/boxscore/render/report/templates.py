"""Filling the templates in `page/`. Whatever is put into them stays text."""

from typing import Any

import jinja2
from markupsafe import Markup

from boxscore._util.wording import counted, printable
from boxscore.render import intervals, wording
from boxscore.render.terminal import percent

_LOADER = jinja2.PackageLoader(__package__, "page")
_ENVIRONMENT = jinja2.Environment(
    loader=_LOADER,
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: printable(value) if type(value) is str else value,
)
_ENVIRONMENT.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
_ENVIRONMENT.filters |= {"percent": percent, "points": intervals.points, "counted": counted}
_ENVIRONMENT.filters["thousands"] = "{:,}".format
_ENVIRONMENT.globals |= {
    "intervals": intervals,
    "wording": wording,
    "verbatim": lambda name: Markup(_LOADER.get_source(_ENVIRONMENT, name)[0]),
}


def filled(template: str, **values: Any) -> str:
    return _ENVIRONMENT.get_template(template).render(values)
