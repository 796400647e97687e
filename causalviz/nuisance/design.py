"""One matrix of terms and one Gram matrix a fold, which serve every ridge fit on a sample."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from causalviz.data.encoding import Floats
from causalviz.data.sample import Sample
from causalviz.nuisance.basis import Column, Expansion

_REMEMBERED_TARGETS = 16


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
        return np.array([product(a[:, span], b[:, span].T) for span in self.spans])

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
    """

    terms: _Terms
    index: np.ndarray
    own: Floats
    groups: np.ndarray
    owners: np.ndarray
    weights: Floats
    grams: Floats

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
    def first_root(self) -> list[Floats]:
        """Where it keeps the first step in tuning, which is the same for any target."""
        return []

    def moments(self, targets: Floats, known: Floats | None = None) -> Floats:
        """Sum each term times each weighted target, as folds by targets by terms.

        Those of the shared terms may be `known`, from a design with fewer of its own.
        """
        dealt = self.terms.folds.dealt(targets * self.weights)
        known = self.terms.moments(dealt, self.index) if known is None else known
        return np.dstack([known[..., : len(self.index)], self.terms.folds.cross(dealt, self.own)])

    def held_out(self, coefficients: Floats) -> Floats:
        """Give each row its own fold's values, for folds by targets by the shared terms."""
        folds, live = self.terms.folds, coefficients.any(axis=(0, 1))
        matrix, places = self.terms.holding(self.index[live])
        spread = np.zeros((*coefficients.shape[:2], len(matrix)))
        spread[..., places] = coefficients[..., live]
        by_fold = zip(spread, folds.spans, strict=False)
        return folds.restored(np.hstack([product(own, matrix[:, span]) for own, span in by_fold]))

    def rough(self, live: np.ndarray) -> np.ndarray:
        """Give the terms flagged in single precision: enough for a search, and much quicker."""
        index, own = self.index[live[: len(self.index)]], self.own[live[len(self.index) :]]
        terms = np.empty((len(index) + len(own), len(self.weights)), np.float32)
        self.terms.rough.take(index, axis=0, out=terms[: len(index)], mode="clip")
        terms[len(index) :] = self.terms.folds.restored(own)
        return terms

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
            grams=np.block([[self.grams, across.mT], [across, within]]),
        )


def product(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """For a few rows and a large matrix, BLAS is quicker with one row at a time."""
    if len(rows) > (4 if rows.dtype == np.float32 else 2) or matrix.size < 100_000:
        return rows @ matrix
    return (rows[:, None] @ matrix)[:, 0]


class _Terms:
    """Every additive term that has been asked for. The Gram matrices grow as it does."""

    def __init__(self, sample: Sample) -> None:
        self.folds = _Folds(sample.folds)
        self._weights = self.folds.dealt(sample.weights)
        self.matrix, self._size = np.ones((1, len(sample))), 1
        self.rough = self.matrix.astype(np.float32)
        self._moments: dict[int, Floats] = {}
        self._places: dict[Column, list[int]] = {}
        self._grams, self._done = np.empty((len(self.folds.spans), 0, 0)), 0

    def find(self, rows: Expansion) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give the place, the group and the owner of each term of these columns."""
        groups, owners, waves, last, wanted = [0], [-1], rows.waves, 1, []
        for owner, part in enumerate(rows.parts):
            own = [1] * len(part.lines)
            if part.place is not None:
                own += [last + 1] + [last + 2] * min(waves, part.column.most_waves)
                last += 2
            wanted.append((part, self._places.setdefault(part.column, []), len(own)))
            groups += own
            owners += [owner] * len(own)
        self._make_room(sum(max(count - len(places), 0) for _, places, count in wanted))
        index = [0]
        for part, places, count in wanted:
            if len(places) < count:
                places += self._add(np.vstack([part.lines, *part.curves(waves)])[len(places) :])
            index += places[:count]
        return np.array(index), np.array(groups), np.array(owners)

    def _make_room(self, more: int) -> None:
        if self._size + more > len(self.matrix):
            count = max(self._size + more, 3 * self._size // 2)
            self.matrix, self.rough = (
                _with_room(old[: self._size], count) for old in (self.matrix, self.rough)
            )

    def holding(self, index: np.ndarray) -> tuple[Floats, np.ndarray]:
        """Give a matrix to pass over, and some terms' places in it. A few are worth copying out."""
        if 2.5 * len(index) < self._size:
            return self.matrix[index], np.arange(len(index))
        return self.matrix[: self._size], index

    def moments(self, dealt: Floats, index: np.ndarray) -> Floats:
        """Multiply dealt vectors by some terms. Most targets come again, with other columns."""
        if (key := hash(dealt.tobytes())) not in (recent := self._moments):
            matrix, places = self.holding(index)
            if places is not index:
                return self.folds.cross(dealt, matrix)
            recent[key] = self.folds.cross(dealt, matrix)
        recent[key] = found = recent.pop(key)
        if len(recent) > _REMEMBERED_TARGETS:
            del recent[next(iter(recent))]
        return found[..., index]

    def _add(self, terms: Floats) -> range:
        start, self._size = self._size, self._size + len(terms)
        self._moments.clear()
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
