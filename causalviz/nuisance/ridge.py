"""Ridge regression that tunes itself."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs, dtrtri

from causalviz.data.encoding import Floats
from causalviz.nuisance.design import Design
from causalviz.thresholds import LEAST_FREEDOM


def ridge(design: Design, targets: Floats, moments: Floats, *, tuned: bool = True) -> Floats:
    """Fit each row of `targets`, for each fold without its rows, and last on all of them.

    Each group of terms has its own penalty, set by MacKay's (1992) evidence updates, so terms that
    the data do not call for shrink away. The penalties come from all the rows. Unless `tuned`, one
    mild penalty serves every target. Gives the coefficients, as folds by targets by terms.
    """
    total = moments.sum(axis=0, keepdims=True)
    moments = np.concatenate([total - moments, total])
    coefficients = np.zeros(moments.shape)
    if tuned:
        for place, squares in enumerate(targets**2 @ design.weights):
            kept, penalties = _penalties(design, design.gram, total[0, place], squares)
            parts = np.array([gram[kept].take(kept, axis=1) for gram in design.grams])
            for fold, factor in enumerate(_factors(parts, penalties)):
                coefficients[fold, place, kept] = dpotrs(
                    factor, moments[fold, place, kept], lower=True
                )[0]
    else:
        if not design.mild_factors:
            penalties = np.array([1e-8, 0.1, len(design.groups)])[design.groups.clip(max=2)]
            design.mild_factors.extend(_factors(design.grams, penalties))
        for fold, factor in enumerate(design.mild_factors):
            coefficients[fold] = dpotrs(factor, moments[fold].T, lower=True)[0].T
    return coefficients


def solver(gram: Floats, penalties: Floats | float) -> Callable[[Floats], Floats]:
    """Factor a Gram matrix with its penalties once, to solve for any columns."""
    factor = _factor(gram, penalties)
    return lambda columns: dpotrs(factor, columns, lower=True)[0] if columns.size else columns


def _factors(grams: Floats, penalties: Floats) -> list[Floats]:
    """Factor the whole without each fold, and then the whole."""
    whole = grams.sum(axis=0)
    return [*(_factor(whole - gram, penalties) for gram in grams), _factor(whole, penalties)]


def _factor(gram: Floats, penalties: Floats | float) -> Floats:
    matrix = gram.copy()
    matrix.ravel()[:: len(gram) + 1] += penalties
    factor, failed = dpotrf(matrix.T, lower=True, overwrite_a=True)
    return _factor(gram, penalties + 1e-9 * (np.diag(gram) + penalties + 1)) if failed else factor


def _root(gram: Floats, penalties: Floats) -> Floats:
    """Give the matrix whose square is the inverse."""
    return dtrtri(_factor(gram, penalties), lower=True, overwrite_c=True)[0].T


def _penalties(
    design: Design, gram: Floats, moments: Floats, squares: float
) -> tuple[np.ndarray, Floats]:
    """Give the terms that keep any freedom, and their penalties."""
    weights = design.weights
    n, groups, kept = max(int(np.count_nonzero(weights)), 1), design.groups, np.arange(len(gram))
    penalty, unevenness = np.append(1e-8, np.full(groups.max(), 3.0)), weights @ weights / n
    if not design.first_root:
        design.first_root.append(_root(gram, penalty[groups]))
    for turn in range(6):
        root = _root(gram, penalty[groups]) if turn else design.first_root[0]
        coefficients, spread = root @ (moments @ root), np.einsum("ij,ij->i", root, root)
        freedom = np.bincount(groups, 1 - penalty[groups] * spread, len(penalty)).clip(1e-9)
        misfit = squares - 2 * coefficients @ moments + coefficients @ gram @ coefficients
        # Unequal weights carry less information than their sum suggests.
        noise = unevenness * max(float(misfit), 1e-12 * squares) / max(n - freedom.sum(), 1)
        size = np.bincount(groups, coefficients**2, len(penalty)) + 1e-12 * noise + 1e-300
        penalty[1:] = (freedom * noise / size).clip(1e-7 * n, 1e9)[1:]
        if not (alive := (freedom[groups] > LEAST_FREEDOM) | (groups < 2)).all():
            gram, moments = gram[alive].compress(alive, axis=1), moments[alive]
            groups, kept = groups[alive], kept[alive]
    return kept, penalty[groups]
