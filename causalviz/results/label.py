"""The one place that decides whether a curve is called causal, and that words the label."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby, pairwise
from textwrap import shorten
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

_FAILURES = {
    "overlap": "no overlap",
    "independent-rows": "rows are not independent",
    "graph-fit": "graph not borne out",
    "missing-data": "missing data",
    "selection": "selected rows",
    "model-fit": "model not borne out",
    "joint-confounding": "confounding left over",
    "monotonicity": "some rows defy the instrument",
    "order": "order unknown",
    "leakage": "the outcome leaks in",
    "instrument": "invalid instrument",
    "relevance": "weak instrument",
}


def is_causal(verdict: Verdict, conditions: Iterable[Condition]) -> bool:
    """Tell whether the graph identifies the effect and no check on the data objects."""
    return verdict.identified and not any(condition.failed for condition in conditions)


def write_heading(result: Explanation) -> str:
    """Give the verdict in a few words: for whom and which effect, or the kind of failure."""
    if not result.causal:
        return f"Not causal · {_kind_of(_first_failure(result), result.verdict)}"
    estimand, grid, population = result.estimand, result.judged.grid, ""
    if estimand.instrument:
        population = " if one slope holds" if len(grid) > 2 else " for the compliers"
    elif estimand.population is Population.LOCAL:
        population = " for comparable rows" if grid.discrete else " for small changes"
    elif ", among the selected rows" in result.scope:
        population = " among the selected rows"
    on_model = " on the model" * (estimand.outcome is None)
    return f"Causal{population} · {estimand.effect} effect{on_model}"


def _first_failure(result: Explanation) -> Condition:
    return next(c for c in (*result.conditions, *result.verdict.conditions) if c.failed)


def _kind_of(failure: Condition, verdict: Verdict) -> str:
    if failure.detail.startswith("too few"):
        return "too little data"
    if failure.name in _FAILURES:
        return _FAILURES[failure.name]
    if (path := failure.path) is None or set(path.arrows) == {"->"}:
        holds_mediator = path is not None and failure.name == "back-door"
        return (
            "an effect of the feature is held"
            if holds_mediator
            else f"{failure.name} condition fails"
        )
    has_collider = any(a[-1] == ">" and b[0] == "<" for a, b in pairwise(path.arrows))
    latent = () if verdict.graph is None else verdict.graph.latent
    is_hidden = "<->" in path.arrows or any(name in latent for name in path)
    return "hidden confounder" if is_hidden and not has_collider else "open path"


def write_label(result: Explanation, *, brief: bool = False) -> str:
    """Name the population, the effect and its range, or the reason for withholding the label.

    A `brief` one, for a panel that shades its unsupported values, drops the range and the
    mediators.
    """
    if not result.causal:
        reason = _first_failure(result).detail
        return f"Not causal: {shorten(reason, 130, placeholder=' …') if brief else reason}"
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
    return (
        f"Causal{population}: "
        f"{_effect(result, brief)}{_supported_range(result.judged) * (not brief)}"
    )


def _effect(result: Explanation, brief: bool) -> str:
    """Name the effect and its target, and all else on which the answer depends."""
    estimand, grid = result.estimand, result.judged.grid
    text = str(estimand)
    if estimand.outcome is not None and result.source == "model":
        text += " as the model predicts it"
    text += result.scope + estimand.paths * (not brief)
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
    if len(spans) > 2:
        first, last = map(write_value, grid.values[supported][[0, -1]])
        return f", for {grid.feature} from {first} to {last}, except in {len(spans) - 1} gaps"
    return f", for {grid.feature} {list_names(spans)}"
