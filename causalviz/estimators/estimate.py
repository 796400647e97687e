"""Estimates that keep each row's influence, and the one routine that makes it a covariance."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from causalviz.data.encoding import Floats, side_by_side
from causalviz.data.sample import sum_within
from causalviz.results.band import Band


@dataclass(frozen=True, eq=False)
class Estimate:
    """Some estimates, whose error is the sum over rows of `influence` (Hampel 1974).

    Attributes
    ----------
    point : Band
        The values, with the uncertainty that does not come from sampling rows.
    factors : tuple of pairs of arrays
        The influence, as a sum of products: rows by terms, times terms by values or None. A curve
        has many values and few terms, so combining its values need not touch the rows.
    shift : array
        How far the values move under another fit of the nuisance models.
    residuals : array or None
        For a curve that was smoothed, what it leaves of each row's target; NaN off its rows.
    """

    point: Band
    factors: tuple[tuple[Floats, Floats | None], ...]
    shift: Floats
    residuals: Floats | None = None

    @classmethod
    def of(cls, values: Floats, influence: Floats, mix: Floats | None = None) -> Estimate:
        point = Band(values, np.zeros((len(values),) * 2))
        return cls(point, ((influence, mix),), np.zeros(len(values)))

    @classmethod
    def apart(cls, point: Band, rows: int) -> Estimate:
        """Give estimates on which these rows have no influence."""
        size = len(point.centre)
        return cls(point, ((np.empty((rows, 0)), np.empty((0, size))),), np.zeros(size))

    @classmethod
    def mean(cls, terms: Floats, weights: Floats) -> Estimate:
        """Average each column, under one set of weights or a column of them for each."""
        weights = weights.reshape(len(terms), -1)
        shares = weights / (totals := weights.sum(axis=0).clip(1e-300))
        sums = weights[:, 0] @ terms if weights.shape[1] == 1 else np.sum(weights * terms, axis=0)
        influence = terms - (means := sums / totals)
        influence *= shares / np.sqrt((1 - np.sum(shares**2, axis=0)).clip(0.5))
        return cls.of(means, influence)

    @classmethod
    def within(cls, terms: Floats, weights: Floats, places: np.ndarray, count: int) -> Estimate:
        """Average one column within each of so many places. A negative place is none."""
        weights, places = weights * (places >= 0), places.clip(0)
        shares = weights / np.bincount(places, weights, count).clip(1e-300)[places]
        means, squares = (np.bincount(places, shares * own, count) for own in (terms, shares))
        influence = np.zeros((count, len(terms)))
        influence[places, np.arange(len(terms))] = (
            shares * (terms - means[places]) / np.sqrt((1 - squares).clip(0.5))[places]
        )
        return cls.of(means.astype(float), influence.T)

    @classmethod
    def unknown(cls, size: int, rows: int) -> Estimate:
        return cls.apart(Band(np.full(size, np.nan), np.zeros((size, size))), rows)

    @property
    def values(self) -> Floats:
        return self.point.centre

    @property
    def rows(self) -> int:
        return len(self.factors[0][0])

    @property
    def influence(self) -> Floats:
        """Rows by values."""
        return reduce(
            np.add, (own if mix is None else (mix.T @ own.T).T for own, mix in self.factors)
        )

    @property
    def error(self) -> Estimate:
        """The influence alone, to be added to another estimate's."""
        return replace(Estimate.of(np.zeros(len(self.shift)), np.empty(0)), factors=self.factors)

    def with_influence(self, influence: Floats) -> Estimate:
        return replace(self, factors=((influence, None),))

    def with_values(self, values: Floats) -> Estimate:
        return replace(self, point=replace(self.point, centre=values))

    def combine(self, matrix: Floats) -> Estimate:
        """Take linear combinations of the values, one for each row of `matrix`."""
        known = np.nan_to_num(matrix)
        factors = tuple(
            (own, known.T if mix is None else mix @ known.T) for own, mix in self.factors
        )
        return Estimate(self.point.combine(matrix), factors, known @ self.shift, self.residuals)

    def interpolate(self, matrix: Floats, points: Floats) -> Estimate:
        return replace(self.combine(matrix), point=self.point.interpolate(matrix, points))

    def __add__(self, other: Estimate) -> Estimate:
        """Add estimates from the same rows. Their errors are summed row by row, and so exactly."""
        a, b = self.point, other.point
        bias = a.bias if b.bias is None else b.bias if a.bias is None else None
        point = Band(
            a.centre + b.centre, a.covariance + b.covariance, min(a.freedom, b.freedom), bias
        )
        left = [part.residuals for part in (self, other) if part.residuals is not None]
        factors, same = {id(own): (own, mix) for own, mix in self.factors}, np.eye(len(self.shift))
        for own, mix in other.factors:
            if id(own) in factors:  # So that an estimate less itself is exactly nothing.
                mix = np.add(*(same if m is None else m for m in (factors[id(own)][1], mix)))
            factors[id(own)] = own, mix
        return Estimate(
            point,
            tuple(factors.values()),
            self.shift + other.shift,
            np.sum(left, axis=0) if left else None,
        )

    def __sub__(self, other: Estimate) -> Estimate:
        left = None if other.residuals is None else -other.residuals
        point = replace(other.point, centre=-other.values)
        negative = other.combine(-np.eye(len(other.shift)))
        return self + replace(negative, point=point, residuals=left)

    def band(self, clusters: np.ndarray | None) -> Band:
        """Sum the influence within clusters, and square it (Liang and Zeger 1986).

        Where a few rows or clusters hold most of it, the variance is itself uncertain. The degrees
        of freedom are then few (Satterthwaite 1946); they are those of a typical step.

        The mean squared distance to the two fits adds to the variance (after Buckland, Burnham and
        Augustin 1997). The interval thus spans both, and as much on the far side, which is where
        the better fit's own remaining bias leaves the truth.
        """
        size = len(self.shift)
        if sum(own.shape[1] for own, _ in self.factors) >= 1.5 * size:
            terms, mix = self.influence, np.eye(size)
        else:
            terms = self.factors[0][0]
            if len(self.factors) > 1:
                terms = side_by_side(*(own for own, _ in self.factors))
            mix = np.vstack([np.eye(size) if own is None else own for _, own in self.factors])
        sums = sum_within(terms, clusters)
        count, covariance = len(sums), mix.T @ (sums.T @ sums) @ mix
        at = np.unique(np.linspace(1, size - 1, 9).astype(int))
        steps = (mix.T[at] - mix.T[at - 1] if size > 1 else mix.T) @ sums.T
        steps /= np.sqrt(np.abs(covariance).max(initial=0)) or 1.0
        steps *= steps
        totals = steps.sum(axis=1)
        shares = np.einsum("ij,ij->i", steps, steps)[totals > 1e-100] / totals[totals > 1e-100] ** 2
        spread = np.median(shares) - 1 / count if shares.size else 0.0
        freedom = max(min(2 / max(spread, 1e-9), count - 1, self.point.freedom), 1)
        covariance = covariance * count / max(count - 1, 1) + self.point.covariance
        covariance += np.outer(self.shift, self.shift) / 2
        return replace(self.point, covariance=covariance, freedom=freedom)
