"""Boosted trees on what a regression leaves (Friedman 2001), where they help on held-out rows."""

from __future__ import annotations

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from causalviz.data.encoding import Flags, Floats
from causalviz.data.sample import Sample
from causalviz.nuisance.basis import Expansion
from causalviz.nuisance.tree import BINS, grow, leaves_of
from causalviz.thresholds import BOOSTING, TRAINING_ROWS


def boost(
    sample: Sample, among: Flags, rows: Expansion, fitted: Floats, target: Floats
) -> list[HistGradientBoostingRegressor]:
    """Boost on the residuals for each fold, and give up once the held-out rows gain nothing."""
    train = sample.draw(TRAINING_ROWS, among)
    inputs, left = booster_inputs(rows, fitted)[train], (target - fitted)[train]
    boosters, gain, folds, weights = [], 0.0, sample.folds[train], sample.weights[train]
    for fold in range(sample.folds.max() + 1):
        if (held := folds == fold).all() or not held.any():
            return []
        if not fold and not _first_tree_helps(inputs.T, left, weights, held):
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


def _first_tree_helps(bins: np.ndarray, left: Floats, weights: Floats, held: Flags) -> bool:
    """Tell whether one tree points the right way on the held rows. It costs a tenth as much."""
    own, weights = left[~held], weights[~held]
    sizes = int(BOOSTING["max_leaf_nodes"]), int(BOOSTING["min_samples_leaf"])
    leaves = leaves_of(grow(bins[:, ~held], own, weights, *sizes), bins)
    totals, sums = (np.bincount(leaves[~held], v) for v in (weights, weights * own))
    step = (sums / totals.clip(1e-300))[leaves[held]] - sums.sum() / totals.sum()
    return bool(step @ (left[held] - BOOSTING["learning_rate"] / 4 * step) > 0)


def booster_inputs(rows: Expansion, fitted: Floats) -> np.ndarray:
    """Add the fit so far, so that one split can bend a sum of columns."""
    bent = np.round(BINS // 2 * (1 + np.tanh(fitted / 2))).astype(np.uint8)
    return np.vstack([rows.stacked("bins"), bent]).T
