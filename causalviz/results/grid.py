"""The values at which a feature is set, and where each row lies among them."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import pandas as pd

from causalviz.results.axis import as_dates, family_of, to_axis

Kind = Literal["continuous", "ordered", "unordered"]
Steps = list[tuple[int, int]]


@dataclass(frozen=True, eq=False)
class Grid:
    """The values of one feature along a curve.

    Attributes
    ----------
    feature : str
    kind : {"continuous", "ordered", "unordered"}
    values : pandas.Index
        In the user's terms: numbers, dates or levels. For ALE, the edges of the bins.
    points : numpy.ndarray
        The values on a numeric axis: days since 1970 for dates, 0 to K - 1 for levels that are
        not numbers.
    reference : int
        The index of level 0.
    report : Grid or None
        Where an ALE curve is reported, if not at the edges of its bins.
    added : tuple of int
        The indices of values that only refine the default grid, where rows crowd.
    """

    feature: str
    kind: Kind
    values: pd.Index
    points: np.ndarray
    reference: int = 0
    report: "Grid | None" = None
    added: tuple[int, ...] = ()

    def __len__(self) -> int:
        return len(self.points)

    @property
    def discrete(self) -> bool:
        return self.kind != "continuous"

    @property
    def usual(self) -> np.ndarray:
        """Flag the values that were not added."""
        return ~np.isin(np.arange(len(self)), self.added)

    @property
    def steps(self) -> Steps:
        """List ALE's steps as (from, to) indices, each `from` reached before it is used."""
        return self.steps_among(range(len(self)), self.reference if self.discrete else 0)

    def only(self, kept: np.ndarray) -> "Grid":
        """Keep some values, and the reference if it is among them."""
        places = np.flatnonzero(kept)
        reference = int(np.argmax(places == self.reference)) if len(places) else 0
        return Grid(self.feature, self.kind, self.values[places], self.points[places], reference)

    def steps_among(self, places: Iterable[int], start: int) -> Steps:
        """List the steps away from `start` that visit only these indices."""
        places = sorted(map(int, places))
        if self.kind == "unordered":
            return [(start, place) for place in places if place != start]
        first = places.index(start)
        return [*pairwise(places[first:]), *pairwise(places[first::-1])]

    def accumulation(self, steps: Steps) -> np.ndarray:
        """Build the matrix that adds up steps, from where the first one starts to each value."""
        matrix = np.zeros((len(self), len(steps)))
        for step, (start, end) in enumerate(steps):
            matrix[end] = matrix[start]
            matrix[end, step] = 1
        return matrix

    def in_bins(self, curve: np.ndarray) -> np.ndarray:
        """Give a curve's height for the rows in each bin: at the level, or between the edges."""
        return curve if self.discrete else (curve[:-1] + curve[1:]) / 2

    def locate(self, values: Any) -> np.ndarray:
        """Give each value's point on the axis, or its level's index; NaN if it has none."""
        family = family_of(self.values)
        if family in ("label", "boolean"):
            codes, distinct = pd.factorize(pd.Series(values))
            levels = {level: index for index, level in enumerate(self.values)}
            return np.array([*(levels.get(value, np.nan) for value in distinct), np.nan])[codes]
        points = to_axis(as_dates(values, self.values.tz) if family == "date" else values, family)
        if not self.discrete:
            return np.where(np.isinf(points), np.nan, points) if np.isinf(points).any() else points
        nearest = np.minimum(np.searchsorted(self.points, points), len(self) - 1)
        return np.where(self.points[nearest] == points, nearest, np.nan)

    def bins(self, column: Any) -> np.ndarray:
        """Give each row's level, or its bin, closed on the right; -1 if it is missing."""
        located = self.locate(column)
        missing = np.isnan(located)
        found = (
            np.where(missing, 0, located)
            if self.discrete
            else count_below(self.points[1:-1], located)
        )
        bins = found.astype(np.intp)
        bins[missing] = -1
        return bins

    def interpolation(self, values: Any, *, extend: bool = False) -> np.ndarray:
        """Build the matrix that reads a curve on this grid at other values; NaN off the grid.

        With `extend`, the outer bins continue for their own width, so that round limits just past
        the data have a value.
        """
        if self.discrete and family_of(self.values) == "number":
            points = pd.to_numeric(pd.Series(values), errors="coerce").to_numpy(float)
        else:
            points = self.locate(values)
        axis = self.points
        if self.discrete and family_of(self.values) != "number":
            axis = np.arange(len(self), dtype=float)
        if len(self) == 1:
            return np.where(points == axis, 1.0, np.nan)[:, None]
        lower = np.searchsorted(axis[1:-1], points)
        along = (points - axis[lower]) / np.diff(axis)[lower]
        matrix, rows = np.zeros((len(points), len(self))), np.arange(len(points))
        matrix[rows, lower], matrix[rows, lower + 1] = 1 - along, along
        matrix[~(np.abs(along - 0.5) <= 0.5 + (extend and not self.discrete))] = np.nan
        return matrix


def count_below(edges: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Count the sorted edges that lie below each point."""
    # On a few dozen edges, comparing with each beats a binary search, which mispredicts branches.
    if len(edges) > 127 or len(points) < 1000:
        return np.searchsorted(edges, points)
    points, count = np.ascontiguousarray(points), np.zeros(len(points), np.int8)
    for edge in edges:
        count += (points > edge).view(np.int8)
    return count
