"""Tests of conditional independence between columns of any type.

Both columns are regressed on the given ones out of sample, and what is left of each is
correlated: the generalised covariance measure of Shah and Peters (2020). A smooth regression
screens every pair; a pair that it suspects is tried again with the tree fit.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from scipy.special import chdtrc

from causalviz.data.encoding import Floats, middle_ranks, normal_scores, row_products, tail_limits
from causalviz.data.sample import Sample, sum_within
from causalviz.nuisance.basis import Expansion
from causalviz.nuisance.groups import Grouping, acting_as_labels, within
from causalviz.nuisance.learner import Learner
from causalviz.results.independence import PairTest
from causalviz.thresholds import (
    CHECK_ROWS,
    ENOUGH_EVENTS,
    FEWEST_ROWS,
    JITTER,
    MOST_BALANCE,
    MOST_LEVELS_TESTED,
)

Pair = tuple[str, str, Sequence[str]]
Form = Literal["level", "shape", "varying"]
FORMS: tuple[Form, ...] = ("level", "shape", "varying")


class IndependenceTester:
    """Tests pairs on one sample of rows, and shares the regressions between them."""

    def __init__(self, sample: Sample) -> None:
        self.sample, columns = sample, sample.columns
        self._incomplete = {name for name in columns.names if np.isnan(columns[name]).any()}
        self._rarer_share = {n: _rarer_share(columns[n], sample.weights) for n in columns.names}
        self._tests: dict[tuple[object, ...], PairTest] = {}
        self._residuals: dict[tuple[tuple[str, ...], frozenset[str], int], _Residuals] = {}

    def test_all(
        self, pairs: Sequence[Pair], *, enough: int | None = None, balance: bool = True
    ) -> list[PairTest]:
        """Test the pairs together, the most suspect first, until `enough` are contradicted.

        With `balance`, a rare yes/no column counts as if its two values were equally common,
        since a rare treatment can be badly confounded at a small correlation.
        """
        screened = [self._screen(pair, len(pairs), balance) for pair in pairs]
        screened.sort(key=lambda t: (t[0].status != "contradicted", -t[0].strength))
        tests: list[PairTest] = []
        contradicted = 0
        for test, form in screened:
            if test.status == "contradicted" and test.given:
                test = self._test(test, form, len(pairs), balance, trees=True)
            tests.append(test)
            contradicted += test.status == "contradicted"
            if contradicted == enough:
                break
        return tests

    def _screen(self, pair: Pair, count: int, balance: bool) -> tuple[PairTest, Form]:
        a, b, given = pair
        blank = PairTest(a, b, tuple(given), 0.0, 1.0, 0)
        tests = [(self._test(blank, form, count, balance, trees=False), form) for form in FORMS]
        contradicted = [found for found in tests if found[0].status == "contradicted"]
        return max(contradicted, key=lambda found: found[0].strength) if contradicted else tests[0]

    def _test(
        self, pair: PairTest, form: Form, count: int, balance: bool, *, trees: bool
    ) -> PairTest:
        if (key := (pair.a, pair.b, pair.given, form, balance, trees)) not in self._tests:
            self._tests[key] = self._run(pair, form, balance, trees)
        found = self._tests[key]
        return replace(found, p_value=min(found.p_value * count * len(FORMS), 1.0))

    def _run(self, pair: PairTest, form: Form, balance: bool, trees: bool) -> PairTest:
        left = self._left_by(pair)
        if len(left.weights) < FEWEST_ROWS:
            return replace(pair, n_rows=len(left.weights))
        a, b = (left.of(name, shape=form == "shape", trees=trees) for name in (pair.a, pair.b))
        if trees and a.size and b.size:
            labels = acting_as_labels(left.sample, pair.given, a, b, len(pair.given))
            groupings = [Grouping(left.sample.columns[name]) for name in labels]
            a, b = (_whiten(within(own, groupings, left.weights), left.weights) for own in (a, b))
        if form == "varying":
            a = _whiten(row_products(a[:, :3], left.modifiers), left.weights)
        strength, p_value = _association(a, b, left.sample)
        if balance:
            shares = np.array([self._rarer_share[pair.a], self._rarer_share[pair.b]])
            strength *= min(float(np.prod(0.5 / np.sqrt(shares * (1 - shares)))), MOST_BALANCE)
        return replace(pair, strength=min(strength, 1.0), p_value=p_value, n_rows=len(a))

    def _left_by(self, pair: PairTest) -> _Residuals:
        # A regression cannot hold a missing value fixed, so only complete rows can testify.
        needed = frozenset(self._incomplete & {pair.a, pair.b, *pair.given})
        rarest = min(self._rarer_share[pair.a], self._rarer_share[pair.b])
        enough = (n for n in (CHECK_ROWS, 5 * CHECK_ROWS) if n * rarest >= ENOUGH_EVENTS)
        key = (tuple(sorted(pair.given)), needed, next(enough, len(self.sample)))
        if key not in self._residuals:
            self._residuals[key] = _Residuals(self.sample.some(key[2], needed), key[0])
        return self._residuals[key]


class _Residuals:
    """What is left of any column once one set of columns is regressed out."""

    def __init__(self, sample: Sample, given: Sequence[str]) -> None:
        self.sample = sample
        self.columns, self.weights = self.sample.columns, self.sample.weights
        self.given = given
        self._known: dict[tuple[str, bool, bool], Floats] = {}

    @cached_property
    def modifiers(self) -> Floats:
        """Terms in the given columns, along which a dependence might change sign."""
        terms = [self._terms(name, normal_scores)[:, :3] for name in self.given]
        stacked = np.concatenate([np.empty((len(self.sample), 0)), *terms], axis=1)[:, :12]
        return stacked - np.average(stacked, axis=0, weights=self.weights)

    def of(self, name: str, *, shape: bool, trees: bool) -> Floats:
        """Return uncorrelated residuals: of the column, or of waves in its residual's rank."""
        key = (name, shape, trees)
        if key not in self._known:
            if not shape:
                left = self._regress_out(self._terms(name, _fence), name, trees)
                left = _fence(left, reach=0) if self._is_numeric(name) else left
            else:
                left = self.of(name, shape=False, trees=trees)
                if left.shape[1] == 1 and self._is_numeric(name):
                    rank = middle_ranks(left[:, 0])
                    left = self._regress_out(
                        chebvander(np.cos(np.pi * rank), 5)[:, 1:].astype(float, copy=False),
                        name,
                        trees,
                    )
            self._known[key] = _whiten(left, self.weights)
        return self._known[key]

    def _is_numeric(self, name: str) -> bool:
        return Expansion.of(self.sample, [name]).parts[0].place is not None

    @cached_property
    def _learner(self) -> Learner:
        return Learner(self.sample, self.given)

    @cached_property
    def _lines(self) -> Floats:
        """Orthonormal columns that span the lines."""
        lines = Expansion.of(self.sample, self.given).lines
        return _whiten(lines, np.ones(len(lines))) / np.sqrt(len(lines))

    def _terms(self, name: str, tame: Callable[[Floats], Floats]) -> Floats:
        column = self.columns[name]
        if not self.columns.is_categorical(name):
            return self.sample.recall((tame, name), lambda: tame(column)[:, None])
        return 1.0 * (column[:, None] == np.unique(column)[:-1][:MOST_LEVELS_TESTED])

    def _regress_out(self, targets: Floats, name: str, trees: bool) -> Floats:
        if not self.given or not targets.size:
            return targets
        learner, lines = self._learner, self._lines
        if trees and targets.shape[1] <= 8:
            left = targets - np.transpose([learner.fit(own).held_out[1] for own in targets.T])
        else:
            left = targets - learner.quick(targets, tuned=trees)
        seed = self.sample.seed, self.columns.names.index(name), targets.shape[1]
        noise = self.sample.recall(
            ("noise", seed), lambda: np.random.default_rng(seed).normal(size=targets.shape)
        )
        whole = np.ascontiguousarray(targets.T).var(axis=1)
        bent = (whole - np.sum((lines.T @ targets) ** 2, axis=0) / len(targets)).clip(0)
        return left + (JITTER * np.sqrt(bent) + 1e-4 * np.sqrt(whole)) * noise


