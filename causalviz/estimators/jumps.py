"""Find the values of a feature after which a fit's residuals jump (Andrews 1993)."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from causalviz.data.encoding import Floats
from causalviz.estimators.least_squares import LeastSquares
from causalviz.thresholds import FEWEST_AT_LEVEL

#: What a fit leaves of a step changes slowly along the rows, so it is read at this many only.
_READINGS = 4_000


def jumps_in(
    fit: LeastSquares, target: Floats, values: Floats, order: np.ndarray, rows: float
) -> Iterator[tuple[float, float]]:
    """Yield the clearest jump with its z-score, and then the clearest beside those before it.

    `order` sorts the fitted rows by their `values`, and they are worth so many independent `rows`.
    """
    ordered, weights = values[order], fit.weights[order]
    cuts = np.flatnonzero(np.diff(ordered) > 0)
    cuts = cuts[(cuts >= FEWEST_AT_LEVEL) & (cuts < len(order) - FEWEST_AT_LEVEL)]
    if not len(cuts):
        return
    residuals, left = fit.residuals(target)[order], _left_of_steps(fit, order)
    rounding, taken = 1e-12 * np.nanvar(target), list[Floats]()
    while True:
        variance = (weights @ residuals**2 + rounding) / rows
        scores = np.cumsum(weights * residuals) ** 2 / (
            left.clip(0.1 / len(order)) * variance + 1e-300
        )
        best = cuts[scores[cuts].argmax()]
        yield (value := float(ordered[best : best + 2].mean())), float(np.sqrt(scores[best]))
        # Add the step to the fit, less what the fit and the earlier steps explain of it.
        step = fit.residuals((values > value).astype(float))[order]
        for earlier in taken:
            step -= earlier * (earlier @ (weights * step))
        taken.append(step := step / np.sqrt(weights @ step**2 + 1e-15))
        residuals -= step * (step @ (weights * residuals))
        left -= np.cumsum(weights * step) ** 2


def _left_of_steps(fit: LeastSquares, order: np.ndarray) -> Floats:
    """Give the weighted squares that the fit leaves of a step after each row."""
    count, weights = len(order), fit.weights[order]
    bounds = np.append(np.arange(0, count, 1 + count // _READINGS), count)
    summing = csr_array((weights, order, bounds), (len(bounds) - 1, len(fit.design)))
    below = np.cumsum([summing @ own for own in fit.design.T], axis=1)
    left = np.cumsum(weights)[bounds[1:] - 1] - np.einsum("ji,ji->i", fit.inverse @ below, below)
    return np.interp(np.arange(count), bounds - 1, np.append(0, left))
