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
from causalviz.nuisance.design import Design
from causalviz.nuisance.ridge import ridge
from causalviz.nuisance.search import Pairs, Products, Rules, Search
from causalviz.thresholds import BOOSTING, FEWEST_ROWS, GATE_ROWS, REMEMBERED_CELLS, TRAINING_ROWS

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

    def at(self, name: str, value: float) -> Floats:
        """Predict every row, held out, with one column set to a value."""
        place = [part.column.name for part in self.parts].index(name)
        old, count = self.parts[place], len(self.folds)
        new = old.column.expand(np.array([value]))
        change = self._terms(new) - self._terms(old)
        additive = self.additive + self._sum(
            np.flatnonzero(self.owners == place), change, self.folds
        )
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
            sums[fit] = own_fold(own[:, places[had]] @ terms[: had.sum()], folds)
        return sums

    def _finish(self, rows: Expansion, additive: Floats, folds: np.ndarray) -> Floats:
        predictions = additive.copy()
        if self.terms:
            terms = np.vstack([term(rows) for term in self.terms])
            predictions += self._sum(len(self.owners) + np.arange(len(terms)), terms, folds)
        inputs = _booster_inputs(rows, predictions[1]) if self.boosters else predictions
        for fold, booster in enumerate(self.boosters):
            if (held := folds % len(self.boosters) == fold).any():
                predictions[1, held] += booster.predict(inputs[held])
        return self.mean + self.scale * predictions


def own_fold(values: Floats, folds: np.ndarray) -> Floats:
    """Pick each row's value from its own fold, along the last two axes."""
    return values[..., folds, np.arange(len(folds))]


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
        fitted = own_fold(ridge(self.design, scaled, tuned=tuned)[1], self.sample.folds)
        return (means + scales * fitted).T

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
        design, terms = self.design, list[Terms]()
        if first is not None:
            design, terms = design.plus(first(self.rows), together=True), [first]
        [full], [fitted] = ridge(design, target[None])
        smooth, pairs, products = full, None, Products(np.empty((0, 3), int))
        few = self._among.sum() < GATE_ROWS
        searching = search and scale and self.rows.owners.size and self._among.sum() >= FEWEST_ROWS
        # Products, then rules from the target itself and, twice, from what is left of it.
        for stage in range(3 if trees else 1) if searching else ():
            if (left := (target - fitted[-1]) * self._among).std() < 1e-3:
                trees = False
                break
            finder = Search(self.sample, self.rows, design, left)
            if stage == 1 and not (
                trees := few or len(products) > 2 or finder.needs_trees(fitted[-1])
            ):
                break
            if stage:
                found: list[Terms] = [
                    finder.rules(own, products) for own in (left, target)[: 3 - stage]
                ]
            else:
                products = finder.products()
                pairs = finder.pairs(products, first)
                found = [products, pairs.weak(None)]
            for term in filter(len, found):
                design = design.plus(term(self.rows), together=not stage and term is not products)
                terms.append(term)
                pairs = pairs.without(term) if pairs and isinstance(term, Products) else pairs
            if any(map(len, found)):
                [full], [fitted] = ridge(design, target[None])
                smooth = smooth if stage else full
            elif stage:
                break
        count, folds = len(self.design.groups), self.sample.folds
        additive = [own_fold(fitted, folds)] * 2
        if terms:
            additive = [
                own_fold(self.design.fitted(own[:, :count]), folds) for own in (smooth, full)
            ]
        fit = Fit(
            self.rows.parts,
            folds,
            design.owners,
            mean,
            scale,
            smooth,
            full,
            np.array(additive),
            terms,
        )
        if searching and trees:
            fit = replace(fit, boosters=self._boost(own_fold(fitted, folds), target))
        return fit, pairs

    def _boost(self, fitted: Floats, target: Floats) -> list[HistGradientBoostingRegressor]:
        """Boost on the residuals for each fold, and give up once the held-out rows gain nothing."""
        train = self.sample.draw(TRAINING_ROWS, self._among)
        inputs, left = _booster_inputs(self.rows, fitted)[train], (target - fitted)[train]
        boosters, gain, folds, weights = (
            [],
            0.0,
            self.sample.folds[train],
            self.sample.weights[train],
        )
        for fold in range(self.sample.folds.max() + 1):
            if (held := folds == fold).all() or not held.any():
                return []
            booster = HistGradientBoostingRegressor(
                **BOOSTING, early_stopping=True, tol=1e-3 * left.var(), random_state=0
            )
            own = weights[~held] if np.ptp(weights) else None
            booster.fit(inputs[~held], left[~held], own, X_val=inputs[held], y_val=left[held])
            gain += booster.validation_score_[-1] - booster.validation_score_[0]
            if gain <= 0:
                return []
            boosters.append(booster)
        return boosters


def _booster_inputs(rows: Expansion, fitted: Floats) -> Floats:
    """Add the fit so far, so that one split can bend a sum of columns."""
    return np.vstack([rows.stacked("bins"), np.round(125 * np.tanh(fitted / 2))]).T
