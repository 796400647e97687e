"""Set features of scikit-learn's linear models by shifting each row's linear predictor.

Such a model predicts faster than a batch of rows can be copied.
"""

from collections.abc import Mapping
from copy import copy
from typing import Any

import numpy as np

from causalviz.models.shortcuts import Unsupported


def link_of(model: Any) -> Any:
    """Give a model that takes `model`'s linear predictors as its columns; None if there is none."""
    is_stock = type(model).__module__.startswith("sklearn.linear_model.")
    slopes = getattr(model, "coef_", None) if is_stock else None
    # Single precision rounds differently, and a method set on the instance may do anything.
    if not isinstance(slopes, np.ndarray) or slopes.dtype != float:
        return None
    if any(hasattr(type(model), name) and callable(own) for name, own in vars(model).items()):
        return None
    link = copy(model)
    link.n_features_in_ = len(np.atleast_2d(slopes))
    link.coef_ = np.ones(1) if slopes.ndim == 1 else np.eye(len(slopes))
    vars(link).pop("feature_names_in_", None)
    return link


class LinearRows:
    """Rows of a matrix, dense or sparse, with their linear predictors less the intercept."""

    def __init__(self, model: Any, matrix: Any) -> None:
        self.matrix, self.slopes = matrix, np.atleast_2d(model.coef_)
        self.whole = (matrix @ self.slopes.T).T
        if not np.isfinite(self.whole).all():
            raise Unsupported("a missing value, which cannot be subtracted from its row's sum")
        self._places: list[int] = []
        self._others = self.whole

    def stack(self, places: Mapping[int, np.ndarray], cells: np.ndarray) -> np.ndarray:
        """Stack copies of the linear predictors, with some columns of the matrix replaced."""
        slopes = self.slopes[:, list(places)]
        if list(places) != self._places:
            self._places = list(places)
            self._others = self.whole - (self.matrix[:, self._places] @ slopes.T).T
        values = np.array(list(places.values())) if places else np.empty((0, cells.max() + 1))
        shifts = slopes @ values
        return (self._others[:, None] + shifts.take(cells, axis=1)).reshape(len(slopes), -1).T
