"""The default regression, cross-fitted (Chernozhukov and others 2018).

The smooth fit is a ridge regression on lines, cosine series and products. Where a cheap test finds
more, the tree fit adds the rules of small trees, and then boosted trees if they help on held-out
rows. Which terms enter is decided on all the rows, by strict tests; their coefficients are
cross-fitted.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from causalviz.data.encoding import Floats
from causalviz.data.sample import Sample
from causalviz.nuisance.basis import Expansion
from causalviz.nuisance.boosting import boost
from causalviz.nuisance.design import Design
from causalviz.nuisance.fit import Fit
from causalviz.nuisance.ridge import ridge
from causalviz.nuisance.search import Pairs, Products, Search, Terms
from causalviz.thresholds import CHECK_ROWS, FEWEST_ROWS, GATE_ROWS, REMEMBERED_CELLS

Fitted = tuple[Fit, Pairs | None]


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_thread() -> Any:
    """Limit native thread pools within a block: on fits this small, threads only wait."""
    return _thread_pools().limit(limits=1)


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
        key = self.rows.parts, hash(target.tobytes()), hash(self._among.tobytes()), trees
        fit, pairs = self._recall(key, partial(self._fit, target, trees))
        if modifier is None or pairs is None:
            return fit
        line = self.rows.owners == [part.column.name for part in fit.parts].index(modifier)
        if not len(weak := pairs.weak(line)):
            return fit
        return self._recall((*key, modifier), partial(self._fit, target, trees, weak))[0]

    def _recall(self, key: Any, work: Callable[[], Fitted]) -> Fitted:
        recent = self.sample.cache.setdefault("fits", {})
        found = recent[key] = recent.pop(key, None) or work()
        if len(recent) * len(self.sample) > REMEMBERED_CELLS:
            del recent[next(iter(recent))]
        return found

    def _fit(
        self, raw: Floats, trees: bool, first: Products | None = None, search: bool = True
    ) -> Fitted:
        [target], [[mean]], [[scale]] = self._standardised(raw[None])
        growing, pairs, rows = _Growing(self, target), None, self._among.sum()
        growing.add(first, together=True)
        if (
            search
            and scale
            and self.rows.owners.size
            and rows >= FEWEST_ROWS
            and not growing.is_exact
        ):
            pairs = growing.add_products(first)
        smooth = growing.coefficients
        trees = trees and pairs is not None and not growing.is_exact
        if trees := trees and (rows < GATE_ROWS or growing.needs_trees):
            growing.add_rules()
        full, count = growing.coefficients, len(self.design.groups)
        fits = [full] if full is smooth else [smooth, full]
        additive = self.design.held_out(np.stack([own[:, :count] for own in fits], axis=1))[[0, -1]]
        layout = self.rows.parts, self.sample.folds, self.design.owners
        fit = Fit(*layout, mean, scale, smooth, full, additive, growing.terms)
        if not trees or growing.is_exact:
            return fit, pairs
        fitted, has_rules = (fit.held_out[1] - mean) / scale, full is not smooth
        boosters = boost(self.sample, self._among, self.rows, fitted, target, has_rules)
        return replace(fit, boosters=boosters) if boosters else fit, pairs


class _Growing:
    """A ridge fit of one standardised target, to which terms are added."""

    def __init__(self, learner: Learner, target: Floats) -> None:
        self._learner, self._target, self.terms = learner, target, list[Terms]()
        self._design, self._products = learner.design, Products(np.empty((0, 3), int))
        self._moments: Floats | None = None
        self._interacts = False
        self._fit()

    def add_products(self, had: Products | None) -> Pairs:
        """Add the clear products, and the weak ones if together they are clear.

        Many rows show all of a product's likenesses too. There the best few go first, and the rest
        follow only if those leave a product behind. Products are seldom all of an interaction, so
        that calls for trees, as does any product on fewer rows.
        """
        search, few = self.search, int(np.count_nonzero(self._design.weights)) <= CHECK_ROWS
        self._add_new(found := search.products(many=few))
        self._interacts = len(found) > 0
        if self._interacts and not few and not self.is_exact:
            self._interacts = len(self.search.products(many=False)) > 0
            if self._interacts:
                self._add_new(search.products(many=True))
            else:
                search = self.search
        pairs = search.pairs(self._products, had)
        self.add(weak := pairs.weak(None), together=True)
        return pairs.without(weak)

    def _add_new(self, found: Products) -> None:
        had = self._products.places
        self.add(
            new := Products(found.places[~(found.places[:, None] == had).all(axis=2).any(axis=1)])
        )
        self._products = Products(np.vstack([had, new.places]))

    @property
    def needs_trees(self) -> bool:
        return self._interacts or self.search.needs_trees(self._target - self.left)

    def add_rules(self) -> None:
        """Take rules from the target itself and, twice, from what is left of it."""
        rules = [self.search.rules(own, self._products) for own in (self.left, self._target)]
        self.add(*rules)
        if any(map(len, rules)) and not self.is_exact:
            self.add(self.search.rules(self.left, self._products))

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
    def is_exact(self) -> bool:
        return bool(self.left.std() < 1e-3)
