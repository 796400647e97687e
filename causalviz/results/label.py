"""The one place that decides whether a curve is called causal, and that words the label."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from causalviz.errors import list_names
from causalviz.estimands import Effect, Population
from causalviz.results.axis import write_value
from causalviz.results.condition import Condition
from causalviz.results.effect_curve import EffectCurve
from causalviz.thresholds import MOST_LEVELS_JUDGED

if TYPE_CHECKING:
    from causalviz.identify import Verdict
    from causalviz.results.explanation import Explanation


def is_causal(verdict: Verdict, conditions: Iterable[Condition]) -> bool:
    """Tell whether the graph identifies the effect and no check on the data objects."""
    return verdict.identified and not any(condition.failed for condition in conditions)


def write_label(result: Explanation) -> str:
    """Name the population, the effect and its range, or the reason for withholding the label."""
    if not result.causal:
        failures = [c for c in (*result.conditions, *result.verdict.conditions) if c.failed]
        return f"Not causal: {failures[0].detail}"
    population = ""
    if result.estimand.population is Population.LOCAL:
        weighted = ", weighted towards rows that could have had either level"
        population = (
            weighted if result.judged.grid.discrete else " for small changes"
        ) + result.weighting
    if name := result.estimand.instrument:
        population = (
            f" for the compliers{result.weighting}, whose {result.feature} follows {name}, if no "
            "row defies it"
        )
        if len(result.judged.grid) > 2:
            population = f" if one slope holds for every row, by the instrument {name}"
    return f"Causal{population}: {_effect(result)}{_supported_range(result.judged)}"


def _effect(result: Explanation) -> str:
    """Name the effect and its target, and all else on which the answer depends."""
    estimand, grid = result.estimand, result.judged.grid
    text = str(estimand)
    if estimand.outcome is not None and result.source == "model":
        text += " as the model predicts it"
    text += result.scope + estimand.paths
    if estimand.effect is not Effect.DIRECT:
        return text
    if grid.kind == "continuous" or (grid.kind == "ordered" and len(grid) > 2):
        text = f"accumulated local {text}"
    if grid.discrete:
        text += f", from the reference level {write_value(grid.values[grid.reference])}"
    return text


def _supported_range(judged: EffectCurve) -> str:
    grid, supported = judged.grid, judged.supported
    if grid.discrete:
        levels = list_names(map(write_value, grid.values[supported]))
        return (
            ""
            if supported.all() and len(grid) < MOST_LEVELS_JUDGED
            else f", for {grid.feature} at {levels} only"
        )
    spans = []
    for kept, run in groupby(np.arange(len(supported)), key=supported.__getitem__):
        if kept:
            values = [write_value(grid.values[i]) for i in run]
            spans.append(f"from {values[0]} to {values[-1]}" if values[1:] else f"at {values[0]}")
    return f", for {grid.feature} {list_names(spans)}"
