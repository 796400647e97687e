"""Find the terms that an additive fit lacks: products of columns, and rules from small trees."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from causalviz.data.encoding import Floats
from causalviz.data.sample import Sample, sum_within
from causalviz.nuisance.basis import Expansion, Part
from causalviz.nuisance.design import Design
from causalviz.thresholds import CHECK_ROWS, GATE_ROWS, PRODUCT_SCORE, RULE_SCORE, TREE_SCORE


@dataclass(frozen=True, eq=False)
class Products:
    """Products of three factors, of which the constant may be one."""

    places: np.ndarray

    def __len__(self) -> int:
        return len(self.places)

    def __call__(self, rows: Expansion) -> Floats:
        factors, (a, b, c) = rows.factors, self.places.T
        return (factors[a] * factors[b] * factors[c]).astype(float)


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
    tree: DecisionTreeRegressor
    nodes: np.ndarray

    def __len__(self) -> int:
        return len(self.nodes)

    def __call__(self, rows: Expansion) -> Floats:
        tree, inputs = self.tree.tree_, _tree_inputs(rows, self.products)
        passes = np.ones((tree.node_count, rows.count), bool)
        for node in np.flatnonzero(tree.children_left > 0):  # Parents come first.
            left = inputs[tree.feature[node]] <= tree.threshold[node]
            passes[tree.children_left[node]] = passes[node] & left
            passes[tree.children_right[node]] = passes[node] & ~left
        return 2.0 * passes[self.nodes]


def _tree_inputs(rows: Expansion, products: Products) -> np.ndarray:
    return np.vstack([rows.stacked("bins"), products(rows)], dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Search:
    """Scores candidate terms against the residuals of a fit on `design`."""

    sample: Sample
    rows: Expansion
    design: Design
    residuals: Floats

    @cached_property
    def _weights(self) -> Floats:
        return self.design.weights.sum(axis=0)

    @cached_property
    def _pull(self) -> Floats:
        return self._weights * self.residuals

    def _screen(self, parents: np.ndarray, factors: np.ndarray) -> Floats:
        """Give the z-score of each product, as if the fit explained none of it."""
        weighted = parents * self._pull.astype(np.float32)
        sums = weighted @ factors.T
        weighted *= weighted
        return np.abs(sums) / np.sqrt(weighted @ (factors * factors).T + 1e-30)

    @cached_property
    def pair_scores(self) -> Floats:
        return self._screen(self.rows.factors, self.rows.factors)

    def products(self, least: float = PRODUCT_SCORE) -> Products:
        """Screen all pairs, and triples that hold two of the leading columns (Friedman 1991)."""
        factors = self.rows.factors
        leading = np.argsort(-self.pair_scores.max(axis=1)[1:], kind="stable")[:12] + 1
        first, second = np.array([*combinations_with_replacement(leading, 2)]).T
        scores = np.vstack(
            [self.pair_scores[1:], self._screen(factors[first] * factors[second], factors)]
        )
        first = np.append(np.zeros(len(factors) - 1, int), first)
        second = np.append(np.arange(1, len(factors)), second)
        parent, third = np.unravel_index(np.argsort(-scores, axis=None)[:60], scores.shape)
        ranked = np.sort(np.column_stack([first[parent], second[parent], third]))
        # The fit explains part of a product of related columns, which hides it from the screen.
        for count in (4, 60):
            places = np.unique(ranked[:count], axis=0)
            if not len(found := places[self._clear(Products(places)(self.rows), least)]):
                break
            if scores[parent[count - 1 :], third[count - 1 :]].max(initial=0) < least:
                break
        return Products(found)

    def pairs(self, *had: Products | None) -> Pairs:
        """Score the products of two columns, but for those that the fit has."""
        pairs = Pairs(
            self.pair_scores[1:, 1:], self.rows.owners, int(np.count_nonzero(self._weights))
        )
        return reduce(Pairs.without, filter(None, had), pairs)

    def needs_trees(self, fitted: Floats | None = None) -> bool:
        """Look at the residuals, and again without their tails if those could drown the rest."""
        if self._has_steps(fitted):
            return True
        limit = 2.5 * np.median(np.abs(self.residuals[self._weights > 0]))
        tamed = self.residuals.clip(-limit, limit)
        if np.sum(tamed**2) > np.sum(self.residuals**2) / 2:
            return False
        return replace(
            self, residuals=tamed - self._weights @ tamed / self._weights.sum()
        )._has_steps(None)

    def _has_steps(self, fitted: Floats | None) -> bool:
        """Look for a step in a number or in the fit so far, or for a corner of two columns."""
        corners, waves = self.rows.stacked("corners"), self.rows.waves
        if self._screen(corners, corners).max(initial=0) > TREE_SCORE:
            return True
        pull, squares = self._pull, self._pull**2
        if fitted is not None and fitted.std() > 0:
            codes = (4 * (fitted - fitted.mean()) / fitted.std()).clip(-12, 12).astype(int) + 12
            scores = np.bincount(codes, pull) ** 2 / (np.bincount(codes, squares) + 1e-300)
            if scores.sum() > len(scores) + TREE_SCORE * np.sqrt(2 * len(scores)):
                return True
        for part in self.rows.parts:
            if part.place is not None:
                steps, codes = _steps(part, waves), part.bins[0].astype(np.intp)
                sums, spread = np.bincount(codes, pull, 251), np.bincount(codes, squares, 251)
                if (
                    (steps @ sums) ** 2 > TREE_SCORE**2 * (steps**2 @ spread + 1e-9 * spread.sum())
                ).any():
                    return True
        return False

    def rules(self, target: Floats, products: Products) -> Rules:
        """Grow a small tree on `target`, and keep the nodes that the fit has missed."""
        tree = DecisionTreeRegressor(max_leaf_nodes=10, min_samples_leaf=10, random_state=0)
        drawn = self.sample.draw(CHECK_ROWS, self._weights > 0)
        tree.fit(_tree_inputs(self.rows, products)[:, drawn].T, target[drawn], self._weights[drawn])
        nodes = np.arange(1, tree.tree_.node_count)
        clear = self._clear(Rules(products, tree, nodes)(self.rows), RULE_SCORE)
        return Rules(products, tree, nodes[clear])

    def _clear(self, terms: Floats, least: float) -> np.ndarray:
        """Pick terms by a score test that neither heavy tails nor clusters can inflate."""
        gram = self.design.gram
        slopes: Any = np.linalg.solve(
            gram + np.eye(len(gram)), self.design.times(terms * self._weights).T
        )
        sums = sum_within(
            ((terms - self.design.fitted(slopes.T)) * self._pull).T, self.sample.clusters
        )
        scores = np.abs(sums.sum(axis=0)) / np.sqrt(np.einsum("ij,ij->j", sums, sums) + 1e-300)
        best = np.argsort(-scores)[:10]
        return best[scores[best] > least]


def _steps(part: Part, waves: int) -> Floats:
    """Give, as cuts by bins, what a column's own smooth terms leave of a step at each cut."""
    if waves not in part.cache:
        assert part.place is not None
        codes = part.bins[0]
        counts = np.bincount(codes, minlength=251)
        line, place = (
            np.bincount(codes, v, 251) / counts.clip(1) for v in (part.lines[0], part.place)
        )
        terms = np.vstack([np.ones(251), line, *Part(part.column, line[None], place).curves(waves)])
        steps = np.tri(251)[counts > 0]
        slopes = np.linalg.lstsq((terms * counts) @ terms.T, (terms * counts) @ steps.T)[0]
        part.cache[waves] = (steps - slopes.T @ terms).astype(np.float32)
    return part.cache[waves]


def most_telling(
    sample: Sample, names: tuple[str, ...], drawn: np.ndarray, target: Floats
) -> list[str]:
    """Name the few columns that best account for `target` in a tree, the most telling first."""
    rows = Expansion.of(sample, names)
    if not (bins := rows.stacked("bins")[:, drawn].T).size:
        return list(names)
    tree = DecisionTreeRegressor(max_leaf_nodes=24, min_samples_leaf=5, random_state=0)
    gains = np.bincount(rows.owners, tree.fit(bins, target[drawn]).feature_importances_)
    return [names[i] for i in np.argsort(-gains)[:4] if gains[i] >= gains.max() / 20]
