"""Effects of a continuous feature, by a varying-coefficient regression on cross-fitted scores.

The nuisance models boil the other columns down to a few scores: where they put the feature (the
propensity function of Imai and van Dyk 2004), and the target that they predict at three of its
values (prognostic scores, Hansen 2008). Given either kind the feature is unconfounded. The target
is fitted by least squares on splines in the feature, the scores, and their products (Hastie and
Tibshirani 1993), and every curve is a linear function of that series estimate (Newey 1997).
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from causalviz.data.encoding import Floats
from causalviz.data.grid import ale_grid, axis_grid
from causalviz.estimators.estimate import Estimate
from causalviz.estimators.knots import Chooser
from causalviz.estimators.problem import Problem
from causalviz.estimators.series import Scores, Series, averaging
from causalviz.results.grid import Grid
from causalviz.thresholds import DOUBTFUL_JUMP_SCORE, JUMP_SCORE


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
        steps = series.read(terms, target.values)
        slopes = np.diff(series.slopes(points, series.fit.coefficients(target.values)), axis=0)
        for mean, slope in zip(means, slopes.T, strict=True) if steps.rows else ():
            steps += mean.combine(slope[:, None] * fine.in_bins(np.eye(len(fine)))).error
        curve = problem.accumulate(steps, fine)
        return curve if len(fine) == len(grid) else curve.combine(fine.interpolation(grid.values))

    @cached_property
    def _averaging(self) -> Series:
        chooser = self._chooser
        return averaging(self.problem, chooser.splines.cubic(8), chooser.scores.modifiers)

    def _scores(self) -> Scores:
        problem, target = self.problem, self.problem.target
        assert target is not None
        if not problem.estimand.given:
            return Scores.of(problem, (), np.empty(0))
        low, middle, high = target.expected(problem.estimand.given, problem.trees).T
        folds, changes = problem.sample.folds, [high - low, high + low - 2 * middle]
        # Each fold has its own average effect.
        changes = [
            own - (np.bincount(folds, own) / np.bincount(folds).clip(1))[folds] for own in changes
        ]
        predicted = np.array([middle, *changes]).T / (np.nanstd(target.values) or 1.0)
        # Fixed effects alone would weight each group by the feature's variance in it (Gibbons,
        # Suárez Serrato and Urbancic 2019), so the slope may vary with the inverse of that.
        for grouping in problem.groupings:
            room = np.nan_to_num(problem.positivity.room(problem.estimand.given)) ** 2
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
        problem, chooser = self.problem, self._chooser
        jumps = chooser.jumps(JUMP_SCORE if problem.trees else DOUBTFUL_JUMP_SCORE)
        curves, bends = chooser.knots(jumps)
        return chooser.series(problem, curves[problem.trees], bends[problem.trees], jumps)

    @cached_property
    def _chooser(self) -> Chooser:
        """Where no trees were needed, both fits have the same scores and share their choices."""
        problem, target, given = self.problem, self.problem.target, self.problem.estimand.given
        assert target is not None
        trees = problem.trees and bool(given) and target.has_trees(given)
        if (
            key := ("chooser", given, problem.is_local and problem.population_columns, trees)
        ) not in target.cache:
            weights = problem.members * target.usable
            target.cache[key] = Chooser(problem, self._scores(), target.values, weights)
        return target.cache[key]
