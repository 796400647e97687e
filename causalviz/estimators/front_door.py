"""The front-door formula, as the ordinary total effect on a pseudo-outcome.

Going back from the outcome, each stage is averaged out by a series regression: with the feature
set, or left at its own value (Guo and Nabi 2024 give the same recursion). What remains is a
function of the first mediators, on which the feature's effect is found by adjustment. Every step is
linear in the one before, so the influence is carried back through all of them exactly.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from causalviz.data.encoding import Floats, row_products
from causalviz.estimands import ADJUSTED_PD
from causalviz.estimators.continuous import Doses
from causalviz.estimators.discrete import Levels
from causalviz.estimators.estimate import Estimate
from causalviz.estimators.least_squares import LeastSquares
from causalviz.estimators.problem import Problem
from causalviz.estimators.series import Scores, uncorrelated
from causalviz.estimators.splines import Basis, Splines
from causalviz.nuisance.basis import Expansion
from causalviz.nuisance.feature import Names
from causalviz.nuisance.target import TargetModel
from causalviz.results.grid import Grid
from causalviz.thresholds import FRONT_DOOR_KNOTS, FRONT_DOOR_PRODUCTS


def front_door_effect(problem: Problem, grid: Grid) -> Estimate:
    """Estimate the curve of the total effect."""
    assert problem.target is not None
    grid, stages = grid.report or grid, problem.estimand.stages
    if not any(stage.is_set for stage in stages[1:]):
        return _Chain(problem, np.nan).effect(grid)
    # The feature acts on a later stage too. So that stage is read at a few values, and joined up.
    knots, basis = _feature_basis(problem, FRONT_DOOR_KNOTS[1])
    shares = basis(np.arange(len(grid), dtype=float) if grid.discrete else grid.points)
    parts = [
        _Chain(problem, knot).effect(grid).combine(np.diag(share))
        for knot, share in zip(knots, shares.T, strict=True)
    ]
    whole = replace(sum(parts[1:], parts[0]), residuals=parts[len(parts) // 2].residuals)
    return whole.with_values(np.where(shares.any(axis=1), whole.values, np.nan))


def _feature_basis(problem: Problem, count: int) -> tuple[Floats, Basis]:
    """Give some values of the feature, and functions that are each 1 at one and 0 at the others."""
    feature = problem.feature
    if (levels := feature.levels) is not None:
        return 1.0 * levels, lambda values: 1.0 * (values[:, None] == levels)
    splines = Splines(feature.ordered())
    return splines.knots(count), splines.cubic(count)


class _Regression:
    """Of one stage's functions on the feature and all that comes before the stage."""

    def __init__(self, problem: Problem, before: Names, target: Floats, setting: float) -> None:
        sample, feature, adjust_for = problem.sample, problem.feature, problem.estimand.adjust_for
        self._bend, values = (
            _feature_basis(problem, FRONT_DOOR_KNOTS[0])[1],
            np.nan_to_num(feature.values),
        )
        self._own = (
            self._bend
            if feature.levels is not None
            else Splines(np.sort(values[feature.known])).dose(FRONT_DOOR_KNOTS[2])
        )
        self.natural = self._bend(values) * feature.known[:, None]
        given, usable = (*adjust_for, *before), self.natural.any(axis=1) & ~np.isnan(target)
        predicted = TargetModel(feature, target, problem.regressor).expected(given, problem.trees)
        baseline = Scores.of(problem, adjust_for, predicted[:, :0])
        every, mediators = (Expansion.of(sample, names) for names in (given, before))
        lines = mediators.lines[:, :FRONT_DOOR_PRODUCTS].clip(-4, 4)
        straight = np.hstack([lines, baseline.modifiers, predicted.mean(axis=1)[:, None]])
        # The feature stands for the hidden cause, which may change the shape of a mediator's
        # effect.
        shapes = [
            block.T
            for part in mediators.parts[:FRONT_DOOR_PRODUCTS]
            for block in part.curves(mediators.waves if feature.levels is not None else 2)
        ]
        self._modifiers = uncorrelated(np.hstack([straight, *shapes]), sample.weights)
        others = [
            uncorrelated(straight, sample.weights),
            every.lines[:, :FRONT_DOOR_PRODUCTS].clip(-4, 4),
        ]
        products = row_products(lines, np.hstack(others))
        additive = [
            every.lines,
            *(block.T for part in mediators.parts for block in part.curves(mediators.waves)),
            baseline.controls,
            predicted,
            products,
        ]
        self._additive = uncorrelated(np.hstack(additive), sample.weights)
        design = self.design(self._bend(values), self._own(values))
        self.fit = LeastSquares(design, sample.weights * usable, sample.clusters, problem.groupings)
        at = np.full(len(values), np.nan_to_num(setting))
        self.at_setting = self.design(self._bend(at), self._own(at))
        # What the feature's own value adds is the same whichever value it is set to.
        self._mean_own = np.average(
            self._own(values), axis=0, weights=sample.weights * self.natural.any(axis=1)
        )

    def design(self, bend: Floats, own: Floats) -> Floats:
        count = len(self._additive)
        bend, own = (np.broadcast_to(part, (count, part.shape[-1])) for part in (bend, own))
        return np.hstack([own, row_products(bend[:, 1:], self._modifiers), self._additive])

    def at_knot(self, place: int) -> Floats:
        return self.design(np.eye(self.natural.shape[1])[place], self._mean_own)


