"""A claim, and the test of it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from causalviz.errors import CausalvizError
from causalviz.estimands import population_named
from causalviz.graph import Graph, as_graph
from causalviz.identify import Verdict, analyze
from causalviz.identify.question import ask, marked_inputs, only_marked
from causalviz.io.reading import Reading
from causalviz.results.condition import Condition


@dataclass(frozen=True, kw_only=True)
class Claim:
    """That an effect is identified. What is left as None comes from the graph's marks."""

    graph: Graph | str | os.PathLike[str]
    feature: str | None = None
    effect: str = "auto"
    name: str | None = None
    inputs: tuple[str, ...] | None = None
    outcome: str | None = None
    on_model: bool = False
    method: str = "auto"
    data: Any = None
    #: Never "auto", under which the data could change the question.
    population: str = "all"
    cluster: Any = None
    reading: Reading = field(default_factory=Reading)


@dataclass(frozen=True)
class Finding:
    """The result of testing a claim. With an `error` it could not be tested."""

    claim: Claim
    verdict: Verdict | None = None
    data_conditions: tuple[Condition, ...] = ()
    passed: bool = False
    notes: tuple[str, ...] = ()
    error: str | None = None

    @property
    def name(self) -> str:
        if self.claim.name:
            return self.claim.name
        if self.verdict is None:
            return f"{self.claim.effect} effect of {self.claim.feature}"
        return self.verdict.estimand

    @property
    def remedies(self) -> list[str]:
        """What to do about the conditions that the data fail."""
        return [remedy for c in self.data_conditions if c.failed for remedy in c.remedies]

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


def stated_population(population: object) -> str:
    """Refuse "auto", under which the data could change the question unnoticed."""
    if population_named(population) is None:
        raise CausalvizError(
            'population must be "all" or "local", so that the data cannot change the question.'
        )
    return str(population)


def complete(claim: Claim) -> Claim:
    """Read the claim's graph, and fill in from its marks what the claim leaves open."""
    graph = as_graph(claim.graph)
    if claim.on_model and claim.outcome is not None:
        raise CausalvizError("a claim is about an outcome or about the model, not both.")
    feature, outcome, inputs = claim.feature, claim.outcome, claim.inputs
    if feature is None:
        feature = only_marked(graph.exposures, "exposure", "Name one with --feature.")
    if outcome is None and not claim.on_model:
        advice = (
            "Name one with --outcome, or ask about the model's prediction with --on-model "
            "(in a claims file: outcome, or on_model = true)."
        )
        outcome = only_marked(graph.outcomes, "outcome", advice)
    inputs = marked_inputs(graph, feature, outcome) if inputs is None else inputs
    if inputs is not None and feature not in inputs:
        inputs = (feature, *inputs)
    return replace(claim, graph=graph, feature=feature, outcome=outcome, inputs=inputs)


def ask_graph(claim: Claim) -> Verdict:
    """Put a completed claim to its graph."""
    assert claim.feature is not None
    return analyze(
        as_graph(claim.graph),
        claim.feature,
        inputs=claim.inputs,
        outcome=claim.outcome,
        effect=claim.effect,
        method=claim.method,
    )


def check(claim: Claim) -> Finding:
    """Test a claim on its graph and, if it has data, by every check that `explain` runs."""
    question, population = complete(claim), stated_population(claim.population)
    verdict = ask_graph(question)
    if claim.data is None:
        return Finding(claim, verdict, passed=verdict.identified)

    from causalviz.pipeline.job import Job
    from causalviz.pipeline.labelling import check_feature
    from causalviz.pipeline.options import Options
    from causalviz.results.label import is_causal

    options = Options(
        inputs=question.inputs,
        outcome=verdict.outcome,
        population=population,
        cluster=claim.cluster,
    )
    graph = as_graph(question.graph)
    job = Job.of(
        None,
        load_data(claim.data, graph, claim.cluster, question.inputs or (), claim.reading),
        graph,
        options,
        verdict.feature,
    )
    job.table.require([verdict.feature, *(job.inputs or ())])
    notes = list(job.variables.notes(verdict.feature, ()))
    asked = job.inputs, verdict.outcome, claim.effect, claim.method, None, job.variables.opaque
    verdict = Verdict.on(ask(job.graph, verdict.feature, *asked)).for_the_data()
    conditions = check_feature(job, verdict) if verdict.identified else ()
    if verdict.identified and verdict.outcome is None:
        notes.append("the checks that need a model were not run")
    return Finding(claim, verdict, conditions, is_causal(verdict, conditions), tuple(notes))


def load_data(
    data: Any,
    graph: Graph,
    cluster: Any,
    inputs: Iterable[str] = (),
    reading: Reading | None = None,
) -> Any:
    """Read `data` if it is a file's path."""
    if not isinstance(data, str | os.PathLike):
        return data
    from causalviz.io.tables import read_table

    needed = {*graph.nodes, *inputs, *([cluster] if isinstance(cluster, str) else [])}
    return read_table(data, needed.difference(graph.latent), reading)
