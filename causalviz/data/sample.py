"""The rows on which estimates from the data and the checks run: typed, weighted and dealt once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from causalviz.data.encoding import Encoded, Floats, encode
from causalviz.data.rows import MemoryTable, Rows, Source, Table
from causalviz.errors import CausalvizError

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows in their order.

    Attributes
    ----------
    frame : pandas.DataFrame
        Every column, as the user gave it.
    columns : Encoded
        The variables.
    weights : array
        With a mean of one.
    clusters : array of int, or None
        Rows are independent between clusters. None makes each row its own.
    folds : array of int
        For cross-fitting. No cluster is split.
    cluster_column : object
        The name of the column that gave the clusters, if one did.
    fraction : float
        The share of the table's rows that was drawn.
    row_labels : tuple
        The columns that only tell apart the rows of a table of counts.
    """

    frame: pd.DataFrame
    columns: Encoded
    weights: Floats
    clusters: np.ndarray | None
    folds: np.ndarray
    seed: int
    cluster_column: Any = None
    fraction: float = 1.0
    row_labels: tuple[Any, ...] = ()

    @classmethod
    def of(cls, rows: Rows, names: Sequence[str], seed: int, cluster: Any = None) -> Sample:
        """Type the columns `names`, and deal the folds. `cluster` is a column of the rows."""
        columns = encode(rows.frame[list(names)])
        sample = cls(rows.frame, columns, rows.weights, None, np.zeros(len(rows), int), seed)
        return sample.clustered(None if cluster is None else rows.frame[cluster])

    def clustered(self, labels: Any) -> Sample:
        """Set each row's cluster, and deal the folds anew; fewer if rows abound."""
        clusters = None if labels is None else pd.factorize(labels)[0]
        if clusters is not None and (lacking := np.sum(clusters < 0)):
            raise CausalvizError(f"cluster= is missing in {lacking:,} rows; each row needs one.")
        units = np.arange(len(self)) if clusters is None else clusters
        dealt = np.random.default_rng(self.seed).permutation(units.max(initial=0) + 1)
        folds = dealt[units] % (5 if len(self) <= 5000 else 3)
        weights, name = self.weights / self.weights.mean(), getattr(labels, "name", None)
        return replace(self, weights=weights, clusters=clusters, folds=folds, cluster_column=name)

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def cache(self) -> dict[Any, Any]:
        """What has been worked out from these very rows, for all questions about them to share."""
        return {}

    def recall(self, key: Any, work: Callable[[], T]) -> T:
        if key not in self.cache:
            self.cache[key] = work()
        return self.cache[key]

    @property
    def units(self) -> int:
        """How many independent rows or clusters there are."""
        return len(self) if self.clusters is None else len(np.unique(self.clusters))

    def rows(self, which: np.ndarray) -> Sample:
        """Keep some rows, in their order and in the clusters and folds that they had."""
        if len(which) == len(self) and (which.dtype != bool or which.all()):
            return self
        clusters = None if self.clusters is None else self.clusters[which]
        frame, weights = self.frame.iloc[which].reset_index(drop=True), self.weights[which]
        columns, weights = (
            self.columns.rows(which),
            weights / (weights.mean() if len(weights) else 1),
        )
        return replace(
            self,
            frame=frame,
            columns=columns,
            weights=weights,
            clusters=clusters,
            folds=self.folds[which],
        )

    def some(self, most: int, complete: frozenset[str] = frozenset()) -> Sample:
        """Keep up to `most` rows that are `complete` in some columns; the same ones each time."""

        if len(self) <= most and not complete:  # Cached, it would hold itself and outlive its job.
            return self
        among = self.columns.columns(sorted(complete)).complete
        return self.recall(("some", most, complete), lambda: self.rows(self.draw(most, among())))

    def as_table(self) -> Table:
        return MemoryTable(Rows(self.frame, self.weights), Source(weighted=True))

    def order_of(self, values: Floats) -> np.ndarray:
        """Sort the rows by some values, with ties in a random order and missing ones last."""
        shuffled = self.recall("ties", lambda: np.random.default_rng(0).permutation(len(self)))
        return shuffled[np.argsort(values[shuffled])]

    def order_by(self, name: str) -> np.ndarray:
        return self.recall(("sorted", name), lambda: self.order_of(self.columns[name]))

    def draw(self, most: int, among: np.ndarray | None = None) -> np.ndarray:
        """Pick up to `most` row numbers at random, in order, from those flagged in `among`."""
        rows = np.arange(len(self)) if among is None else np.flatnonzero(among)
        if len(rows) <= most:
            return rows
        order = self.recall(
            "shuffle", lambda: np.random.default_rng([self.seed, 1]).permutation(len(self))
        )
        return np.sort((order if among is None else order[among[order]])[:most])


def sum_within(values: Floats, codes: np.ndarray | None) -> Floats:
    """Sum the rows that share a code, in the order of the codes. With none, each stands alone."""
    if codes is None:
        return values
    sums = pd.DataFrame(values, copy=False).groupby(codes).sum().to_numpy()
    return sums.reshape(len(sums), *values.shape[1:])


def effective_rows(weights: Floats) -> float:
    """Count how many equal rows would be as informative as these weighted ones (Kish 1965)."""
    return float(np.round(weights.sum() ** 2 / (weights @ weights), 6)) if weights.any() else 0.0
