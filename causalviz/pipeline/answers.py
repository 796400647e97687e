"""A question's estimates while they still have their influence, and the result made of them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations, permutations

import numpy as np

from causalviz.checks.overlap import LevelOverlap
from causalviz.data.encoding import Flags
from causalviz.estimands import Effect
from causalviz.estimators.discrete import Levels
from causalviz.estimators.estimate import Estimate
from causalviz.estimators.misfit import misfit_of, stretches
from causalviz.estimators.problem import Problem
from causalviz.pipeline.describing import weighting
from causalviz.pipeline.methods import PROCEDURES, bare_curve, estimate_of, spanning_both_fits
from causalviz.results.effect_curve import EffectCurve, Misfit, PairContrast
from causalviz.results.grid import Grid
from causalviz.thresholds import COARSENESS, PAIRED_LEVELS

#: The estimate of each step between two levels, and whether it is supported.
Pairs = Mapping[tuple[int, int], tuple[Estimate, bool]]


@dataclass(frozen=True, eq=False)
class Answer:
    """A problem's curve on the grid where it is judged."""

    problem: Problem
    estimate: Estimate
    supported: Flags
    misfit: Misfit | None = None
    #: Estimates the curve on another grid, from the same rows.
    solve: Callable[[Problem, Grid], Estimate | None] = estimate_of

    @cached_property
    def curve(self) -> EffectCurve:
        problem, grid = self.problem, self.problem.grid
        if (
            grid.discrete
            and problem.estimand.accumulates
            and problem.enough_rows
            and not problem.estimand.instrument
        ):
            grid = replace(grid, reference=problem.steps[0][0])
        supported = self.supported & np.isfinite(self.estimate.values)
        band, misfit = self.estimate.band(problem.sample.clusters), self.misfit
        if misfit is None and self.estimate.residuals is not None:
            misfit = misfit_of(problem, self.estimate.residuals, stretches(problem))
        return EffectCurve(grid, band, supported, misfit=misfit)

    def on(self, grid: Grid) -> Estimate:
        """Give the curve on another grid: by reading this one where it can, or else anew."""
        own = self.problem.grid
        if self._can_read(grid):
            matrix = own.interpolation((grid.report or grid).values, extend=True)
            return self.estimate.interpolate(matrix, own.points)
        estimate = self.solve(self.problem, grid)
        assert estimate is not None
        return estimate

    def _can_read(self, grid: Grid) -> bool:
        problem, own, shown = self.problem, self.problem.grid, grid.report or grid
        matrix = own.interpolation(shown.values, extend=True)
        exact = problem.is_bare and not problem.estimand.accumulates
        binned = problem.target is None and problem.estimand.method.holds_mediators
        listed = (matrix.max(axis=1) == 1).all()
        same_bins = not binned or grid.report is not None or len(grid) == len(own)
        return (listed and same_bins) or (own.discrete and not exact)

    def shown(self, grid: Grid, judged: EffectCurve) -> EffectCurve:
        """Give the curve on the user's grid, beside the model's plain one if it is a repair."""
        problem, read = self.problem, judged.on(grid.report or grid)
        band = read.band if self._can_read(grid) else self.on(grid).band(problem.sample.clusters)
        supported = read.supported
        if supported.any() and problem.estimand.method.holds_mediators:
            # Wide bins are no longer local, and can bend the curve away from the effect.
            gap, spread = band.centre - read.estimate, np.ptp(read.estimate[supported])
            supported &= np.abs(
                gap - np.median(gap[supported])
            ) <= COARSENESS * spread + 1e-9 * np.abs(band.centre)
        bare = None
        of_model = problem.target is None or problem.target is not problem.positivity.outcome
        if of_model and not problem.is_bare:
            bare = bare_curve(problem, grid)
            if problem.is_local and np.isfinite(band.centre).any():  # Only its shape compares.
                bare = bare - np.nanmean(bare - band.centre)
        return EffectCurve(read.grid, band, supported, bare)

    def pairs(self) -> Pairs:
        """Compare any two common unordered levels on their own rows, in a local population."""
        problem, levels = self.problem, self.problem.feature.levels
        if (
            not problem.is_local
            or problem.grid.kind != "unordered"
            or levels is None
            or len(levels) < 3
        ):
            return {}
        found, procedure = {}, PROCEDURES[problem.estimand.method]
        versions = {trees: Levels(replace(problem, trees=trees)) for trees in (True, False)}

        def between(a: int, b: int, version: Problem) -> Estimate:
            return procedure.steps(versions[version.trees], [(a, b)])

        mirrored = problem.estimand.effect is Effect.TOTAL and not problem.estimand.held
        for a, b in (combinations if mirrored else permutations)(
            levels[:PAIRED_LEVELS].tolist(), 2
        ):
            step = spanning_both_fits(partial(between, a, b), problem)
            found[a, b] = step, LevelOverlap(problem).can_step(a, b)
            if mirrored:
                found[b, a] = step.combine(-np.eye(1)), found[a, b][1]
        return found


def pair_contrasts(problem: Problem, pairs: Pairs) -> dict[tuple[int, int], PairContrast]:
    return {
        step: PairContrast(
            estimate.band(problem.sample.clusters), supported, weighting(problem, [step])
        )
        for step, (estimate, supported) in pairs.items()
    }
