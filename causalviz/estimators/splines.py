"""Functions of a continuous feature, on which its effect is fitted."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline

from causalviz.data.encoding import Flags, Floats, runs_of, side_by_side
from causalviz.nuisance.feature import FeatureModel, remembered
from causalviz.results.grid import count_below

Basis = Callable[[Floats], Floats]


class Splines:
    """Builds bases on the spread of sorted values. Each keeps its terms at the points `own`."""

    def __init__(self, values: Floats, own: Floats | None = None) -> None:
        self._distinct, self._rows = runs_of(values)
        self._total = len(values)
        self._own, self._below, self.cache = own, np.cumsum(self._rows), dict[object, Any]()

    @remembered
    def knots(self, count: int) -> Floats:
        """Place up to `count` knots. They follow the rows, but a common value cannot hoard them."""
        tail = min(0.05, 0.25 / count)
        low, high = np.searchsorted(self._below, self._total * np.array([tail, 1 - tail]))
        knots, rows = self._distinct[low : high + 1], self._rows[low : high + 1]
        if len(self._distinct) <= count or low == high:
            knots, rows = self._distinct, np.ones(len(self._distinct), int)
        if len(knots) <= count:
            return knots
        mass = np.cumsum(np.minimum(rows, self._total / count))
        return np.interp(np.linspace(mass[0], mass[-1], count), mass, knots)

    @remembered
    def cubic(self, count: int, ends: str = "natural") -> Basis:
        """Build up to `count` splines, which sum to one and are flat past the `ends`."""
        return _cubic(self.knots(count), ends, self._own)

    def dose(self, count: int, jumps: Sequence[float] = ()) -> Basis:
        """Add a slope for each tail, so that outliers bend nothing else; and jumps."""
        # Natural ends would straighten a parabola, and so bias its steps.
        splines, (low, high) = self.cubic(count, "not-a-knot"), self.knots(count)[[0, -1]]
        # A value that many rows share is often a state of its own, as with zero cigarettes.
        atoms, scale = (
            self._distinct[self._rows > self._total / 4],
            self._distinct[-1] - self._distinct[0],
        )

        def basis(x: Floats) -> Floats:
            tails = (np.maximum(beyond, 0) / scale for beyond in (low - x, x - high))
            steps = [*(x == atom for atom in atoms), *(x > jump for jump in jumps)]
            return side_by_side(splines(x), *tails, *steps)

        return basis


def splines_of(feature: FeatureModel, rows: Flags) -> Splines:
    """Give the feature's splines on some rows, which all its fits share."""
    if (key := ("splines", np.packbits(rows).tobytes())) not in feature.cache:
        feature.cache[key] = Splines(feature.ordered(rows), feature.filled)
    return feature.cache[key]


def _cubic(knots: Floats, ends: str, own: Floats | None) -> Basis:
    if len(knots) < 2:
        return lambda x: np.ones((len(x), 1))
    low, span = knots[0], np.ptp(knots)
    splines = CubicSpline((knots - low) / span, np.eye(len(knots)), bc_type=ends)
    powers = np.ascontiguousarray(splines.c.mT)

    def basis(x: Floats) -> Floats:
        along = np.fmin(np.fmax((x - low) / span, 0), 1)
        piece = count_below(splines.x[1:-1], along).astype(np.intp)
        along -= splines.x[piece]
        values = powers[0].take(piece, axis=1)
        for power in powers[1:]:  # By Horner's rule, twice as quick as scipy's own call.
            values *= along
            values += power.take(piece, axis=1)
        return values.T

    if own is None:
        return basis
    kept = cache(partial(basis, own))
    return lambda x: kept() if x is own else basis(x)
