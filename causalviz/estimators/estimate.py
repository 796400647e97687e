"""Estimates that keep each row's influence, and the one routine that makes it a covariance."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from causalviz.data.encoding import Floats
from causalviz.data.sample import sum_within
from causalviz.results.band import Band


@dataclass(frozen=True, eq=False)
class Estimate:
    """Some estimates, whose error is the sum over rows of `influence` (Hampel 1974).

    Attributes
    ----------
    point : Band
        The values, with the uncertainty that does not come from sampling rows.
    influence : array
        Rows by values.
    shift : array
        How far the values move under another fit of the nuisance models.
    residuals : array or None
        For a curve that was smoothed, what it leaves of each row's target; NaN off its rows.
    """

    point: Band
    influence: Floats
    shift: Floats
    residuals: Floats | None = None

    @classmethod
    def of(cls, values: Floats, influence: Floats) -> Estimate:
        return cls(Band(values, np.zeros((len(values),) * 2)), influence, np.zeros(len(values)))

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
        return cls.of(np.full(size, np.nan), np.zeros((rows, size)))

    @property
    def values(self) -> Floats:
        return self.point.centre

    def with_values(self, values: Floats) -> Estimate:
        return replace(self, point=replace(self.point, centre=values))

    def combine(self, matrix: Floats) -> Estimate:
        """Take linear combinations of the values, one for each row of `matrix`."""
        known = np.nan_to_num(matrix)
        point, influence = self.point.combine(matrix), (known @ self.influence.T).T
        return Estimate(point, influence, known @ self.shift, self.residuals)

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
        influence, shift = self.influence + other.influence, self.shift + other.shift
        return Estimate(point, influence, shift, np.sum(left, axis=0) if left else None)

    def __sub__(self, other: Estimate) -> Estimate:
        left = None if other.residuals is None else -other.residuals
        point = replace(other.point, centre=-other.values)
        return self + Estimate(point, -other.influence, -other.shift, left)

    def band(self, clusters: np.ndarray | None) -> Band:
        """Sum the influence within clusters, and square it (Liang and Zeger 1986).

        Where a few rows or clusters hold most of it, the variance is itself uncertain. The degrees
        of freedom are then few (Satterthwaite 1946); they are those of a typical step.

        The mean squared distance to the two fits adds to the variance (after Buckland, Burnham and
        Augustin 1997). The interval thus spans both, and as much on the far side, which is where
        the better fit's own remaining bias leaves the truth.
        """
        sums = sum_within(self.influence, clusters)
        count, covariance = len(sums), sums.T @ sums
        at = np.unique(np.linspace(1, sums.shape[1] - 1, 9).astype(int))
        steps = sums.T[at].T - sums.T[at - 1].T if sums.shape[1] > 1 else sums
        shares = (squares := steps**2)[:, (totals := squares.sum(axis=0)) > 0] / totals[totals > 0]
        spread = np.median(np.sum(shares**2, axis=0)) - 1 / count if shares.size else 0.0
        freedom = max(min(2 / max(spread, 1e-9), count - 1, self.point.freedom), 1)
        covariance = covariance * count / max(count - 1, 1) + self.point.covariance
        covariance += np.outer(self.shift, self.shift) / 2
        return replace(self.point, covariance=covariance, freedom=freedom)
