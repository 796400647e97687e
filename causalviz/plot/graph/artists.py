"""How each kind of node and edge looks, and the matplotlib artists that draw it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch, Patch, Polygon
from matplotlib.text import Text

from causalviz.plot.graph.layout import Box
from causalviz.plot.graph.names import LINE_SPACING, SIZE
from causalviz.plot.heading import axes_width, text_width
from causalviz.plot.sheet import columns_that_fit
from causalviz.plot.style import AS_TYPED, INK, MUTED, NOT_CAUSAL, UNSUPPORTED


@dataclass(frozen=True)
class NodeLook:
    """A role's look. Weight, corners and dashes differ too, for the sake of a grey print."""

    legend: str | None
    fill: str = "white"
    rim: str = MUTED
    text: str = INK
    width: float = 0.8
    dashes: Any = "-"
    square: bool = False

    def patch(self) -> dict[str, Any]:
        return {"fc": self.fill, "ec": self.rim, "lw": self.width, "ls": self.dashes}

    def handle(self) -> Artist:
        return Patch(**self.patch())


@dataclass(frozen=True)
class EdgeLook:
    legend: str | None
    colour: str = MUTED
    width: float = 0.9
    dashes: Any = "-"
    layer: float = 2

    def line(self) -> dict[str, Any]:
        return {"color": self.colour, "lw": self.width, "ls": self.dashes, "marker": ""}

    def handle(self) -> Artist:
        return Line2D([], [], **self.line())


_MOST_ZOOM = 1.25
_HEAD = 6.5  # An arrowhead's length, in points.
_KEY = 8.0  # The legend's type, in points.
DASHED = (0, (4, 2.5))

PLAIN = NodeLook(None)
FEATURE = NodeLook("feature", "#c5ebdf", "#00695c", width=1.8)
OUTCOME = NodeLook("outcome", "#4a3580", "#4a3580", text="white")
ADJUSTED = NodeLook("adjusted for", "#dde2e8", INK, width=1.1, square=True)
MEDIATOR = NodeLook("mediator", "#fdf0bf", "#8f6b00", width=1.1)
COLLIDER = NodeLook("collider", "#fbe3d3", NOT_CAUSAL, width=1.1)
TIER = NodeLook("tier: may cause all later tiers", "#f6f7f9", UNSUPPORTED, square=True)
INPUT = NodeLook("other input", "#eef0f3", INK)
SELECTED = NodeLook("selected on", "#f9dce7", "#a3154d", width=1.8, square=True)
LATENT = NodeLook("unmeasured", text=MUTED, dashes=(0, (3, 2)))

ARROW = EdgeLook(None)
FEED = EdgeLook(None, UNSUPPORTED, 0.8, layer=1.5)
ONWARD = EdgeLook(None, MUTED, 2.0)
ARC = EdgeLook("hidden common cause", dashes=DASHED)
LIT = EdgeLook("offending path", NOT_CAUSAL, 2.1, layer=3)
MISSING = EdgeLook("missing edge", NOT_CAUSAL, 2.1, (0, (1, 1.4)), layer=3)


def add_node(ax: Axes, box: Box, look: NodeLook, families: tuple[str, ...]) -> list[Artist]:
    """Draw a node's box and its name."""
    style = f"round,pad=0,rounding_size={1.5 if look.square else 9}"
    (left, top), (width, height) = box.centre - box.size / 2, box.size
    patch = FancyBboxPatch((left, top), width, height, style, zorder=4, **look.patch())
    font = {"size": SIZE, "family": list(families), "linespacing": LINE_SPACING, **AS_TYPED}
    x, y = box.centre
    text = ax.text(x, y, box.text, ha="center", va="center", color=look.text, zorder=5, **font)
    text.set(in_layout=False, clip_on=True)
    return [ax.add_artist(patch), text]