def _rarer_share(column: Floats, weights: Floats) -> float:
    """Give the share of a yes/no column's rarer value, and one half for any other column."""
    known = ~np.isnan(column)
    if len(values := np.unique(column[known])) != 2:
        return 0.5
    share = float(np.average(column[known] == values[0], weights=weights[known]))
    return max(min(share, 1 - share), 1e-12)


def _fence(column: Floats, reach: float = 1.0) -> Floats:
    """Pull in what lies `reach` ranges beyond the central 99%, unless that is all there is."""
    low, high = tail_limits(column.ravel())
    margin = reach * (high - low)
    return np.clip(column, low - margin, high + margin) if low < high else column


def _whiten(block: Floats, weights: Floats) -> Floats:
    """Rotate and scale columns to mean 0, variance 1 and no correlation; drop the empty ones."""
    block = block - block[:1]  # A constant column is then exactly zero.
    block -= weights @ block / weights.sum()
    variances, axes = np.linalg.eigh((block.T * weights) @ block / weights.sum())
    kept = np.flatnonzero(variances > 1e-9 * variances.max(initial=0))[::-1]
    return block @ (axes[:, kept] / np.sqrt(variances[kept]))


def _association(a: Floats, b: Floats, sample: Sample) -> tuple[float, float]:
    """Return the root sum of squared correlations, less what chance adds, and its p-value."""
    if not a.size or not b.size:
        return 0.0, 1.0
    shares = sample.weights / sample.weights.sum()
    correlations = (a.T * shares) @ b
    if sample.clusters is None:
        variances = (a.T * shares) ** 2 @ b**2
    else:
        sums = (sum_within((own * shares)[:, None] * b, sample.clusters) for own in a.T)
        variances = np.array([np.sum(part**2, axis=0) for part in sums])
    # Rare events that never coincide understate their own variance, hence the lower bound.
    variances = np.maximum(variances, shares @ shares)
    strength = np.sqrt(max(np.sum(correlations**2 - variances), 0.0))
    return float(strength), float(chdtrc(correlations.size, np.sum(correlations**2 / variances)))
