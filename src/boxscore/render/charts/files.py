"""Charts as JSON, pictures and files."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import vl_convert

from boxscore._util.errors import unknown_name
from boxscore._util.files import PathLike, replacing
from boxscore.render.charts.sets import Subject, charts
from boxscore.render.charts.style import Chart

_CONVERTERS: Mapping[str, Callable[..., bytes]] = {
    "png": lambda spec, **options: vl_convert.vegalite_to_png(spec, scale=2, **options),
    "svg": lambda spec, **options: vl_convert.vegalite_to_svg(spec, **options).encode(),
    "pdf": vl_convert.vegalite_to_pdf,
}


def write_plots(
    subject: Subject, folder: PathLike, format: str = "png", *, curves: Sequence[str] | None = None
) -> list[Path]:
    """Write each of `charts` into a folder, as `png`, `svg` or `pdf`. Return the files."""
    if format not in _CONVERTERS:
        raise unknown_name("plot format", format, _CONVERTERS)
    files = {
        Path(folder, f"{name}.{format}"): chart for name, chart in charts(subject, curves=curves).items()
    }
    for path, chart in files.items():
        with replacing(path) as scratch:
            scratch.write_bytes(converted(chart, format))
    return list(files)


def specification(chart: Chart) -> dict[str, Any]:
    # Validation walks every number of the data, and takes longer than drawing.
    return chart.to_dict(validate=False)


def converted(chart: Chart, format: str) -> bytes:
    return _CONVERTERS[format](specification(chart), allowed_base_urls=[])
