"""Contours of the worst estimate under a hidden cause, and its bounds around a whole curve."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from causalviz.plot.heading import set_heading
from causalviz.plot.marks import Track, legend_entries
from causalviz.plot.sheet import legend_below, name_axes, sheet
from causalviz.plot.style import MUTED, NOT_CAUSAL, SMALL, ink, printable
from causalviz.results.axis import write_value
from causalviz.results.explanation import Explanation
from causalviz.results.sensitivity import Sensitivity, Strength, percent, strength_of

_MOST_MARKED = 4


def draw_sensitivity(found: Sensitivity, ax: Axes | None = None) -> Axes:
    """Draw how far towards zero a hidden cause of each strength could move the effect."""
    ranked = sorted(found.benchmarks.items(), key=lambda item: -item[1].worth)[:_MOST_MARKED]
    marks = {name: np.minimum(own, 0.95) for name, own in ranked}
    reach = np.max(
        [np.full(2, max(2.2 * found.robustness, 0.03)), *(1.25 * m for m in marks.values())], axis=0
    )
    shares = Strength(
        *np.meshgrid(*(np.linspace(0, 1, 120) ** 2 * min(r, 0.98) for r in reach), indexing="ij")
    )
    worst = found.estimate - np.copysign(shares.factor * found.scale, found.estimate)
    with sheet(ax, 5.4, 3.4) as ax:
        levels = np.array(MaxNLocator(8).tick_values(*np.quantile(worst, [0.03, 0.97])))
        style: dict[str, Any] = {"colors": MUTED, "linewidths": 0.7, "linestyles": "-"}
        lines = ax.contour(
            shares.weights, shares.outcome, worst, levels[abs(levels) > 1e-12], **style
        )
        ax.clabel(lines, fontsize=SMALL - 1, fmt="%.3g")
        ax.contour(shares.weights, shares.outcome, worst, [0], colors=NOT_CAUSAL, linestyles="--")
        ax.plot([], [], "--", color=NOT_CAUSAL, label="enough to erase the effect")
        value = found.robustness
        ax.plot(value, value, "o", color=NOT_CAUSAL, label=f"robustness value, {percent(value)}")
        for (name, (up, across)), marker in zip(marks.items(), "D^sv", strict=False):
            label = f"as strong as {printable(name)}"
            ax.plot(across, up, marker, color=ink(), label=label, clip_on=False)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
        name_axes(
            ax,
            "share of the weights that balance the rows",
            f"share of the variance left in {found.outcome}",
        )
        change = f"{found.feature} from {write_value(found.a)} to {write_value(found.b)}"
        set_heading(
            ax,
            "The effect under a hidden cause, at worst",
            f"{change}: {found.estimate:.3g} with none",
        )
        legend_below(ax, legend_entries(ax))
    return ax


def draw_hidden(explanation: Explanation, track: Track, hidden: Any) -> None:
    """Bound each value's difference from the reference level, or from the middle of the rows."""
    result = explanation.with_bounds()
    curve, judged = result.curve, result.judged.grid
    middle = judged.points[np.searchsorted(np.cumsum(result.shares), 0.5)]
    anchor = (
        curve.grid.reference if judged.discrete else np.abs(curve.grid.points - middle).argmin()
    )
    changes = np.eye(len(curve.grid)) - np.eye(len(curve.grid))[anchor]
    bias = strength_of(result.benchmarks, hidden).factor * curve.band.combine(changes).bias_scale
    size = f"as strong as {hidden}" if isinstance(hidden, str) else f"of strength {hidden}"
    style: dict[str, Any] = {
        "color": NOT_CAUSAL,
        "linewidth": 1.2,
        "label": f"bounds under a hidden cause {size}",
    }
    style |= (
        {"linestyle": "none", "marker": "_", "markersize": 16, "markeredgewidth": 2}
        if curve.grid.discrete
        else {"linestyle": ":"}
    )
    for side in (-1, 1):
        track.ax.plot(
            *track.in_order(np.where(curve.supported, curve.estimate + side * bias, np.nan)),
            **style,
        )
