"""One explanation: its curve between its heading and its label, and the graph beside it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from causalviz import plot
from causalviz.errors import CausalvizError, list_names
from causalviz.estimands import Effect
from causalviz.plot.axis import FeatureAxis
from causalviz.plot.heading import set_heading
from causalviz.plot.heights import NO_LIMITS, Limits, settle_heights
from causalviz.plot.marks import SHARED_TITLE, CurveLine, Track, curves_on, legend_entries
from causalviz.plot.sensitivity import draw_hidden
from causalviz.plot.sheet import HEIGHT, legend_below, name_axes, new_figure, sheet
from causalviz.plot.style import MUTED, Pen, ink
from causalviz.results.condition import Condition
from causalviz.results.curve import METHOD_NAMES
from causalviz.results.explanation import Explanation
from causalviz.results.label import write_label

_MOST_NAMED = 6
_SOURCES = {"data": "the estimate from the data", "model": "the model's own curve"}


def draw_explanation(
    explanation: Explanation,
    ax: Axes | None = None,
    *,
    graph: bool = False,
    truth: Any = None,
    hidden: Any = None,
) -> Axes:
    """Draw the curve between its heading and its label, and return the curve's axes.

    Parameters
    ----------
    explanation : Explanation
    ax : Axes, optional
        If it already holds a curve, the labels of both move to the legend.
    graph : bool
        Also draw the graph, with any offending path lit. It takes half of a given `ax`.
    truth : DataFrame, optional
        True curves, as `SCM.effect_curves` returns them.
    hidden : float or str, optional
        Draw the bounds under a hidden cause of this strength, or as strong as this confounder.
    """
    width = FeatureAxis.of(explanation.grid).width
    if graph and explanation.verdict.graph is None:
        explanation.verdict.plot()  # That says why there is none.
    if graph and ax is None:
        graph_width, graph_height = plot.graph_size(explanation.verdict, **summary_of(explanation))
        with new_figure(width + graph_width, max(HEIGHT, graph_height)) as figure:
            ax, beside = figure.subplots(1, 2, width_ratios=[width, graph_width])
            draw_explanation(explanation, ax, truth=truth, hidden=hidden)
            draw_reason(explanation, beside)
        return ax
    with sheet(ax, width) as ax:
        if graph:
            with sheet(_split_off(ax)) as beside:
                draw_reason(explanation, beside)
        draw_panel(explanation, ax, truth, hidden)
        settle_heights(ax, limits=[limits_of(explanation)])
        head_panel(explanation, ax)
        legend_below(ax, legend_entries(ax))
    return ax


def draw_panel(explanation: Explanation, ax: Axes, truth: Any, hidden: Any = None) -> None:
    """Draw everything inside and along the axes."""
    explanation = recentred(explanation)
    curve, axis = explanation.curve, FeatureAxis.of(explanation.grid)
    earlier = len(curves_on(ax))
    pen = Pen.among(earlier, explanation.causal) if earlier else Pen.alone(explanation.causal)
    track = Track(ax, axis, explanation.grid)
    line = draw_effect(explanation, track, pen, explanation.label)
    if explanation.model_curve is not None:
        line.key = _SOURCES[explanation.source]
    track.shade(curve.supported)
    if explanation.data_curve is not None:
        draw_beside(explanation.data_curve, track)
    elif explanation.model_curve is not None:
        draw_beside(explanation.model_curve, track)
    if (plain := (explanation.model_curve or explanation).curve.plain) is not None:
        name = METHOD_NAMES[explanation.estimand.method.plain.name].lower()
        track.draw_plain(plain, f"plain {name}", curve.supported)
    if hidden is not None:
        draw_hidden(explanation, track, hidden)
    if truth is not None:
        track.draw_truth(truth, explanation.estimand.effect, curve.estimate, curve.supported)
    axis.draw_rug(ax, explanation.grid, explanation.rug)
    axis.frame(ax)
    name_axes(ax, axis.name, scale_name([explanation]))


def recentred(explanation: Explanation, *, always: bool = False) -> Explanation:
    """Centre a sum of steps on its supported values, which a wild step elsewhere would shift.

    `always` centres any curve, so that it can share an axis with one that has no level.
    """
    curve, estimand = explanation.curve, explanation.estimand
    known = np.isfinite(curve.estimate)
    kept = known & (curve.supported | (always and not curve.supported.any()))
    has_level = not estimand.accumulates or estimand.instrument or curve.grid.discrete
    if explanation.pointwise or not kept.any() or (not always and (has_level or kept.all())):
        return explanation
    band = curve.band.combine(np.eye(len(kept)) - kept / kept.sum())
    plain = None if curve.plain is None else curve.plain - curve.plain[kept].mean()
    model, data = (
        other and recentred(other, always=always)
        for other in (explanation.model_curve, explanation.data_curve)
    )
    curve = replace(curve, band=band, plain=plain)
    return replace(explanation, curve=curve, model_curve=model, data_curve=data)


def head_panel(explanation: Explanation, ax: Axes, *, brief: bool = False) -> None:
    """Add the heading and the label, unless they would seem to speak for other curves too."""
    if len(curves_on(ax)) > 1:
        set_heading(ax, SHARED_TITLE)
        return
    stored = explanation.pointwise  # Its label's parts are no longer known.
    lines = [
        f"{write_label(explanation, brief=True) if brief and not stored else explanation.label}."
    ]
    lines += [f"{describe(explanation)}."] * (not brief)
    if explanation.model_fit:  # Not in the legend, which panels share.
        lines[-1] += f" Model fit: {explanation.model_fit}."
    colour = Pen.alone(explanation.causal).colour
    set_heading(ax, explanation.heading, caption="\n".join(lines), colour=colour)


def limits_of(*explanations: Explanation) -> Limits:
    """Give the heights that curves can take, if they are probabilities or changes in them."""
    if not all(e.axis_label.startswith("P(") for e in explanations):
        return NO_LIMITS
    moved = any(
        e.estimand.accumulates or e.curve.anchored or e.estimand.effect is Effect.INDIRECT
        for e in explanations
    )
    return (-1, 1) if moved else (0, 1)


def draw_effect(
    explanation: Explanation, track: Track, pen: Pen, label: str, *, band: bool = True
) -> CurveLine:
    """Draw the curve over its interval."""
    curve = explanation.curve
    line = track.draw_line(curve.estimate, pen, label, curve.supported)
    if band:
        fixed = ", with the model held fixed" * (explanation.data_curve is not None)
        track.draw_band(curve.band, pen, f"95% interval{fixed}", curve.supported)
    return line


def draw_beside(other: Explanation, track: Track, colour: str | None = None) -> None:
    """Draw the model's curve beside the data's, or the data's beside the model's."""
    curve, pen = other.curve, Pen(colour or ink(), marker="D")
    if track.grid.discrete:
        track = replace(track, shift=track.shift + 0.04 * track.axis.gap)
    if other.source == "data":
        track.draw_band(curve.band, Pen(MUTED), "95% interval from the data", curve.supported)
    style: dict[str, Any] = track.stroke(pen)
    style |= {"linewidth": 1.1, "markersize": 4, "markeredgewidth": 1}
    style |= {"linestyle": "-."} if track.joined else {}
    name = _SOURCES[other.source]
    track.draw_other(curve.estimate, curve.supported, zorder=2.8, label=name, **style)


def scale_name(explanations: Sequence[Explanation]) -> str:
    """Name the vertical axis, and say so if the curves' level has been taken away."""
    name = list_names(dict.fromkeys(e.axis_label for e in explanations), most=3)
    if any(e.estimand.effect is Effect.INDIRECT for e in explanations):
        return f"change in {name}"
    return f"{name}, centred" if any(e.estimand.accumulates for e in explanations) else name


