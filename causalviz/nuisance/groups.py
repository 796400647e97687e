"""Rows that share a value: whether they are alike, and how to compare within them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import gammaincc, ndtr

from causalviz.data.encoding import Floats, tail_limits
from causalviz.data.sample import Sample
from causalviz.nuisance.basis import levels_with_terms
from causalviz.thresholds import ALPHA, MOST_LEVELS, MOST_UNSUPPORTED


class Grouping:
    """The pairs of rows that share a label but not a cluster. A missing label is in no group."""

    def __init__(self, labels: np.ndarray, clusters: np.ndarray | None = None) -> None:
        self.codes = codes = pd.factorize(labels)[0]
        if codes.min(initial=0) < 0:
            self.codes = np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)
        self.sizes = np.bincount(self.codes)
        self._cells, self._group_of_cell = None, self.codes
        self.pairs_by_group = self.sizes * (self.sizes - 1.0)
        if clusters is not None:
            self._cells = pd.factorize(self.codes * (clusters.max() + 1) + clusters)[0]
            self._group_of_cell = np.empty(self._cells.max() + 1, int)
            self._group_of_cell[self._cells] = self.codes
            self.pairs_by_group = self._over_pairs(*[np.bincount(self._cells).astype(float)] * 2)
        self.pairs = self.pairs_by_group.sum()
        # As in an analysis of variance, a test weights each group by its rows and not its pairs.
        self._scale = (self.sizes > 1) / self.sizes

    def _over_pairs(self, a: Floats, b: Floats) -> np.ndarray:
        groups = self._group_of_cell
        return np.bincount(groups, a) * np.bincount(groups, b) - np.bincount(groups, a * b)

    def _by_cell(self, residuals: Floats) -> np.ndarray:
        residuals = residuals.clip(*tail_limits(residuals))
        residuals = (residuals - residuals.mean()) / (residuals.std() or 1.0)
        return residuals if self._cells is None else np.bincount(self._cells, residuals)

    def likeness(self, residuals: Floats) -> tuple[float, float]:
        """Give the intraclass correlation, and the p-value of its being zero."""
        if not self.pairs or not (cells := self._by_cell(residuals)).any():
            return 0.0, 1.0
        powers = cells, (squares := cells * cells), squares * squares
        first, second, fourth = (np.bincount(self._group_of_cell, own) for own in powers)
        products, mean = first**2 - second, second @ self._scale + 1e-12
        variance = 2 * (second**2 - fourth) @ self._scale**2 + 1e-12
        total = np.maximum(mean + products @ self._scale, 0)
        return products.sum() / self.pairs, gammaincc(mean**2 / variance, total * mean / variance)

    def confounding(self, a: Floats, b: Floats) -> float:
        """Give the p-value of no tie between a row's `a` and its companions' `b` (Mundlak 1978)."""
        a, b = self._by_cell(a), self._by_cell(b)
        variance = (self._over_pairs(a**2, b**2) + self._over_pairs(a * b, a * b)) @ self._scale**2
        return 2 * ndtr(-abs(self._over_pairs(a, b) @ self._scale) / np.sqrt(variance + 1e-12))

    def tie(self, a: Floats, b: Floats) -> float:
        """Give the correlation between a row's `a` and its companions' `b`."""
        return self._over_pairs(self._by_cell(a), self._by_cell(b)).sum() / (self.pairs or 1)

    def means(self, values: Floats, weights: Floats) -> Floats:
        """Give each row its group's weighted mean."""
        totals = np.bincount(self.codes, weights).clip(1e-300)
        columns = [np.bincount(self.codes, weights * v) / totals for v in np.atleast_2d(values.T)]
        return np.transpose(columns)[self.codes].reshape(values.shape)


def grouping_by(sample: Sample, name: str) -> Grouping:
    return sample.recall(("grouping", name), partial(Grouping, sample.columns[name]))


def could_be_labels(sample: Sample, name: str) -> bool:
    """Tell whether a column is text, or has more than two values of which some recur."""
    shared = grouping_by(sample, name)
    return len(shared.sizes) > 2 and (bool(shared.pairs) or sample.columns.is_categorical(name))


def acting_as_labels(
    sample: Sample, names: Sequence[str], a: Floats, b: Floats | None, tests: int
) -> list[str]:
    """Name the columns whose exact values matter, as a postcode's do.

    No regression learns so many values. For text that is known beforehand. A number shows it in
    the residuals `a` and `b`: rows that share a value stay alike in both, or each is related to
    its companions' other, or the slope and the room to estimate it vary with the value.
    """
    found, alpha = [], ALPHA / tests
    for name in names:
        values = sample.columns[name]
        if sample.columns.is_categorical(name):
            learnt = np.isnan(values) | np.isin(values, levels_with_terms(values))
            if 1 - learnt.mean() > MOST_UNSUPPORTED:
                found.append(name)
                continue
        shared = grouping_by(sample, name)
        if len(shared.sizes) <= 2 or not shared.pairs:
            continue
        if (
            sample.clusters is not None
            and 2 * (apart := Grouping(values, sample.clusters)).pairs > shared.pairs
        ):
            shared = apart  # The rows of one cluster are alike in any case.
        if b is not None and _slopes_differ(shared, a[:, 0], b[:, 0], alpha):
            found.append(name)
            continue
        own = min(a.T, key=lambda column: shared.likeness(column)[1])
        if (p_value := shared.likeness(own)[1]) > 5 * ALPHA:
            continue
        alike = p_value < alpha and (b is None or min(shared.likeness(v)[1] for v in b.T) < alpha)
        # Few columns look like codes, so theirs is not one of many tests.
        codes = len(shared.sizes) > MOST_LEVELS and not np.any(values % 1 > 0)
        if alike or (
            b is not None and shared.confounding(own, b[:, 0]) < (ALPHA if codes else alpha)
        ):
            found.append(name)
    return found


def _slopes_differ(shared: Grouping, a: Floats, b: Floats, alpha: float) -> bool:
    """Tell whether both the spread of `a` and the slope of `b` on it go with the group."""
    return all(shared.likeness(values)[1] < alpha for values in (np.abs(a), a * b))


def fixes(labels: Floats, values: Floats) -> bool:
    """Tell whether rows that share a label nearly always share a value too, beyond chance."""
    codes = pd.factorize(values, use_na_sentinel=False)[0]
    differing = Grouping(labels, codes)
    several = differing.sizes[differing.sizes > 1]
    shares = differing.pairs_by_group[differing.sizes > 1] / (several * (several - 1))
    return len(several) > 0 and shares.mean() < 0.2 * (
        1 - np.sum((np.bincount(codes) / len(codes)) ** 2)
    )


def within(values: Floats, groupings: Sequence[Grouping], weights: Floats) -> Floats:
    """Take out a fixed effect for every group, by alternating projections (Gaure 2013)."""
    for _ in range((1 if len(groupings) < 2 else 50) * bool(values.size)):
        for grouping in groupings:
            values = values - grouping.means(values, weights)
    return values