def add_frame(ax: Axes, box: Box) -> list[Artist]:
    """Draw the box of a tier, with its title at the top."""
    (left, top), (width, height) = box.centre - box.size / 2, box.size
    frame = FancyBboxPatch(
        (left, top), width, height, "round,pad=0,rounding_size=4", zorder=1, **TIER.patch()
    )
    title = ax.text(
        box.centre[0], top + 9, box.text, ha="center", va="center", color=MUTED, size=SIZE
    )
    title.set(in_layout=False, clip_on=True)
    return [ax.add_artist(frame), title]


def add_edge(ax: Axes, line: np.ndarray, look: EdgeLook, *, both_ends: bool) -> list[Artist]:
    """Draw a line with an arrowhead at its end, or at both."""
    length = _HEAD * (0.8 + 0.25 * look.width)
    artists: list[Artist] = []
    for _ in range(1 + both_ends):
        head, line = _cut_head(line, length)
        artists.append(Polygon(head, fc=look.colour, lw=0, zorder=look.layer))
        line = line[::-1] if both_ends else line
    artists.append(Line2D(*line.T, zorder=look.layer, solid_capstyle="butt", **look.line()))
    return [ax.add_artist(artist) for artist in artists]


def _cut_head(line: np.ndarray, length: float) -> tuple[np.ndarray, np.ndarray]:
    """Return an arrowhead's corners, and the line shortened so that it ends inside the head."""
    tip = line[-1]
    far = np.flatnonzero(np.hypot(*(line - tip).T) >= length)
    last = far[-1] if len(far) else 0
    back = (line[last] - tip) * length / max(np.hypot(*(line[last] - tip)), 1e-9)
    wing = 0.36 * back[::-1] * (1, -1)
    head = tip + np.array([0 * back, back + wing, 0.82 * back, back - wing])
    return head, np.vstack([line[: last + 1], tip + 0.75 * back])


class Zoom(Artist):
    """Fits the layout to the axes, with type and strokes in proportion, whatever their size.

    A layout engine or a resize settles that size only when the figure is drawn.
    """

    zorder = -1  # It must act before the others are drawn.

    def __init__(self, artists: list[Artist], corners: np.ndarray) -> None:
        super().__init__()
        self.set_in_layout(False)
        self._texts = [artist for artist in artists if isinstance(artist, Text)]
        self._strokes = [(a, a.get_linewidth()) for a in artists if isinstance(a, Line2D | Patch)]
        self._corners, self._room, self._scale = corners, np.zeros(2), 1.0

    def fit(self) -> None:
        ax = self.axes
        assert isinstance(ax, Axes)
        room = np.maximum(np.asarray(ax.bbox.size) * 72 / ax.figure.dpi, 1)
        if not np.allclose(room, self._room):  # Otherwise the user's pan or zoom stands.
            self._room = room
            half = room / min(*(room / np.ptp(self._corners, axis=0)), _MOST_ZOOM) / 2
            (left, top), (right, bottom) = self._corners.mean(axis=0) + np.array([-half, half])
            ax.set(xlim=(left, right), ylim=(bottom, top))
        scale = room[0] / abs(ax.viewLim.width)
        if abs(scale - self._scale) > 1e-3:
            self._scale = scale
            for text in self._texts:
                text.set_fontsize(max(SIZE * scale, 1))
            for artist, width in self._strokes:
                artist.set_linewidth(width * scale)

    def draw(self, renderer: Any) -> None:
        self.fit()


def add_legend(ax: Axes, looks: list[NodeLook | EdgeLook]) -> None:
    """Name the looks under the axes, in as few rows as fit."""
    named = {look.legend: look.handle() for look in looks if look.legend}
    if not named:
        return
    widths = [text_width(text, FontProperties(size=_KEY)) + 3.6 * _KEY for text in named]
    columns = columns_that_fit(widths, axes_width(ax))
    spacing: dict[str, Any] = {
        "handlelength": 1.8,
        "handletextpad": 0.5,
        "columnspacing": 1.3,
        "borderpad": 0,
    }
    where: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "ncols": columns}
    ax.legend(named.values(), named, frameon=False, fontsize=_KEY, **spacing, **where)
