"""Figures and panels with room for their headings, and legends that cover no data."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from math import ceil
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.gridspec import SubplotSpec
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.transforms import ScaledTranslation

from causalviz.errors import CausalvizError
from causalviz.plot.heading import axes_width, caption_of, text_width, wrap
from causalviz.plot.style import SMALL, as_typed, printable

#: In inches. The height is that of the plotting area; headings and legends add to it.
WIDTH, HEIGHT = 6.0, 2.9
PANEL_WIDTH, PANEL_HEIGHT = 4.1, 2.1
#: The height allowed for text while a figure is drawn, before it is cut to fit.
TEXT_ROOM = 4.0
MOST_PANELS = 60

Entries = Sequence[tuple[Artist, str]]

_SPACING = {"handlelength": 2.2, "handletextpad": 0.5, "columnspacing": 0.9, "borderpad": 0}
_HANDLE_POINTS = 3.6 * SMALL
_SCALE_ROOM = 1.0  # The inches beside a panel that its vertical axis may take.


def padded_layout() -> ConstrainedLayoutEngine:
    return ConstrainedLayoutEngine(w_pad=0.08, h_pad=0.08)


@contextmanager
def new_figure(width: float, height: float) -> Iterator[Figure]:
    """Yield a figure, and afterwards size it so that each row of axes is `height` tall."""
    figure = plt.figure(figsize=(width, height + TEXT_ROOM), layout=padded_layout())
    try:
        yield figure
    except Exception:
        plt.close(figure)
        raise
    grow_to_fit(figure, height)


@contextmanager
def sheet(ax: Axes | None, width: float = WIDTH, height: float = HEIGHT) -> Iterator[Axes]:
    """Yield the user's axes or new ones, and afterwards make room for the text around them."""
    if ax is None:
        with new_figure(width, height) as figure:
            yield figure.add_subplot()
    elif isinstance(ax, Axes):
        yield ax
        shrink_to_fit(ax)
    else:
        raise CausalvizError(f"ax= must be one matplotlib Axes here, not {type(ax).__name__}.")


@contextmanager
def panels(axes: Any, count: int) -> Iterator[Any]:
    """Yield an array of `count` axes, the user's or new ones."""
    if count == 0:
        raise CausalvizError("There are no curves to draw.")
    if axes is None and count > MOST_PANELS:
        raise CausalvizError(
            f"{count} panels will not fit on one figure; the limit is {MOST_PANELS}. "
            "Plot fewer features, or write the report."
        )
    if axes is None:
        columns = count if count < 4 else min((3, 4, 2), key=lambda n: -count % n + (n == 2))
        columns = 2 if count == 4 else columns
        size = (columns * PANEL_WIDTH, PANEL_HEIGHT) if count > 1 else (WIDTH, HEIGHT)
        with new_figure(*size) as figure:
            grid = figure.add_gridspec(ceil(count / columns), columns, wspace=0.06)
            yield np.array([figure.add_subplot(grid[place]) for place in range(count)])
        return
    axes = np.ravel(axes)
    if len(axes) < count:
        raise CausalvizError(
            f"{count} features need {count} axes, but ax= holds {len(axes)}. "
            "Pass the array from plt.subplots, or plot one feature."
        )
    yield axes[:count]
    for ax in axes[:count]:
        shrink_to_fit(ax)


def grow_to_fit(figure: Figure, height: float) -> None:
    """Set the figure's height so that each row of axes keeps `height` inches for its data."""
    rows: dict[int, float] = defaultdict(float)
    for ax in figure.axes:
        if (place := ax.get_subplotspec()) is not None:
            row = place.get_topmost_subplotspec().rowspan.start
            rows[row] = max(rows[row], sum(_margins(ax)))
    legends = sum(legend.get_window_extent().height for legend in figure.legends) / figure.dpi
    text = sum(margins + 0.2 for margins in rows.values()) + legends
    least = 0.0
    if any(map(caption_of, figure.axes)):  # Curves get half of the area, whatever the text needs.
        across = len(figure.axes) / len(rows)
        columns = max(ax.get_gridspec().ncols for ax in figure.axes)  # type: ignore[union-attr]
        filled = min(across / columns, 1) * (1 - _SCALE_ROOM * columns / figure.get_figwidth())
        least = text / max(filled / 0.5 - 1, 0.3)
    figure.set_figheight(max(height * len(rows), least) + text)


