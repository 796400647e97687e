"""Effects of a continuous feature, by a varying-coefficient regression on cross-fitted scores.

The nuisance models boil the other columns down to a few scores: where they put the feature (the
propensity function of Imai and van Dyk 2004), and the target that they predict at three of its
values (prognostic scores, Hansen 2008). Given either kind the feature is unconfounded. The target
is fitted by least squares on splines in the feature, the scores, and their products (Hastie and
Tibshirani 1993), and every curve is a linear function of that series estimate (Newey 1997).
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from causalviz.data.encoding import Floats, row_products
from causalviz.data.grid import ale_grid, axis_grid
from causalviz.data.sample import effective_rows
from causalviz.estimators.estimate import Estimate
from causalviz.estimators.least_squares import LeastSquares
from causalviz.estimators.problem import Problem
from causalviz.estimators.splines import Basis, cubic_splines, dose_basis
from causalviz.nuisance.feature import Names
from causalviz.nuisance.learner import Learner
from causalviz.results.grid import Grid
from causalviz.thresholds import (
    BEND_KNOTS,
    CURVE_KNOTS,
    DOUBTFUL_JUMP_SCORE,
    FEW_CROSSING,
    FEWEST_AT_LEVEL,
    JUMP_SCORE,
    MOST_JUMPS,
)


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
        modifiers = uncorrelated(np.column_stack([bounded, predicted]), weights)
        controls = np.column_stack([modifiers, expected, cubic_splines(location, 5)(location)])
        return cls(modifiers, uncorrelated(controls, weights))


def uncorrelated(columns: Floats, weights: Floats) -> Floats:
    """Give as many centred, uncorrelated columns as span these."""
    columns = columns - np.average(columns, axis=0, weights=weights)
    columns = columns / np.where((spread := columns.std(axis=0)) > 1e-9, spread, np.inf)
    variances, axes = np.linalg.eigh(columns.T @ columns / len(columns))
    return columns @ (axes[:, variances > 1e-6] / np.sqrt(variances[variances > 1e-6]))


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
        terms = self.terms(np.nan_to_num(problem.feature.values), scores.modifiers)
        terms[:, terms.shape[1] - scores.controls.shape[1] :] = scores.controls
        groupings = problem.groupings if self.absorbs else ()
        return LeastSquares(
            terms, self.weights, problem.sample.clusters, groupings, noisy=self.noisy
        )

    def terms(self, points: Floats, modifiers: Floats | None = None) -> Floats:
        """Give the design at some points, for these modifiers or the mean ones."""
        if modifiers is None:
            modifiers = np.zeros((len(points), self.scores.modifiers.shape[1]))
        controls = np.zeros((len(points), self.scores.controls.shape[1]))
        bent = row_products(self.bend(points)[:, 1:], modifiers)
        return np.hstack([self.curve(points), bent, controls])

    def for_everyone(self, points: Floats, target: Floats) -> Estimate:
        """Average the fit over all rows at each point: that is the fit at the mean scores."""
        curve, scores = self.fit.read(self.terms(points), target), self.scores
        coefficients = self.fit.coefficients(target)
        each = scores.modifiers @ self.slopes(points, coefficients).T
        each += (scores.controls @ coefficients[len(coefficients) - scores.controls.shape[1] :])[
            :, None
        ]
        return curve + Estimate.mean(each, self.problem.sample.weights)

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
        columns = sample.columns.columns(given)
        learner = Learner(columns, sample, known)
        fits = [learner.fit(target, trees=False) for target in targets.T]
        predicted = np.transpose([fit.predict(columns, sample.folds)[0] for fit in fits])
    bend = cubic_splines(problem.feature.values[known], BEND_KNOTS[1 + (known.sum() > 1000)])
    scores = Scores.of(problem, given, predicted)
    return Series(
        problem, scores, curve, bend, problem.members * known, absorbs=bool(given), noisy=False
    )


@dataclass(frozen=True, eq=False)
class Doses:
    """The estimators for one problem."""

    problem: Problem

    def effect(self, grid: Grid) -> Estimate:
        """Estimate the total or the direct effect's curve."""
        target, grid, series = self.problem.target, grid.report or grid, self._series
        assert target is not None
        if self.problem.estimand.accumulates:
            curve = self._accumulated(series, grid)
        else:
            curve = series.for_everyone(grid.points, target.values)
        left = series.fit.residuals(target.values)
        return replace(curve, residuals=np.where(series.weights > 0, left, np.nan))

    def with_loadings(self, grid: Grid) -> tuple[Estimate, Floats]:
        """Give the curve for all rows, and each row's weight in it."""
        return self.effect(grid), self._series.fit.loadings(self._series.terms(grid.points))

    def _accumulated(self, series: Series, grid: Grid) -> Estimate:
        """Add up small steps, each at the mean scores there (Altonji and Matzkin 2005)."""
        problem, target = self.problem, self.problem.target
        assert target is not None
        points = np.union1d(ale_grid(problem.table, grid.feature).points, grid.points)
        fine = axis_grid(problem.table.example(grid.feature), points, exact=True)
        modifiers = series.scores.modifiers
        means = [self._averaging.for_everyone(points, modifier) for modifier in modifiers.T]
        middle = fine.in_bins(np.reshape([mean.values for mean in means], (-1, len(points))).T)
        terms = series.terms(points[1:], middle) - series.terms(points[:-1], middle)
        steps = series.fit.read(terms, target.values)
        slopes = np.diff(series.slopes(points, series.fit.coefficients(target.values)), axis=0)
        influence = steps.influence + sum(
            fine.in_bins(mean.influence.T).T * slope
            for mean, slope in zip(means, slopes.T, strict=True)
        )
        curve = problem.accumulate(replace(steps, influence=influence), fine)
        return curve.combine(fine.interpolation(grid.values))

    @cached_property
    def _averaging(self) -> Series:
        values = self.problem.feature.values[self.problem.feature.known]
        return averaging(self.problem, cubic_splines(values, 8), self._scores.modifiers)

    @cached_property
    def _scores(self) -> Scores:
        problem, target = self.problem, self.problem.target
        assert target is not None
        if not problem.estimand.given:
            return Scores.of(problem, (), np.empty(0))
        low, middle, high = target.expected(problem.estimand.given, problem.trees).T
        changes = np.column_stack([high - low, high + low - 2 * middle])
        for fold in np.unique(folds := problem.sample.folds):  # Each has its own average effect.
            changes[folds == fold] -= changes[folds == fold].mean(axis=0)
        predicted = np.column_stack([middle, changes]) / (np.nanstd(target.values) or 1.0)
        # Fixed effects alone would weight each group by the feature's variance in it (Gibbons,
        # Suárez Serrato and Urbancic 2019), so the slope may vary with the inverse of that.
        room = np.nan_to_num(problem.positivity.room(problem.estimand.given)) ** 2
        for grouping in problem.groupings:
            sizes = grouping.sizes[grouping.codes]
            squares = sizes * grouping.means(room, problem.sample.weights) / (room.mean() or 1.0)
            predicted = np.column_stack([predicted, (sizes + 1) / (squares + 2)])
        return Scores.of(problem, problem.estimand.given, predicted)

    @cached_property
    def _series(self) -> Series:
        """Take bases one size finer than cross-validation picks, so that their bias is small.

        The smooth fit keeps the size that it picks, and takes a jump on weaker evidence. The
        interval thus spans those choices too.
        """
        problem, target = self.problem, self.problem.target
        assert target is not None
        values, weights = problem.feature.values[target.usable], problem.members * target.usable
        rows = effective_rows(weights) / problem.feature.design_effect

        def series(curve: int, bend: int, jumps: Sequence[float]) -> Series:
            bases = dose_basis(values, curve, jumps), cubic_splines(values, bend)
            return Series(problem, self._scores, *bases, weights)

        def choose(sizes: Sequence[int], terms: int, build: Callable[[int], Series]) -> list[int]:
            sizes = [size for size in sizes if size == sizes[0] or 8 * size * terms <= rows]
            best = int(np.argmin([build(size).fit.misfit(target.values, rows) for size in sizes]))
            return [sizes[best], sizes[min(best + 1, len(sizes) - 1)]]

        jumps: list[float] = []
        if given := problem.estimand.given:  # No smooth curve may bridge what few rows cross.
            cuts, decided = problem.positivity.decided_steps(given, weights > 0, FEW_CROSSING)
            runs = np.flatnonzero(np.diff(np.r_[False, decided, False])).reshape(-1, 2)
            middles = cuts[(runs.sum(axis=1) - 1) // 2]
            jumps += middles[np.argsort(runs[:, 0] - runs[:, 1])][:MOST_JUMPS].tolist()
        while (
            len(jumps) < 2 * MOST_JUMPS
            and (cut := self._jump(series(8, 2, jumps), rows)) is not None
        ):
            jumps.append(cut)
        curves = choose(CURVE_KNOTS, 1, lambda size: series(size, 2, jumps))
        count = self._scores.modifiers.shape[1]
        bends = choose(BEND_KNOTS, 2 * count, lambda size: series(curves[0], size, jumps))
        return series(curves[problem.trees], bends[problem.trees], jumps)

    def _jump(self, series: Series, rows: float) -> float | None:
        """Find the value after which the residuals most clearly jump, if they do (Andrews 1993)."""
        assert self.problem.target is not None
        fit, values = series.fit, self.problem.feature.values
        order = np.flatnonzero(fit.weights)[np.argsort(values[fit.weights > 0])]
        residuals, weights = fit.residuals(self.problem.target.values)[order], fit.weights[order]
        below = np.cumsum(fit.design[order] * weights[:, None], axis=0)
        left = np.cumsum(weights) - np.einsum("ij,ij->i", below @ fit.inverse, below)
        variance = (weights @ residuals**2 + 1e-12 * np.nanvar(self.problem.target.values)) / rows
        scores = np.cumsum(weights * residuals) ** 2 / (
            left.clip(0.1 / len(order)) * variance + 1e-300
        )
        cuts = np.flatnonzero(np.diff(values[order]) > 0)
        cuts = cuts[(cuts >= FEWEST_AT_LEVEL) & (cuts < len(order) - FEWEST_AT_LEVEL)]
        least = JUMP_SCORE if self.problem.trees else DOUBTFUL_JUMP_SCORE
        if not len(cuts) or scores[best := cuts[scores[cuts].argmax()]] < least**2:
            return None
        return float(values[order][best : best + 2].mean())
