"""The model's own curve for the data's estimand, and the test of one against the other."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from causalviz.checks.equivalence import Gap
from causalviz.estimands import PD, Population
from causalviz.estimators.problem import Problem
from causalviz.identify import Verdict
from causalviz.identify.dispatch import RULES
from causalviz.pipeline.answers import Answer
from causalviz.pipeline.methods import estimate_of, with_target
from causalviz.results.comparison import Comparison, three_sided_test
from causalviz.results.condition import Condition
from causalviz.thresholds import LEVEL_MARGIN

NAME = "model-fit"


def model_answer(verdict: Verdict, data: Answer) -> Answer:
    """Estimate the same effect on the model's prediction, on the same rows and weights."""
    problem: Problem = replace(
        data.problem, target=None, weighted_as=data.problem.population_columns
    )
    if not problem.estimand.method.holds_mediators:
        population = Population.LOCAL if problem.is_local else Population.ALL
        problem = problem.asking(method=PD, population=population, stages=(), instrument=None)
        question = replace(
            verdict.question, outcome=None, effect="total", method=None, instrument=None
        )
        if verdict.identified and question.downstream & set(question.inputs) - {verdict.feature}:
            # Those inputs have to move with the feature.
            own = Verdict.on(question)
            adjust_for = problem.estimand.adjust_for if own.adjust_for is None else own.adjust_for
            method = (
                own.formula
                if own.formula and own.formula.design and not problem.is_local
                else PD.adjusted
            )
            details = RULES[method].details(question)
            problem = with_target(problem.asking(method=method, adjust_for=adjust_for, **details))
    estimate = estimate_of(problem)
    assert estimate is not None
    return Answer(problem, estimate, data.supported)


def compare_curves(model: Answer, data: Answer) -> Comparison:
    """Test whether the model's contrasts are all within the margin of the data's."""
    problem = data.problem
    difference = (model.estimate - data.estimate).band(problem.sample.clusters)
    gap = Gap.between(model.estimate, data.estimate, problem, data.supported)
    if gap is None:
        return Comparison(
            "cannot tell", "the data support no contrast to compare", difference, np.nan
        )
    lower, upper = gap.band.interval(0.1)
    detail = (
        f"its effect is {gap.size:.3g} off the data's, and could be "
        f"{np.max([-lower, upper]):.3g} off; the margin is {gap.margin:.3g}"
    )
    return Comparison(gap.equivalence, detail, difference, problem.deviation)


def model_fit(comparison: Comparison, data: Answer) -> Condition:
    """Let a model's curve stand for the effect only if it agrees, and is at the data's level."""
    remedy = "use the estimate from the data (from_data=True)"
    if comparison.answer == "differs":
        detail = f"the model differs from the data: {comparison.detail}"
        return Condition.fails(NAME, detail, remedy, "improve the model")
    if comparison.answer == "cannot tell":
        detail = f"the data cannot tell whether the model is right: {comparison.detail}"
        return Condition.fails(NAME, detail, remedy, "use more rows")
    problem, shares = data.problem, data.problem.shares * data.supported
    assert problem.target is not None
    offset = comparison.gap.combine(shares[None] / shares.sum())
    if (
        data.problem.estimand.population is not Population.COMPLIERS
        and three_sided_test(offset, LEVEL_MARGIN * np.nanstd(problem.target.values)) == "differs"
    ):
        side = "above" if offset.centre[0] > 0 else "below"
        detail = (
            f"the model's curve lies {abs(offset.centre[0]):.3g} {side} the estimate from the data"
        )
        return Condition.fails(NAME, detail, remedy, "improve the model")
    return Condition.holds(NAME, f"the model agrees with the data: {comparison.detail}")
