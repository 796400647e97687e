"""Logistic regression with a fixed ridge penalty."""

from __future__ import annotations

import numpy as np
from scipy.special import expit, logit

from causalviz.data.encoding import Flags, Floats
from causalviz.nuisance.ridge import solver


def logistic(terms: Floats, target: Flags, weights: Floats, penalty: float) -> Floats:
    """Fit on the rows that have weight, and give every row's probability. Terms are by rows."""
    design, rows = np.vstack([np.ones(terms.shape[1]), terms]), weights > 0
    own = design if rows.all() else design.compress(rows, axis=1)
    ridge = np.r_[1e-6, np.full(len(terms), penalty)]
    return expit(_newton(own, target[rows], weights[rows] / weights[rows].mean(), ridge) @ design)


def _newton(design: Floats, target: Flags, weights: Floats, ridge: Floats) -> Floats:
    """Climb the likelihood, halving any step that overshoots, as steps do when events are rare."""
    coefficients = np.zeros(len(design))
    coefficients[0] = logit(np.clip(weights @ target / weights.sum(), 1e-3, 1 - 1e-3))
    if min(target[::8].sum(), (~target[::8]).sum()) > 4 * len(design):  # Start from a few rows.
        coefficients = _newton(design[:, ::8].copy(), target[::8], weights[::8], ridge + 1)

    def fitted(coefficients: Floats) -> tuple[Floats, float]:
        chance = expit(coefficients @ design)
        fit = weights @ np.log(np.abs(~target - chance) + 1e-300)
        return chance, fit - ridge @ coefficients**2 / 2

    (chance, height), curved_at = fitted(coefficients), np.zeros(len(target))
    for turn in range(40):
        spread = weights * chance * (1 - chance)
        # The curvature is the dear part, and serves a few steps while the chances barely move.
        if turn % 3 == 0 or np.abs(spread - curved_at).sum() > 0.2 * spread.sum():
            scaled, curved_at = design * np.sqrt(spread), spread
            solve = solver(scaled @ scaled.T + np.diag(ridge))
        slope = design @ (weights * (target - chance)) - ridge * coefficients
        step = solve(slope)
        while (found := fitted(coefficients + step))[1] < height and step @ slope > 1e-4:
            step /= 2
        coefficients, (chance, height) = coefficients + step, found
        if step @ slope <= 1e-4:
            break
    return coefficients
