"""Boosted trees on what a regression leaves (Friedman 2001), where they help on held-out rows."""

from __future__ import annotations

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from causalviz.data.encoding import Flags, Floats
from causalviz.data.sample import Sample
from causalviz.nuisance.basis import Expansion
from causalviz.nuisance.tree import BINS, grow, leaves_of
from causalviz.thresholds import BOOSTING, CHECK_ROWS, TRAINING_ROWS


def boost(
    sample: Sample, among: Flags, rows: Expansion, fitted: Floats, target: Floats, has_rules: bool
) -> list[HistGradientBoostingRegressor]:
    """Boost on the residuals for each fold, and give up once the held-out rows gain nothing.

    One tree, at a tenth of the cost, is tried first. On few rows it can miss what many would find,
    so there it is not asked if earlier trees gave the regression any rules.
    """
    train = sample.draw(TRAINING_ROWS, among)
    inputs, left = booster_inputs(rows, fitted)[train], (target - fitted)[train]
    boosters, gain, folds, weights = [], 0.0, sample.folds[train], sample.weights[train]
    least = 1 if len(train) > CHECK_ROWS else -np.inf if has_rules else 0
    for fold in range(sample.folds.max() + 1):
        if (held := folds == fold).all() or not held.any():
            return []
        if not fold and least > -np.inf and _first_tree(inputs.T, left, weights, held) <= least:
            return []
        booster = HistGradientBoostingRegressor(
            **BOOSTING, early_stopping=True, tol=1e-3 * left.var(), random_state=0
        )
        own = weights[~held] if np.ptp(weights) else None
        booster.fit(inputs[~held], left[~held], own, X_val=inputs[held], y_val=left[held])
        gain += booster.validation_score_[-1] - booster.validation_score_[0]
        if gain <= 0:
            return []
        boosters.append(booster)
    return boosters


def _first_tree(bins: np.ndarray, left: Floats, weights: Floats, held: Flags) -> float:
    """Give the z-score with which one tree predicts the held rows."""
    own, weights = left[~held], weights[~held]
    sizes = int(BOOSTING["max_leaf_nodes"]), int(BOOSTING["min_samples_leaf"])
    leaves = leaves_of(grow(bins[:, ~held], own, weights, *sizes), bins)
    totals, sums = (np.bincount(leaves[~held], v) for v in (weights, weights * own))
    step = (sums / totals.clip(1e-300))[leaves[held]] - sums.sum() / totals.sum()
    products = step * left[held]
    return products.sum() / (np.linalg.norm(products) or 1.0)


def booster_inputs(rows: Expansion, fitted: Floats) -> np.ndarray:
    """Add the fit so far, so that one split can bend a sum of columns."""
    bent = np.round(BINS // 2 * (1 + np.tanh(fitted / 2))).astype(np.uint8)
    return np.vstack([rows.stacked("bins"), bent]).T
