"""Functions of a continuous feature, on which its effect is fitted."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from scipy.interpolate import CubicSpline

from causalviz.data.encoding import Floats

Basis = Callable[[Floats], Floats]


def knots_of(values: Floats, count: int) -> Floats:
    """Place up to `count` knots. They follow the rows, but a common value cannot hoard them."""
    tail = min(0.05, 0.25 / count)
    low, high = np.quantile(values, [tail, 1 - tail], method="inverted_cdf")
    knots, rows = np.unique(values[(values >= low) & (values <= high)], return_counts=True)
    if len(distinct := np.unique(values)) <= count or low == high:
        knots, rows = distinct, np.ones(len(distinct), int)
    if len(knots) <= count:
        return knots
    mass = np.cumsum(np.minimum(rows, len(values) / count))
    return np.interp(np.linspace(mass[0], mass[-1], count), mass, knots)


def cubic_splines(values: Floats, count: int, ends: str = "natural") -> Basis:
    """Build up to `count` splines, which sum to one and are flat past the `ends`."""
    if len(knots := knots_of(values, count)) < 2:
        return lambda x: np.ones((len(x), 1))
    low, span = knots[0], np.ptp(knots)
    splines = CubicSpline((knots - low) / span, np.eye(len(knots)), bc_type=ends)
    return lambda x: splines(np.nan_to_num((x - low) / span).clip(0, 1))


def dose_basis(values: Floats, count: int, jumps: Sequence[float] = ()) -> Basis:
    """Add to the splines a slope for each tail, so that outliers bend nothing else, and jumps."""
    # Natural ends would straighten a parabola, and so bias its steps.
    splines = cubic_splines(values, count, "not-a-knot")
    low, high = knots_of(values, count)[[0, -1]]
    distinct, rows = np.unique(values, return_counts=True)
    # A value that many rows share is often a state of its own, as with zero cigarettes.
    atoms, scale = distinct[rows > len(values) / 4], np.ptp(values)

    def basis(x: Floats) -> Floats:
        tails = np.column_stack([(low - x).clip(0), (x - high).clip(0)]) / scale
        return np.hstack([splines(x), tails, x[:, None] == atoms, x[:, None] > np.asarray(jumps)])

    return basis
