"""One matrix of terms and one Gram matrix a fold, which serve every ridge fit on a sample."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from itertools import pairwise

import numpy as np

from causalviz.data.encoding import Floats
from causalviz.data.sample import Sample
from causalviz.nuisance.basis import Column, Expansion
from causalviz.thresholds import MOST_WAVES


class _Folds:
    """The rows laid out fold by fold, so that one pass over a matrix serves every fold."""

    def __init__(self, folds: np.ndarray) -> None:
        self._order = np.argsort(folds, kind="stable")
        self._back = np.argsort(self._order)
        self.spans = [slice(*ends) for ends in pairwise([0, *np.bincount(folds).cumsum()])]

    def dealt(self, values: Floats) -> Floats:
        return values.take(self._order, axis=-1)

    def restored(self, values: Floats) -> Floats:
        return values.take(self._back, axis=-1)

    def cross(self, a: Floats, b: Floats) -> Floats:
        """Give each fold's products of two sets of dealt terms."""
        return np.array([_product(a[:, span], b[:, span].T) for span in self.spans])

    def grams(self, terms: Floats, weights: Floats) -> Floats:
        """Give each fold's weighted products of dealt terms, skipping the rows of no weight."""
        grams = []
        for span in self.spans:
            own, rows = terms[:, span], np.flatnonzero(weights[span])
            own = (own if len(rows) == own.shape[1] else own.take(rows, axis=1)) * np.sqrt(
                weights[span][rows]
            )
            grams.append(own @ own.T)
        return np.array(grams)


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
        Each row's weight, or 0 if it is left out.
    grams : array
        Folds by terms by terms.
    before : Design or None
        The design to which the last terms were added.
    """

    terms: _Terms
    index: np.ndarray
    own: Floats
    groups: np.ndarray
    owners: np.ndarray
    weights: Floats
    grams: Floats
    before: Design | None = None

    @classmethod
    def of(cls, sample: Sample, rows: Expansion, among: np.ndarray) -> Design:
        """Take the additive terms of some columns, on the rows flagged in `among`."""
        terms, weights = sample.recall("terms", partial(_Terms, sample)), sample.weights
        index, groups, owners = terms.find(rows)
        if among.all():
            grams = np.array([gram[index].take(index, axis=1) for gram in terms.grams()])
        else:
            weights = weights * among / (weights[among].mean() if among.any() else 1.0)
            grams = terms.folds.grams(terms.matrix[index], terms.folds.dealt(weights))
        return cls(terms, index, np.empty((0, len(sample))), groups, owners, weights, grams)

    @cached_property
    def gram(self) -> Floats:
        return self.grams.sum(axis=0)

    @cached_property
    def mild_factors(self) -> list[Floats]:
        """Where `ridge` keeps the factors that serve any target."""
        return []

    @cached_property
    def _shared(self) -> tuple[Floats, np.ndarray]:
        """The matrix to pass over, and the terms' places in it. A few are worth copying out."""
        if 2.5 * len(self.index) < (last := self.index.max() + 1):
            return self.terms.matrix[self.index], np.arange(len(self.index))
        return self.terms.matrix[:last], self.index

    def moments(self, targets: Floats, known: Floats | None = None) -> Floats:
        """Sum each term times each weighted target, as folds by targets by terms.

        Those of the shared terms may be `known`, from a design with fewer of its own.
        """
        folds, (matrix, places) = self.terms.folds, self._shared
        dealt = folds.dealt(targets * self.weights)
        known = folds.cross(dealt, matrix)[..., places] if known is None else known
        return np.dstack([known[..., : len(places)], folds.cross(dealt, self.own)])

    def held_out(self, coefficients: Floats) -> Floats:
        """Give each row its own fold's values, for folds by targets by the first so many terms."""
        folds, (matrix, places) = self.terms.folds, self._shared
        spread, count = np.zeros((*coefficients.shape[:2], len(matrix))), len(places)
        spread[..., places] = coefficients[..., :count]
        values = np.hstack(
            [_product(a, matrix[:, span]) for a, span in zip(spread, folds.spans, strict=False)]
        )
        if coefficients.shape[-1] > count:
            own = zip(coefficients[..., count:], folds.spans, strict=False)
            values += np.hstack([a @ self.own[:, span] for a, span in own])
        return folds.restored(values)

    @cached_property
    def rough(self) -> Rough:
        if self.before is None:
            return Rough((self.terms.rough[self.index],))
        added = self.terms.folds.restored(self.own[len(self.before.own) :])
        return Rough((*self.before.rough.blocks, added.astype(np.float32)))

    def plus(self, terms: Floats, *, together: bool = False) -> Design:
        """Add terms, each with its own penalty unless they are penalised `together`."""
        folds, across = self.terms.folds, self.moments(terms)
        dealt = folds.dealt(terms)
        within = folds.grams(dealt, folds.dealt(self.weights))
        groups = self.groups.max() + 1 + np.arange(len(terms)) * (not together)
        return replace(
            self,
            own=np.vstack([self.own, dealt]),
            groups=np.append(self.groups, groups),
            before=self,
            grams=np.block([[self.grams, across.mT], [across, within]]),
        )


