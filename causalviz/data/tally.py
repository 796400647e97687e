"""A column's distribution: its distinct values, and the weight of the rows at each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd

from causalviz.errors import NoCurve
from causalviz.results.axis import family_of, to_axis


@dataclass(frozen=True, eq=False)
class Tally:
    """Sorted points on a numeric axis, and the total weight up to and including each."""

    points: np.ndarray
    cumulative: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """Tally the finite points."""
        if not (finite := np.isfinite(points)).all():
            points, weights = points[finite], None if weights is None else weights[finite]
        if weights is None:
            points, cumulative = np.sort(points), np.arange(1.0, len(points) + 1)
        else:
            order = np.argsort(points)
            points, cumulative = points[order], np.cumsum(weights[order])
        last = np.ones(len(points), bool)
        last[:-1] = points[1:] != points[:-1]
        return cls(points, cumulative) if last.all() else cls(points[last], cumulative[last])

    @classmethod
    def of_column(cls, column: pd.Series, weights: np.ndarray | None) -> Self:
        return cls.of(to_axis(column, family_of(column)), weights)

    @classmethod
    def merge(cls, tallies: Sequence["Tally"]) -> Self:
        points = np.concatenate([tally.points for tally in tallies])
        return cls.of(points, np.concatenate([tally.weights for tally in tallies]))

    @property
    def weights(self) -> np.ndarray:
        return np.diff(self.cumulative, prepend=0.0)

    def quantiles(self, probabilities: np.ndarray) -> np.ndarray:
        """Invert the distribution function, as numpy's ``method="inverted_cdf"`` does.

        Of the usual definitions, only this kind is the same for integer weights as for repeated
        rows and also ignores the weights' scale.
        """
        total = self.cumulative[-1]
        targets = total * probabilities
        if total % 1:
            targets *= 1 - 1e-12  # Fractional weights sum with rounding, which must not break ties.
        return self.points[np.searchsorted(self.cumulative, targets)]

    def next_points(self, points: np.ndarray) -> np.ndarray:
        """Give the least tallied point at or above each of these; infinity if there is none."""
        return np.append(self.points, np.inf)[np.searchsorted(self.points, points)]

    def coarsen(self, size: int, direction: Literal["up", "down"]) -> "Tally":
        """Round the points to about `size` of them, so that quantiles can only move one way."""
        if len(self.points) <= size:
            return self
        kept = np.union1d(self.quantiles(np.linspace(0, 1, size)), self.points[-1:])
        if direction == "up":
            return Tally.of(kept[np.searchsorted(kept, self.points)], self.weights)
        return Tally.of(kept[np.searchsorted(kept, self.points, "right") - 1], self.weights)

    def focus(self, lower: np.ndarray, upper: np.ndarray) -> "Tally":
        """Keep the points within sorted brackets, and pool the rest at the bracket below."""
        bracket = np.searchsorted(lower, self.points, "right") - 1
        return Tally.of(np.minimum(self.points, upper[bracket]), self.weights)


def level_weights(column: pd.Series, weights: np.ndarray | None) -> pd.Series:
    """Sum the weights at each level that occurs, in no particular order."""
    try:
        codes, levels = pd.factorize(column)
    except TypeError as error:
        raise NoCurve(
            f"{column.name!r} holds lists or other values that cannot serve as levels."
        ) from error
    totals = np.bincount(codes + 1, weights, minlength=len(levels) + 1)[1:]
    return pd.Series(totals, index=pd.Index(levels.tolist(), dtype=object, tupleize_cols=False))


def in_order(levels: pd.Series, dtype: object) -> pd.Series:
    """Put `level_weights` in the declared order if there is one, and otherwise sort them."""
    found = levels.index.tolist()
    if isinstance(dtype, pd.CategoricalDtype):
        declared = {level: rank for rank, level in enumerate(dtype.categories)}
        found = [declared[level] for level in found]
    try:
        order = sorted(range(len(found)), key=found.__getitem__)
    except TypeError:
        order = sorted(range(len(found)), key=lambda index: str(found[index]))
    ordered = levels.iloc[order]
    return ordered.set_axis(pd.Index(ordered.index.tolist(), tupleize_cols=False))
