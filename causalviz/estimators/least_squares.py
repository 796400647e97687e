"""Weighted least squares with fixed effects, and each row's influence on what is read from it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from causalviz.data.encoding import Floats
from causalviz.data.sample import sum_within
from causalviz.estimators.estimate import Estimate
from causalviz.nuisance.groups import Grouping, within


class LeastSquares:
    """Fits on the rows that have weight. The design must span the constant.

    A `noisy` target may hold rare values at any row; a model's slopes are what they are.
    """

    def __init__(
        self,
        design: Floats,
        weights: Floats,
        clusters: np.ndarray | None,
        groupings: Sequence[Grouping] = (),
        *,
        noisy: bool = True,
        span: float = 0.0,
    ) -> None:
        self._noisy = noisy
        self._span = span
        self._last: tuple[Floats, Floats, Floats] | None = None
        self.weights, self._clusters, self._groupings = weights / weights.sum(), clusters, groupings
        self._raw = self._fitted_rows(design)
        self.design = self._within(self._raw)
        even = not np.ptp(self.weights)
        scaled = self.design.T if even else self.design.T * np.sqrt(self.weights)
        gram = scaled @ scaled.T * (self.weights[0] if even else 1.0)
        scale = np.sqrt(np.diag(gram))
        scale = np.outer(*[np.where(scale > 1e-12, scale, np.inf)] * 2)
        self.inverse = np.linalg.pinv(gram / scale, rcond=1e-11, hermitian=True) / scale

    def _fitted_rows(self, values: Floats) -> Floats:
        return values if self.weights.all() else np.where(self.weights > 0, values.T, 0).T

    def _within(self, values: Floats) -> Floats:
        """Absorb the fixed effects (Frisch and Waugh 1933), and keep the overall level."""
        if not self._groupings:
            return values
        return within(values, self._groupings, self.weights) + self.weights @ values

    def coefficients(self, target: Floats) -> Floats:
        return self._solved(target)[0]

    def residuals(self, target: Floats) -> Floats:
        return self._solved(target)[1]

    def _solved(self, target: Floats) -> tuple[Floats, Floats]:
        """Fit a target. The last one's fit is kept, as it is read several times."""
        if self._last is None or self._last[0] is not target:
            own = self._within(self._fitted_rows(target))
            coefficients = self.inverse @ ((own.T * self.weights) @ self.design).T
            self._last = target, coefficients, self._fitted_rows(own - self.design @ coefficients)
        return self._last[1:]

    def errors(self, residuals: Floats) -> Floats:
        """Scale the residuals to what they would be, had their cluster been left out (HC3).

        A few rows that happen to hold no rare event, or nothing from a heavy tail, would claim to
        be exact. So each gets at least its share of two such values, as in Agresti and Coull
        (1998), up to the deviation of all the rows. For a yes/no target such a value is the `span`
        between its two, since what is common elsewhere may be the rare event at this level.
        """
        leverage, in_groups = self._leverage
        errors = residuals / np.maximum(1 - leverage, 0.2) / np.sqrt(1 - in_groups)
        if not self._noisy or not (variance := self.weights @ residuals**2):
            return errors
        excess = max(self.weights @ (residuals**2 / variance) ** 2 - 3, self._span**2 / variance)
        least = np.sqrt(variance * (2 * self._own_leverage * excess).clip(0, 1))
        return np.copysign(np.maximum(np.abs(errors), least), errors)

    @cached_property
    def _pulls(self) -> Floats:
        """How each row's weighted target moves each coefficient, as coefficients by rows."""
        return self.inverse @ self.design.T

    @cached_property
    def _own_leverage(self) -> Floats:
        return self.weights * np.einsum("ji,ji->i", self._pulls, self.design.T)

    @cached_property
    def _leverage(self) -> tuple[Floats, Floats]:
        leverage = self._own_leverage
        if self._clusters is not None:
            sums = sum_within(self.design * self.weights[:, None], self._clusters)
            sizes = sum_within(self.weights, self._clusters).clip(1e-300)
            leverage = np.einsum("ij,ij->i", sums @ self.inverse, sums) / sizes
            leverage = leverage[np.unique(self._clusters, return_inverse=True)[1]]
        in_groups = np.zeros(len(leverage))
        for grouping in filter(lambda grouping: grouping.pairs, self._groupings):
            totals = np.bincount(grouping.codes, self.weights).clip(1e-300)
            in_groups += self.weights / totals[grouping.codes]
        return leverage, in_groups.clip(max=0.75)

    def read(self, terms: Floats, target: Floats) -> Estimate:
        """Estimate combinations of the coefficients, one for each row of `terms`."""
        coefficients, residuals = self.coefficients(target), self.residuals(target)
        errors = self.errors(residuals)
        pulls = self._pulls[used := terms.any(axis=0)]
        pulls *= self.weights * errors
        estimate = Estimate.of(terms @ coefficients, pulls.T, terms[:, used].T)
        if self._groupings:  # A level, unlike a contrast, depends on which groups were sampled.
            effects = self._fitted_rows(target) - self._raw @ coefficients - residuals
            level = terms @ self.coefficients(np.ones(len(target)))
            estimate += Estimate.of(0 * level, (self.weights * effects)[:, None], level[None])
        bias = (self.weights @ residuals**2) * terms @ self.inverse @ terms.T
        return replace(estimate, point=replace(estimate.point, bias=bias))

    def loadings(self, terms: Floats) -> Floats:
        """Give each row's weight in what `read` estimates."""
        loadings = terms @ self.inverse @ self.design.T
        loadings *= self.weights
        return loadings.T