@dataclass(frozen=True, eq=False)
class Rough:
    """A design's terms in single precision: enough for a search, and several times as quick."""

    blocks: tuple[np.ndarray, ...]

    def times(self, vectors: np.ndarray) -> np.ndarray:
        """Sum each term times each vector over the rows, as vectors by terms."""
        return np.hstack([_product(vectors, block.T) for block in self.blocks])

    def fitted(self, coefficients: Floats) -> np.ndarray:
        """Give the rows' values for each row of coefficients."""
        ends = np.cumsum([len(block) for block in self.blocks[:-1]], dtype=int)
        parts = np.split(coefficients.astype(np.float32), ends, axis=1)
        return reduce(np.add, map(_product, parts, self.blocks))


def _product(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """For a few rows and a large matrix, BLAS is quicker with one row at a time."""
    if len(rows) > (4 if rows.dtype == np.float32 else 2) or matrix.size < 100_000:
        return rows @ matrix
    return (rows[:, None] @ matrix)[:, 0]


class _Terms:
    """Every additive term that has been asked for. The Gram matrices grow as it does."""

    def __init__(self, sample: Sample) -> None:
        self.folds = _Folds(sample.folds)
        self._weights = self.folds.dealt(sample.weights)
        # Room that is never written takes no memory.
        room = min(1 + (MOST_WAVES + 2) * len(sample.columns.names), 1_000)
        self.matrix, self._size = _with_room(np.ones((1, len(sample))), room), 1
        self.rough = _with_room(np.ones((1, len(sample)), np.float32), room)
        self._places: dict[Column, list[int]] = {}
        self._grams, self._done = np.empty((len(self.folds.spans), 0, 0)), 0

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
        start, self._size = self._size, self._size + len(terms)
        if self._size > len(self.matrix):
            self.matrix, self.rough = (
                _with_room(old[:start], 2 * self._size) for old in (self.matrix, self.rough)
            )
        self.matrix[start : self._size] = self.folds.dealt(terms)
        self.rough[start : self._size] = terms
        return range(start, self._size)

    def grams(self) -> Floats:
        done, size = self._done, self._size
        if size > self._grams.shape[1]:
            old, self._grams = self._grams, np.empty((len(self._grams), *[3 * size // 2] * 2))
            self._grams[:, :done, :done] = old[:, :done, :done]
        if done < size:
            new = self.matrix[done:size]
            across = self.folds.cross(new * self._weights, self.matrix[:done])
            self._grams[:, done:size, :done], self._grams[:, :done, done:size] = across, across.mT
            self._grams[:, done:size, done:size] = self.folds.grams(new, self._weights)
            self._done = size
        return self._grams


def _with_room(old: np.ndarray, count: int) -> np.ndarray:
    new = np.empty((count, old.shape[1]), old.dtype)
    new[: len(old)] = old
    return new
