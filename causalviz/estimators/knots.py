"""Choose a series' jumps and its numbers of knots."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, takewhile
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from causalviz.data.encoding import Floats, side_by_side
from causalviz.data.sample import effective_rows
from causalviz.estimators.jumps import jumps_in
from causalviz.estimators.problem import Problem
from causalviz.estimators.series import Scores, Series
from causalviz.estimators.splines import Basis, Splines, splines_of
from causalviz.nuisance.feature import remembered
from causalviz.thresholds import (
    BEND_KNOTS,
    CHOICE_CELLS,
    CURVE_KNOTS,
    DOUBTFUL_JUMP_SCORE,
    FEW_CROSSING,
    JUMP_SCORE,
    MOST_JUMPS,
)

Jumps = tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Chooser:
    """Makes those choices for one target and one set of scores."""

    problem: Problem
    scores: Scores
    target: Floats
    weights: Floats
    cache: dict[Any, Any] = field(default_factory=dict)

    @cached_property
    def splines(self) -> Splines:
        problem = self.problem
        return splines_of(problem.feature, problem.feature.known & ~np.isnan(self.target))

    @cached_property
    def _order(self) -> np.ndarray:
        order = self.problem.feature.order
        return order[self.weights[order] > 0]

    @cached_property
    def _rows(self) -> float:
        return effective_rows(self.weights) / self.problem.feature.design_effect

    def series(self, problem: Problem, curve: int, bend: int, jumps: Jumps) -> Series:
        bases = self.splines.dose(curve, jumps), self.splines.cubic(bend)
        return Series(problem, self.scores, *bases, self.weights)

    def jumps(self, least: float) -> Jumps:
        """List the steps that few rows cross, and those whose z-score reaches `least`."""
        clear = takewhile(lambda found: found[1] >= least, self._candidates)
        return (*self._forced(), *(value for value, _ in clear))

    @cached_property
    def _candidates(self) -> list[tuple[float, float]]:
        fit, values = self._pilot(self._forced()).fit, self.problem.feature.values
        found = jumps_in(fit, self.target, values, self._order, self._rows)
        found = takewhile(lambda own: own[1] >= DOUBTFUL_JUMP_SCORE, found)
        return list(islice(found, 2 * MOST_JUMPS - len(self._forced())))

    @remembered
    def _forced(self) -> Jumps:
        """No smooth curve may bridge what few rows cross."""
        if not (given := self.problem.estimand.given):
            return ()
        cuts, decided = self.problem.positivity.decided_steps(given, self.weights > 0, FEW_CROSSING)
        runs = np.flatnonzero(np.diff(np.r_[False, decided, False])).reshape(-1, 2)
        middles = cuts[(runs.sum(axis=1) - 1) // 2]
        return tuple(middles[np.argsort(runs[:, 0] - runs[:, 1])][:MOST_JUMPS].tolist())

    @remembered
    def _pilot(self, jumps: Jumps) -> Series:
        return self.series(self.problem, 8, 2, jumps)

    @cached_property
    def _cells(self) -> _Cells:
        """Cells that no jump crosses, whether it is clear or doubtful."""
        pilot, doubtful = self._pilot(self.jumps(JUMP_SCORE)), self.jumps(DOUBTFUL_JUMP_SCORE)
        return _Cells(pilot, self.target, self._order, doubtful)

    @remembered
    def knots(self, jumps: Jumps) -> tuple[list[int], list[int]]:
        """Give the sizes that cross-validation picks for the curve and the bend, and the next."""
        cells, rows = self._cells, self._rows

        def choose(sizes: Sequence[int], terms: int, build: Callable[[int], Series]) -> list[int]:
            sizes = [size for size in sizes if size == sizes[0] or 8 * size * terms <= rows]
            best = int(np.argmin([cells.misfit(build(size), rows) for size in sizes]))
            return [sizes[best], sizes[min(best + 1, len(sizes) - 1)]]

        problem, count = self.problem, self.scores.modifiers.shape[1]
        curves = choose(CURVE_KNOTS, 1, lambda size: self.series(problem, size, 2, jumps))
        return curves, choose(
            BEND_KNOTS, 2 * count, lambda n: self.series(problem, curves[0], n, jumps)
        )


class _Cells:
    """The rows' moments in narrow cells of the feature, from which any series is fitted at once.

    A pilot fit moves each row's target to the middle of its cell, and takes out any fixed effects.
    """

    def __init__(self, pilot: Series, target: Floats, order: np.ndarray, jumps: Jumps) -> None:
        self.cache: dict[Any, Any] = {}
        fit, scores, values = pilot.fit, pilot.scores, pilot.problem.feature.values[order]
        starts = np.flatnonzero(np.append(True, np.diff(values) > 0))
        if len(starts) > CHOICE_CELLS:
            marks = np.r_[
                values[:: len(values) // CHOICE_CELLS],
                np.linspace(values[0], values[-1], CHOICE_CELLS // 4),
                jumps,
            ]
            first, after = (
                values.searchsorted(np.array(marks)),
                values.searchsorted(np.array(marks), "right"),
            )
            starts = np.union1d(first, after[(after - first > 1) & (after < len(values))])
        bounds, weights = np.append(starts, len(order)), fit.weights[order]
        self.points = np.add.reduceat(weights * values, starts) / np.add.reduceat(weights, starts)
        self.points = np.where(
            values[starts] == values[bounds[1:] - 1], values[starts], self.points
        )
        cell, coefficients = np.zeros(len(target), int), fit.coefficients(target)
        cell[order] = np.repeat(np.arange(len(starts)), np.diff(bounds))
        self._count, controls = scores.modifiers.shape[1], scores.controls
        moved = (pilot.terms(self.points) @ coefficients)[cell] + fit.residuals(target)
        slopes = pilot.slopes(self.points, coefficients).T.take(cell, axis=1)
        moved += np.einsum("ji,ji->i", slopes, scores.modifiers.T)
        moved -= fit.weights @ moved
        # A constant and the modifiers, which vary with the feature; the controls; and the target.
        columns = side_by_side(np.ones(len(target)), scores.modifiers, controls, moved)
        shape, by_row = (len(starts), len(target)), np.ascontiguousarray(columns)
        self._within = np.array(
            [
                csr_array((weights * own[order], order, bounds), shape) @ by_row
                for own in columns.T[: self._count + 1]
            ]
        )
        fixed = columns[:, self._count + 1 :]
        self._overall = (fixed.T * fit.weights) @ fixed

    @remembered
    def _at_points(self, basis: Basis) -> Floats:
        return basis(self.points)

    def misfit(self, series: Series, rows: float) -> float:
        """Score a fit by generalised cross-validation, as if on this many independent rows.

        Each term counts double, as the plain score often picks too many (Kim and Gu 2004).
        """
        blocks = [series.curve(self.points), *[self._at_points(series.bend)[:, 1:]] * self._count]
        terms, owners = (
            np.hstack(blocks),
            np.repeat(np.arange(len(blocks)), [b.shape[1] for b in blocks]),
        )
        top = np.vstack(
            [
                block.T @ np.hstack([terms * sums[:, owners], sums[:, len(blocks) :]])
                for block, sums in zip(blocks, self._within, strict=True)
            ]
        )
        gram = np.vstack([top, np.hstack([top[:, len(top) :].T, self._overall])])
        scale = np.sqrt(np.diag(gram)[:-1]).clip(1e-12)
        variances, axes = np.linalg.eigh(gram[:-1, :-1] / np.outer(scale, scale))
        kept = variances > 1e-11 * variances[-1]
        explained = np.sum((gram[-1, :-1] / scale @ axes[:, kept]) ** 2 / variances[kept])
        left = max(gram[-1, -1] - explained, 1e-12 * gram[-1, -1])
        return left / max(1 - 2 * kept.sum() / rows, 1e-9) ** 2