def describe(explanation: Explanation) -> str:
    """Say how the curve was made, with a count in place of a long list."""
    text, names = explanation.description, explanation.estimand.adjust_for
    if len(names) > _MOST_NAMED:
        text = text.replace(list_names(names, most=30), f"{len(names)} variables")
    return text[0].upper() + text[1:]


def witness(explanation: Explanation) -> Condition | None:
    """Find the first failed condition that has a path to show."""
    conditions = (*explanation.conditions, *explanation.verdict.conditions)
    return next((c for c in conditions if c.failed and c.path), None)


def summary_of(explanation: Explanation) -> dict[str, Any]:
    """Give the options that draw a graph small enough to stand beside the curve."""
    failure = witness(explanation)
    return {"path": failure.path if failure else None, "collapse": True}


def draw_reason(explanation: Explanation, ax: Axes) -> None:
    """Draw the graph, and say which path is lit."""
    failure = witness(explanation)
    plot.draw_verdict(explanation.verdict, ax, **summary_of(explanation))
    set_heading(ax, "The graph", f"{failure.name} fails on {failure.path}" if failure else "")


def _split_off(ax: Axes) -> Axes:
    """Halve the user's axes, and return new ones in the right half."""
    if (place := ax.get_subplotspec()) is None:
        raise CausalvizError(
            "graph=True needs axes from plt.subplots, which it can split. "
            "Or draw the graph on other axes, with .verdict.plot(ax)."
        )
    halves = place.subgridspec(1, 2, wspace=0.1)
    ax.set_subplotspec(halves[0])
    return ax.figure.add_subplot(halves[1])
