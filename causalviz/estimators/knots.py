"""Choose a series' jumps and its numbers of knots."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from causalviz.data.encoding import Floats
from causalviz.data.sample import effective_rows
from causalviz.estimators.problem import Problem
from causalviz.estimators.series import Scores, Series
from causalviz.estimators.splines import Splines, splines_of
from causalviz.nuisance.feature import remembered
from causalviz.thresholds import (
    BEND_KNOTS,
    CHOICE_CELLS,
    CURVE_KNOTS,
    FEW_CROSSING,
    FEWEST_AT_LEVEL,
    MOST_JUMPS,
)

Jumps = tuple[float, ...]
_READINGS = 4_000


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
        jumps = self._forced()
        while len(jumps) < 2 * MOST_JUMPS and (found := self._best_jump(jumps))[1] >= least:
            jumps += (found[0],)
        return jumps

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

    @remembered
    def _best_jump(self, jumps: Jumps) -> tuple[float, float]:
        """Find the value after which the residuals most clearly jump (Andrews 1993)."""
        fit, order = self._pilot(jumps).fit, self._order
        values, residuals, weights = (
            self.problem.feature.values[order],
            fit.residuals(self.target)[order],
            fit.weights[order],
        )
        cuts = np.flatnonzero(np.diff(values) > 0)
        cuts = cuts[(cuts >= FEWEST_AT_LEVEL) & (cuts < len(order) - FEWEST_AT_LEVEL)]
        if not len(cuts):
            return np.nan, 0.0
        # What the fit leaves of a step changes slowly along the rows, so it is read at some only.
        starts = np.arange(0, len(order), 1 + len(order) // _READINGS)
        below = csr_array(
            (weights, order, np.append(starts, len(order))), (len(starts), len(fit.design))
        )
        below = np.cumsum([below @ own for own in fit.design.T], axis=1)
        explained = np.einsum("ji,ji->i", fit.inverse @ below, below)
        ends = np.append(starts[1:], len(order)) - 1
        left = np.interp(
            np.arange(len(order)), np.r_[-1, ends], np.r_[0, np.cumsum(weights)[ends] - explained]
        )
        variance = (weights @ residuals**2 + 1e-12 * np.nanvar(self.target)) / self._rows
        scores = np.cumsum(weights * residuals) ** 2 / (
            left.clip(0.1 / len(order)) * variance + 1e-300
        )
        best = cuts[scores[cuts].argmax()]
        return float(values[best : best + 2].mean()), float(np.sqrt(scores[best]))

    @remembered
    def knots(self, jumps: Jumps) -> tuple[list[int], list[int]]:
        """Give the sizes that cross-validation picks for the curve and the bend, and the next."""
        cells, rows = _Cells(self._pilot(jumps), self.target, self._order, jumps), self._rows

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
        moved += np.einsum(
            "ij,ij->i", pilot.slopes(self.points, coefficients)[cell], scores.modifiers
        )
        moved -= fit.weights @ moved
        # A constant and the modifiers, which vary with the feature; the controls; and the target.
        columns = np.column_stack([np.ones(len(target)), scores.modifiers, controls, moved])
        shape = len(starts), len(target)
        self._within = np.array(
            [
                csr_array((weights * own[order], order, bounds), shape) @ columns
                for own in columns.T[: self._count + 1]
            ]
        )
        fixed = columns[:, self._count + 1 :]
        self._overall = (fixed.T * fit.weights) @ fixed

    def misfit(self, series: Series, rows: float) -> float:
        """Score a fit by generalised cross-validation, as if on this many independent rows.

        Each term counts double, as the plain score often picks too many (Kim and Gu 2004).
        """
        blocks = [series.curve(self.points), *[series.bend(self.points)[:, 1:]] * self._count]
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
