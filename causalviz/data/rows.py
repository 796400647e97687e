"""Rows in memory with their weights, and the interface of every table."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeVar

import numpy as np
import pandas as pd

from causalviz.data.tally import Tally, in_order, level_weights
from causalviz.errors import CausalvizError, unknown_name

Library = Literal["pandas", "polars", "pyarrow", "numpy"]
Part = TypeVar("Part")


@dataclass(frozen=True, eq=False)
class Rows:
    """A pandas frame with a fresh index, and a positive weight for each row."""

    frame: pd.DataFrame
    weights: np.ndarray

    @classmethod
    def of(cls, frame: pd.DataFrame, weights: Any = None) -> Self:
        """Check the weights, drop the rows that have none, and renumber without copying."""
        weights = np.ones(len(frame)) if weights is None else _checked(weights, len(frame))
        if not weights.all():
            frame, weights = frame.iloc[weights > 0], weights[weights > 0]
        frame = frame.copy(deep=False)
        frame.index = pd.RangeIndex(len(frame))
        return cls(frame, weights)

    def __len__(self) -> int:
        return len(self.weights)

    def select(self, columns: Sequence[str]) -> "Rows":
        """Keep some columns, in the order given."""
        if self.frame.columns.tolist() == list(columns):
            return self
        return Rows(self.frame[list(columns)], self.weights)

    def take(self, positions: np.ndarray) -> "Rows":
        """Select rows by position, or by a mask."""
        return Rows(self.frame.iloc[positions].reset_index(drop=True), self.weights[positions])


@dataclass(frozen=True)
class Source:
    """What the user handed over, so that the model can be given the same kind of thing."""

    library: Library = "pandas"
    schema: Any = None
    weights_column: Any = None
    weighted: bool = False
    cluster_column: Any = None
    #: For a table of counts, the columns that only tell its rows apart. Otherwise None.
    counted: tuple[Any, ...] | None = None
    #: The columns that are named by numbers, with the text that stands for each.
    numbered: tuple[tuple[str, Any], ...] = ()


class Table(ABC):
    """The user's data, in memory or in partitions. Rows of zero weight are not part of it."""

    source: Source
    columns: tuple[str, ...]
    n_rows: int

    @property
    def weighted(self) -> bool:
        return self.source.weighted

    def require(self, names: Iterable[Any]) -> None:
        """Refuse a name that is not a column."""
        for name in names:
            if name not in self.columns:
                raise unknown_name(name, self.columns, "the data")

    def sample(self, most: int, seed: int = 0) -> Rows:
        """Draw up to `most` rows at random, in their order and with their weights."""
        if self.n_rows <= most:
            return self.take(np.arange(self.n_rows))
        chosen = np.random.default_rng(seed).choice(self.n_rows, most, replace=False)
        return self.take(np.sort(chosen))

    def levels(self, column: str) -> pd.Index:
        """List the values that occur in a column, in declared or else sorted order."""
        return self.level_weights(column).index

    def quantiles(self, column: str, probabilities: np.ndarray) -> np.ndarray:
        """Give exact weighted quantiles of a column, on its numeric axis."""
        return self.tally(column).quantiles(probabilities)

    def next_values(self, column: str, points: np.ndarray) -> np.ndarray:
        """Give the least value of a column at or above each point."""
        return self.tally(column).next_points(points)

    def marks(self, column: str) -> np.ndarray:
        """Give a couple of hundred evenly spaced quantiles, close enough to draw."""
        tally = self.tally(column)
        return tally.quantiles(np.linspace(0, 1, 201)) if len(tally.points) else tally.points

    @abstractmethod
    def take(self, positions: np.ndarray) -> Rows:
        """Bring the rows at sorted positions into memory."""

    @abstractmethod
    def where(self, column: str, value: Any) -> "Table":
        """Keep the rows at one level of a column."""

    @abstractmethod
    def changed(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> "Table":
        """Add or rename columns, by a function of each partition that keeps its rows."""

    @abstractmethod
    def example(self, column: str) -> pd.Series:
        """Give enough of a column to tell what it holds."""

    @abstractmethod
    def level_weights(self, column: str) -> pd.Series:
        """Sum the weights at each of `levels`."""

    @abstractmethod
    def tally(self, column: str) -> Tally:
        """Tally a numeric column: exactly if it has few values, and otherwise closely."""

    @abstractmethod
    def map(self, function: Callable[[Rows], Part], columns: Sequence[str]) -> Iterator[Part]:
        """Apply a function to some columns of each partition, wherever that lives."""


class MemoryTable(Table):
    """A table of one partition."""

    def __init__(self, rows: Rows, source: Source) -> None:
        self.rows, self.source = rows, source
        self.columns, self.n_rows = tuple(rows.frame.columns.tolist()), len(rows)
        self._weights = rows.weights if source.weighted else None
        # A tally can be twice the size of its column, so only the latest is kept.
        self._latest: dict[str, Tally] = {}
        self._marks: dict[str, np.ndarray] = {}

    def take(self, positions: np.ndarray) -> Rows:
        return self.rows.take(positions)

    def where(self, column: str, value: Any) -> Table:
        at_level = (self.example(column) == value).to_numpy(dtype=bool, na_value=False)
        return MemoryTable(self.rows.take(at_level), self.source)

    def changed(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> Table:
        return MemoryTable(Rows(change(self.rows.frame), self.rows.weights), self.source)

    def example(self, column: str) -> pd.Series:
        self.require([column])
        return self.rows.frame[column]

    def level_weights(self, column: str) -> pd.Series:
        values = self.example(column)
        # polars' Categorical, unlike its Enum, lists levels as they first appear.
        is_declared = self.source.library != "polars" or getattr(values.dtype, "ordered", False)
        return in_order(level_weights(values, self._weights), values.dtype if is_declared else None)

    def tally(self, column: str) -> Tally:
        if column not in self._latest:
            self._latest.clear()
            self._latest[column] = Tally.of_column(self.example(column), self._weights)
            self._marks[column] = super().marks(column)
        return self._latest[column]

    def marks(self, column: str) -> np.ndarray:
        return self._marks[column] if column in self._marks else super().marks(column)

    def map(self, function: Callable[[Rows], Part], columns: Sequence[str]) -> Iterator[Part]:
        yield function(self.rows.select(columns))


def _checked(weights: Any, n_rows: int) -> np.ndarray:
    try:
        numbers = np.asarray(weights, dtype=float)
    except (TypeError, ValueError) as error:
        raise CausalvizError(f"The weights must be numbers, with none missing: {error}") from error
    if numbers.shape != (n_rows,):
        raise CausalvizError(
            f"The weights have shape {numbers.shape}, but the data have {n_rows:,} rows."
        )
    if not np.isfinite(numbers).all():
        raise CausalvizError("Some weights are missing (NaN) or infinite.")
    if (numbers < 0).any():
        raise CausalvizError("Some weights are negative.")
    return numbers
