"""The default regression as a model, for someone who has only a table and a graph."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from causalviz.data.encoding import Floats, encode
from causalviz.data.progress import with_progress
from causalviz.data.rows import Rows
from causalviz.data.sample import Sample
from causalviz.errors import CausalvizError
from causalviz.nuisance.learner import Learner, one_thread

#: Text with more distinct values than this is more likely a number or a name gone wrong.
MOST_CLASSES = 20
_LEAST_PROBABILITY = 1e-3


class FlexibleRegressor(RegressorMixin, BaseEstimator):
    """A regressor that needs no tuning, and takes categories and missing values."""

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def fit(self, frame: pd.DataFrame, y: Any, sample_weight: Any = None) -> Self:
        weights = np.ones(len(frame)) if sample_weight is None else np.asarray(sample_weight, float)
        sample = Sample.of(Rows(frame, weights), frame.columns, self.seed)
        self.types_, self.feature_names_in_ = sample.columns.types, np.array(frame.columns, object)
        with one_thread():
            self.fit_ = Learner(sample, sample.columns.names).fit(np.asarray(y, dtype=float))
            self.held_out_ = self.fit_.held_out[1]
        return self

    def predict(self, frame: pd.DataFrame) -> Floats:
        with one_thread():
            return self.fit_.predict(encode(frame, self.types_))


class FlexibleClassifier(ClassifierMixin, BaseEstimator):
    """A flexible regression for each class, scaled so that the probabilities sum to one."""

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def fit(self, frame: pd.DataFrame, y: pd.Series, sample_weight: Any = None) -> Self:
        self.classes_ = np.unique(y.to_numpy())
        self.feature_names_in_ = np.array(frame.columns, dtype=object)
        self.fits_ = [
            FlexibleRegressor(self.seed).fit(frame, y == level, sample_weight)
            for level in self.classes_
        ]
        return self

    def predict_proba(self, frame: pd.DataFrame) -> Floats:
        scores = np.column_stack([fit.predict(frame) for fit in self.fits_])
        scores = scores.clip(_LEAST_PROBABILITY, 1)
        return scores / scores.sum(axis=1, keepdims=True)

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        return self.classes_[self.predict_proba(frame).argmax(axis=1)]


@with_progress
def fit_default(
    frame: pd.DataFrame, inputs: Sequence[str], target: str, weights: Floats, seed: int = 0
) -> FlexibleRegressor | FlexibleClassifier:
    """Fit on the rows that have a target: a classifier if it is text or has two values."""
    known = frame[target].notna().to_numpy()
    y = frame[target][known]
    numeric, levels = pd.api.types.is_any_real_numeric_dtype(y), y.nunique()
    if levels < 2:
        raise CausalvizError(f"cannot fit {target}: it does not vary.")
    if numeric and np.isinf(y).any():
        raise CausalvizError(f"cannot fit {target}: it holds infinite values.")
    if not numeric and levels > MOST_CLASSES:
        raise CausalvizError(
            f"cannot fit {target}: it is not numeric, and its {levels} distinct values are too "
            f"many for classes (at most {MOST_CLASSES}). Does a column of numbers hold some text?"
        )
    model = FlexibleRegressor(seed) if numeric and levels > 2 else FlexibleClassifier(seed)
    return model.fit(frame.loc[known, list(inputs)], y, weights[known])
