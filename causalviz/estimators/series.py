"""Least squares on splines in a feature, on scores of the other columns, and on their products."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causalviz.data.encoding import Floats, row_products, side_by_side
from causalviz.estimators.estimate import Estimate
from causalviz.estimators.least_squares import LeastSquares
from causalviz.estimators.problem import Problem
from causalviz.estimators.splines import Basis, Splines, splines_of
from causalviz.nuisance.feature import Names
from causalviz.nuisance.learner import Learner
from causalviz.thresholds import BEND_KNOTS


@dataclass(frozen=True, eq=False)
class Scores:
    """Centred columns: those that may modify the effect, and all that are held fixed."""

    modifiers: Floats
    controls: Floats

    @classmethod
    def of(cls, problem: Problem, given: Names, predicted: Floats) -> Scores:
        """Build the scores of some columns, which predict the target as `predicted`."""
        weights = problem.sample.weights
        if not given:
            return cls(*np.empty((2, len(weights), 0)))
        expected = problem.feature.expected(given, problem.trees)
        location = expected[:, 0]
        bounded = np.tanh((location - location.mean()) / (2 * location.std() or 1.0))
        modifiers = uncorrelated(side_by_side(bounded, predicted), weights)
        controls = side_by_side(modifiers, expected, Splines(np.sort(location)).cubic(5)(location))
        return cls(modifiers, uncorrelated(controls, weights))


def uncorrelated(columns: Floats, weights: Floats) -> Floats:
    """Give as many centred, uncorrelated columns as span these."""
    columns = columns - weights @ columns / weights.sum()
    spread = np.sqrt(np.diag(gram := columns.T @ columns / len(columns)))
    spread = np.where(spread > 1e-9, spread, np.inf)
    variances, axes = np.linalg.eigh(gram / np.outer(spread, spread))
    axes = axes[:, variances > 1e-6] / np.sqrt(variances[variances > 1e-6]) / spread[:, None]
    return (axes.T @ columns.T).T


@dataclass(frozen=True, eq=False)
class Series:
    """Least squares on curve(feature), bend(feature) times the modifiers, and the controls."""

    problem: Problem
    scores: Scores
    curve: Basis
    bend: Basis
    weights: Floats
    absorbs: bool = True
    noisy: bool = True

    @cached_property
    def fit(self) -> LeastSquares:
        problem, scores = self.problem, self.scores
        terms = self._terms(problem.feature.filled, scores.modifiers, scores.controls)
        groupings = problem.groupings if self.absorbs else ()
        return LeastSquares(
            terms, self.weights, problem.sample.clusters, groupings, noisy=self.noisy
        )

    def terms(self, points: Floats, modifiers: Floats | None = None) -> Floats:
        """Give the design at some points, for these modifiers or the mean ones."""
        if modifiers is None:
            modifiers = np.zeros((len(points), self.scores.modifiers.shape[1]))
        controls = np.zeros((len(points), self.scores.controls.shape[1]))
        return self._terms(points, modifiers, controls)

    def _terms(self, points: Floats, modifiers: Floats, controls: Floats) -> Floats:
        return side_by_side(
            self.curve(points), row_products(self.bend(points)[:, 1:], modifiers), controls
        )

    def for_everyone(self, points: Floats, target: Floats) -> Estimate:
        """Average the fit over all rows at each point: that is the fit at the mean scores."""
        curve, scores = self.read(self.terms(points), target), self.scores
        if not curve.rows or not scores.controls.size:
            return curve
        coefficients = self.fit.coefficients(target)
        level = scores.controls @ coefficients[len(coefficients) - scores.controls.shape[1] :]
        means = Estimate.mean(side_by_side(scores.modifiers, level), self.problem.sample.weights)
        return curve + means.combine(
            np.column_stack([self.slopes(points, coefficients), np.ones(len(points))])
        )

    def read(self, terms: Floats, target: Floats) -> Estimate:
        """Estimate combinations of the coefficients; of the smooth fit, only their values."""
        if self.problem.trees:
            return self.fit.read(terms, target)
        return Estimate.of(terms @ self.fit.coefficients(target), np.empty((0, len(terms))))

    def slopes(self, points: Floats, coefficients: Floats) -> Floats:
        """Give the fit's slope in each modifier at each point."""
        bend, first = self.bend(points)[:, 1:], self.curve(points[:1]).shape[1]
        shape = bend.shape[1], self.scores.modifiers.shape[1]
        return bend @ coefficients[first : first + np.prod(shape)].reshape(shape)


def averaging(problem: Problem, curve: Basis, targets: Floats) -> Series:
    """Build the regression that averages `targets` over the population at each value.

    A local population is the rows at that value. So is `all`, with nothing to adjust for.
    """
    given = () if problem.is_local else problem.estimand.adjust_for
    sample, known, predicted = problem.sample, problem.feature.known, targets[:, :0]
    if given and targets.size:
        predicted = Learner(sample, given, known).quick(targets)
    bend = splines_of(problem.feature, known).cubic(BEND_KNOTS[1 + (known.sum() > 1000)])
    scores = Scores.of(problem, given, predicted)
    return Series(
        problem, scores, curve, bend, problem.members * known, absorbs=bool(given), noisy=False
    )
