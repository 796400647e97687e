"""The change in an explanation's curve between two values."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from causalviz.errors import CausalvizError, list_names, unknown_name
from causalviz.results.axis import write_value
from causalviz.results.band import Band
from causalviz.results.comparison import margin_for, three_sided_test
from causalviz.results.condition import Condition
from causalviz.results.effect_curve import EffectCurve
from causalviz.results.sensitivity import Sensitivity
from causalviz.thresholds import MOST_LEVELS_JUDGED

if TYPE_CHECKING:
    from causalviz.results.explanation import Explanation


@dataclass(frozen=True)
class Contrast:
    """The change in the curve from value `a` to value `b`, with its 95% interval."""

    a: Any
    b: Any
    estimate: float
    lower: float
    upper: float
    causal: bool
    label: str
    #: Whether the curve is a model's, and its interval ignores the model's own error.
    model_fixed: bool = False
    #: "difference", "ratio" or "odds-ratio".
    measure: str = "difference"
    #: For an effect on an outcome, what a hidden cause could do to the difference.
    sensitivity: Sensitivity | None = None
    #: For a ratio, its E-value and that of the interval's end nearer to 1.
    e_value: float | None = None
    e_value_of_interval: float | None = None

    def __str__(self) -> str:
        fixed = ", with the model held fixed" * self.model_fixed
        measure = "" if self.measure == "difference" else f"{self.measure.replace('-', ' ')} "
        hidden = f"\n  {self.sensitivity.sentence}" if self.sensitivity else ""
        if self.e_value is not None:
            hidden = (
                "\n  To erase this, a hidden cause needs a risk ratio of at least "
                f"{self.e_value:.3g} "
                "with the feature or the outcome: its E-value "
                f"({self.e_value_of_interval:.3g} for the interval).{hidden}"
            )
        interval = f"95% interval {self.lower:.4g} to {self.upper:.4g}{fixed}"
        interval = "its interval is absent" if np.isnan(self.lower) else interval
        return (
            f"{self.label}\n  from {write_value(self.a)} to {write_value(self.b)}: "
            f"{measure}{self.estimate:.4g} "
            f"({interval}){hidden}"
        )


def contrast_of(result: Explanation, a: Any, b: Any) -> Contrast:
    """Read one change, and label it by the curve's conditions and its own."""
    shown, judged = result.curve, result.judged
    # Between the values of a coarse grid, the default grid knows the curve better.
    try:
        on_grid = (shown.grid.interpolation([a, b]).max(axis=1) == 1).all()
    except (TypeError, ValueError):
        example = write_value(shown.grid.values[0])
        raise CausalvizError(
            f"contrast takes two values of {result.feature}, such as {example}; got {a!r}, {b!r}."
        ) from None
    curve = shown if on_grid or np.isnan(judged.grid.interpolation([a, b])).any() else judged
    change = _change(curve.band, curve, a, b)
    if judged.misfit is not None and a != b:
        change = judged.misfit.widen(change, judged.grid.locate([a, b]), judged)
    covered = curve.covers([a, b]) & judged.covers([a, b])
    objections = list(_objections(result, a, b, covered, change))
    if (
        curve is judged
        and judged.misfit is None
        and result.source == "model"
        and _unresolved(judged, a, b)
    ):
        detail = "the model was not read at values this close; pass them in grid="
        objections.append(Condition.fails("overlap", detail))
    if result.pairs and a != b:
        start, end = judged.grid.locate([a, b])
        if pair := result.pairs.get((start, end)):
            change, result = pair.band, replace(result, weighting=pair.weighting, kept_label=None)
            objections = [c for c in objections if c.name != "overlap"]
            levels = f"{result.feature} = {write_value(a)} and {write_value(b)}"
            apart = Condition.fails("overlap", f"few rows are comparable between {levels}")
            objections += [] if pair.supported else [apart]
            both = np.isin(np.arange(len(judged.grid)), (start, end)) | judged.supported
            named = replace(judged.grid, reference=int(start))
            result = replace(result, judged=replace(judged, grid=named, supported=both))
        elif judged.grid.reference not in (start, end):
            detail = f"these levels were not compared on their own rows; pass reference={a!r}"
            objections.append(Condition.fails("overlap", detail))
    result = replace(result, conditions=(*result.conditions, *objections))
    centre, lower, upper = (float(part[0]) for part in (change.centre, *change.interval()))
    if result.pointwise:
        lower = upper = np.nan
    fixed = result.source == "model" and result.estimand.outcome is not None
    found = Contrast(a, b, centre, lower, upper, result.causal, result.label, fixed)
    if result.why_no_bounds or change.bias is None or not np.isfinite(centre) or a == b:
        return found
    names, scale = (result.feature, result.estimand.target), float(change.bias_scale[0])
    return replace(
        found, sensitivity=Sensitivity(*names, a, b, centre, lower, upper, scale, result.benchmarks)
    )


def _unresolved(curve: EffectCurve, a: Any, b: Any) -> bool:
    """Tell whether a change is all interpolation: a model may step anywhere within one bin."""
    rows = curve.grid.interpolation([a, b])
    between = (rows.max(axis=1) < 1).any() and not curve.grid.discrete
    return bool(between and a != b and np.ptp(np.flatnonzero(rows.sum(axis=0))) <= 2)


def _change(band: Band, curve: EffectCurve, a: Any, b: Any) -> Band:
    grid, matrix = curve.grid, curve.grid.interpolation([a, b])
    for value, row in zip((a, b), matrix, strict=True):
        if np.isnan(row).any() and grid.discrete:
            if len(grid) >= MOST_LEVELS_JUDGED:
                raise CausalvizError(
                    f"{value!r} is not among the {len(grid)} commonest levels of {grid.feature}, "
                    "which alone were estimated. Ask for others with grid=[...]."
                )
            raise unknown_name(value, grid.values, f"the levels of {grid.feature}")
        if np.isnan(row).any():
            span = f"{write_value(grid.values.min())} to {write_value(grid.values.max())}"
            raise CausalvizError(
                f"{value!r} is outside the curve, which runs from {span}. "
                "Pass grid= with values that reach it."
            )
    return band.interpolate(matrix, grid.points).combine(np.array([[-1.0, 1.0]]))


def _objections(
    result: Explanation, a: Any, b: Any, covered: Any, change: Band
) -> Iterator[Condition]:
    """Yield what can be wrong with one contrast though the curve as a whole has its label."""
    if outside := [write_value(v) for v, ok in zip((a, b), covered, strict=True) if not ok]:
        detail = f"the data do not support {result.feature} at {list_names(outside)}"
        yield Condition.fails("overlap", detail)
    elif result.source == "model" and (comparison := result.comparison):
        gap = _change(comparison.gap, result.judged, a, b)
        margin = margin_for(change.centre[0] - gap.centre[0], comparison.deviation)
        if three_sided_test(gap, margin) == "differs":
            yield Condition.fails(
                "model-fit", "the model is off the data's estimate of this change"
            )
