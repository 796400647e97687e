"""Bare PD, ALE and ICE curves. They are dashed, since none is ever labelled causal."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes

from causalviz.errors import CausalvizError, list_names
from causalviz.plot.axis import FeatureAxis
from causalviz.plot.heading import set_heading
from causalviz.plot.heights import settle_heights
from causalviz.plot.individual import draw_individuals
from causalviz.plot.marks import (
    SHARED_TITLE,
    Track,
    curves_on,
    legend_entries,
    truths_by_name,
)
from causalviz.plot.sheet import legend_below, name_axes, panels, sheet
from causalviz.plot.style import Pen, ink
from causalviz.plot.surface import bare_note, draw_surface
from causalviz.results.curve import METHOD_NAMES, Curve, Surface


def draw_curve(
    curve: Curve,
    ax: Axes | None = None,
    *,
    centred: bool = False,
    colour_by: Any = None,
    most: int = 100,
    truth: Any = None,
) -> Axes:
    """Draw a bare curve, over its individual curves if it has them, and return the axes.

    Parameters
    ----------
    curve : Curve
    ax : Axes, optional
    centred : bool
        Start every curve at zero.
    colour_by : str or array, optional
        A column, or one value for each row, that colours the individual curves.
    most : int
        How many individual curves to draw. They are a random sample, the same each time.
    truth : DataFrame, optional
        True curves, as `SCM.effect_curves` returns them.
    """
    with sheet(ax, FeatureAxis.of(curve.grid).width) as ax:
        _draw_together([curve], ax, truth, centred=centred, colour_by=colour_by, most=most)
        settle_heights(ax)
        _head([curve], ax)
    return ax


def draw_curves(
    curves: Mapping[Any, Curve | Surface], ax: Any = None, *, truth: Any = None, **options: Any
) -> Any:
    """Draw a panel for each feature, with its classes together, and one for each surface.

    Return the array of axes, or the axes alone if there is one panel. `truth` maps features to
    their true curves, and the other options are those of `draw_curve`.
    """
    by_feature: dict[Any, list[Curve]] = defaultdict(list)
    surfaces = [member for member in curves.values() if isinstance(member, Surface)]
    for member in curves.values():
        if isinstance(member, Curve):
            by_feature[member.feature].append(member)
    truths = truths_by_name(truth, by_feature)
    with panels(ax, len(by_feature) + len(surfaces)) as axes:
        for (feature, members), panel in zip(by_feature.items(), axes, strict=False):
            _draw_together(members, panel, truths.get(feature), **options)
        if by_feature:
            settle_heights(*axes[: len(by_feature)])
        for members, panel in zip(by_feature.values(), axes, strict=False):
            _head(members, panel)
        for surface, panel in zip(surfaces, axes[len(by_feature) :], strict=True):
            draw_surface(surface, panel)
    return axes if len(axes) > 1 else axes[0]


def _draw_together(
    curves: Sequence[Curve],
    ax: Axes,
    truth: Any,
    *,
    centred: bool = False,
    colour_by: Any = None,
    most: int = 100,
) -> None:
    """Draw the curves of one feature, one for each class."""
    first, axis = curves[0], FeatureAxis.of(*(curve.grid for curve in curves))
    if colour_by is not None and (first.individual is None or len(curves) > 1):
        raise CausalvizError(
            "colour_by= colours the individual curves of one response: "
            "pass individual=True to partial_dependence, and one response=."
        )
    for place, curve in enumerate(curves):
        earlier = len(curves_on(ax))
        pen = Pen.among(earlier) if earlier or len(curves) > 1 else Pen(ink())
        track = Track(ax, axis, curve.grid).among(place, len(curves))
        estimate = curve.estimate - curve.estimate[0] if centred else curve.estimate
        if curve.individual is not None:
            heights = curve.centred_individual if centred else curve.individual
            draw_individuals(track, heights, curve.rows, pen, colour_by=colour_by, most=most)
        name = f"{METHOD_NAMES[curve.method].lower()} of {curve.axis_label}"
        track.draw_line(estimate, pen, name)
        if truth is not None and place == 0:
            track.draw_truth(truth, "direct" if curve.method == "ale" else "total", estimate)
    axis.draw_rug(ax, first.grid, first.rug)
    axis.frame(ax)
    scale = list_names((curve.axis_label for curve in curves), most=3)
    shift = ", less its start" if centred else ", centred" if first.method == "ale" else ""
    name_axes(ax, axis.name, scale + shift)


def _head(curves: Sequence[Curve], ax: Axes) -> None:
    first = curves[0]
    if len(curves_on(ax)) > len(curves):
        set_heading(ax, SHARED_TITLE)
    else:
        set_heading(ax, f"{METHOD_NAMES[first.method]} on {first.feature}", bare_note(first))
    legend_below(ax, legend_entries(ax, always=first.individual is not None))
