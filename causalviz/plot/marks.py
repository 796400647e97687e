"""The marks that make up a curve's figure: line, interval, unsupported ground and truth."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from causalviz.errors import CausalvizError, unknown_name
from causalviz.plot.axis import FeatureAxis, Floats
from causalviz.plot.heights import include_band, off_the_scale
from causalviz.plot.sheet import Entries, distinct
from causalviz.plot.style import NOT_CAUSAL, UNSUPPORTED, Pen, ink
from causalviz.results.band import Band
from causalviz.results.grid import Grid

NO_SUPPORT = "not supported by the data"
#: For axes that were drawn on twice, where no one label may stand on top.
SHARED_TITLE = "Each curve has its own label"

_TRUTH_MARKERS = {"total": "x", "direct": "+", "indirect": "1"}


class CurveLine(Line2D):
    """A curve whose matplotlib label says what it means, and must stay in sight."""

    #: Its name in the legend, where the heading says the rest.
    key = ""


def curves_on(ax: Axes) -> list[CurveLine]:
    return [line for line in ax.lines if isinstance(line, CurveLine)]


def legend_entries(ax: Axes, *, always: bool = False) -> Entries:
    """List each curve, unless the title already speaks for the only one, then all other marks."""
    curves = curves_on(ax)
    marks = zip(*ax.get_legend_handles_labels(), strict=True)
    others = distinct(entry for entry in marks if not isinstance(entry[0], CurveLine))
    listed = curves if always or len(curves) > 1 else []
    named = [(line, str(line.get_label())) for line in listed]
    return [*(named or [(line, line.key) for line in curves if line.key]), *others]


@dataclass(frozen=True, eq=False)
class Track:
    """A grid placed on axes. `shift` moves levels aside, where several curves share them."""

    ax: Axes
    axis: FeatureAxis
    grid: Grid
    shift: float = 0.0

    @property
    def x(self) -> Floats:
        return self.axis.place(self.grid.values) + self.shift

    @property
    def joined(self) -> bool:
        """A line between unordered levels would show a trend that is only their order."""
        return self.grid.kind != "unordered" or len(self.grid.values) == 2

    def in_order(self, *series: NDArray[Any]) -> list[NDArray[Any]]:
        """Return the positions, then each series, from left to right."""
        order = np.argsort(self.x)
        return [values[order] for values in (self.x, *series)]

    def stroke(self, pen: Pen) -> dict[str, Any]:
        """Fit the pen's line to the kind of feature."""
        style = pen.line
        if not self.joined:
            style["linestyle"] = "none"
        elif self.grid.discrete:
            style["linewidth"] = 1.3
        else:
            x = np.sort(self.x)
            spaced = np.searchsorted(x, np.linspace(x[0], x[-1], 7))
            style |= {"marker": pen.marker or "none", "markevery": np.isin(range(len(x)), spaced)}
        return style

    def draw_line(self, y: Floats, pen: Pen, label: str, supported: Any = None) -> CurveLine:
        """Draw a curve, in grey wherever the data do not support it."""
        x, y, supported = self.in_order(
            y, np.full(len(y), True) if supported is None else supported
        )
        style = self.stroke(pen)
        if not supported.all():
            # With no supported neighbour to join, a value would vanish but for a marker.
            alone = supported & (np.convolve(supported, [1, 1, 1])[1:-1] == 1)
            if alone.any() and not self.grid.discrete:
                style |= {"marker": pen.line["marker"], "markevery": list(alone)}
            beside = np.convolve(~supported, [1, 1, 1])[1:-1] > 0
            grey = self.stroke(Pen(UNSUPPORTED, marker=pen.marker))
            grey["markeredgecolor"] = pen.colour if pen.marker else UNSUPPORTED
            grey["markevery"] = grey.get("markevery", True) & ~supported
            with off_the_scale(self.ax, supported.any()):
                self.ax.plot(x, np.where(beside, y, np.nan), zorder=2.5, label=NO_SUPPORT, **grey)
        line = CurveLine(x, np.where(supported, y, np.nan), zorder=3, label=label, **style)
        self.ax.add_line(line)
        self.ax.autoscale_view()
        return line

    def draw_other(self, y: Floats, supported: NDArray[np.bool_], **style: Any) -> None:
        """Draw a further curve, which sets the scale only where the data support it."""
        with off_the_scale(self.ax, supported.any()):
            self.ax.plot(*self.in_order(y), **style)
        self.ax.update_datalim(np.column_stack([self.x, y])[supported])

    def draw_plain(self, y: Floats, label: str, supported: NDArray[np.bool_]) -> None:
        """Draw the unadjusted curve faintly."""
        style = self.stroke(Pen(NOT_CAUSAL))
        style.update(linewidth=1.4, alpha=0.6)
        self.draw_other(y, supported, zorder=1.8, label=label, **style)

    def draw_band(self, band: Band, pen: Pen, label: str, supported: NDArray[np.bool_]) -> None:
        """Draw the interval: a ribbon, or a bar at each level."""
        with off_the_scale(self.ax):
            self._draw_band(band, pen, label, supported)
        include_band(self.ax, self.x, band, supported)

    def _draw_band(self, band: Band, pen: Pen, label: str, supported: NDArray[np.bool_]) -> None:
        x, lower, upper, supported = self.in_order(band.lower, band.upper, supported)
        beside = np.convolve(~supported, [1, 1, 1])[1:-1] > 0
        parts = [(supported, pen), (~supported if self.grid.discrete else beside, Pen(UNSUPPORTED))]
        for where, part in parts:
            if not where.any():
                continue
            style: dict[str, Any] = {"color": part.colour, "label": label}
            if self.grid.discrete:
                middle, half = (upper + lower)[where] / 2, (upper - lower)[where] / 2
                bars = self.ax.errorbar(x[where], middle, half, fmt="none", capsize=3, **style)
                bars.lines[2][0].set(linestyle=part.linestyle, linewidth=1.2)
            else:
                self.ax.fill_between(x, lower, upper, where, alpha=0.18, linewidth=0, **style)

    def shade(self, supported: NDArray[np.bool_]) -> None:
        """Shade the ground under each run of unsupported values."""
        x, supported = self.in_order(supported)
        turns = np.flatnonzero(np.diff(np.r_[False, ~supported, False]))
        for first, after in turns.reshape(-1, 2):
            if self.grid.discrete:
                span = x[first] - self.axis.gap / 2, x[after - 1] + self.axis.gap / 2
            else:
                span = x[max(first - 1, 0)], x[min(after, len(x) - 1)]
            self.ax.axvspan(*span, color=UNSUPPORTED, alpha=0.15, linewidth=0, zorder=0)

    def draw_truth(self, truth: Any, effect: str, y: Floats, supported: Any = True) -> None:
        """Overlay a true curve, moved to the level of `y`: only differences are effects."""
        effect = _true_effect(truth, effect)
        try:
            at = self.axis.place(truth["value"]) + self.shift
        except (TypeError, ValueError):
            at = np.full(len(truth), np.nan)
        order = np.argsort(at)[: np.count_nonzero(~np.isnan(at))]
        at, true = at[order], truth[effect].to_numpy(float)[order]
        gaps = y - np.interp(self.x, at, true, left=np.nan, right=np.nan) if len(at) else y * np.nan
        known = np.isfinite(gaps)
        if not known.any():
            raise CausalvizError(
                f"truth= has no values within this curve of {self.grid.feature}. "
                "Is it the curve of another feature?"
            )
        if self.grid.discrete and known[self.grid.reference]:
            level = gaps[self.grid.reference]
        else:
            level = gaps[known & supported if (known & supported).any() else known].mean()
        marked = self.grid.discrete or len(curves_on(self.ax)) > 1
        style = self.stroke(Pen(ink(), True, _TRUTH_MARKERS[effect] if marked else None))
        style |= {"linewidth": 1.7, "markersize": 7}
        style |= {"linestyle": ":"} if self.joined else {}
        label = f"true {effect} effect, under this structural model"
        style["markevery"] = None if self.grid.discrete else max(len(at) // 6, 1)
        self.ax.plot(at, true + level, zorder=4, label=label, **style)

    def among(self, place: int, count: int) -> Track:
        """Move aside, as one of `count` curves that share discrete levels."""
        step = self.axis.gap * min(0.1, 0.6 / count) if self.axis.discrete else 0.0
        return replace(self, shift=(place - (count - 1) / 2) * step)


def _true_effect(truth: Any, wanted: str) -> str:
    """Pick the column to overlay: the effect that the curve aims at, or the only one given."""
    columns = list(truth.columns) if isinstance(truth, pd.DataFrame) else []
    effects = [effect for effect in _TRUTH_MARKERS if effect in columns]
    if "value" not in columns or not (wanted in effects or len(effects) == 1):
        raise CausalvizError(
            f"truth= must be a DataFrame with the columns 'value' and {wanted!r}, "
            "as SCM.effect_curves returns."
        )
    return wanted if wanted in effects else effects[0]


def truths_by_name(truth: Any, names: Any) -> Mapping[Any, Any]:
    """Check that `truth` maps some of the curves' names to their true curves."""
    if truth is None:
        return {}
    if not isinstance(truth, Mapping):
        if len(names) == 1:
            return dict.fromkeys(names, truth)
        raise CausalvizError(
            "Each feature has its own true curve: pass truth={feature: frame, ...}."
        )
    for name in truth:
        if name not in names:
            raise unknown_name(name, names, "these curves")
    return truth
