"""The peers, each called in its fastest exact way, on every row."""

import logging
from typing import Any

import effector
import numpy as np
import pandas as pd
from PyALE import ale
from sklearn.inspection import partial_dependence
from woodelf.pdp import woodelf_pdp

POINTS, BINS = 50, 40

# Importing PyALE turns on every library's chatter.
logging.disable(logging.INFO)


def sklearn_pd(model: Any, data: pd.DataFrame, curve: Any, kind: str = "average") -> np.ndarray:
    """Compute on the grid of one of our curves or surfaces."""
    grids = getattr(curve, "grids", None) or [curve.grid]
    values = {grid.feature: np.asarray(grid.values) for grid in grids}
    levels = [grid.feature for grid in grids if grid.discrete] or None
    options = {"custom_values": values, "categorical_features": levels, "kind": kind}
    return partial_dependence(model, data, list(values), method="brute", **options)[kind].squeeze()


def woodelf_pd(model: Any, data: pd.DataFrame) -> tuple[dict[str, np.ndarray], pd.DataFrame]:
    """Give the curves, less the mean prediction, and their grids."""
    return woodelf_pdp(model, data, k=POINTS, centered=True, verbose=False)


def pyale_ale(model: Any, data: pd.DataFrame) -> list[np.ndarray]:
    options = {"feature_type": "continuous", "grid_size": BINS, "include_CI": False, "plot": False}
    return [ale(data, model, [name], **options)["eff"].to_numpy() for name in data]


def effector_ale(model: Any, data: pd.DataFrame, grids: list[np.ndarray]) -> list[np.ndarray]:
    effect = _effector(effector.ALE, model, data)
    effect.fit(centering=False, binning_method=effector.axis_partitioning.Fixed(BINS))
    return [effect.eval(feature, grid, centering=False) for feature, grid in enumerate(grids)]


def effector_pd(model: Any, data: pd.DataFrame, feature: int, grid: np.ndarray) -> np.ndarray:
    effect = _effector(effector.PDP, model, data)
    effect.fit(feature, centering=False, use_vectorized=False)
    return effect.eval(feature, grid, centering=False)


def _effector(method: type, model: Any, data: pd.DataFrame) -> Any:
    def predict(rows: np.ndarray) -> np.ndarray:
        return model.predict(pd.DataFrame(rows, columns=data.columns, copy=False))

    return method(data.to_numpy(), predict, nof_instances="all")


def doubleml_slopes(data: pd.DataFrame, features: list[str]) -> list[float]:
    """Fit the partially linear model with default LightGBM learners, once for each feature."""
    import doubleml
    from lightgbm import LGBMRegressor

    learners = [LGBMRegressor(n_jobs=1, verbose=-1) for _ in range(2)]
    fits = (doubleml.DoubleMLPLR(doubleml.DoubleMLData(data, "y", x), *learners) for x in features)
    return [fit.fit().coef[0] for fit in fits]
