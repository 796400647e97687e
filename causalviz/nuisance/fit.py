"""A cross-fitted regression, which predicts its own rows held out, altered rows, and new ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from causalviz.data.encoding import Encoded, Floats
from causalviz.nuisance.basis import Expansion, Part
from causalviz.nuisance.boosting import booster_inputs
from causalviz.nuisance.search import Terms
from causalviz.thresholds import TRAINING_ROWS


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
