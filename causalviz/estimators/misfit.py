"""The mean residuals of a smoothed curve: at each value or, where rows are few, in stretches."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array

from causalviz.data.encoding import Floats, runs_of
from causalviz.estimators.problem import Problem
from causalviz.results.band import Band
from causalviz.results.effect_curve import Misfit
from causalviz.thresholds import FEWEST_AT_LEVEL, MOST_STRETCHES


def stretches(problem: Problem) -> Floats:
    """Give the value at which each stretch starts. A common value has one to itself."""
    values = problem.feature.ordered(problem.usable & (problem.members > 0))
    size = max(FEWEST_AT_LEVEL, len(values) // MOST_STRETCHES)
    distinct, counts = runs_of(values)
    alone = (counts >= size) | (len(distinct) <= MOST_STRETCHES)
    return np.union1d(values[: len(values) - size + 1 : size], distinct[alone | np.roll(alone, 1)])


def misfit_of(problem: Problem, residuals: Floats, starts: Floats) -> Misfit | None:
    """Average the residuals. Their error is about the curve, as a stretch may hold one row."""
    sample, order = problem.sample, problem.feature.order
    rows = order[~np.isnan(residuals[order])]
    if len(starts) < 2:
        return None
    values, weights = problem.feature.values[rows], sample.weights[rows]
    places = np.searchsorted(starts[1:], values, "right")
    totals = np.bincount(places, weights, len(starts)).astype(float)
    shares = weights / totals[places]
    units = np.arange(len(values)) if sample.clusters is None else sample.clusters[rows]
    sums = csr_array(
        (shares * residuals[rows], (units, places)), (units.max(initial=0) + 1, len(starts))
    )
    points = np.where(totals > 0, np.bincount(places, shares * values, len(starts)), starts)
    return Misfit(points, totals, Band(sums.sum(axis=0), (sums.T @ sums).toarray()))
