"""Find the terms that an additive fit lacks: products of columns, and rules from small trees."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from causalviz.data.encoding import Floats
from causalviz.data.sample import Sample, sum_within
from causalviz.nuisance.basis import Expansion
from causalviz.nuisance.design import product
from causalviz.nuisance.ridge import solver
from causalviz.nuisance.screening import Screen, among_many
from causalviz.nuisance.tree import BINS, Split, grow, passing
from causalviz.thresholds import CHECK_ROWS, GATE_ROWS, PRODUCT_SCORE, RULE_SCORE, TREE_SCORE


@dataclass(frozen=True, eq=False)
class Products:
    """Products of three factors, of which the constant may be one."""

    places: np.ndarray

    def __len__(self) -> int:
        return len(self.places)

    def __call__(self, rows: Expansion) -> Floats:
        factors, (a, b, c) = rows.factors, self.places.T
        return factors[a] * factors[b] * factors[c]


@dataclass(frozen=True, eq=False)
class Pairs:
    """The z-score of each product of two lines; NaN for one that is in the fit."""

    scores: Floats
    owners: np.ndarray
    rows: int

    def without(self, products: Products) -> Pairs:
        scores, (_, a, b) = self.scores.copy(), products.places[products.places[:, 0] == 0].T - 1
        scores[a[a >= 0], b[a >= 0]] = scores[b[a >= 0], a[a >= 0]] = np.nan
        return replace(self, scores=scores)

    def weak(self, line: np.ndarray | None) -> Products:
        """Give all, or those of the lines flagged, if together they are beyond chance."""
        wanted = self.owners[:, None] < self.owners if line is None else line[:, None] > line
        a, b = np.nonzero(wanted & ~np.isnan(self.scores))
        enough = np.sum(self.scores[a, b] ** 2) > len(a) + 2 * np.sqrt(2 * len(a))
        enough |= self.rows < GATE_ROWS
        places = np.column_stack([0 * a, np.minimum(a, b) + 1, np.maximum(a, b) + 1])
        return Products(places if enough and len(a) <= min(120, self.rows // 4) else places[:0])


@dataclass(frozen=True, eq=False)
class Rules:
    """Whether a row passes through some nodes of a tree (Friedman and Popescu 2008).

    The tree may split on the columns, and on `products` of them.
    """

    products: Products
    splits: list[Split]
    nodes: np.ndarray

    def __len__(self) -> int:
        return len(self.nodes)

    def __call__(self, rows: Expansion) -> Floats:
        return np.float32(2) * passing(self.splits, _tree_inputs(rows, self.products))[self.nodes]


Terms = Products | Rules


def _tree_inputs(rows: Expansion, products: Products) -> np.ndarray:
    values = products(rows)
    bins = np.round(BINS // 2 * (1 + values / (1 + np.abs(values))))
    return np.vstack([rows.stacked("bins"), bins.astype(np.uint8)])


@dataclass(frozen=True, eq=False)
class Search(Screen):
    """Picks terms that a fit lacks. `rough` holds those that it has, and `gram` their products."""

    sample: Sample
    rough: np.ndarray
    gram: Floats

    def products(self, *, many: bool) -> Products:
        """Screen all pairs, and triples that hold two of the leading columns (Friedman 1991).

        The best few are tested; and if `many` are wanted and the screen shows more, then those too.
        """
        order = np.argsort(-self.pair_scores.max(axis=1)[1:], kind="stable") + 1
        triples = self.scores(self.rows.factors[order], min(12, len(order)))
        pairs = np.triu(self.pair_scores)
        pairs[0, 0] = 0
        scores = np.append(pairs[pairs > 0], triples[triples > 0])
        places = np.vstack([np.argwhere(pairs[None] > 0), order[np.argwhere(triples > 0)]])
        best, least = np.argsort(-scores)[:60], among_many(PRODUCT_SCORE, len(scores))
        # The fit explains part of a product of related columns, which hides it from the screen.
        for count in (4, 60)[: 1 + many]:
            tried = Products(np.unique(np.sort(places[best[:count]]), axis=0))
            if not len(found := tried.places[self._clear(tried(self.rows), least)]):
                break
            if scores[best[count:]].max(initial=0) < least:
                break
        return Products(found)

    def pairs(self, *had: Products | None) -> Pairs:
        """Score the products of two columns, but for those that the fit has."""
        pairs = Pairs(
            self.pair_scores[1:, 1:], self.rows.owners, int(np.count_nonzero(self.weights))
        )
        return reduce(Pairs.without, filter(None, had), pairs)

    def rules(self, target: Floats, products: Products) -> Rules:
        """Grow a small tree on `target`, and keep the nodes that the fit has missed."""
        drawn, bins = (
            self.sample.draw(CHECK_ROWS, self.weights > 0),
            _tree_inputs(self.rows, products),
        )
        splits = grow(bins.take(drawn, axis=1), target[drawn], self.weights[drawn], 10, 10)
        clear = self._clear(passing(splits, bins)[1:].astype(np.float32), RULE_SCORE)
        return Rules(products, splits, clear + 1)

    def _clear(self, terms: np.ndarray, least: float) -> np.ndarray:
        """Pick terms by a score test that neither heavy tails nor clusters can inflate."""
        weights = self.weights.astype(np.float32)
        slopes = self._solve(product(terms * weights, self.rough.T).T).T.astype(np.float32)
        terms = terms - product(slopes, self.rough)
        sums = sum_within((terms * self.pull).T, self.sample.clusters)
        scores = np.abs(sums.sum(axis=0)) / np.sqrt(np.einsum("ij,ij->j", sums, sums) + 1e-30)
        # Rounded, so that the last digits do not choose between terms that are the same.
        best = np.argsort(-scores.round(3), kind="stable")[:10]
        return best[scores[best] > least]

    def _least_corner(self, count: int) -> float:
        return among_many(TREE_SCORE, count)

    @cached_property
    def _solve(self) -> Callable[[Floats], Floats]:
        return solver(self.gram, 1.0)


def most_telling(
    sample: Sample, names: tuple[str, ...], drawn: np.ndarray, target: Floats
) -> list[str]:
    """Name the few columns that best account for `target` in a tree, the most telling first."""
    rows = Expansion.of(sample, names)
    if not (bins := rows.stacked("bins")[:, drawn]).size:
        return list(names)
    gains = np.zeros(len(names))
    for split in grow(bins.astype(np.uint8), target[drawn], np.ones(len(drawn)), 24, 5):
        gains[rows.owners[split.column]] += split.gain
    return [names[i] for i in np.argsort(-gains)[:4] if gains[i] >= gains.max() / 20]
