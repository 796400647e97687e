"""A claim, and what the test of it found."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import isfinite
from numbers import Real
from typing import TYPE_CHECKING, Any

from causalviz.errors import CausalvizError, unknown_name
from causalviz.estimands import population_named
from causalviz.graph import Graph, as_graph
from causalviz.identify import Verdict
from causalviz.identify.question import marked_inputs, only_marked
from causalviz.io.reading import Reading
from causalviz.results.condition import Condition

if TYPE_CHECKING:
    from causalviz.results.explanation import Explanation

EVERY = "*"
BOUNDS = ("sign", "at_least", "at_most", "between", "robustness")
CONDITIONS = (
    *(
        "back-door",
        "adjustment",
        "front-door",
        "instrument",
        "order",
        "selection",
        "inputs",
        "mediator",
    ),
    *("treatment-mediator", "treatment-outcome", "mediator-outcome", "leakage", "population"),
    *("overlap", "relevance", "independent-rows", "graph-fit", "missing-data", "model-fit"),
    *("sign", "at-least", "at-most", "robustness"),
)
_CHOICES = {
    "sign": ("positive", "negative"),
    "model_fit": ("agrees", "cannot tell"),
    "expect_failure": CONDITIONS,
}


@dataclass(frozen=True, kw_only=True)
class Claim:
    """That a curve shows an effect. What is left as None comes from the graph's marks."""

    graph: Graph | str | os.PathLike[str]
    #: A name, several, or "*" for every input.
    feature: str | tuple[str, ...] | None = None
    effect: str = "auto"
    name: str | None = None
    inputs: tuple[str, ...] | None = None
    outcome: str | None = None
    on_model: bool = False
    method: str = "auto"
    instrument: str | None = None
    data: Any = None
    model: Any = None
    #: Never "auto", under which the data could change the question.
    population: str = "all"
    cluster: Any = None
    weights: Any = None
    counts: Any = None
    #: The least that will do.
    model_fit: str = "agrees"
    sign: str | None = None
    at_least: float | None = None
    at_most: float | None = None
    between: tuple[Any, ...] | None = None
    robustness: float | None = None
    expect_failure: str | None = None
    reading: Reading = field(default_factory=Reading)
    #: For `load_model`, and for `explain`.
    loading: Mapping[str, Any] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    #: The file and the line that state it.
    source: tuple[str, int | None] | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if population_named(self.population) is None:
            raise CausalvizError(
                'population must be "all" or "local", so that the data cannot change the question.'
            )
        for key, choices in _CHOICES.items():
            if (value := getattr(self, key)) is not None and value not in choices:
                raise unknown_name(value, choices, f"the choices for {key}")
        for key in ("at_least", "at_most", "robustness"):
            value = getattr(self, key)
            if value is not None and (
                isinstance(value, bool) or not isinstance(value, Real) or not isfinite(value)
            ):
                raise CausalvizError(f"{key} must be a number, not {value!r}.")
        if not 0 <= (self.robustness or 0) < 1:
            raise CausalvizError(f"robustness is a share from 0 to below 1; got {self.robustness}.")
        if self.between is not None and (isinstance(self.between, str) or len(self.between) != 2):
            raise CausalvizError(f"between is two values of the feature; got {self.between!r}.")
        if self.feature == ():
            raise CausalvizError("the list of features is empty.")
        if self.on_model and self.outcome is not None:
            raise CausalvizError("a claim is about an outcome or about the model, not both.")

    @property
    def bounded(self) -> list[str]:
        """The keys that ask something of the effect's size."""
        return [key for key in BOUNDS if getattr(self, key) is not None]


@dataclass(frozen=True)
class Finding:
    """The result of testing a claim about one feature. With an `error` it could not be tested.

    Attributes
    ----------
    conditions : tuple of Condition
        Those beyond the verdict's: of the inputs, the data, the model and the bounds.
    changes : tuple of str
        How it differs from the baseline.
    """

    claim: Claim
    verdict: Verdict | None = None
    conditions: tuple[Condition, ...] = ()
    notes: tuple[str, ...] = ()
    result: Explanation | None = None
    changes: tuple[str, ...] = ()
    error: str | None = None

    @property
    def failures(self) -> list[Condition]:
        own = () if self.verdict is None else self.verdict.conditions
        return [condition for condition in (*own, *self.conditions) if condition.failed]

    @property
    def reason(self) -> str | None:
        """Why the claim does not hold, in one line."""
        failures, expected = self.failures, self.claim.expect_failure
        if self.error or (failures and expected is None):
            return self.error or f"{failures[0].name}: {failures[0].detail}"
        if expected is not None and expected not in [condition.name for condition in failures]:
            return f"{expected} was expected to fail, and does not"
        return f"baseline: {self.changes[0]}" if self.changes else None

    @property
    def passed(self) -> bool:
        return self.reason is None

    @property
    def name(self) -> str:
        if self.claim.name:
            return self.claim.name
        if self.verdict is None:
            return f"{self.claim.effect} effect of {self.claim.feature}"
        return self.verdict.estimand

    @property
    def graph_file(self) -> str | None:
        graph = self.claim.graph
        return os.path.normpath(graph) if isinstance(graph, os.PathLike) else None


def stated_effect(effect: object) -> str:
    """Refuse "auto", under which an edit to the graph could change the question unnoticed."""
    if effect not in ("total", "direct"):
        raise CausalvizError(
            f'effect must be "total" or "direct", not {effect!r}, so that editing the graph '
            "cannot change the question."
        )
    return str(effect)


def complete(claim: Claim) -> Claim:
    """Read the claim's graph, and fill in its feature and target from the marks."""
    graph, feature, outcome = as_graph(claim.graph), claim.feature, claim.outcome
    if feature is None:
        feature = only_marked(graph.exposures, "exposure", "Name one with --feature.")
    if outcome is None and not claim.on_model:
        advice = (
            "Name one with --outcome, or ask about the model's prediction with --on-model "
            "(in a claims file: outcome, or on_model = true)."
        )
        outcome = only_marked(graph.outcomes, "outcome", advice)
    return replace(claim, graph=graph, feature=feature, outcome=outcome)


def stated_inputs(claim: Claim, feature: str) -> tuple[str, ...] | None:
    """Give the inputs of a completed claim that has no model. The feature is always one."""
    if claim.inputs is None:
        return marked_inputs(as_graph(claim.graph), feature, claim.outcome)
    return claim.inputs if feature in claim.inputs else (feature, *claim.inputs)