def shrink_to_fit(ax: Axes) -> None:
    """Take the room for heading and legend from the axes, if no layout engine will find it."""
    place = ax.get_subplotspec()
    if place is None or ax.figure.figure.get_layout_engine() is not None:
        return
    cell, inches = place.get_position(ax.figure.figure), ax.figure.bbox.height / ax.figure.dpi
    needed = np.add(_margins(ax), 0.06) / inches
    above, below = np.maximum(needed - _free_room(place, ax.figure.figure), 0)
    scale = min(1, 0.7 * cell.height / (above + below)) if above + below else 1
    now = ax.get_position(original=True)
    ax.set_position(
        (now.x0, cell.y0 + scale * below, now.width, cell.height - scale * (above + below))
    )
    ax.set_in_layout(True)  # So that a later tight_layout still arranges these axes.


def _free_room(place: SubplotSpec, figure: Figure) -> tuple[float, float]:
    """Find the share of the figure's height that is free above and below a subplot."""
    place = place.get_topmost_subplotspec()
    bottoms, tops, _, _ = place.get_gridspec().get_grid_positions(figure)
    gap = bottoms[0] - tops[1] if len(tops) > 1 else 0.0  # Two rows share it.
    above = 1 - tops[0] if place.is_first_row() else 0.3 * gap
    return above, bottoms[-1] if place.is_last_row() else 0.7 * gap


def _margins(ax: Axes) -> tuple[float, float]:
    """Measure the text above and below the axes, in inches."""
    outer, inner = ax.get_tightbbox(), ax.get_window_extent()
    assert outer is not None
    return (outer.y1 - inner.y1) / ax.figure.dpi, (inner.y0 - outer.y0) / ax.figure.dpi


def name_axes(ax: Axes, x: str, y: str) -> None:
    """Name both axes, and drop the frame on the sides that carry no scale."""
    width = axes_width(ax)
    ax.set_xlabel(wrap(x, ax.xaxis.label.get_fontproperties(), width), **as_typed(x))
    ax.set_ylabel(wrap(y, ax.yaxis.label.get_fontproperties(), 72 * PANEL_HEIGHT), **as_typed(y))
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=SMALL)


def add_colour_bar(ax: Axes, colours: ScalarMappable, name: str) -> Axes:
    """Put a named colour scale beside the axes, and return its own."""
    bar = ax.figure.colorbar(colours, ax=ax, fraction=0.05, pad=0.03)
    bar.set_label(printable(name), **as_typed(name))
    bar.ax.tick_params(labelsize=SMALL)
    return bar.ax


def distinct(entries: Iterable[tuple[Artist, str]]) -> Entries:
    """Keep the first legend entry with each text."""
    first: dict[str, Artist] = {}
    for handle, text in entries:
        first.setdefault(text, handle)
    return [(handle, text) for text, handle in first.items()]


def legend_below(ax: Axes, entries: Entries) -> None:
    """Put a legend under the axis label."""
    if not entries:
        return
    # The legend's text is wrapped once, so first let the layout find the axes' width. With many
    # panels that would be slow, and the width before layout is a safe one.
    figure = ax.figure.figure
    if (engine := figure.get_layout_engine()) is not None and len(figure.axes) <= 4:
        engine.execute(figure)
    ticks = ax.xaxis.get_tightbbox()
    drop = 0.0 if ticks is None else (ax.get_window_extent().y0 - ticks.y0) / ax.figure.dpi
    under = ax.transAxes + ScaledTranslation(0, -drop - 0.08, figure.dpi_scale_trans)
    where = {"loc": "upper left", "bbox_to_anchor": (0, 0), "bbox_transform": under}
    _legend(ax, entries, axes_width(ax), borderaxespad=0, **where)


def legend_of_panels(axes: Sequence[Axes], entries: Entries, *, own: bool) -> None:
    """Give panels one legend: along the foot of our own figure, else under the last of them."""
    figure = axes[-1].figure
    if not own:
        legend_below(axes[-1], entries)
    elif entries:
        _legend(figure, entries, figure.bbox.width * 68 / figure.dpi, loc="outside lower center")


def columns_that_fit(widths: Any, room: float) -> int:
    """Find the most columns in which a legend's entries, of these widths, fit the room."""
    counts = range(len(widths), 1, -1)
    return next((n for n in counts if sum(map(np.max, np.array_split(widths, n))) < room), 1)


def _legend(parent: Any, entries: Entries, width: float, **where: Any) -> Legend:
    font = FontProperties(size=SMALL)
    texts = [wrap(text, font, width - _HANDLE_POINTS) for _, text in entries]
    widths = [max(text_width(line, font) for line in text.split("\n")) for text in texts]
    columns = columns_that_fit(np.add(widths, _HANDLE_POINTS), width)
    # Matplotlib drops a label that starts with an underscore, so the texts go in afterwards.
    handles = [handle for handle, _ in entries]
    style = {"frameon": False, "fontsize": SMALL, **_SPACING}
    legend = parent.legend(handles, ["."] * len(texts), ncols=columns, **style, **where)
    for artist, text in zip(legend.get_texts(), texts, strict=True):
        artist.set(text=text, **as_typed(text))
    return legend