@dataclass(frozen=True, eq=False)
class _Chain:
    """The recursion, with the feature at one `setting` in the later stages where it is set.

    Its state is a function of the earlier nodes for each knot of the feature's own value.
    """

    problem: Problem
    setting: float

    @cached_property
    def _forward(self) -> tuple[list[tuple[_Regression, bool, Floats]], Floats]:
        problem, stages = self.problem, self.problem.estimand.stages
        assert problem.target is not None
        state, steps = np.tile(problem.target.values[:, None], self._natural.shape[1]), []
        for place in range(len(stages) - 1, 0, -1):
            before = tuple(name for stage in stages[:place] for name in stage.nodes)
            column = np.sum(self._natural * state, axis=1)
            step = _Regression(problem, before, column, self.setting)
            steps.append((step, stages[place].is_set, state))
            if stages[place].is_set:
                state = step.at_setting @ step.fit.coefficients(state)
            else:
                slopes = step.fit.coefficients(column)
                state = np.transpose([step.at_knot(k) @ slopes for k in range(state.shape[1])])
        return steps, state

    @cached_property
    def _natural(self) -> Floats:
        feature = self.problem.feature
        basis = _feature_basis(self.problem, FRONT_DOOR_KNOTS[0])[1]
        return basis(np.nan_to_num(feature.values)) * feature.known[:, None]

    def effect(self, grid: Grid) -> Estimate:
        problem, (steps, state), natural = self.problem, self._forward, self._natural
        controls = Scores.of(problem, problem.estimand.adjust_for, natural[:, :0]).controls
        design = np.column_stack([np.ones(len(natural)), controls])
        weights = problem.sample.weights * natural.any(axis=1)
        chances = design @ LeastSquares(design, weights, None).coefficients(natural)
        pseudo = TargetModel(problem.feature, np.sum(chances * state, axis=1))
        outer = replace(problem.asking(method=ADJUSTED_PD), target=pseudo)
        estimator = Levels(outer) if grid.discrete else Doses(outer)
        curve, loadings = estimator.with_loadings(grid)
        if not problem.trees:  # The smooth fit is wanted for its values only.
            return curve
        spread = (natural - chances) * (weights / weights.sum())[:, None]
        influence = curve.influence + spread @ (np.nan_to_num(state).T @ loadings)
        pulls = [chance[:, None] * loadings for chance in chances.T]
        for step, is_set, inputs in reversed(steps):
            if is_set:
                terms = [pull.T @ step.at_setting for pull in pulls]
                influence += sum(
                    step.fit.read(*pair).influence for pair in zip(terms, inputs.T, strict=True)
                )
                pulls = list(map(step.fit.loadings, terms))
            else:
                whole = np.sum([pull.T @ step.at_knot(k) for k, pull in enumerate(pulls)], axis=0)
                influence += step.fit.read(whole, np.sum(natural * inputs, axis=1)).influence
                pulls = list(natural.T[:, :, None] * step.fit.loadings(whole))
        return replace(curve.with_influence(influence), point=replace(curve.point, bias=None))
