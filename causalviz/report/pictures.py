"""Figures as images that a page can hold inside itself."""

from __future__ import annotations

import base64
import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import PlaceHolderLayoutEngine

from causalviz.plot.sheet import TEXT_ROOM, grow_to_fit, padded_layout

# Text stays text, so the browser can draw any script; the salt makes a rerun the same bytes.
_SETTINGS: Any = ["default", {"svg.fonttype": "none", "svg.hashsalt": "causalviz"}]
_PIXELS_AN_INCH, _SVG_DPI = 96, 72


@dataclass(frozen=True)
class Picture:
    """An SVG image as a data address, with its size in CSS pixels."""

    address: str
    width: int
    height: int


class _Widths(PlaceHolderLayoutEngine):
    """Stands in until a figure is whole. A legend needs only its axes' width, which is quick."""

    def execute(self, fig: Figure) -> None:
        for ax in fig.axes:
            scale, (_, bottom, _, height) = ax.yaxis.get_tightbbox(), ax.get_position().bounds
            beside = (ax.bbox.x0 - scale.x0) / fig.dpi if scale and ax.axison else 0
            left, right = (inches / fig.get_figwidth() for inches in (beside + 0.08, 0.12))
            ax.set_position((left, bottom, 1 - left - right, height))
            ax.set_in_layout(True)


def picture(draw: Callable[[Axes], object], width: float, height: float) -> Picture:
    """Draw on a figure that pyplot never sees. `height` is that of the plotting area."""
    image = io.BytesIO()
    with style.context(_SETTINGS):
        layout = _Widths(adjust_compatible=False, colorbar_gridspec=False)
        figure = Figure(figsize=(width, height + TEXT_ROOM), dpi=_SVG_DPI, layout=layout)
        draw(figure.add_subplot())
        grow_to_fit(figure, height)
        # With a layout engine, saving would draw everything twice.
        padded_layout().execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    address = f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
    return Picture(address, *(round(_PIXELS_AN_INCH * side) for side in figure.get_size_inches()))
