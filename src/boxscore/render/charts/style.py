"""What all charts share. The colours of marks work on white and on the report's dark theme."""

import math
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import altair as alt
import numpy as np

from boxscore._util.floats import shortened
from boxscore._util.wording import printable

Chart: TypeAlias = alt.TopLevelMixin
Row = dict[str, Any]

BLUE, ORANGE, GREEN, RED, GREY = "#3b74d9", "#e0812b", "#1f9d74", "#dc4560", "#8a93a3"
SOLID, DASHED, DOTTED = [1, 0], [6, 3], [2, 3]
MODELS = {"A": (BLUE, SOLID), "B": (ORANGE, DASHED)}
WIDTH, HEIGHT = 480, 260
MOST_BARS = 30
BAND_NAME = "slice(datum.value, indexof(datum.value, ' ') + 1)"
SHARE = alt.Scale(domain=[0, 1])

INK, _MUTED, _LINE = "#1b2230", "#5b6474", "#e4e7ec"
_TEXT = {"labelColor": _MUTED, "labelFontSize": 11, "titleColor": _MUTED, "titleFontWeight": "normal"}
_CONFIG = {
    "font": "Helvetica Neue, Arial, Liberation Sans, sans-serif",
    "padding": 16,
    "view": {"stroke": None},
    "axis": _TEXT | {"domain": False, "ticks": False, "gridColor": _LINE, "labelPadding": 6},
    "axisQuantitative": {"tickCount": 5, "titlePadding": 8},
    "axisBand": {"labelLimit": 0},
    "legend": _TEXT | {"orient": "top", "title": None, "offset": 10, "symbolOpacity": 1},
    "header": {"labelColor": INK, "labelFontSize": 12, "labelAnchor": "start", "labelLimit": 0},
    "title": {"anchor": "start", "color": INK, "fontSize": 15, "subtitleColor": _MUTED, "offset": 14},
    "scale": {"rectBandPaddingInner": 0.06},
    "text": {"color": _MUTED, "fontSize": 11},
    "line": {"strokeJoin": "round"},
}


def finished(chart: Any, title: str, subtitle: str) -> Chart:
    titled = chart.properties(title=alt.Title(title, subtitle=printable(subtitle), subtitlePadding=6))
    styled: Chart = titled.configure(**_CONFIG)
    return styled


def plot(rows: Iterable[Mapping[str, Any]], height: int = HEIGHT, width: int = WIDTH) -> alt.Chart:
    return alt.Chart(inline(rows), width=width, height=height)


def inline(rows: Iterable[Mapping[str, Any]]) -> Any:
    """Return data that JSON and SVG can hold."""
    return {"values": [{name: _plain(value) for name, value in row.items()} for row in rows]}


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return [None if math.isnan(number) else shortened(number, 4) for number in value.tolist()]
    if isinstance(value, float):
        return None if math.isnan(value) else float(value)
    return printable(value) if isinstance(value, str) else value


def band(position: int, name: str, columns: int = 30) -> str:
    """Make a name safe as a key: Vega takes `constructor` for a property of its own. See `BAND_NAME`."""
    return f"{position:03} {_fitted(printable(name), columns)}"


def _fitted(name: str, columns: int) -> str:
    """Cut out the middle of a long name. Vega's own limit can halve an emoji, and then no file is drawn."""
    width = sum(2 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in name)
    if width <= columns:
        return name
    half = len(name) * (columns - 1) // width // 2
    return f"{name[:half]}…{name[-half:]}"


def band_axis(**options: Any) -> alt.Axis:
    return alt.Axis(labelExpr=BAND_NAME, **options)


def bars(rows: Sequence[Mapping[str, Any]], step: int = 22, columns: int = 30) -> alt.Chart:
    """Start a chart with a band for each `name`, in the order of the rows."""
    bands = {
        name: band(at, name, columns) for at, name in enumerate(dict.fromkeys(row["name"] for row in rows))
    }
    y = alt.Y("name:N", scale=alt.Scale(domain=list(bands.values())), axis=band_axis(title=None))
    return plot(({**row, "name": bands[row["name"]]} for row in rows), step * len(bands)).encode(y=y)


def beside(chart: alt.Chart, field: str) -> alt.Chart:
    """Write each row's `label` to the right of a value."""
    labelled: alt.Chart = chart.mark_text(align="left", dx=5).encode(x=f"{field}:Q", text="label:N")
    return labelled


def percent_axis(title: str) -> alt.Axis:
    return alt.Axis(title=title, format="%")


def colours(by_name: Mapping[str, str]) -> alt.Color:
    return alt.Color("series:N", scale=alt.Scale(domain=list(by_name), range=list(by_name.values())))


def model_colours() -> alt.Color:
    return colours({model: colour for model, (colour, _) in MODELS.items()})


def strokes(styles: Mapping[str, tuple[str, list[int]]]) -> dict[str, Any]:
    """Tell each `series` apart by colour and by dashes."""
    legend = alt.Legend(symbolType="stroke", symbolSize=400, symbolStrokeWidth=2)
    dashes = alt.Scale(domain=list(styles), range=[dash for _, dash in styles.values()])
    return {
        "color": colours({name: colour for name, (colour, _) in styles.items()}).legend(legend),
        "strokeDash": alt.StrokeDash("series:N", scale=dashes),
    }


def both_ends(rows: list[Row]) -> tuple[list[Row], str]:
    """Cut a long ranking to its ends, and say so."""
    if len(rows) <= MOST_BARS:
        return rows, ""
    half = MOST_BARS // 2
    return rows[:half] + rows[-half:], f" The highest and lowest {half} of {len(rows):,}."
