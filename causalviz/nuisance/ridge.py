"""Ridge regression that tunes itself, for numbers and for yes/no targets."""

from __future__ import annotations

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs, dtrtri
from scipy.special import expit

from causalviz.data.encoding import Floats
from causalviz.nuisance.design import Design


def ridge(design: Design, targets: Floats, *, tuned: bool = True) -> tuple[Floats, Floats]:
    """Fit each row of `targets`, for each fold without its rows, and last on all of them.

    Each group of terms has its own penalty, set by MacKay's (1992) evidence updates, so terms that
    the data do not call for shrink away. The penalties come from all the rows. Unless `tuned`, one
    mild penalty serves every target. Gives the coefficients and the fitted values, each as
    targets by folds by terms or rows.
    """
    weights, grams, count = design.weights, design.grams, len(targets)
    weighted = targets[:, None] * weights
    moments = design.times(weighted.reshape(-1, weights.shape[1])).reshape(count, len(weights), -1)
    total, whole = moments.sum(axis=1, keepdims=True), design.gram
    moments = np.concatenate([total - moments, total], axis=1)
    coefficients = np.zeros(moments.shape)
    if tuned:
        squares = np.einsum("tfn,tn->t", weighted, targets)
        for place, own in enumerate(moments):
            kept, penalties = _penalties(design, whole, own[-1], squares[place])
            parts = grams.take(kept, axis=1).take(kept, axis=2)
            for fold, factor in enumerate(_factors(parts, penalties)):
                coefficients[place, fold, kept] = dpotrs(factor, own[fold, kept])[0]
    else:
        if not design.mild_factors:
            penalties = np.array([1e-8, 0.1, len(design.groups)])[design.groups.clip(max=2)]
            design.mild_factors.extend(_factors(grams, penalties))
        for fold, factor in enumerate(design.mild_factors):
            coefficients[:, fold] = dpotrs(factor, moments[:, fold].T)[0].T
    fitted = design.fitted(coefficients.reshape(-1, moments.shape[-1]))
    return coefficients, fitted.reshape(count, len(grams) + 1, -1)


def _factors(grams: Floats, penalties: Floats) -> list[Floats]:
    """Factor the whole without each fold, and then the whole."""
    whole = grams.sum(axis=0) + np.diag(penalties)
    return [*(_factor(whole - gram) for gram in grams), _factor(whole)]


def _factor(matrix: Floats) -> Floats:
    factor, failed = dpotrf(matrix.T)
    return _factor(matrix + 1e-9 * np.diag(np.diag(matrix) + 1)) if failed else factor


def _penalties(
    design: Design, gram: Floats, moments: Floats, squares: float
) -> tuple[np.ndarray, Floats]:
    """Give the terms that keep any freedom, and their penalties."""
    weights = design.weights.sum(axis=0)
    n, groups, kept = max(int(np.count_nonzero(weights)), 1), design.groups, np.arange(len(gram))
    penalty, unevenness = np.append(1e-8, np.full(groups.max(), 3.0)), weights @ weights / n
    for _ in range(6):
        root = dtrtri(_factor(gram + np.diag(penalty[groups])))[0]
        coefficients, spread = root @ (moments @ root), np.einsum("ij,ij->i", root, root)
        freedom = np.bincount(groups, 1 - penalty[groups] * spread, len(penalty)).clip(1e-9)
        misfit = squares - 2 * coefficients @ moments + coefficients @ gram @ coefficients
        # Unequal weights carry less information than their sum suggests.
        noise = unevenness * max(misfit, 1e-12 * squares) / max(n - freedom.sum(), 1)
        size = np.bincount(groups, coefficients**2, len(penalty)) + 1e-12 * noise + 1e-300
        penalty[1:] = (freedom * noise / size).clip(1e-7 * n, 1e9)[1:]
        if not (alive := (freedom[groups] > 0.05) | (groups < 2)).all():
            gram, moments = gram[alive][:, alive], moments[alive]
            groups, kept = groups[alive], kept[alive]
    return kept, penalty[groups]


def logistic(terms: Floats, target: np.ndarray, weights: Floats, penalty: float) -> Floats:
    """Fit on the rows that have weight, by Newton's method, and give every row's probability."""
    design = np.column_stack([np.ones(len(terms)), terms])
    rows = weights > 0
    fitted, target = (design, target) if rows.all() else (design[rows], target[rows])
    weights = weights[rows] / weights[rows].mean()
    coefficients, ridge = np.zeros(design.shape[1]), np.r_[1e-6, np.full(terms.shape[1], penalty)]
    for _ in range(25):
        chance = expit(fitted @ coefficients)
        scaled = fitted.T * np.sqrt(weights * chance * (1 - chance))
        curvature = scaled @ scaled.T + np.diag(ridge)
        slope = (weights * (target - chance)) @ fitted - ridge * coefficients
        step = np.linalg.solve(curvature, slope)
        coefficients += step
        if step @ slope < 1e-4:
            break
    return expit(design @ coefficients)
