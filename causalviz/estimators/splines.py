"""Functions of a continuous feature, on which its effect is fitted."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from scipy.interpolate import CubicSpline

from causalviz.data.encoding import Floats

Basis = Callable[[Floats], Floats]


class Splines:
    """Builds bases on the distribution of some values, which is worked out once."""

    def __init__(self, values: Floats) -> None:
        self._distinct, self._rows = np.unique(values, return_counts=True)
        self._total, self._built = len(values), dict[tuple[int, str], Basis]()

    def knots(self, count: int) -> Floats:
        """Place up to `count` knots. They follow the rows, but a common value cannot hoard them."""
        tail = min(0.05, 0.25 / count)
        low, high = np.searchsorted(np.cumsum(self._rows), self._total * np.array([tail, 1 - tail]))
        knots, rows = self._distinct[low : high + 1], self._rows[low : high + 1]
        if len(self._distinct) <= count or low == high:
            knots, rows = self._distinct, np.ones(len(self._distinct), int)
        if len(knots) <= count:
            return knots
        mass = np.cumsum(np.minimum(rows, self._total / count))
        return np.interp(np.linspace(mass[0], mass[-1], count), mass, knots)

    def cubic(self, count: int, ends: str = "natural") -> Basis:
        """Build up to `count` splines, which sum to one and are flat past the `ends`."""
        if (count, ends) not in self._built:
            self._built[count, ends] = _cubic(self.knots(count), ends)
        return self._built[count, ends]

    def dose(self, count: int, jumps: Sequence[float] = ()) -> Basis:
        """Add a slope for each tail, so that outliers bend nothing else; and jumps."""
        # Natural ends would straighten a parabola, and so bias its steps.
        splines, (low, high) = self.cubic(count, "not-a-knot"), self.knots(count)[[0, -1]]
        # A value that many rows share is often a state of its own, as with zero cigarettes.
        atoms, scale = self._distinct[self._rows > self._total / 4], np.ptp(self._distinct)

        def basis(x: Floats) -> Floats:
            tails = np.column_stack([(low - x).clip(0), (x - high).clip(0)]) / scale
            return np.hstack(
                [splines(x), tails, x[:, None] == atoms, x[:, None] > np.asarray(jumps)]
            )

        return basis


def _cubic(knots: Floats, ends: str) -> Basis:
    if len(knots) < 2:
        return lambda x: np.ones((len(x), 1))
    low, span = knots[0], np.ptp(knots)
    splines = CubicSpline((knots - low) / span, np.eye(len(knots)), bc_type=ends)
    return lambda x: splines(np.nan_to_num((x - low) / span).clip(0, 1))
