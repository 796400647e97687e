"""Run the stages for one question, and gather what they find into an explanation."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace

import numpy as np

from causalviz.checks.subject import Subject
from causalviz.data.grid import rug
from causalviz.estimators.benchmarks import benchmarks_of
from causalviz.estimators.problem import Problem
from causalviz.identify import Verdict
from causalviz.nuisance.learner import one_thread
from causalviz.pipeline.answers import Answer, pair_contrasts
from causalviz.pipeline.comparing import compare_curves, model_answer, model_fit
from causalviz.pipeline.describing import notes, overlap_picture, weighting
from causalviz.pipeline.job import Job
from causalviz.pipeline.pooling import is_pooled, pool_instrument, pooled
from causalviz.pipeline.remedies import checked, graph_remedies
from causalviz.pipeline.stages import estimand_of, grid_of, identify, pose, settle
from causalviz.results.axis import write_value
from causalviz.results.condition import Condition
from causalviz.results.explanation import Explanation


def explain_feature(job: Job, feature: str) -> Explanation:
    """Identify, estimate, check and label."""
    return explain_verdict(job, identify(job, feature))


def explain_verdict(job: Job, verdict: Verdict) -> Explanation:
    """Estimate, check and label what the graph has been asked."""
    with one_thread(), closing(pose(job, estimand_of(verdict))) as problem:
        pool_instrument(job, problem)
        subject = settle(job, verdict, problem)
        answer = answer_of(job, subject)
        result = explanation_of(job, subject, answer)
        if not job.compares:
            return result
        model = model_answer(verdict if verdict.supposed is None else verdict.supposed, answer)
        return beside_the_model(job, result, with_numbers(job, result, model), answer, model)


def check_feature(job: Job, verdict: Verdict) -> tuple[Condition, ...]:
    """Give the conditions that the data add to a verdict, without drawing its curve."""
    with one_thread(), closing(pose(job, estimand_of(verdict))) as problem:
        pool_instrument(job, problem)
        return checked(job, settle(job, verdict, problem))


def answer_of(job: Job, subject: Subject) -> Answer:
    """Estimate on the sample; or on every row, if there are more and the curve has support."""
    problem, supported = subject.problem, subject.support.supported
    if is_pooled(job, problem) and supported.any() and problem.estimand.instrument is None:
        estimate, misfit = pooled(job, problem, problem.grid)
        return Answer(
            problem, estimate, supported, misfit, lambda own, grid: pooled(job, own, grid)[0]
        )
    assert subject.estimate is not None
    return Answer(problem, subject.estimate, supported)


def explanation_of(job: Job, subject: Subject, answer: Answer) -> Explanation:
    """Check a question, and label its answer."""
    verdict, problem, judged = subject.verdict, subject.problem, answer.curve
    remedies, ruled_out = graph_remedies(job, verdict)
    # The first failure is the label's reason, so lead with a path that no repair can block.
    conditions = sorted(
        (*verdict.conditions, *checked(job, subject)),
        key=lambda c: (c.status == "assumed", c.name != "adjustment"),
    )
    scale = "prediction"
    if job.predictor is not None and (verdict.outcome is None or job.compares):
        scale = job.predictor.axis_label
    axis_label = scale if verdict.outcome is None else verdict.outcome
    if verdict.outcome is not None and job.response is not None:
        axis_label = f"P({verdict.outcome} = {write_value(job.response)})"
        scale = f"P({job.response})" if isinstance(job.response, str | bool) else axis_label
    elif verdict.outcome is not None and _is_yes_or_no(problem):
        axis_label = f"P({verdict.outcome} = 1)"
    scope = f", as {scale}" * (scale != "prediction")
    scope += "" if verdict.by is None else f", where {verdict.by} is {write_value(job.group)}"
    scope += verdict.among
    outcome, is_class = problem.positivity.outcome, job.response is not None
    steps = [step for step in problem.steps if judged.supported[list(step)].all()]
    result = Explanation(
        estimand=problem.estimand,
        verdict=verdict,
        conditions=tuple(conditions),
        curve=judged,
        judged=judged,
        shares=problem.shares,
        counts=problem.counts,
        source="model" if verdict.outcome is None else "data",
        axis_label=axis_label,
        rug=rug(job.table, judged.grid),
        n_rows=job.table.n_rows,
        seed=job.options.seed,
        class_rows=np.nansum(outcome.values) / problem.sample.fraction
        if is_class and outcome
        else np.inf,
        deviation=problem.deviation if outcome and problem.enough_rows else np.nan,
        scope=scope,
        weighting=weighting(
            subject.compared, subject.compared.steps if problem.estimand.instrument else steps
        ),
        overlap=overlap_picture(subject.compared),
        benchmarks=benchmarks_of(problem)
        if verdict.outcome and judged.band.bias is not None
        else {},
        graph_remedies=remedies,
        notes=(
            *verdict.notes,
            *notes(job, problem, is_pooled(job, problem) and bool(judged.supported.any())),
            *ruled_out,
        ),
    )
    return with_numbers(job, result, answer)


def _is_yes_or_no(problem: Problem) -> bool:
    outcome = problem.positivity.outcome
    return outcome is not None and bool(np.isin(outcome.values[outcome.usable], (0, 1)).all())


def with_numbers(job: Job, result: Explanation, answer: Answer) -> Explanation:
    """Put an answer's curves and contrasts into a result."""
    problem, judged = answer.problem, answer.curve
    grid = grid_of(job, problem.estimand.method, result.feature, job.option("grid", result.feature))
    return replace(
        result,
        estimand=problem.estimand,
        curve=answer.shown(grid, judged),
        judged=judged,
        rug=rug(job.table, grid.report or grid),
        pairs=pair_contrasts(problem, answer.pairs()),
    )


def beside_the_model(
    job: Job, of_data: Explanation, of_model: Explanation, data: Answer, model: Answer
) -> Explanation:
    """Compare the two, and give the one that was asked for, which holds the other."""
    comparison = compare_curves(model, data)
    checks = [condition for condition in of_data.conditions if condition.status != "assumed"]
    checks += [model_fit(comparison, data)] * of_data.causal
    assumed = [condition for condition in of_data.conditions if condition.status == "assumed"]
    of_model = replace(
        of_model, source="model", conditions=(*checks, *assumed), comparison=comparison
    )
    if job.options.from_data is False:
        return replace(of_model, model_curve=of_model, data_curve=of_data)
    return replace(of_data, comparison=comparison, model_curve=of_model)
