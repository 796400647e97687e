"""From a question to its conditions: identify, pose, settle the population, and check."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from causalviz.checks.cells import check_cells
from causalviz.checks.defiers import check_defiers
from causalviz.checks.graph_fit import check_graph_fit
from causalviz.checks.independent_rows import check_independent_rows
from causalviz.checks.missing import check_missing_data
from causalviz.checks.subject import Subject
from causalviz.data.grid import refined
from causalviz.errors import CausalvizError, NoCurve
from causalviz.estimands import (
    ADJUSTED_PD,
    ALE,
    FRONT_DOOR,
    PD,
    Effect,
    Estimand,
    Method,
    Population,
    population_failure,
    population_named,
)
from causalviz.estimators.problem import Problem
from causalviz.identify import Verdict
from causalviz.identify.back_door import efficient_set
from causalviz.identify.dispatch import RULES
from causalviz.identify.question import ask
from causalviz.pipeline.job import Job
from causalviz.pipeline.methods import PROCEDURES, estimate_of, support_of, with_target
from causalviz.results.condition import Condition
from causalviz.results.grid import Grid
from causalviz.thresholds import FEWEST_AT_LEVEL, MOST_LEVELS_JUDGED, SAMPLE_CELLS


def require_curve(job: Job, feature: str) -> None:
    """Refuse a feature that the data cannot vary."""
    if not isinstance(feature, str):
        raise CausalvizError(
            f"explain takes the name of one feature, not {feature!r}. For several, use "
            "explain_all; for a surface, which carries no label, use partial_dependence."
        )
    job.table.require([feature])
    if feature in job.variables.opaque:
        raise NoCurve(f"No two rows are alike in {feature!r}, so it has no curve.")
    if feature in job.variables.unmeasured:
        raise NoCurve(f"{feature!r} is missing in every row, so it has no curve.")


def identify(job: Job, feature: str, effect: str | None = None) -> Verdict:
    """Put the question to the graph."""
    require_curve(job, feature)
    options, graph = job.options, job.graph
    inputs, effect, method = job.inputs, effect or options.effect, options.method
    if job.predictor is None and options.outcome in graph:
        # With no model, a direct effect holds every measured cause of the outcome.
        inputs = inputs or tuple(n for n in graph.nodes if n in job.causes or n == feature)
        effect = "total" if method == "auto" and effect == "auto" else effect
    rest = options.by, job.variables.opaque, options.instrument
    question = ask(graph, feature, inputs, options.outcome, effect, method, *rest)
    question = replace(question, named=job.inputs is not None)
    if job.predictor is None and question.method is None and question.effect == "total":
        # There are no inputs for a plain curve to hold.
        tried = [Verdict.on(replace(question, method=own)) for own in (ADJUSTED_PD, FRONT_DOOR)]
        return next((verdict for verdict in tried if verdict.identified), tried[0])
    return Verdict.on(question).for_the_data()


def estimand_of(verdict: Verdict) -> Estimand:
    """State the identified effect for all rows, or else the nearest that there is."""
    verdict = verdict if verdict.supposed is None else verdict.supposed
    question = verdict.question
    method = verdict.formula or (ALE if question.wants_direct else PD)
    adjust_for = verdict.adjust_for
    if adjust_for is None:
        # The data can still be adjusted for what is measured; a model is left as it is.
        nearest = verdict.outcome is not None and question.method != PD
        adjust_for = efficient_set(question) if nearest else question.other_inputs
        method, adjust_for = method.plain, () if method.holds_mediators else adjust_for
    others = question.other_inputs if method.holds_mediators and not question.is_blind else ()
    direct = (verdict.effect or question.effect) == Effect.DIRECT
    return Estimand(
        verdict.feature,
        verdict.outcome,
        Effect.DIRECT if direct else Effect.TOTAL,
        method,
        method.populations[0],
        adjust_for,
        held=tuple(name for name in others if name not in adjust_for),
        caused=tuple(name for name in others if name in question.mediators),
        mediators=question.held * direct,
        not_held=question.not_held * direct,
        **RULES[method].details(question),
    )


def grid_of(job: Job, method: Method, feature: str, grid: Any = None) -> Grid:
    """Build the grid that suits a method."""
    choose, reference = PROCEDURES[method].grid, job.option("reference", feature)
    try:
        return _commonest(job, choose(job.table, feature, grid, reference))
    except CausalvizError:
        if job.whole is None:
            raise
        # A group in which the feature never varies loses its label; the others keep theirs.
        return choose(job.whole, feature, grid, reference)


def _commonest(job: Job, grid: Grid) -> Grid:
    """Of very many levels keep those that were asked for, and the commonest that have the rows."""
    if not grid.discrete or len(grid) <= MOST_LEVELS_JUDGED:
        return grid
    counts = np.bincount(grid.bins(job.sample.frame[grid.feature]) + 1, minlength=len(grid) + 1)[1:]
    most = np.clip(np.sum(counts >= FEWEST_AT_LEVEL), 2, MOST_LEVELS_JUDGED)
    kept = np.zeros(len(grid), bool)
    kept[np.argsort(-counts, kind="stable")[:most]] = True
    kept[grid.reference] |= job.option("reference", grid.feature) is not None
    if np.ndim(listed := job.option("grid", grid.feature)):
        kept |= np.isin(np.arange(len(grid)), grid.locate(listed))
    return replace(grid.only(kept), points=np.arange(kept.sum(), dtype=float), report=grid.report)


def pose(job: Job, estimand: Estimand) -> Problem:
    """Set an estimand on the job's rows."""
    feature, table, sample = estimand.feature, job.table, job.sample
    grid = grid_of(job, estimand.method, feature)
    if not estimand.method.holds_mediators and sample.frame[feature].nunique() > 1:
        grid = refined(table, grid)
    size = max(len(grid), len(grid_of(job, estimand.method, feature, job.option("grid", feature))))
    if len(rows := sample.draw(SAMPLE_CELLS // size)) < len(sample):
        sample = replace(sample.rows(rows), fraction=sample.fraction * len(rows) / len(sample))
    outcome = job.outcome_values(sample.frame)
    return Problem.of(estimand, grid, table, sample, outcome, job.predictor, job.options.regressor)


def settle(job: Job, verdict: Verdict, problem: Problem, population: str | None = None) -> Subject:
    """Take the population asked for; or `all` if the data support it, and otherwise `local`."""
    asked = population_named(population or job.options.population)
    offered = problem.estimand.method.populations
    problem = with_target(problem.asking(population=asked if asked in offered else offered[0]))
    support = support_of(problem)
    if detail := population_failure(problem.estimand.method, asked):
        failure = Condition.fails("population", detail, f'pass population="{offered[0]}"')
        support = replace(support, condition=failure)
    # With nothing to adjust for, the two are the same rows.
    if (
        not asked
        and Population.LOCAL in offered
        and (verdict.identified or verdict.supposed is not None)
        and support.condition.failed
        and problem.estimand.adjust_for
    ):
        local = problem.asking(population=Population.LOCAL)
        reason, support = support.condition.detail.removeprefix("no overlap: "), support_of(local)
        if not support.condition.failed:
            detail = f"{support.condition.detail}; not for all rows, as {reason}"
            problem = local
            support = replace(support, condition=replace(support.condition, detail=detail))
    compared = PROCEDURES[problem.estimand.method].compared(problem)
    return Subject(
        verdict, problem, compared, support, job.all_rows, job.weights, estimate_of, support_of
    )


def _check_selection(subject: Subject) -> Iterator[Condition]:
    if subject.weights is not None:
        yield subject.weights.check(subject.verdict, subject.problem.estimand)


#: What `explain`, `check` and `assert_causal` ask of the data, after overlap.
CHECKS: tuple[Callable[[Subject], Iterable[Condition]], ...] = (
    check_independent_rows,
    _check_selection,
    check_graph_fit,
    check_missing_data,
    check_cells,
    check_defiers,
)


def run_checks(subject: Subject) -> Iterator[Condition]:
    """Judge overlap and, unless more than a hidden cause stops the graph, everything else."""
    yield subject.support.condition
    for check in (
        CHECKS if subject.verdict.identified or subject.verdict.supposed is not None else ()
    ):
        yield from check(subject)
