"""A model's own effects of a continuous feature, with the influence of the rows averaged over."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from causalviz.curves.ale import single_steps
from causalviz.curves.pd import individual_curves
from causalviz.data.grid import ale_grid
from causalviz.data.rows import Rows
from causalviz.estimators.continuous import Doses
from causalviz.estimators.estimate import Estimate
from causalviz.estimators.problem import Problem
from causalviz.estimators.series import averaging
from causalviz.results.band import Band
from causalviz.results.grid import Grid


def partial_dependence(problem: Problem, grid: Grid) -> Estimate:
    """Average the predictions at each value (Friedman 2001), or locally their slopes."""
    if problem.is_local:
        return local_effects(problem, grid)
    assert problem.predictor is not None
    [[each]] = individual_curves(problem.predictor, problem.sample.frame, [grid])
    return Estimate.mean(each, problem.sample.weights)


def local_effects(problem: Problem, grid: Grid) -> Estimate:
    """Average each row's change across its bin over the population there, and accumulate.

    With nothing to adjust for, that is ALE (Apley and Zhu 2020).
    """
    assert problem.predictor is not None
    sample, method = problem.sample, problem.estimand.method
    bins = (
        grid
        if method.holds_mediators and not grid.report
        else ale_grid(problem.table, grid.feature)
    )
    own, widths = bins.bins(sample.frame[grid.feature]), np.diff(bins.points)
    if (key := (problem.predictor, bins.points.tobytes())) not in problem.feature.cache:
        rows = Rows(sample.frame, sample.weights)
        problem.feature.cache[key] = single_steps(problem.predictor, [bins], rows, [own])[0][0]
    changes, places = np.where(own < 0, 0, problem.feature.cache[key]), np.arange(len(widths))
    if problem.is_local or not problem.estimand.adjust_for:
        steps = Estimate.within(changes, problem.members, own, len(places))
    else:
        slopes = changes / widths[own]
        series = averaging(
            problem,
            lambda x: 1.0 * (np.searchsorted(bins.points[1:-1], x)[:, None] == places),
            slopes[:, None],
        )
        steps = series.for_everyone(bins.in_bins(bins.points), slopes).combine(np.diag(widths))
    reading = bins.interpolation((grid.report or grid).values, extend=True)
    return problem.accumulate(steps, bins).interpolate(reading, bins.points)


def regressed_predictions(problem: Problem, grid: Grid) -> Estimate:
    """Estimate the total effect on predictions whose other inputs the feature moves.

    The model's own ALE curve is taken out first and put back after, so that its every jump
    survives, and the series has only the smoother rest to fit.
    """
    assert problem.target is not None
    bins = ale_grid(problem.table, grid.feature)
    if (key := ("less ALE", problem.estimand.population)) not in problem.target.cache:
        ale = local_effects(problem.asking(adjust_for=()), bins).values
        offset = np.interp(problem.feature.values, bins.points, ale)
        problem.target.cache[key] = (
            ale,
            replace(problem.target, values=problem.target.values - offset),
        )
    ale, target = problem.target.cache[key]
    known = Band(ale, np.zeros((len(ale),) * 2)).interpolate(
        bins.interpolation(grid.values, extend=True), bins.points
    )
    rest = Doses(replace(problem, target=target)).effect(grid)
    return replace(
        rest, point=Band(rest.values + known.centre, rest.point.covariance + known.covariance)
    )
