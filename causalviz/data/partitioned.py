"""A Dask DataFrame as a table: only summaries and samples ever leave its partitions."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, Self

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.callbacks import Callback

from causalviz.data.progress import progress_bar
from causalviz.data.rows import Part, Rows, Source, Table
from causalviz.data.tally import Tally, in_order, level_weights
from causalviz.errors import CausalvizError

#: How many points of a column each partition sends back on the first pass.
SKETCH = 2048
_WEIGHTS = "__causalviz_weights__"


class PartitionedTable(Table):
    """A table whose partitions are computed by the current Dask scheduler."""

    def __init__(self, frame: dd.DataFrame, source: Source) -> None:
        self.frame, self.source = frame, source
        self.columns = tuple(name for name in frame.columns if name != _WEIGHTS)
        self.n_rows = sum(self.map(len, self.columns[:1]))
        self._bounds: dict[str, tuple[Tally, Tally]] = {}

    @classmethod
    def of(cls, frame: dd.DataFrame, weights: Any) -> Self:
        column = weights if isinstance(weights, str) else None
        if column is not None or isinstance(weights, dd.Series):
            frame = frame.assign(**{_WEIGHTS: weights if column is None else frame[column]})
        elif weights is not None:
            raise CausalvizError("With a Dask DataFrame, weights= names one of its columns.")
        # Unknown categories differ between partitions, and so would the codes that a model sees.
        categorical = [name for name, dtype in frame.dtypes.items() if dtype == "category"]
        if unknown := [name for name in categorical if not frame[name].cat.known]:
            frame = frame.categorize(unknown, index=False)
        return cls(frame, Source(weights_column=column, weighted=weights is not None))

    @cached_property
    def _whole_rows(self) -> tuple[list[Any], np.ndarray]:
        """Fix the partitions of all columns, and their starts. Dask cuts each selection anew."""
        partitions = self._tasks(lambda rows: rows, self.columns)
        sizes = self._compute([dask.delayed(_size)(rows) for rows in partitions])
        return partitions, np.cumsum([0, *sizes])

    def take(self, positions: np.ndarray) -> Rows:
        partitions, starts = self._whole_rows
        shares = np.split(positions, np.searchsorted(positions, starts[1:-1]))
        tasks = [
            dask.delayed(Rows.take)(rows, share - start)
            for rows, share, start in zip(partitions, shares, starts, strict=False)
            if len(share)
        ]
        parts = list(self._compute(tasks))
        frame = pd.concat([part.frame for part in parts], ignore_index=True)
        return Rows(frame, np.concatenate([part.weights for part in parts]))

    def where(self, column: str, value: Any) -> Table:
        self.require([column])
        return PartitionedTable(self.frame[self.frame[column].isin([value])], self.source)

    def changed(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> Table:
        kinds = change(
            self.take(np.zeros(1, int)).frame.assign(**{_WEIGHTS: 1.0} if self.weighted else {})
        )
        return PartitionedTable(self.frame.map_partitions(change, meta=kinds[:0]), self.source)

    def example(self, column: str) -> pd.Series:
        self.require([column])
        if (dtype := self.frame.dtypes[column]) != np.dtype(object):
            return pd.Series([], dtype=dtype, name=column)
        return pd.concat(self.map(lambda rows: rows.frame[column].dropna().head(), [column]))

    def level_weights(self, column: str) -> pd.Series:
        self.require([column])
        parts = pd.concat(
            self.map(lambda rows: level_weights(rows.frame[column], rows.weights), [column])
        )
        merged = level_weights(parts.index.to_series(), parts.to_numpy())
        return in_order(merged, self.frame.dtypes[column])

    def tally(self, column: str) -> Tally:
        return self._bounding_tallies(column)[1]

    def quantiles(self, column: str, probabilities: np.ndarray) -> np.ndarray:
        """Bracket each quantile from sketches, then fetch only the values within the brackets."""
        from_zero = np.sort(np.append(probabilities, 0))
        lower, upper = (tally.quantiles(from_zero) for tally in self._bounding_tallies(column))
        if np.array_equal(lower, upper):
            return self.tally(column).quantiles(probabilities)
        parts = self.map(lambda rows: _tally(rows, column).focus(lower, upper), [column])
        return Tally.merge(list(parts)).quantiles(probabilities)

    def next_values(self, column: str, points: np.ndarray) -> np.ndarray:
        parts = self.map(lambda rows: _tally(rows, column).next_points(points), [column])
        return np.min(list(parts), axis=0)

    def map(self, function: Callable[[Rows], Part], columns: Sequence[str]) -> Iterator[Part]:
        return (part for part in self._compute(self._tasks(function, columns)) if part is not None)

    def _bounding_tallies(self, column: str) -> tuple[Tally, Tally]:
        if column not in self._bounds:
            below, above = zip(*self.map(partial(_sketches, column=column), [column]), strict=True)
            self._bounds[column] = Tally.merge(below), Tally.merge(above)
        return self._bounds[column]

    def _tasks(self, function: Callable[[Rows], Any], columns: Sequence[str]) -> list[Any]:
        frame = self.frame[[*columns, *([_WEIGHTS] if self.weighted else [])]]
        # As a node of its own, the function and any model in it travel once to each worker.
        shared = dask.delayed([function], traverse=False, pure=False)
        return [dask.delayed(_apply)(shared, part) for part in frame.to_delayed()]

    @staticmethod
    def _compute(tasks: list[Any]) -> Iterator[Any]:
        client: Any = getattr(dask.base.get_scheduler(), "__self__", None)
        if hasattr(client, "gather"):
            futures = client.compute(tasks)[::-1]
            with progress_bar(len(tasks), "partitions") as bar:
                while futures:
                    yield futures.pop().result()
                    bar.update()
            return
        keys = {task.key for task in tasks}
        with (
            progress_bar(len(tasks), "partitions") as bar,
            Callback(posttask=lambda key, *_: bar.update(key in keys)),
        ):
            parts = dask.compute(*tasks, optimize_graph=False)
        yield from parts


def _apply(function: list[Callable[[Rows], Part]], partition: pd.DataFrame) -> Part | None:
    rows = Rows.of(partition.drop(columns=_WEIGHTS, errors="ignore"), partition.get(_WEIGHTS))
    return function[0](rows) if len(rows) else None


def _size(rows: Rows | None) -> int:
    return 0 if rows is None else len(rows)


def _tally(rows: Rows, column: str) -> Tally:
    values = rows.frame[column]
    return Tally.of_column(values, rows.weights) if values.notna().any() else Tally.of(np.empty(0))


def _sketches(rows: Rows, column: str) -> tuple[Tally, Tally]:
    tally = _tally(rows, column)
    return tally.coarsen(SKETCH, "down"), tally.coarsen(SKETCH, "up")
