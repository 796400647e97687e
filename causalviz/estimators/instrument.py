"""The ratio of an instrument's effects on the outcome and on the feature.

Both are adjusted flexibly and cross-fitted (Chernozhukov and others 2018). With two levels of the
feature, and no defiers, it is the compliers' effect (Imbens and Angrist 1994; Frölich 2007). The
interval is Anderson and Rubin's (1949), which stays valid however weak the instrument is.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from causalviz.data.encoding import Floats
from causalviz.data.grid import pd_grid
from causalviz.errors import CausalvizError
from causalviz.estimands import ADJUSTED_PD, Population
from causalviz.estimators.discrete import Levels
from causalviz.estimators.estimate import Estimate
from causalviz.estimators.least_squares import LeastSquares
from causalviz.estimators.problem import Problem
from causalviz.nuisance.learner import Learner
from causalviz.nuisance.target import TargetModel
from causalviz.results.axis import family_of
from causalviz.results.band import Band
from causalviz.results.grid import Grid


def as_experiment(problem: Problem) -> Problem:
    """Pose the instrument's own effect on the outcome, among the rows that have the feature."""
    name, cache = problem.estimand.instrument, problem.feature.cache
    assert name is not None
    assert problem.positivity.outcome is not None
    if (key := ("experiment", name, problem.estimand.adjust_for)) not in cache:
        grid = pd_grid(problem.table, name)
        for own in (problem.grid, grid):
            if (
                len(own) > 2
                and family_of(own.values) == "label"
                and (own is problem.grid or own.kind == "unordered")
            ):
                raise CausalvizError(
                    f"An instrument gives one slope, but {own.feature} has {len(own)} levels that "
                    "are not numbers. Code it as a number, or as two levels."
                )
        estimand = replace(
            problem.estimand,
            feature=name,
            method=ADJUSTED_PD,
            population=Population.ALL,
            instrument=None,
        )
        outcome = np.where(problem.feature.known, problem.positivity.outcome.values, np.nan)
        cache[key] = Problem.of(
            estimand, grid, problem.table, problem.sample, outcome, None, problem.regressor
        )
    return replace(cache[key], trees=problem.trees)


@dataclass(frozen=True)
class Ratio:
    """The estimate, its 95% limits (NaN if they are unbounded), and the first stage's F."""

    slope: float
    lower: float
    upper: float
    strength: float

    @classmethod
    def of(cls, effects: Band) -> Ratio:
        """Find the slopes that a test of "outcome less slope times feature is unmoved" accepts."""
        (outcome, feature), critical = (
            effects.centre,
            stdtrit(min(effects.freedom, 1e9), 0.975) ** 2,
        )
        (c, b), (_, a) = np.outer(effects.centre, effects.centre) - critical * effects.covariance
        half = np.sqrt(max(b**2 - a * c, 0)) / a if a > 0 else np.nan
        strength = feature**2 / (effects.covariance[1, 1] + 1e-300)
        return cls(
            outcome / (feature or np.nan), b / (a or 1) - half, b / (a or 1) + half, strength
        )


def effects_of(problem: Problem, experiment: Problem) -> Estimate:
    """Estimate the instrument's effects on the outcome and on the feature, spanning both fits."""
    tree, smooth = (_effects(problem, replace(experiment, trees=t)) for t in (True, False))
    return replace(tree, shift=smooth.values - tree.values)


def _effects(problem: Problem, experiment: Problem) -> Estimate:
    assert experiment.target is not None
    grid, values, cache = problem.grid, problem.feature.values, experiment.feature.cache
    doses = grid.points[np.nan_to_num(values).astype(int)] if grid.discrete else values
    taken = TargetModel(experiment.feature, np.where(experiment.usable, doses, np.nan))
    targets = experiment.target, cache.setdefault("taken", taken)
    if len(experiment.grid) > 2:
        parts = [_covariance(experiment, target.values) for target in targets]
    else:
        step = np.array([[-1.0, 1.0]])
        parts = [
            Levels(replace(experiment, target=t)).total_effect().combine(step) for t in targets
        ]
    return Estimate.of(
        np.hstack([p.values for p in parts]), np.hstack([p.influence for p in parts])
    )


def _covariance(experiment: Problem, target: Floats) -> Estimate:
    """Regress residual on residual (Robinson 1988), for an instrument with many values."""
    sample, rows, name = experiment.sample, experiment.usable, experiment.estimand.feature
    values = experiment.feature.values
    learner = Learner(sample, experiment.estimand.adjust_for, rows)
    own = (
        experiment.grid.points[np.nan_to_num(values).astype(int)]
        if experiment.grid.discrete
        else sample.columns[name]
    )
    left = [v - learner.fit(v).held_out[int(experiment.trees)] for v in (own, target)]
    design = np.column_stack([left[0], np.ones(len(sample))])
    fit = LeastSquares(design, sample.weights * rows, sample.clusters, experiment.groupings)
    return fit.read(np.eye(1, 2), left[1])


def line_of(problem: Problem, grid: Grid, ratio: Ratio) -> Estimate:
    """Draw the slope as a line, through zero at the reference level or the feature's mean."""
    own, grid = problem.grid, grid.report or grid
    start = own.points[own.reference] if own.discrete else problem.shares @ own.points
    along, middle = grid.points - start, (ratio.lower + ratio.upper) / 2
    error = (ratio.upper - middle) / stdtrit(max(problem.sample.units - 1, 1), 0.975)
    band = Band(
        ratio.slope * along, error**2 * np.outer(along, along), lean=(middle - ratio.slope) * along
    )
    return Estimate.apart(band, len(problem.sample))
