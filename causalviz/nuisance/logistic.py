"""Logistic regression with a fixed ridge penalty."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy.special import expit, logit

from causalviz.data.encoding import Flags, Floats
from causalviz.data.sample import effective_rows
from causalviz.nuisance.ridge import solver


def logistic(terms: Floats, target: Flags, weights: Floats, penalty: float) -> Floats:
    """Fit on the rows that have weight, and give every row's probability. Terms are by rows."""
    return [*logistic_fits(terms, target, weights, penalty)][-1]


def logistic_fits(
    terms: Floats, target: Flags, weights: Floats, penalty: float
) -> Iterator[Floats]:
    """Yield the probabilities by a fit on an eighth of the rows, if those suffice; then on all."""
    rows, ridge = np.flatnonzero(weights > 0), np.r_[1e-6, np.full(len(terms), penalty)]
    # Not every eighth row, which in a panel could be one wave; nor by a seed that made the data.
    few = rows[np.random.default_rng([len(rows), 8]).random(len(rows)) < 1 / 8]
    coefficients = np.zeros(len(ridge))
    coefficients[0] = logit(np.clip(weights @ target / weights.sum(), 1e-3, 1 - 1e-3))
    rarer = min(effective_rows(weights[few] * side) for side in (target[few], ~target[few]))
    for own in (few, rows) if rarer > 4 * len(ridge) else (rows,):
        design = np.ones((len(ridge), len(own)))
        design[1:] = terms if len(own) == len(weights) else terms.take(own, axis=1)
        shares = weights[own] / weights[own].mean()
        coefficients = _newton(design, target[own], shares, ridge, coefficients)
        yield expit(coefficients[0] + coefficients[1:] @ terms)


def _newton(
    design: Floats, target: Flags, weights: Floats, ridge: Floats, coefficients: Floats
) -> Floats:
    """Climb the likelihood, halving any step that overshoots, as steps do when events are rare."""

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
            solve = solver(scaled @ scaled.T, ridge)
        slope = design @ (weights * (target - chance)) - ridge * coefficients
        step = solve(slope)
        while (found := fitted(coefficients + step))[1] < height and step @ slope > 1e-4:
            step /= 2
        coefficients, (chance, height) = coefficients + step, found
        if step @ slope <= 1e-4:
            break
    return coefficients
