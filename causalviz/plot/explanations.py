"""Several explanations: a panel for each feature, or one feature's curves on shared axes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes

from causalviz.errors import list_names
from causalviz.plot.axis import FeatureAxis
from causalviz.plot.explanation import (
    describe,
    draw_beside,
    draw_effect,
    draw_panel,
    head_panel,
    limits_of,
    recentred,
    scale_name,
)
from causalviz.plot.heading import set_heading
from causalviz.plot.heights import off_the_scale, settle_heights
from causalviz.plot.marks import Track, legend_entries, truths_by_name
from causalviz.plot.sheet import distinct, legend_below, legend_of_panels, name_axes, panels, sheet
from causalviz.plot.style import Pen
from causalviz.results.axis import write_value
from causalviz.results.collections import Explanations
from causalviz.results.explanation import Explanation

#: More curves than this on one pair of axes go without their ribbons and their models' curves.
_MOST_IN_FULL = 4


def draw_explanations(explanations: Explanations, ax: Any = None, *, truth: Any = None) -> Any:
    """Draw a panel for each feature and return the array of axes, or an overlay and its axes.

    Parameters
    ----------
    explanations : Explanations
    ax : Axes or array of Axes, optional
    truth : DataFrame or mapping of name to DataFrame, optional
        True curves, as `SCM.effect_curves` returns them.
    """
    if explanations.key != "feature":
        return _draw_overlay(explanations, ax, truth)
    truths = truths_by_name(truth, explanations)
    with panels(ax, len(explanations)) as axes:
        for (name, explanation), panel in zip(explanations.items(), axes, strict=True):
            draw_panel(explanation, panel, truths.get(name))
        members = explanations.values()
        causal = [member.causal for member in members]
        whole = [bool(member.curve.supported.all()) for member in members]
        settle_heights(*axes, limits=list(map(limits_of, members)), causal=causal, whole=whole)
        for explanation, panel in zip(explanations.values(), axes, strict=True):
            head_panel(explanation, panel, brief=len(axes) > 1)
        entries = distinct(entry for panel in axes for entry in legend_entries(panel))
        legend_of_panels(axes, entries, own=ax is None)
    return axes


def _draw_overlay(explanations: Explanations, ax: Axes | None, truth: Any) -> Axes:
    members = list(explanations.values())
    axis = FeatureAxis.of(*(member.grid for member in members))
    truths = _overlaid_truths(explanations, truth)
    in_full, any_causal = len(members) <= _MOST_IN_FULL, any(m.causal for m in members)
    # Parts of one effect already share their zero.
    mixed = len({m.estimand.accumulates for m in members}) > 1 and explanations.key != "effect"
    with sheet(ax, axis.width + 0.5) as ax:
        for place, (name, own) in enumerate(explanations.items()):
            member = recentred(own, always=mixed)
            track = Track(ax, axis, member.grid).among(place, len(members))
            pen = Pen.among(place, member.causal)
            key = f"{curve_name(explanations, name)} — {member.heading}"
            with off_the_scale(ax, any_causal and not member.curve.supported.any()):
                key = key if in_full else write_value(name)
                draw_effect(member, track, pen, key, band=in_full or axis.discrete)
                if in_full and member.data_curve is None and member.model_curve is not None:
                    draw_beside(member.model_curve, track, pen.colour)
                elif in_full and member.data_curve and not _drawn_before(member, members[:place]):
                    draw_beside(member.data_curve, track)
            if name in truths:
                curve, effect = member.curve, member.estimand.effect
                track.draw_truth(truths[name], effect, curve.estimate, curve.supported)
            if explanations.key == "group" and in_full:
                axis.draw_rug(ax, member.grid, member.rug, colour=pen.colour, shift=track.shift)
        if explanations.key != "group":
            axis.draw_rug(ax, members[0].grid, members[0].rug)
        axis.frame(ax)
        name_axes(ax, axis.name, scale_name(members))
        settle_heights(ax, limits=[limits_of(*members)])
        set_heading(ax, _title(explanations), caption=_caption(explanations))
        legend_below(ax, legend_entries(ax, always=True))
    return ax


def _drawn_before(member: Explanation, earlier: list[Explanation]) -> bool:
    """Models that answer one question share one curve from the data."""

    def question(explanation: Explanation) -> tuple[object, ...]:
        estimand = explanation.estimand
        return estimand.effect, estimand.population, estimand.mediators, explanation.scope

    return question(member) in map(question, earlier)


def _overlaid_truths(explanations: Explanations, truth: Any) -> Mapping[Any, Any]:
    """Draw one frame of truth once for each effect, beside the first curve that aims at it."""
    if truth is None or isinstance(truth, Mapping):
        return truths_by_name(truth, explanations)
    first = {explanations[name].estimand.effect: name for name in reversed(list(explanations))}
    return dict.fromkeys(first.values(), truth)


def curve_name(explanations: Explanations, name: Any) -> str:
    by = explanations[name].verdict.by
    return f"{by} = {write_value(name)}" if explanations.key == "group" else write_value(name)


def _title(explanations: Explanations) -> str:
    first = next(iter(explanations.values()))
    if explanations.key == "effect":
        return f"Total, direct and indirect curves of {first.feature}"
    by = first.verdict.by if explanations.key == "group" else explanations.key
    causal = sum(member.causal for member in explanations.values())
    return f"{first.feature}, by {by} · {causal} of {len(explanations)} causal"


def _caption(explanations: Explanations) -> str:
    """Give each curve's label; or, for many, the curves under each heading."""
    first = next(iter(explanations.values()))
    if len(explanations) <= _MOST_IN_FULL:
        lines = [
            f"{curve_name(explanations, name)} — {e.label}." for name, e in explanations.items()
        ]
        alike = len({member.description for member in explanations.values()}) == 1
        return "\n".join(lines + [f"{describe(first)}."] * alike)
    named = defaultdict(list)
    for name, member in explanations.items():
        named[member.heading].append(write_value(name))
    lines = [f"{heading}: {list_names(names, most=30)}." for heading, names in named.items()]
    target = first.estimand.target
    last = f"Solid curves are effects on {target}. Plot one alone for its full label and interval."
    return "\n".join([*lines, last])
