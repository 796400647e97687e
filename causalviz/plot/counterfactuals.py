"""Each unit's counterfactual curve, under a structural model."""

from __future__ import annotations

from typing import Any

from matplotlib.axes import Axes

from causalviz.plot.axis import FeatureAxis
from causalviz.plot.heading import set_heading
from causalviz.plot.heights import settle_heights
from causalviz.plot.individual import draw_individuals
from causalviz.plot.marks import SHARED_TITLE, Track, curves_on, legend_entries
from causalviz.plot.sheet import legend_below, name_axes, sheet
from causalviz.plot.style import Pen, ink
from causalviz.results.counterfactuals import UNDER_THIS_MODEL, CounterfactualCurves


def draw_counterfactuals(
    curves: CounterfactualCurves, ax: Axes | None = None, *, colour_by: Any = None, most: int = 100
) -> Axes:
    """Draw the units' curves and their mean, with a dot where each unit really is.

    `colour_by` and `most` are as for `draw_curve`.
    """
    axis, pen = FeatureAxis.of(curves.grid), Pen(ink())
    with sheet(ax, axis.width) as ax:
        track = Track(ax, axis, curves.grid)
        rows = draw_individuals(
            track, curves.individual, curves.rows, pen, colour_by=colour_by, most=most
        )
        track.draw_line(curves.estimate, pen, f"mean of the units, {UNDER_THIS_MODEL}")
        x, y = axis.place(curves.rows[curves.grid.feature])[rows], curves.factual[rows]
        drawn = (x >= track.x.min()) & (x <= track.x.max())
        ax.plot(x[drawn], y[drawn], ".", color=pen.colour, markersize=5, label="the unit as it is")
        axis.draw_rug(ax, curves.grid, curves.rug)
        axis.frame(ax)
        name_axes(ax, axis.name, curves.axis_label)
        settle_heights(ax)
        if len(curves_on(ax)) > 1:
            set_heading(ax, SHARED_TITLE)
        else:
            set_heading(ax, curves.label, f"All that descends from {axis.feature} responds to it")
        legend_below(ax, legend_entries(ax, always=True))
    return ax
