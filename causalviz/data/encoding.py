"""Columns of any type as one matrix of floats, each typed once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from causalviz.results.axis import Family, family_of, from_axis, to_axis
from causalviz.results.band import Floats

Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class ColumnType:
    """How a column becomes numbers: by its axis, or by the codes of its levels, commonest first."""

    name: str
    family: Family = "number"
    levels: pd.Index | None = None

    @classmethod
    def of(cls, column: pd.Series) -> ColumnType:
        if (family := family_of(column)) != "label":
            return cls(column.name, family)
        return cls(column.name, family, _as_labels(column).value_counts().index)

    def encode(self, column: pd.Series) -> Floats:
        """Give NaN for what is missing or infinite, and one code past the last to a new level."""
        if self.levels is None:
            values = to_axis(column, self.family)
            return np.where(np.isinf(values), np.nan, values)
        codes = self.levels.get_indexer(_as_labels(column))
        return np.where(column.isna(), np.nan, np.where(codes < 0, len(self.levels), codes))

    def decode(self, number: float) -> Any:
        if self.levels is not None:
            return self.levels[int(number)]
        return (
            bool(number) if self.family == "boolean" else from_axis(np.r_[number], self.family)[0]
        )


def _as_labels(column: pd.Series) -> pd.Series:
    labels = column.astype(object)
    hashable = pd.api.types.infer_dtype(labels) != "mixed"
    return labels if hashable else labels.map(str, na_action="ignore").astype(object)


@dataclass(frozen=True, eq=False)
class Encoded:
    """Rows by columns of numbers, with the type of each column."""

    values: Floats
    types: tuple[ColumnType, ...]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(kind.name for kind in self.types)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, name: str) -> Floats:
        return self.values[:, self.names.index(name)]

    def is_categorical(self, name: str) -> bool:
        return self.types[self.names.index(name)].levels is not None

    def rows(self, which: np.ndarray | slice) -> Encoded:
        return Encoded(np.asfortranarray(self.values[which]), self.types)

    def columns(self, names: Sequence[str]) -> Encoded:
        places = list(map(self.names.index, names))
        return Encoded(self.values[:, places], tuple(self.types[place] for place in places))

    def plus(self, column: Floats | float, kind: ColumnType) -> Encoded:
        values = np.column_stack([self.values, np.broadcast_to(column, len(self))])
        return Encoded(values, (*self.types, kind))

    def complete(self) -> Flags:
        return np.isnan(self.values).sum(axis=1) == 0


def encode(frame: pd.DataFrame, types: Sequence[ColumnType] | None = None) -> Encoded:
    """Encode a frame: by its own types, or by those of an earlier frame."""
    if types is None:
        types = [ColumnType.of(column) for _, column in frame.items()]
    values = np.empty((len(frame), len(types)), order="F")
    for place, kind in enumerate(types):
        values[:, place] = kind.encode(frame[kind.name])
    return Encoded(values, tuple(types))


def normal_scores(values: Floats, order: np.ndarray | None = None) -> Floats:
    """Replace values by the normal quantiles of their ranks, which no skew or outlier affects."""
    return ndtri(middle_ranks(values, order))


def middle_ranks(values: Floats, order: np.ndarray | None = None) -> Floats:
    """Give the share of values below each, counting half of its ties; NaN for a missing one."""
    order = (np.argsort(values) if order is None else order)[: np.count_nonzero(~np.isnan(values))]
    counts, ranks = runs_of(values[order])[1], np.full(len(values), np.nan)
    ranks[order] = np.repeat(np.cumsum(counts) - counts / 2, counts) / max(len(order), 1)
    return ranks


def runs_of(ordered: Floats) -> tuple[Floats, np.ndarray]:
    """Give the distinct values among sorted ones, and how many there are of each."""
    bounds = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1], True][: len(ordered) + 1])
    return ordered[bounds[:-1]], np.diff(bounds)


def tail_limits(values: Floats) -> Floats:
    """Give the least and the greatest of the central 99%."""
    places = [tail := int(0.005 * len(values)), len(values) - tail - 1]
    return np.partition(values, places)[places]


def row_products(a: Floats, b: Floats) -> Floats:
    """Multiply every column of `a` by every column of `b`."""
    return (a.T[:, None] * b.T).reshape(a.shape[1] * b.shape[1], len(a)).T


def side_by_side(*blocks: np.ndarray) -> Floats:
    """Join columns, each in one piece of memory: sums over rows are then several times as quick."""
    rows = [np.atleast_2d(block.T) for block in blocks]
    return np.concatenate(rows, out=np.empty((sum(map(len, rows)), rows[0].shape[1]))).T
