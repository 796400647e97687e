"""Titles and captions that wrap to the width of their axes, so that none is clipped."""

from functools import lru_cache
from itertools import accumulate
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties, findfont
from matplotlib.text import Annotation
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Bbox

from causalviz.plot.style import SMALL, as_typed, ink, printable

# Hinting sets small type on a screen a little wider than its outlines.
_SLACK = 1.04


def text_width(text: str, font: FontProperties) -> float:
    """Measure one line of plain text, in points."""
    return _text_width(text, *_settled(font))


def _settled(font: FontProperties) -> tuple[FontProperties, str]:
    """Give a key for what is measured once. A font can change, as can the file that it names."""
    return font.copy(), findfont(font)


@lru_cache(maxsize=4096)
def _text_width(text: str, font: FontProperties, _file: str) -> float:
    text = printable(text)
    if families := as_typed(text).get("family"):
        font = font.copy()
        font.set_family(families)
    return _SLACK * text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]


@lru_cache(maxsize=64)
def _stretch(font: FontProperties, _file: str, dpi: float) -> float:
    """Measure how much wider still type is set at a low resolution, where pixels are coarse."""
    sample = "Partial dependence of the model's prediction"
    pixels = RendererAgg(1, 1, dpi).get_text_width_height_descent(sample, font, ismath=False)[0]
    return max(1.0, 1.02 * pixels * 72 / dpi / text_width(sample, font))


def axes_width(ax: Axes) -> float:
    """Measure the width that the layout gives the axes, in points."""
    figure = ax.figure
    return ax.get_position(original=True).width * figure.bbox.width * 72 / figure.dpi


def wrap(text: str, font: FontProperties, width: float) -> str:
    """Break text into lines of at most `width` points, inside a word only if it is too long."""
    text, key = printable(text), _settled(font)
    widths = {letter: _text_width(f"|{letter}|", *key) for letter in set(text) - {"\n"}}
    bars = text_width("||", font)  # A space alone has no outline to measure.
    lines = []
    for rest in text.split("\n"):
        while rest:
            fit = sum(end <= width for end in accumulate(widths[c] - bars for c in rest))
            space = rest.rfind(" ", 1, fit + 1) if fit < len(rest) else -1
            cut = space if space > 0 else max(fit, 1)
            lines.append(rest[:cut])
            rest = rest[cut:].lstrip(" ")
    return "\n".join(lines)


class Heading(Annotation):
    """Text that is wrapped anew to its axes whenever a layout or a resize moves them."""

    _wrapped = ("", 0.0, "")

    def _get_wrapped_text(self) -> str:
        # Matplotlib's own wrapping runs to the figure's edge, across any neighbouring
        # panel, and reads dollar signs as mathematics.
        assert isinstance(self.axes, Axes)
        text, font = self.get_text(), self.get_fontproperties()
        width = axes_width(self.axes) / _stretch(*_settled(font), self.axes.figure.dpi)
        room = width / font.get_size_in_points()
        if self._wrapped[:2] != (text, room):
            self._wrapped = (text, room, wrap(text, font, width))
        return self._wrapped[2]

    def set_horizontalalignment(self, align: Any) -> None:
        # A user's `ax.set_title` centres the text, so the anchor has to follow.
        super().set_horizontalalignment(align)
        self.xy = ({"left": 0, "center": 0.5, "right": 1}[align], self.xy[1])


class Caption(Heading):
    """Text that hangs under the axis label and any legend."""

    def update_positions(self, renderer: Any) -> None:
        ax = self.axes
        assert isinstance(ax, Axes)
        parts = [ax.bbox, ax.xaxis.get_tightbbox(renderer)]
        if (legend := ax.get_legend()) is not None:
            parts.append(legend.get_window_extent(renderer))
        drop = ax.bbox.y0 - min(part.y0 for part in parts if part is not None)
        self.xyann = (0, -drop * 72 / ax.figure.dpi - 5)
        super().update_positions(renderer)

    def get_tightbbox(self, renderer: Any = None) -> Bbox:
        # It follows the width of the axes, so it must not take part in setting that width.
        box = self.get_window_extent(renderer)
        assert isinstance(self.axes, Axes)
        return Bbox([[box.x0, box.y0], [min(box.x1, self.axes.bbox.x1), box.y1]])


def caption_of(ax: Axes) -> Caption | None:
    return next((text for text in ax.texts if isinstance(text, Caption)), None)


def set_heading(
    ax: Axes, title: str, subtitle: str = "", *, caption: str = "", colour: str | None = None
) -> None:
    """Set the title, with smaller text under it or under the axes. Call it after the data."""
    for text in ax.texts:
        if isinstance(text, Heading):
            text.remove()
    ax.yaxis.get_tightbbox()  # Settles whether a factor such as 1e6 sits above the axis.
    lift = 15 if ax.yaxis.get_offset_text().get_text() else 6
    shared: dict[str, Any] = {
        "textcoords": "offset points",
        "ha": "left",
        "va": "bottom",
        **as_typed(title, subtitle, caption),
    }
    under = Heading(subtitle, (0, 1), (0, lift), "axes fraction", size=SMALL, alpha=0.75, **shared)
    under.set(clip_on=False, in_layout=False)
    ax.add_artist(under)
    ax.title = Heading(title, (0, 1), (0, 1), ("axes fraction", under), **shared)
    ax.title.set(size=10.5, color=colour or ink())
    ax.title.set_figure(ax.figure)
    ax.title.axes = ax
    if caption:
        shared |= {"va": "top", "size": SMALL - 1, "clip_on": False}
        ax.add_artist(Caption(caption, (0, 0), (0, 0), "axes fraction", **shared))
