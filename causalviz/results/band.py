"""Estimates with their covariance, from which every interval is read."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Band:
    """Estimates at the values of a grid.

    Attributes
    ----------
    centre, covariance : arrays
    freedom : float
        The degrees of freedom of the covariance.
    bias : array or None
        The mean squared residual times the second moments of the estimator's weights on the rows.
        It combines as a covariance does, and scales the bounds under a hidden cause.
    lean : array or None
        How far the middle of the interval lies from the estimate.
    """

    centre: Floats
    covariance: Floats
    freedom: float = np.inf
    bias: Floats | None = None
    lean: Floats | None = None

    def interval(self, alpha: float = 0.05) -> tuple[Floats, Floats]:
        """Give the limits that leave out `alpha`, half on each side."""
        error = np.sqrt(np.maximum(np.diag(self.covariance), 0.0))
        half = stdtrit(min(self.freedom, 1e9), 1 - alpha / 2) * error
        middle = self.centre if self.lean is None else self.centre + self.lean
        return middle - half, middle + half

    @property
    def bias_scale(self) -> Floats:
        assert self.bias is not None
        return np.sqrt(np.diag(self.bias).clip(0))

    @property
    def lower(self) -> Floats:
        return self.interval()[0]

    @property
    def upper(self) -> Floats:
        return self.interval()[1]

    def combine(self, matrix: Floats) -> Band:
        """Take linear combinations of the values, one for each row of `matrix`."""
        known = np.nan_to_num(matrix)
        bias = None if self.bias is None else known @ self.bias @ known.T
        lean = None if self.lean is None else known @ self.lean
        return Band(
            combine(matrix, self.centre),
            known @ self.covariance @ known.T,
            self.freedom,
            bias,
            lean,
        )

    def interpolate(self, matrix: Floats, points: Floats) -> Band:
        """Read a curve between its `points`, and allow for how much it bends there."""
        widths = np.diff(points)
        turns = np.nan_to_num(np.abs(np.diff(np.diff(self.centre) / widths)))
        bends = widths * np.maximum(np.append(0, turns), np.append(turns, 0))[: len(widths)]
        between = np.nan_to_num(np.sqrt(np.abs(matrix[:, :-1] * matrix[:, 1:])))
        band = self.combine(matrix)
        return replace(band, covariance=band.covariance + np.diag((between @ bends) ** 2))


def combine(matrix: Floats, values: Floats) -> Floats:
    """Multiply, letting an unknown value spoil only the combinations that use it."""
    spoilt = (matrix[:, np.isnan(values)] != 0).any(axis=1)
    return np.where(spoilt, np.nan, matrix @ np.nan_to_num(values))
