"""Drawing a chart with matplotlib."""

import functools
import io
import logging
import threading
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager, ticker
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from wireloom.errors import NodeError
from wireloom.values import Image
from wireloom_nodes.chart.series import Plot

logging.getLogger("matplotlib").addHandler(logging.NullHandler())
_DPI, _LONGEST_LABEL, _MOST_LABELS = 110, 32, 30
_COLOURS = ["#3b76d1", "#e8863a", "#3aa272", "#cf4f5b", "#8b6bc7", "#29a6b8", "#c9a227", "#7d8590"]
_WIDE_FONTS = (
    *("Noto Sans CJK JP", "Hiragino Sans", "PingFang SC", "Microsoft YaHei", "Malgun Gothic"),
    *("Arial Unicode MS", "Nirmala UI"),
)
_STYLE: dict[Any, Any] = {
    # Labels are the user's or a model's text, in which $ is only a dollar sign.
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a9099",
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titlepad": 12,
    "date.converter": "concise",
    "grid.color": "#e3e6ea",
    "legend.frameon": False,
}
_one_at_a_time = threading.Lock()  # matplotlib's settings are global


@functools.cache
def _fonts() -> list[str]:
    installed = set(font_manager.get_font_names())
    return ["DejaVu Sans", *(name for name in _WIDE_FONTS if name in installed)]


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…"


def _amount(value: float, _: object = None) -> str:
    if np.isnan(value):
        return ""
    return (
        f"{value:,.0f}"
        if 1000 <= abs(value) < 1e15 and (value == int(value) or abs(value) >= 1e4)
        else f"{round(value, 2) if abs(value) >= 1 else value:,.6g}"
    )


def _name_ticks(axis: Any, names: list[str]) -> None:
    every = -(-len(names) // _MOST_LABELS)
    axis.set_ticks(range(0, len(names), every), list(map(_short, names[::every])))


def _bars(axes: Any, plot: Plot) -> list[Any]:
    """On their side if the names would not fit below them."""
    count, width = len(plot.positions), 0.8 / len(plot.series)
    room = axes.figure.get_figwidth() * 10
    lying = max(len(_short(name)) + 1 for name in plot.positions) * count > room
    names, amounts = (axes.yaxis, axes.xaxis) if lying else (axes.xaxis, axes.yaxis)
    drawn = []
    for index, values in enumerate(plot.series.values()):
        places = np.arange(count) + (index + 0.5) * width - 0.4
        drawn.append((axes.barh if lying else axes.bar)(places, values, width))
        if count * len(plot.series) <= (_MOST_LABELS if lying else 14):
            axes.bar_label(drawn[-1], list(map(_amount, values)), padding=3, fontsize=9)
    _name_ticks(names, plot.positions)
    _finish(names, amounts, plot)
    if lying:
        axes.invert_yaxis()
        axes.margins(x=0.1)
    return drawn


def _points(axes: Any, plot: Plot) -> list[Any]:
    places, drawn = np.array(plot.positions), []
    if isinstance(plot.positions[0], str):
        order = {name: at for at, name in enumerate(dict.fromkeys(plot.positions))}
        places = np.array([order[name] for name in plot.positions])
        _name_ticks(axes.xaxis, list(order))
        axes.figure.autofmt_xdate()
    elif isinstance(plot.positions[0], float):
        axes.ticklabel_format(axis="x", useOffset=False)
        axes.xaxis.get_major_locator().set_params(integer=bool((places % 1 == 0).all()))
    rising = np.argsort(places, kind="stable")
    line = "o-" if len(places) <= 60 else "-"
    for values in plot.series.values():
        style = line if plot.kind == "line" else "o"
        drawn += axes.plot(places[rising], np.array(values)[rising], style, markersize=4)
    _finish(axes.xaxis, axes.yaxis, plot)
    return drawn


def _histogram(axes: Any, plot: Plot) -> list[Any]:
    samples = [[one for one in values if one == one] for values in plot.series.values()]
    bars = axes.hist(samples, bins="sturges", edgecolor="white")[2]
    _finish(axes.xaxis, axes.yaxis, plot._replace(x=plot.y, y="rows"))
    return list(bars) if len(samples) > 1 else [bars]


def _pie(axes: Any, plot: Plot) -> list[Any]:
    values = np.nan_to_num(next(iter(plot.series.values())))
    if len(plot.series) > 1 or (values < 0).any() or not values.any():
        raise NodeError("a pie needs one `y`, with a positive sum and nothing negative. Draw bars.")
    names = list(map(_short, plot.positions))
    edges = {"edgecolor": "white"}
    axes.pie(
        values, labels=names, autopct="%.0f%%", startangle=90, counterclock=False, wedgeprops=edges
    )
    return []


def _finish(names: Any, amounts: Any, plot: Plot) -> None:
    names.set_label_text(_short(plot.x))
    amounts.set_label_text(_short(plot.y))
    amounts.set_major_formatter(ticker.FuncFormatter(lambda value, _: f"{round(value, 12):,.12g}"))
    amounts.grid(True)


def draw(plot: Plot, title: str, width: int, height: int, note: Callable[[str], None]) -> Image:
    painters = {"bar": _bars, "pie": _pie, "histogram": _histogram}
    colours = _COLOURS if len(plot.series) <= len(_COLOURS) else matplotlib.color_sequences["tab20"]
    style: Any = _STYLE | {
        "font.family": _fonts(),
        "axes.prop_cycle": cycler(color=colours),
    }
    picture = io.BytesIO()
    with _one_at_a_time, matplotlib.rc_context(style), warnings.catch_warnings(record=True) as said:
        figure = Figure(((width + 0.01) / _DPI, (height + 0.01) / _DPI), _DPI, layout="constrained")
        axes = figure.add_subplot()
        drawn = painters.get(plot.kind, _points)(axes, plot)
        axes.set_title(title[:300], wrap=True)
        if len(drawn) > 1:
            figure.legend(drawn, list(map(_short, plot.series)), loc="outside right upper")
        figure.savefig(picture, format="png", metadata={"Software": None})
    if any("Glyph" in str(warning.message) for warning in said):
        note("No installed font has some of the characters. Noto Sans CJK has most.")
    return Image(picture.getvalue())
