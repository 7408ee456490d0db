"""Filling the templates in `page/`. Whatever is put into them stays text."""

import base64
import hashlib
import re
from functools import cache
from graphlib import TopologicalSorter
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
_ENVIRONMENT.filters["printable"] = printable
_ENVIRONMENT.filters["thousands"] = "{:,}".format
_ENVIRONMENT.globals |= {"intervals": intervals, "wording": wording}
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(\w+\.js)";\n', re.MULTILINE)


def filled(template: str, **values: Any) -> str:
    return _ENVIRONMENT.get_template(template).render(values)


@cache
def styles() -> Markup:
    return Markup("".join(map(_source, ("page.css", "charts.css", "gallery.css", "viewer.css"))))


@cache
def script() -> Markup:
    """Join the modules, each after those that it imports. A page on disk cannot import any.

    So no two modules may use one name at their top level.
    """
    sources: dict[str, str] = {}
    waiting = ["main.js"]
    while waiting:
        if (name := waiting.pop()) not in sources:
            sources[name] = _source(f"scripts/{name}")
            waiting += _IMPORT.findall(sources[name])
    order = TopologicalSorter({name: _IMPORT.findall(text) for name, text in sources.items()}).static_order()
    return Markup("".join(re.sub("(?m)^export ", "", _IMPORT.sub("", sources[name])) for name in order))


@cache
def security_policy(*, served: bool) -> str:
    """Allow the page's own style and script, and no request but to its server."""
    style_hash, script_hash = (
        base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in (styles(), script())
    )
    sources = "img-src 'self' data:; connect-src 'self'" if served else "img-src data:"
    return (
        f"default-src 'none'; {sources}; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'; "
        "base-uri 'none'; form-action 'none'"
    )


def _source(name: str) -> str:
    return _LOADER.get_source(_ENVIRONMENT, name)[0].replace("\r\n", "\n")
