"""Cheap score tests of whether residuals hold products of columns, steps or corners."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from causalviz.data.encoding import Floats
from causalviz.nuisance.basis import Expansion, Part
from causalviz.nuisance.tree import BINS
from causalviz.thresholds import TREE_SCORE

#: So many rows of a few dozen terms stay in the processor's cache.
_CACHED_ROWS = 5_000


@dataclass(frozen=True, eq=False)
class Screen:
    """The residuals of an additive fit on some columns. A row that is left out has no weight."""

    rows: Expansion
    weights: Floats
    residuals: Floats

    @cached_property
    def pull(self) -> np.ndarray:
        pull = self.weights * self.residuals
        return (pull / (np.abs(pull).max() or 1.0)).astype(np.float32)

    def scores(self, factors: np.ndarray, leading: int = 0) -> Floats:
        """Give the z-score of each product of two, as if the fit explained none of it.

        With `leading`, give instead each product of three of which two are among so many first.
        """
        count = len(factors)
        sums = np.zeros((2, leading, leading, count) if leading else (2, count, count), np.float32)
        for start in range(0, len(self.pull), _CACHED_ROWS):
            block, pull = (own[..., start : start + _CACHED_ROWS] for own in (factors, self.pull))
            weighted, squares = block[: leading or None] * pull, block * block
            for place in range(leading or 1):
                own, total = weighted, sums
                if leading:
                    own, total = (
                        own[: place + 1] * block[place],
                        sums[:, place, : place + 1, place:],
                    )
                total[0] += own @ block[place:].T
                own *= own
                total[1] += own @ squares[place:].T
        return np.abs(sums[0]) / np.sqrt(sums[1] + 1e-30)

    @cached_property
    def pair_scores(self) -> Floats:
        return self.scores(self.rows.factors)

    def needs_trees(self, fitted: Floats | None = None) -> bool:
        """Look at the residuals, and again without their tails if those could drown the rest."""
        if self._has_steps(fitted):
            return True
        sizes = np.abs(self.residuals[self.weights > 0], dtype=np.float32)
        limit = 2.5 * np.partition(sizes, middle := len(sizes) // 2)[middle]
        tamed = self.residuals.clip(-limit, limit)
        if np.sum(tamed**2) > np.sum(self.residuals**2) / 2:
            return False
        return replace(
            self, residuals=tamed - self.weights @ tamed / self.weights.sum()
        )._has_steps(None)

    def _least_corner(self, count: int) -> float:
        """A check allows nothing for the `count` of corners: a false alarm only costs it time."""
        return TREE_SCORE

    def _has_steps(self, fitted: Floats | None) -> bool:
        """Look for a step in a number or in the fit so far, or for a corner of two columns."""
        corners, waves = self.rows.stacked("corners"), self.rows.waves
        if self.scores(corners).max(initial=0) > self._least_corner(len(corners) ** 2 // 2):
            return True
        pull = self.pull.astype(float)
        squares = pull**2
        if fitted is not None and fitted.std() > 0:
            codes = (4 * (fitted - fitted.mean()) / fitted.std()).clip(-12, 12).astype(int) + 12
            scores = np.bincount(codes, pull) ** 2 / (np.bincount(codes, squares) + 1e-300)
            if scores.sum() > len(scores) + TREE_SCORE * np.sqrt(2 * len(scores)):
                return True
        for part in self.rows.parts:
            if part.place is not None:
                (steps, sizes), codes = _steps(part, waves), part.bins[0].astype(np.intp)
                sums, spread = (
                    np.bincount(codes, v, BINS).astype(np.float32) for v in (pull, squares)
                )
                if ((steps @ sums) ** 2 > TREE_SCORE**2 * (sizes @ spread)).any():
                    return True
        return False


def among_many(score: float, count: int) -> float:
    """Raise a z-score that suits a thousand candidates, to let no more through by chance."""
    return float(-ndtri(ndtr(-score) * min(1, 1000 / max(count, 1))))


def _steps(part: Part, waves: int) -> Floats:
    """Give, as cuts by bins, what a column's smooth terms leave of each step; and its square."""
    if waves not in part.cache:
        assert part.place is not None
        codes = part.bins[0]
        counts = np.bincount(codes, minlength=BINS)
        line, place = (
            np.bincount(codes, v, BINS) / counts.clip(1) for v in (part.lines[0], part.place)
        )
        terms = np.vstack(
            [np.ones(BINS), line, *Part(part.column, line[None], place).curves(waves)]
        )
        steps = np.tri(BINS)[counts > 0]
        slopes = np.linalg.lstsq((terms * counts) @ terms.T, (terms * counts) @ steps.T)[0]
        left = steps - slopes.T @ terms
        part.cache[waves] = np.array([left, left**2 + 1e-9], np.float32)
    return part.cache[waves]
