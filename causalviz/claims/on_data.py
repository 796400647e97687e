"""Test a claim by every check that `explain` runs, and then by its model and its bounds."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from causalviz.claims.claim import EVERY, Claim, Finding, stated_inputs
from causalviz.claims.gate import features_of, leakage, question_of, verdict_on
from causalviz.data.progress import with_progress
from causalviz.errors import CausalvizError, NoCurve
from causalviz.graph import as_graph
from causalviz.identify.question import ask
from causalviz.io.model_categories import with_model_categories
from causalviz.io.models import load_functions, response_named
from causalviz.io.tables import read_table
from causalviz.models.inputs import input_names
from causalviz.pipeline.job import Job
from causalviz.pipeline.labelling import check_feature, explain_verdict
from causalviz.pipeline.options import Options
from causalviz.pipeline.stages import require_curve
from causalviz.results.axis import family_of, write_value
from causalviz.results.condition import Condition
from causalviz.results.contrast import Contrast
from causalviz.results.explanation import Explanation
from causalviz.results.sensitivity import percent
from causalviz.thresholds import MOST_LEVELS_JUDGED


@with_progress
def check_on_data(claim: Claim) -> list[Finding]:
    """Test a completed claim. Its features share one job."""
    data, options = _data_and_options(claim)
    job = Job.of(claim.model, data, as_graph(claim.graph), options)
    if job.responses is not None:
        raise CausalvizError("a claim is about one class or output: name it as response.")
    if options.by is not None:
        raise CausalvizError("a claim takes no by=. Make one for each group, on that group's rows.")
    findings = []
    for feature in features_of(claim, job.inputs):
        own = job
        if feature in job.variables.behind or feature not in job.table.columns:
            own = Job.of(claim.model, data, as_graph(claim.graph), options, feature)
        try:
            findings.append(_check_feature(replace(claim, feature=feature), own, feature))
        except NoCurve as reason:
            advice = ' To leave it out, list the features in place of "*".'
            raise NoCurve(f"{reason}{advice * (claim.feature == EVERY)}") from None
    return findings


def _data_and_options(claim: Claim) -> tuple[Any, Options]:
    data, options, graph = claim.data, dict(claim.options), as_graph(claim.graph)
    if isinstance(data, str | os.PathLike):
        columns = [
            name for name in (claim.cluster, claim.weights, claim.counts) if isinstance(name, str)
        ]
        needed = {*graph.nodes, *columns, *(claim.inputs or ()), *(input_names(claim.model) or ())}
        data = read_table(data, needed.difference(graph.latent), claim.reading)
        data = with_model_categories(claim.model, data, claim.inputs)
        if isinstance(typed := options.get("response"), str):
            options["response"] = response_named(typed, claim.model, data.get(claim.outcome))
    if derived := options.get("derived"):
        sources = {
            name: how for name, how in derived.items() if isinstance(how, str) and ":" in how
        }
        options["derived"] = {**derived, **load_functions(sources)}
    names = ("inputs", "outcome", "population", "cluster", "weights", "counts", "instrument")
    options |= {name: getattr(claim, name) for name in names}
    return data, Options.of(options | {"from_data": None})


def _check_feature(claim: Claim, job: Job, feature: str) -> Finding:
    require_curve(job, feature)
    inputs = job.inputs
    if claim.model is None and (inputs := stated_inputs(claim, feature)) is not None:
        job.table.require(inputs := job.variables.named(inputs))
    if claim.bounded and claim.model is None and claim.outcome is None:
        raise CausalvizError(f"{claim.bounded[0]} needs an outcome or a model.")
    question = ask(job.graph, feature, inputs, *question_of(claim, job.variables.opaque))
    verdict = verdict_on(question).for_the_data()
    finding = Finding(claim, verdict, (*leakage(verdict),), (*job.variables.notes(feature, ()),))
    if not verdict.identified:
        return finding
    if claim.model is None and claim.outcome is None:
        conditions, notes = (
            check_feature(job, verdict),
            ["the checks that need a model were not run"],
        )
        return replace(
            finding, conditions=(*finding.conditions, *conditions), notes=(*finding.notes, *notes)
        )
    result = explain_verdict(_with_levels(job, feature, claim.between), verdict)
    if claim.outcome is None and job.predictor is not None:
        result = replace(result, deviation=float(np.std(job.predictor.predict(job.sample.frame))))
    own = [condition for condition in result.conditions if condition not in verdict.conditions]
    if result.causal:
        own += [*_model_fit(claim, result), *_bounds(claim, result)]
    return replace(finding, conditions=(*finding.conditions, *own), result=result)


def _with_levels(job: Job, feature: str, between: Any) -> Job:
    """Of very many levels, see that those claimed are among the ones estimated."""
    if between is None or not job.sample.columns.is_categorical(feature):
        return job
    levels = job.table.levels(feature)
    if len(levels) <= MOST_LEVELS_JUDGED:
        return job
    listed = [level for level in levels if str(level) in map(str, between)]
    return replace(job, options=replace(job.options, grid=listed or None))


def _model_fit(claim: Claim, result: Explanation) -> Iterator[Condition]:
    if claim.model is None or claim.outcome is None:
        return
    found = Condition.fails("model-fit", "the model's prediction is not on the outcome's scale")
    if result.model_curve is not None:
        found = next(c for c in result.model_curve.conditions if c.name == "model-fit")
    if result.model_fit not in ("cannot tell", None):
        yield replace(found, remedies=("improve the model",))
    elif claim.model_fit == "cannot tell":
        yield replace(found, status="untestable")
    else:
        yield replace(
            found, remedies=("use more rows", 'accept that, with model_fit = "cannot tell"')
        )


def contrasts_of(result: Explanation, between: Any) -> dict[str, Contrast]:
    """Read one change off the data's curve and the model's, whichever there are."""
    if between is None:
        between = (main := result.main_contrast()).a, main.b
    values = result.judged.grid.values
    if family_of(values) in ("label", "boolean"):  # A level may have been written as text.
        known = {str(level): level for level in values}
        between = [known.get(str(end), end) for end in between]
    curves = [result, *filter(None, [result.model_curve])]
    return {curve.source: curve.contrast(*between) for curve in curves}


def _bounds(claim: Claim, result: Explanation) -> Iterator[Condition]:
    if not claim.bounded:
        return
    contrasts = contrasts_of(result, claim.between)
    first = next(iter(contrasts.values()))
    span = f"from {write_value(first.a)} to {write_value(first.b)}"
    if not first.causal:
        yield Condition.fails(
            "overlap",
            f"{span}: {first.label.partition(': ')[2]}",
            "claim other values, with between",
        )
        return
    for source, own in contrasts.items():
        whose = "the data's" if source == "data" else "the model's"
        found = f"{span}, {whose} effect is {own.estimate:.4g} ({own.lower:.4g} to {own.upper:.4g})"
        tests = {
            "sign": (claim.sign, own.lower > 0 if claim.sign == "positive" else own.upper < 0),
            "at-least": (claim.at_least, own.lower >= (claim.at_least or 0)),
            "at-most": (claim.at_most, own.upper <= (claim.at_most or 0)),
        }
        for name, (wanted, holds) in tests.items():
            if wanted is not None:
                limit = wanted if name == "sign" else f"{name.replace('-', ' ')} {wanted:g}"
                yield Condition(
                    name, "holds" if holds else "fails", f"{found}, and must be {limit}"
                )
    if claim.robustness is not None:
        value = result.sensitivity(first.a, first.b).robustness
        detail = (
            f"{span}, the robustness value is {percent(value)}, and must be "
            f"{percent(claim.robustness)}"
        )
        yield Condition("robustness", "holds" if value >= claim.robustness else "fails", detail)
