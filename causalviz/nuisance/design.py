"""One matrix of terms and one Gram matrix a fold, which serve every ridge fit on a sample."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from causalviz.data.encoding import Floats
from causalviz.data.sample import Sample
from causalviz.nuisance.basis import Column, Expansion


@dataclass(frozen=True, eq=False)
class Design:
    """The terms of one regression: some rows of the shared matrix, and then any of its own.

    Attributes
    ----------
    groups : array of int
        Whose penalty each term shares. The constant is group 0, and the lines are group 1.
    owners : array of int
        The part from which each shared term comes; -1 for the constant.
    weights : array
        Folds by rows: a row's weight in its own fold, and 0 elsewhere or if it is left out.
    grams : array
        Folds by terms by terms.
    """

    shared: Floats
    index: np.ndarray
    own: Floats
    groups: np.ndarray
    owners: np.ndarray
    weights: Floats
    grams: Floats

    @classmethod
    def of(cls, sample: Sample, rows: Expansion, among: np.ndarray | None) -> Design:
        """Take the additive terms of some columns, on the rows flagged in `among`."""
        if "terms" not in sample.cache:
            sample.cache["terms"] = _Terms(sample)
        terms = sample.cache["terms"]
        index, groups, owners = terms.find(rows)
        shared, weights = terms.matrix[: terms.size], terms.weights
        if among is None or among.all():
            grams = terms.grams().take(index, axis=1).take(index, axis=2)
        else:
            weights = weights * among / (sample.weights[among].mean() if among.any() else 1.0)
            grams = _cross(shared[index], None, weights)
        if 3 * len(index) < 2 * len(shared):
            shared, index = shared[index], np.arange(len(index))
        return cls(shared, index, np.empty((0, len(sample))), groups, owners, weights, grams)

    @cached_property
    def gram(self) -> Floats:
        return self.grams.sum(axis=0)

    @cached_property
    def mild_factors(self) -> list[Floats]:
        """Where `ridge` keeps the factors that serve any target."""
        return []

    def times(self, vectors: Floats) -> Floats:
        """Sum each term times each vector over the rows, as vectors by terms."""
        return np.hstack([(vectors @ self.shared.T)[:, self.index], vectors @ self.own.T])

    def fitted(self, coefficients: Floats) -> Floats:
        """Give the rows' values for each row of coefficients."""
        spread = np.zeros((len(coefficients), len(self.shared)))
        spread[:, self.index] = coefficients[:, : len(self.index)]
        values = spread @ self.shared
        return values + coefficients[:, len(self.index) :] @ self.own if len(self.own) else values

    def plus(self, terms: Floats, *, together: bool = False) -> Design:
        """Add terms, each with its own penalty unless they are penalised `together`."""
        folds, count = len(self.weights), len(terms)
        if count < 30:
            across = self.times((self.weights[:, None] * terms).reshape(folds * count, -1))
            across = across.reshape(folds, count, -1)
        else:
            across = _cross(terms, np.vstack([self.shared[self.index], self.own]), self.weights)
        grams = np.block([[self.grams, across.mT], [across, _cross(terms, None, self.weights)]])
        groups = self.groups.max() + 1 + np.arange(count) * (not together)
        return replace(
            self,
            own=np.vstack([self.own, terms]),
            groups=np.append(self.groups, groups),
            grams=grams,
        )


def _cross(a: Floats, b: Floats | None, weights: Floats) -> Floats:
    """Give each fold's weighted products of two sets of terms, or of one with itself."""
    products = []
    for own in weights:
        rows = np.flatnonzero(own)
        left = a.take(rows, axis=1) * (np.sqrt(own[rows]) if b is None else own[rows])
        products.append(left @ (left if b is None else b.take(rows, axis=1)).T)
    return np.array(products)


class _Terms:
    """Every additive term that has been asked for. The Gram matrices grow as it does."""

    def __init__(self, sample: Sample) -> None:
        self.weights = sample.weights * (sample.folds == np.arange(sample.folds.max() + 1)[:, None])
        self.matrix, self.size = np.ones((1, len(sample))), 1
        self._places: dict[Column, list[int]] = {}
        self._grams, self._done = np.empty((len(self.weights), 0, 0)), 0

    def find(self, rows: Expansion) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give the place, the group and the owner of each term of these columns."""
        index, groups, owners, waves, last = [0], [0], [-1], rows.waves, 1
        for owner, part in enumerate(rows.parts):
            places, own = self._places.setdefault(part.column, []), [1] * len(part.lines)
            if part.place is not None:
                own += [last + 1] + [last + 2] * min(waves, part.column.most_waves)
                last += 2
            if len(places) < len(own):
                places += self._add(np.vstack([part.lines, *part.curves(waves)])[len(places) :])
            index += places[: len(own)]
            groups += own
            owners += [owner] * len(own)
        return np.array(index), np.array(groups), np.array(owners)

    def _add(self, terms: Floats) -> range:
        start, self.size = self.size, self.size + len(terms)
        if self.size > len(self.matrix):
            old, self.matrix = self.matrix, np.empty((3 * self.size // 2, terms.shape[1]))
            self.matrix[:start] = old[:start]
        self.matrix[start : self.size] = terms
        return range(start, self.size)

    def grams(self) -> Floats:
        done, size = self._done, self.size
        if size > self._grams.shape[1]:
            old, self._grams = self._grams, np.empty((len(self.weights), *[len(self.matrix)] * 2))
            self._grams[:, :done, :done] = old[:, :done, :done]
        if done < size:
            across = _cross(
                self.matrix[done:size], self.matrix[:size] if done else None, self.weights
            )
            self._grams[:, done:size, :size], self._grams[:, :size, done:size] = across, across.mT
            self._done = size
        return self._grams
