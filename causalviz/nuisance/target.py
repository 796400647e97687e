"""The nuisance models of the target: its regression on the feature and other columns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from causalviz.data.encoding import ColumnType, Encoded, Flags, Floats
from causalviz.nuisance.feature import FeatureModel, Names, remembered
from causalviz.nuisance.fit import Fit
from causalviz.nuisance.learner import Learner
from causalviz.nuisance.regressor import RegressorFit
from causalviz.thresholds import LEAST_PROPENSITY_RATIO, MODELLED_LEVELS


@dataclass(frozen=True, eq=False)
class TargetModel:
    """Cross-fitted regressions of an outcome or a prediction, on the feature and any columns.

    A user's `regressor` serves only here. The feature's models keep the default, so that a poor
    choice costs precision and cannot switch a check off.
    """

    feature: FeatureModel
    values: Floats
    regressor: Any = None
    #: Whether the default regression looks for products and trees.
    search: bool = True

    @property
    def cache(self) -> dict[Any, Any]:
        """A part of the feature's, so that clearing that frees all of a question's arrays."""
        return self.feature.cache.setdefault(self, {})

    @cached_property
    def usable(self) -> Flags:
        return self.feature.known & ~np.isnan(self.values)

    @cached_property
    def settings(self) -> Floats:
        """The values at which every row is predicted: common levels, or low, middle and high."""
        if (levels := self.feature.levels) is not None:
            return 1.0 * levels[:MODELLED_LEVELS]
        return np.quantile(self.feature.ordered(self.usable), [0.1, 0.5, 0.9])

    @property
    def _as_levels(self) -> str | None:
        levels = self.feature.levels
        return (
            self.feature.name if levels is not None and np.nanmax(self.feature.values) > 1 else None
        )

    def _learner(self, given: Names, among: Flags) -> Learner:
        feature = self.feature
        return Learner(feature.sample, (*given, feature.name), among, as_levels=self._as_levels)

    def _columns(self, given: Names, feature: Floats | float) -> Encoded:
        kind = ColumnType("feature ", levels=None if self.feature.levels is None else pd.Index([]))
        return self.feature.sample.columns.columns(given).plus(feature, kind)

    @remembered
    def _fit(self, given: Names) -> Fit | RegressorFit:
        if self.regressor is None:
            return self._learner(given, self.usable).fit(
                self.values, search=self.search, modifier=self.feature.name
            )
        columns = self._columns(given, self.feature.values)
        return RegressorFit(self.regressor, columns, self.feature.sample, self.usable, self.values)

    @remembered
    def _predict(self, given: Names, setting: float | None) -> Floats:
        feature, fit = self.feature, self._fit(given)
        if isinstance(fit, RegressorFit):
            columns = self._columns(given, feature.values if setting is None else setting)
            predictions = fit.predict(columns, feature.sample.folds)
        elif setting is None:
            predictions = fit.held_out
        elif feature.levels is None:
            predictions = fit.at(feature.name, setting)
        else:  # The sample has its own number for that level.
            row = np.argmax(feature.values == setting)
            predictions = fit.at(feature.name, feature.sample.columns[feature.name][row])
        seen = self.values[self.usable]
        return predictions.clip(seen.min(), seen.max()) if self.is_binary else predictions

    def has_trees(self, given: Names) -> bool:
        """Tell whether either nuisance model's tree fit differs from its smooth one."""
        same = np.array_equal(self.feature.expected(given), self.feature.expected(given, False))
        return not (same and np.array_equal(*self._predict(given, None)))

    def expected(self, given: Names, trees: bool = True) -> Floats:
        """Predict each row at each of `settings`."""
        return np.array([self._predict(given, at)[int(trees)] for at in self.settings]).T

    def residuals(self, given: Names, trees: bool = True) -> Floats:
        """Give what is left of the target at each row's own value; NaN if it is not usable."""
        return np.where(self.usable, self.values - self._predict(given, None)[int(trees)], np.nan)

    def deviation(self, given: Names) -> float:
        """Give the residuals' size: for normal ones, their standard deviation.

        It is taken from their absolute values, as the standard deviation of a rare event would
        make any effect on it look negligible.
        """
        sizes, weights = np.abs(self.residuals(given)), self.feature.sample.weights
        return np.sqrt(np.pi / 2) * np.average(sizes[self.usable], weights=weights[self.usable])

    @cached_property
    def is_binary(self) -> bool:
        return len(pd.unique(self.values[self.usable])) == 2

    @remembered
    def observation_weights(self, given: Names) -> Floats:
        """Let the rows that have the target stand for the like rows that lack it."""
        known = self.feature.known
        if np.array_equal(known, self.usable):
            return known.astype(float)
        fit = self._learner(given, known).fit(self.usable.astype(float))
        least = LEAST_PROPENSITY_RATIO * self.usable.mean()
        return self.usable / fit.held_out[1].clip(least, 1)
