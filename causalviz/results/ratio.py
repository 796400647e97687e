"""The ratio of a curve's values at two points, with its interval on the log scale."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from causalviz.errors import CausalvizError, unknown_name
from causalviz.estimands import Effect
from causalviz.results.axis import write_value
from causalviz.results.contrast import Contrast
from causalviz.results.sensitivity import e_value

if TYPE_CHECKING:
    from causalviz.results.explanation import Explanation

MEASURES = ("difference", "ratio", "odds-ratio")


def as_ratio(result: Explanation, difference: Contrast, measure: str) -> Contrast:
    """Restate a contrast by the delta method. It keeps its label, and any widening."""
    if measure not in MEASURES:
        raise unknown_name(measure, MEASURES, "the choices for measure")
    _require_level(result)
    ends, curve = [difference.a, difference.b], result.curve
    if curve.anchored or not (curve.grid.interpolation(ends).max(axis=1) == 1).all():
        curve = curve if np.isnan(result.judged.grid.interpolation(ends)).any() else result.judged
    levels = curve.band.interpolate(curve.grid.interpolation(ends), curve.grid.points)
    values, odds = levels.centre, measure == "odds-ratio"
    if curve.anchored or (values <= 0).any() or (odds and (values >= 1).any()):
        needed = "between 0 and 1" if odds else "above 0"
        where = ", and ".join(
            f"{v:.3g} at {write_value(at)}" for v, at in zip(values, ends, strict=True)
        )
        raise CausalvizError(f"measure={measure!r} needs a curve {needed}, but it is {where}.")
    logs, slopes = np.log(values), 1 / values
    if odds:
        logs, slopes = logs - np.log1p(-values), slopes / (1 - values)
    plain = levels.combine(np.array([[-1.0, 1.0]]))
    widening = (difference.upper - difference.estimate) / ((plain.upper - plain.centre)[0] or 1.0)
    linear = levels.combine(np.array([[-slopes[0], slopes[1]]]))
    half = (linear.upper - linear.centre)[0] * np.fmax(widening, 1)
    estimate, lower, upper = np.exp(logs[1] - logs[0] + np.array([0, -half, half])).tolist()
    found = replace(difference, estimate=estimate, lower=lower, upper=upper, measure=measure)
    if difference.sensitivity is None:
        return found
    risks = as_ratio(result, difference, "ratio") if odds else found
    nearest = float(np.clip(1, risks.lower, risks.upper))
    return replace(found, e_value=e_value(risks.estimate), e_value_of_interval=e_value(nearest))


def _require_level(result: Explanation) -> None:
    estimand, advice = result.estimand, 'Use measure="difference"'
    if result.axis_label.startswith("log"):
        raise CausalvizError(
            f"The curve is on the scale of {result.axis_label}, where a difference is already the "
            "logarithm of a ratio for each row. For the ratio of averages, explain probabilities."
        )
    if estimand.effect is Effect.INDIRECT or estimand.accumulates:
        if estimand.method.holds_mediators:
            advice += ', or ask for effect="total"'
        elif estimand.effect is not Effect.INDIRECT and not estimand.instrument:
            advice += (
                ', or keep only rows that could take both values, so that population="all" holds'
            )
        raise CausalvizError(
            f"This curve is a sum of changes, and has no level to take a ratio of. {advice}."
        )
