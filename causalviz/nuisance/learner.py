"""The default regression, cross-fitted (Chernozhukov and others 2018).

The smooth fit is a ridge regression on lines, cosine series and products. Where a cheap test finds
more, the tree fit adds the rules of small trees, and then boosted trees if they help on held-out
rows. Which terms enter is decided on all the rows, by strict tests; their coefficients are
cross-fitted.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from threadpoolctl import ThreadpoolController

from causalviz.data.encoding import Encoded, Floats
from causalviz.data.sample import Sample
from causalviz.nuisance.basis import Expansion, Part
from causalviz.nuisance.boosting import boost, booster_inputs
from causalviz.nuisance.design import Design
from causalviz.nuisance.ridge import ridge
from causalviz.nuisance.search import Pairs, Products, Rules, Search
from causalviz.thresholds import FEWEST_ROWS, GATE_ROWS, REMEMBERED_CELLS, TRAINING_ROWS

Terms = Products | Rules


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_thread() -> Any:
    """Limit native thread pools within a block: on fits this small, threads only wait."""
    return _thread_pools().limit(limits=1)


@dataclass(frozen=True, eq=False)
class Fit:
    """One target's regression, for each fold and last for new rows.

    Attributes
    ----------
    smooth, full : array
        Coefficients, as folds by terms: the additive ones, and then those of `terms`.
    additive : array
        What the additive terms give each of the sample's rows, held out, in either fit.
    """

    parts: tuple[Part, ...]
    folds: np.ndarray
    owners: np.ndarray
    mean: float
    scale: float
    smooth: Floats
    full: Floats
    additive: Floats
    terms: Sequence[Terms] = ()
    boosters: Sequence[HistGradientBoostingRegressor] = ()

    @property
    def rows(self) -> Expansion:
        return Expansion(self.parts, len(self.folds))

    @cached_property
    def held_out(self) -> Floats:
        """Give two rows: the smooth fit's predictions, and the tree fit's."""
        return self._finish(self.rows, self.additive, self.folds)

    @cached_property
    def _without(self) -> dict[str, Floats]:
        """The additive fit less the column that was last set."""
        return {}

    def at(self, name: str, value: float) -> Floats:
        """Predict every row, held out, with one column set to a value."""
        place = [part.column.name for part in self.parts].index(name)
        old, count, places = (
            self.parts[place],
            len(self.folds),
            np.flatnonzero(self.owners == place),
        )
        if name not in self._without:
            self._without.clear()
            self._without[name] = self.additive - self._sum(places, self._terms(old), self.folds)
        new = old.column.expand(np.array([value]))
        by_fold = [own[:, places] @ self._terms(new)[:, 0] for own in (self.smooth, self.full)]
        additive = self._without[name] + np.take(by_fold, self.folds, axis=1)
        spread = Part(
            old.column,
            new.lines.repeat(count, axis=1),
            None if new.place is None else new.place.repeat(count),
        )
        parts = (*self.parts[:place], spread, *self.parts[place + 1 :])
        return self._finish(Expansion(parts, count), additive, self.folds)

    def predict(self, columns: Encoded) -> Floats:
        """Predict new rows by the tree fit."""
        predictions = np.empty(len(columns))
        for start in range(0, len(columns), TRAINING_ROWS):
            rows = self.rows.anew(columns.rows(block := slice(start, start + TRAINING_ROWS)))
            terms, folds = (
                np.vstack([np.ones(rows.count), *map(self._terms, rows.parts)]),
                np.full(rows.count, -1),
            )
            predictions[block] = self._finish(
                rows, self._sum(np.arange(len(terms)), terms, folds), folds
            )[1]
        return predictions

    def _terms(self, part: Part) -> Floats:
        return np.vstack([part.lines, *part.curves(self.rows.waves)])

    def _sum(self, places: np.ndarray, terms: Floats, folds: np.ndarray) -> Floats:
        """Weigh some terms by each row's own fold's coefficients. The smooth fit has no rules."""
        sums = np.empty((2, len(folds)))
        for fit, own in enumerate((self.smooth, self.full)):
            had = places < own.shape[1]
            by_fold = own[:, places[had]] @ terms[: had.sum()]
            sums[fit] = by_fold.take(folds * len(folds) + np.arange(len(folds)))
        return sums

    def _finish(self, rows: Expansion, additive: Floats, folds: np.ndarray) -> Floats:
        predictions = additive.copy()
        if self.terms:
            terms = np.vstack([term(rows) for term in self.terms])
            predictions += self._sum(len(self.owners) + np.arange(len(terms)), terms, folds)
        inputs = booster_inputs(rows, predictions[1]) if self.boosters else predictions
        for fold, booster in enumerate(self.boosters):
            if (held := folds % len(self.boosters) == fold).any():
                predictions[1, held] += booster.predict(inputs[held])
        return self.mean + self.scale * predictions


class Learner:
    """Fits targets on some columns of a sample, using the rows flagged in `among`.

    The order of the columns has no say, so questions with the same ones share their fits.
    """

    def __init__(
        self,
        sample: Sample,
        names: Sequence[str],
        among: np.ndarray | None = None,
        *,
        as_levels: str | None = None,
    ) -> None:
        self.sample, self._among = sample, np.ones(len(sample), bool) if among is None else among
        self.rows = Expansion.of(sample, sorted(names, key=sample.columns.names.index), as_levels)

    @cached_property
    def design(self) -> Design:
        return Design.of(self.sample, self.rows, self._among)

    def quick(self, targets: Floats, *, tuned: bool = True) -> Floats:
        """Predict each column of `targets`, held out, by the additive terms alone."""
        scaled, means, scales = self._standardised(targets.T)
        coefficients = ridge(self.design, scaled, self.design.moments(scaled), tuned=tuned)
        return (means + scales * self.design.held_out(coefficients)).T

    def _standardised(self, targets: Floats) -> tuple[Floats, Floats, Floats]:
        seen = targets if self._among.all() else targets[:, self._among]
        means, scales = seen.mean(axis=1, keepdims=True), seen.std(axis=1, keepdims=True)
        return (
            np.where(self._among, targets - means, 0) / np.where(scales > 0, scales, 1),
            means,
            scales,
        )

    def fit(
        self,
        target: Floats,
        *,
        search: bool = True,
        trees: bool = True,
        modifier: str | None = None,
    ) -> Fit:
        """Fit one target. Weak products of the `modifier` with the rest are tried on their own."""
        if not search:
            return self._fit(target, False, search=False)[0]
        recent = self.sample.cache.setdefault("fits", {})
        key = self.rows.parts, hash(target.tobytes()), hash(self._among.tobytes()), trees
        fit, pairs = recent[key] = recent.pop(key, None) or self._fit(target, trees)
        if len(recent) * len(target) > REMEMBERED_CELLS:
            del recent[next(iter(recent))]
        if modifier is None or pairs is None:
            return fit
        line = self.rows.owners == [part.column.name for part in fit.parts].index(modifier)
        return self._fit(target, trees, weak)[0] if len(weak := pairs.weak(line)) else fit

    def _fit(
        self, raw: Floats, trees: bool, first: Products | None = None, search: bool = True
    ) -> tuple[Fit, Pairs | None]:
        [target], [[mean]], [[scale]] = self._standardised(raw[None])
        growing, pairs = _Growing(self, target), None
        growing.add(first, together=True)
        searching = search and scale and self.rows.owners.size and self._among.sum() >= FEWEST_ROWS
        trees = trees and bool(searching)
        products = Products(np.empty((0, 3), int))
        if searching and not growing.is_exact:
            # The plainest products first, so that the rest are sought in what those leave.
            for many in (False, True):
                finder = growing.search
                growing.add(found := finder.products(many=many))
                products = Products(np.vstack([products.places, found.places]))
                if not len(found) or growing.is_exact:
                    break
            pairs = finder.pairs(products, first)
            growing.add(weak := pairs.weak(None), together=True)
            pairs = pairs.without(weak)
        smooth, few = growing.coefficients, self._among.sum() < GATE_ROWS
        trees = trees and not growing.is_exact
        trees = trees and (few or len(products) > 2 or growing.search.needs_trees(growing.fitted))
        if trees:  # Rules from the target itself and, twice, from what is left of it.
            rules = [growing.search.rules(own, products) for own in (growing.left, target)]
            growing.add(*rules)
            if any(map(len, rules)) and not growing.is_exact:
                growing.add(growing.search.rules(growing.left, products))
        full, count = growing.coefficients, len(self.design.groups)
        fits = [full] if full is smooth else [smooth, full]
        additive = self.design.held_out(np.stack([own[:, :count] for own in fits], axis=1))
        fit = Fit(
            self.rows.parts,
            self.sample.folds,
            self.design.owners,
            mean,
            scale,
            smooth,
            full,
            additive[[0, -1]],
            growing.terms,
        )
        if trees and not growing.is_exact:
            fit = replace(
                fit,
                boosters=boost(
                    self.sample, self._among, self.rows, (fit.held_out[1] - mean) / scale, target
                ),
            )
        return fit, pairs


class _Growing:
    """A ridge fit of one standardised target, to which terms are added."""

    def __init__(self, learner: Learner, target: Floats) -> None:
        self._learner, self._target, self.terms = learner, target, list[Terms]()
        self._design = learner.design
        self._moments: Floats | None = None
        self._fit()

    def add(self, *found: Terms | None, together: bool = False) -> None:
        if terms := list(filter(None, found)):
            values = np.vstack([term(self._learner.rows) for term in terms], dtype=float)
            self._design = self._design.plus(values, together=together)
            self.terms += terms
            self._fit()

    def _fit(self) -> None:
        self._moments = self._design.moments(self._target[None], self._moments)
        self.coefficients = ridge(self._design, self._target[None], self._moments)[:, 0]
        vars(self).pop("search", None)

    @cached_property
    def search(self) -> Search:
        """Looks in what the fit on all the rows leaves."""
        design, learner = self._design, self._learner
        live = (self.coefficients[-1] != 0) | (design.groups < 2)
        fitted = self.coefficients[-1, live].astype(np.float32) @ (rough := design.rough(live))
        left = (self._target - fitted) * (design.weights > 0)
        return Search(
            learner.rows, design.weights, left, learner.sample, rough, design.gram[live][:, live]
        )

    @property
    def left(self) -> Floats:
        return self.search.residuals

    @property
    def fitted(self) -> Floats:
        return self._target - self.left

    @property
    def is_exact(self) -> bool:
        return bool(self.left.std() < 1e-3)
