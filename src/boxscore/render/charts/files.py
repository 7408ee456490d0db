"""Charts as JSON, pictures and files."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import vl_convert

from boxscore._util.errors import unknown_name
from boxscore._util.files import PathLike
from boxscore._util.output_folders import check_folder
from boxscore.render.charts.sets import Subject, charts
from boxscore.render.charts.stamps import CHART, stamped
from boxscore.render.charts.style import Chart

_CONVERTERS: Mapping[str, Callable[..., bytes]] = {
    "png": lambda spec, **options: vl_convert.vegalite_to_png(spec, scale=2, **options),
    "svg": lambda spec, **options: vl_convert.vegalite_to_svg(spec, **options).encode(),
    "pdf": vl_convert.vegalite_to_pdf,
}


def write_plots(
    subject: Subject, folder: PathLike, format: str = "png", *, curves: Sequence[str] | None = None
) -> list[Path]:
    """Write each of `charts` into a folder, as `png`, `svg` or `pdf`. Return the files.

    Earlier charts of the same names are replaced. If another file has such a name, nothing is written.

    >>> from boxscore import rank
    >>> [path.name for path in write_plots(rank([1, 0, 1], [0.9, 0.8, 0.7]), "plots", "svg")]
    ['precision-recall.svg']
    """
    if format not in _CONVERTERS:
        raise unknown_name("plot format", format, _CONVERTERS)
    check_folder(folder)
    files = {
        Path(folder, f"{name}.{format}"): chart for name, chart in charts(subject, curves=curves).items()
    }
    for path in files:
        CHART.check(path)
    with ExitStack() as drawn:  # No chart takes its place until all are drawn.
        for path, chart in files.items():
            drawn.enter_context(CHART.replacing(path)).write_bytes(stamped(converted(chart, format), format))
    return list(files)


def specification(chart: Chart) -> dict[str, Any]:
    # Validation walks every number of the data, and takes longer than drawing.
    return chart.to_dict(validate=False)


def converted(chart: Chart, format: str) -> bytes:
    return _CONVERTERS[format](specification(chart), allowed_base_urls=[])
