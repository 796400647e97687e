"""Doubly robust effects of a discrete feature: a regression's answer, corrected by its residuals.

A model's own effects are the same formulas with its predictions for the regression, and no
residuals.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from causalviz.curves.pd import individual_curves
from causalviz.data.encoding import Floats
from causalviz.estimators.estimate import Estimate
from causalviz.estimators.least_squares import LeastSquares
from causalviz.estimators.problem import Problem
from causalviz.nuisance.learner import Learner
from causalviz.results.grid import Grid, Steps
from causalviz.thresholds import LEAST_PROPENSITY_RATIO


@dataclass(frozen=True, eq=False)
class Levels:
    """The estimators for one problem."""

    problem: Problem

    def total_effect(self) -> Estimate:
        """Estimate the curve of the total effect."""
        problem, count = self.problem, len(self.problem.grid)
        if problem.is_local:
            return problem.accumulate(self.total_steps(problem.steps), problem.grid)
        means = Estimate.mean(self._expected, problem.sample.weights)
        if problem.target is None:
            return means
        curve, common = (
            self._corrected(means, self._inverse_weights, np.eye(count)),
            problem.feature.common,
        )
        return curve.with_values(np.where(np.isin(np.arange(count), common), curve.values, np.nan))

    def with_loadings(self, grid: Grid) -> tuple[Estimate, Floats]:
        """Give the total effect's curve for all rows, and each row's weight in it."""
        fit, own = self._refit[0], self._beyond_refit(self._inverse_weights)
        return self.total_effect(), fit.loadings(
            self._terms(np.eye(len(grid)))
        ) + own * fit.weights[:, None]

    @cached_property
    def _inverse_weights(self) -> Floats:
        """For augmented inverse probability weighting (Robins, Rotnitzky and Zhao 1994)."""
        problem = self.problem
        inverse, common = np.zeros(self._expected.shape), problem.feature.common
        for level in common:
            inverse[:, level] = (
                problem.sample.weights
                * self._at(level)
                / problem.positivity.propensity(
                    problem.estimand.adjust_for, level, None, problem.trees
                )
            )
        return _shares(inverse * self._observed[:, None])

    def direct_effect(self) -> Estimate:
        """Estimate the curve of natural direct effects."""
        return self.problem.accumulate(self.direct_steps(self.problem.steps), self.problem.grid)

    def total_steps(self, steps: Steps) -> Estimate:
        """Estimate each step under overlap weights (Li, Morgan and Zaslavsky 2018).

        That is residual on residual (Robinson 1988): a squared residual of the feature has the
        mean e(1 - e), and is not thrown by a small error in e.
        """
        members, chances = self._pairs(steps)
        residuals = self._at(np.array(steps)[:, 1]) - chances
        weights = members * residuals**2
        pull = members * residuals * self._observed[:, None] / weights.sum(axis=0).clip(1e-300)
        means = Estimate.mean(self._changes(steps), weights)
        return self._corrected(means, pull, self._differences(steps))

    def direct_steps(self, steps: Steps) -> Estimate:
        """Estimate each step's natural direct effect (Tchetgen Tchetgen and Shpitser 2012)."""
        problem, (starts, ends) = self.problem, np.array(steps).T
        propensity, estimand = problem.positivity.propensity, problem.estimand
        if problem.is_local:
            members, carried = self._pairs(steps)
            weights, carried = members * (self._at(ends) - carried) ** 2, members * carried
        else:
            weights = problem.sample.weights[:, None]
            chances = [propensity(estimand.adjust_for, k, None, problem.trees) for k in starts]
            carried = weights / np.transpose(chances)
        # Times `carried`, the rows at a step's start are like the population.
        changes, leaving = self._changes(steps), carried * self._at(starts)
        typical = np.transpose(
            [self._typical(*pair) for pair in zip(changes.T, starts, strict=True)]
        )
        means = Estimate.mean(typical, weights) + Estimate.mean(changes - typical, leaving)
        if problem.target is None:
            return means
        onward = np.transpose([propensity(estimand.given, b, a, problem.trees) for a, b in steps])
        arriving = carried * self._at(ends) * (1 - onward) / onward
        pull = _shares(arriving * self._observed[:, None]) - _shares(
            leaving * self._observed[:, None]
        )
        return self._corrected(means, pull, self._differences(steps))

    def _pairs(self, steps: Steps) -> tuple[Floats, Floats]:
        """Give each row's weight in each step's pair of levels, and its chance of the end."""
        problem = self.problem
        pair, named = problem.positivity.pair, problem.population_columns
        members, chances = [], []
        for start, end in steps:
            own = pair(problem.estimand.adjust_for, start, end, problem.trees)
            wanted = pair(named, start, end, problem.trees)
            tilt = wanted.overlap / own.overlap.clip(
                LEAST_PROPENSITY_RATIO * wanted.overlap + 1e-300
            )
            members.append(own.members * (1 if own is wanted else tilt))
            chances.append(own.chance)
        return np.transpose(members), np.transpose(chances)

    def _typical(self, changes: Floats, start: int) -> Floats:
        """Regress a step's change on what is adjusted for, among the rows that take it."""
        problem = self.problem
        if not (names := problem.estimand.adjust_for) or start not in problem.feature.common:
            return np.zeros(len(changes))
        return Learner(problem.sample, names, self._at(start)).fit(changes, trees=False).held_out[0]

    def _at(self, levels: int | np.ndarray) -> np.ndarray:
        return np.equal.outer(self.problem.feature.values, levels)

    def _differences(self, steps: Steps) -> Floats:
        starts, ends = np.eye(len(self.problem.grid))[np.array(steps).T]
        return ends - starts

    def _changes(self, steps: Steps) -> Floats:
        starts, ends = np.array(steps).T
        return self._expected[:, ends] - self._expected[:, starts]

    @cached_property
    def _expected(self) -> Floats:
        """Rows by levels. A rarer level borrows the commonest's, and the correction shifts it."""
        problem, target = self.problem, self.problem.target
        if target is None:
            assert problem.predictor is not None
            if (key := (problem.predictor, problem.grid)) not in (cache := problem.feature.cache):
                cache[key] = individual_curves(
                    problem.predictor, problem.sample.frame, [problem.grid]
                )[0][0]
            return cache[key]
        places = np.zeros(len(problem.grid), int)
        places[target.settings.astype(int)] = np.arange(len(target.settings))
        return target.expected(problem.estimand.given, problem.trees)[:, places]

    @cached_property
    def _observed(self) -> Floats:
        target = self.problem.target
        if target is None:
            return np.ones(len(self.problem.sample))
        return target.observation_weights(self.problem.estimand.given)

    @cached_property
    def _refit(self) -> tuple[LeastSquares, Floats]:
        """Regress the residuals on the levels, within the values of any many-valued column."""
        problem, target, levels = self.problem, self.problem.target, self.problem.feature.common
        assert target is not None
        at_level, own = self._at(levels), np.nan_to_num(problem.feature.values).astype(int)
        residuals = target.values - self._expected[np.arange(len(own)), own]
        baseline = self._expected[:, levels[0]]
        baseline = baseline - np.average(baseline, weights=problem.sample.weights)
        weights = problem.sample.weights * target.usable * at_level.any(axis=1)
        design = np.column_stack([at_level, baseline]) if problem.estimand.given else 1.0 * at_level
        span = np.ptp(target.values[target.usable]) if target.is_binary else 0.0
        fit = LeastSquares(design, weights, problem.sample.clusters, problem.groupings, span=span)
        return fit, residuals

    def _corrected(self, means: Estimate, pull: Floats, combinations: Floats) -> Estimate:
        """Add each row's residual times its `pull`, to estimates of some combinations of levels."""
        if self.problem.target is None:
            return means
        fit, residuals = self._refit
        refitted, left = fit.read(self._terms(combinations), residuals), fit.residuals(residuals)
        # What the pull explains of the refit's terms no longer bears on the error.
        offset = fit.read(pull.T @ fit.design, residuals).influence
        found = (
            means + refitted + Estimate.of(left @ pull, pull * fit.errors(left)[:, None] - offset)
        )
        own = self._beyond_refit(pull)
        bias = found.point.bias + (fit.weights @ left**2) * (own.T * fit.weights) @ own
        return replace(found, point=replace(found.point, bias=bias))

    def _terms(self, combinations: Floats) -> Floats:
        levels = self.problem.feature.common
        terms = np.zeros((len(combinations), self._refit[0].design.shape[1]))
        terms[:, : len(levels)] = combinations[:, levels]
        return terms

    def _beyond_refit(self, pull: Floats) -> Floats:
        """Give the part of each row's weight, over its share, that the refit does not provide."""
        fit = self._refit[0]
        return fit.residuals(pull / fit.weights.clip(1e-300)[:, None])


def _shares(weights: Floats) -> Floats:
    return weights / weights.sum(axis=0).clip(1e-300)
