"""Test a claim on its graph, and hand it on if it has data. No numerical library loads here."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from causalviz.claims.claim import EVERY, Claim, Finding, complete, stated_inputs
from causalviz.errors import CausalvizError
from causalviz.estimands import ALE, PD, population_failure, population_named
from causalviz.graph import as_graph
from causalviz.graph.derived import as_variables, variables_behind
from causalviz.identify import Verdict
from causalviz.identify.question import Question, ask, dummies_among
from causalviz.results.condition import Condition


def check(claim: Claim) -> list[Finding]:
    """Test a claim, with a finding for each of its features."""
    asked = complete(claim)
    if isinstance(asked.model, str | os.PathLike):
        from causalviz.io.models import load_model

        try:
            asked = replace(asked, model=load_model(os.fspath(asked.model), **asked.loading))
        except OSError as error:
            raise CausalvizError(
                f"cannot read the model {asked.model}: {error.strerror}."
            ) from None
    if asked.data is not None:
        from causalviz.claims.on_data import check_on_data

        findings = check_on_data(asked)
    else:
        findings = _check_on_graph(asked)
    several = not isinstance(claim.feature, str | None) or claim.feature == EVERY
    for place, finding in enumerate(findings):
        feature = finding.claim.feature
        name = f"{claim.name}: {feature}" if several and claim.name else claim.name
        findings[place] = replace(finding, claim=replace(claim, feature=feature, name=name))
    return findings


def _check_on_graph(claim: Claim) -> list[Finding]:
    given = [key for key in ("weights", "counts") if getattr(claim, key) is not None]
    given += [*claim.bounded, *claim.options]
    if needing := [key for key in given if key != "derived"]:
        raise CausalvizError(f"{needing[0]} needs data.")
    graph, inputs = as_graph(claim.graph), claim.inputs
    if claim.model is not None:
        inputs = _model_inputs(claim.model, graph.nodes, inputs)
    behind = variables_behind(graph, ()) | dummies_among(graph, list(inputs or ()))
    every = None if inputs is None else as_variables(inputs, behind)
    findings = []
    for feature in features_of(claim, every):
        own = stated_inputs(claim, feature) if claim.model is None else inputs
        verdict = verdict_on(ask(graph, feature, own, *question_of(claim)))
        conditions = (*leakage(verdict), *_population(verdict, claim))
        findings.append(Finding(replace(claim, feature=feature), verdict, conditions))
    return findings


def question_of(claim: Claim, opaque: tuple[str, ...] = ()) -> tuple[Any, ...]:
    """Give the arguments of `ask` that follow the inputs."""
    return claim.outcome, claim.effect, claim.method, None, opaque, claim.instrument


def _model_inputs(
    model: Any, nodes: Sequence[str], named: tuple[str, ...] | None
) -> tuple[str, ...]:
    from causalviz.models.inputs import input_count, input_names

    if not (callable(model) or hasattr(model, "predict") or hasattr(model, "predict_proba")):
        raise CausalvizError(
            f"the model must be a function or have predict; got {type(model).__name__}."
        )
    if (names := input_names(model, nodes) or named) is None:
        raise CausalvizError("the model does not name its inputs, so pass them as inputs=.")
    if (count := input_count(model)) not in (None, len(names)):
        raise CausalvizError(
            f"the model was fitted on {count} columns, but inputs names {len(names)}."
        )
    return tuple(names)


def features_of(claim: Claim, inputs: Sequence[str] | None) -> Sequence[str]:
    """List a completed claim's features. With no inputs, "*" is the target's measured causes."""
    if claim.feature != EVERY:
        return [claim.feature] if isinstance(claim.feature, str) else claim.feature or ()
    graph, outcome = as_graph(claim.graph), claim.outcome
    causes = set(graph.nodes) - set(graph.outcomes) if outcome is None else graph.ancestors(outcome)
    causes -= {outcome, *graph.latent, *graph.selected, *graph.derived}
    if not (features := inputs or [name for name in graph.nodes if name in causes]):
        raise CausalvizError(
            'feature = "*" stands for no node: nothing measured causes the target.'
        )
    return features


def verdict_on(question: Question) -> Verdict:
    """Where the inputs are given, allow only their plain curve, unless a method is named."""
    if question.method is not None or not question.named:
        return Verdict.on(question)
    methods = {"total": [PD], "direct": [ALE, PD], "auto": [PD, ALE]}[question.effect]
    tried = [Verdict.on(replace(question, method=method)) for method in methods]
    return next((verdict for verdict in tried if verdict.identified), tried[0])


def leakage(verdict: Verdict) -> Iterator[Condition]:
    """Fail a given input that the outcome causes, whatever the method could do without it."""
    graph, network = verdict.graph, verdict.question.network
    outcomes = graph.outcomes if verdict.outcome is None else (verdict.outcome,)
    for outcome in outcomes if verdict.question.named else ():
        below = graph.descendants(outcome)
        for name in [name for name in verdict.inputs if name in below][:1]:
            path = network.directed_path(outcome, name)
            detail = f"the input {name} is the outcome or descends from it: {path}"
            yield Condition.fails("leakage", detail, f"drop {name} from the inputs", path=path)


def _population(verdict: Verdict, claim: Claim) -> Iterator[Condition]:
    method, asked = verdict.formula, population_named(claim.population)
    if method and (detail := population_failure(method, asked)):
        yield Condition.fails("population", detail, f'claim population = "{method.populations[0]}"')
