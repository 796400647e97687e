"""Accept the kinds of data that users have, as one `Table`."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from causalviz.data.counts import one_row_a_case
from causalviz.data.rows import Library, MemoryTable, Rows, Source, Table
from causalviz.errors import CausalvizError, list_names, unknown_name

__all__ = ["Rows", "Table", "as_name", "as_names", "as_table", "library_of", "with_text_names"]

_CLUSTER = "__causalviz_cluster__"


def as_table(
    data: Any,
    *,
    inputs: Iterable[str] | None = None,
    weights: Any = None,
    cluster: Any = None,
    counts: Any = None,
    outcome: str | None = None,
) -> Table:
    """Wrap a pandas, polars, pyarrow or Dask table, or an array whose columns `inputs` names.

    `weights` is the name of a column, or one number for each row. `cluster` is the name of a
    column, one label for each row, or the length of blocks of consecutive rows. `counts` is like
    `weights`, and repeats each row, with its `outcome`.
    """
    if isinstance(data, Table):
        return data
    column = weights if isinstance(weights, str) else None
    if nw.dependencies.is_dask_dataframe(data):
        from causalviz.data.partitioned import PartitionedTable

        if counts is not None:
            raise CausalvizError("counts= needs a table in memory: call .compute() on it first.")
        _check_columns(data.columns, column)
        table: Table = PartitionedTable.of(data, weights)
        if not (cluster is None or isinstance(cluster, str)):
            raise CausalvizError("With a Dask DataFrame, cluster= names one of its columns.")
    else:
        frame, library, schema = _to_pandas(data, inputs)
        _check_columns(frame.columns, column)
        _check_alignment(frame, weights, "weights")
        if not (cluster is None or isinstance(cluster, str)):
            frame, cluster = frame.assign(**{_CLUSTER: _labels(frame, cluster)}), _CLUSTER
        counted = None
        if counts is not None:
            _check_alignment(frame, counts, "counts")
            frame, counted = one_row_a_case(frame, counts, outcome)
        rows = Rows.of(frame, weights if column is None else frame[column])
        table = MemoryTable(
            rows, Source(library, schema, column, weights is not None, counted=counted)
        )
    table.require([] if cluster is None else [cluster])
    table.source = replace(table.source, cluster_column=cluster)
    if not table.n_rows:
        cause = "" if weights is None else ", or all the weights are zero"
        raise CausalvizError(f"The data are empty: they have no rows{cause}.")
    return table


def as_name(name: Any) -> Any:
    """Write a column's number as the text that names a node."""
    return str(name) if isinstance(name, Integral) else name


def with_text_names(table: Table) -> Table:
    """Let numbered columns match nodes. The model still gets its numbers."""
    if not (numbers := {as_name(n): n for n in table.columns if isinstance(n, Integral)}):
        return table
    as_names(map(as_name, table.columns))
    table = table.changed(lambda frame: frame.rename(columns=as_name))
    table.source = replace(table.source, numbered=tuple(numbers.items()))
    return table


def as_names(names: Any) -> tuple[str, ...]:
    """Read one column name or several, and refuse a repeat."""
    several = isinstance(names, Iterable) and not isinstance(names, str)
    listed = names.tolist() if hasattr(names, "tolist") and several else names
    counts = Counter(listed if several else [names])
    if repeated := [repr(name) for name, count in counts.items() if count > 1]:
        raise CausalvizError(
            f"More than one column is named {list_names(repeated)}: names must be unique."
        )
    return tuple(counts)


def library_of(thing: object) -> str:
    """Name the package that an object's class is from, without importing any."""
    return type(thing).__module__.partition(".")[0]


def _to_pandas(data: Any, inputs: Iterable[str] | None) -> tuple[pd.DataFrame, Library, Any]:
    if isinstance(data, pd.DataFrame):
        return data, "pandas", None
    if isinstance(data, np.ndarray):
        return _from_array(data, inputs), "numpy", None
    frame = nw.from_native(data, pass_through=True)
    if frame is data and hasattr(data, "num_rows"):  # One batch of an Arrow table.
        frame = nw.from_arrow(data, backend="pyarrow")
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        raise CausalvizError(
            "The data must be a DataFrame (pandas, polars, Dask or another that narwhals knows), a "
            f"pyarrow Table or a dense numpy array, not {type(data).__name__}."
        )
    native = frame.to_native()
    if frame.implementation.is_pyarrow():
        return native.to_pandas(date_as_object=False), "pyarrow", native.schema
    if frame.implementation.is_polars():
        return frame.to_pandas(), "polars", native.schema
    return frame.to_pandas(), "pandas", None


def _from_array(data: np.ndarray, inputs: Iterable[str] | None) -> pd.DataFrame:
    if data.dtype.names:
        return pd.DataFrame(data)
    if data.ndim != 2:
        raise CausalvizError(f"An array of data must be rows by columns, not shape {data.shape}.")
    if inputs is None:
        raise CausalvizError("An array has no column names: pass them, in order, as inputs=.")
    names = as_names(inputs)
    if len(names) != data.shape[1]:
        raise CausalvizError(
            f"inputs= has {len(names)} names, but the array has {data.shape[1]} columns."
        )
    return pd.DataFrame(data, columns=list(names), copy=False).infer_objects()


def _labels(frame: pd.DataFrame, cluster: Any) -> np.ndarray:
    if isinstance(cluster, Integral) and not isinstance(cluster, bool) and int(cluster) > 0:
        return np.arange(len(frame)) // int(cluster)
    _check_alignment(frame, cluster, "cluster")
    if np.shape(cluster) != (len(frame),):
        given = f"shape {np.shape(cluster)}" if np.ndim(cluster) else repr(cluster)
        raise CausalvizError(
            "cluster= is a column's name, a block's length, or a label for each of the "
            f"{len(frame):,} rows; got {given}."
        )
    return np.asarray(cluster)


def _check_columns(columns: pd.Index, weights_column: str | None) -> None:
    if not as_names(columns):
        raise CausalvizError("The data are empty: they have no columns.")
    if weights_column is not None and weights_column not in columns:
        raise unknown_name(weights_column, columns, "the data")


def _check_alignment(frame: pd.DataFrame, values: Any, option: str) -> None:
    if not isinstance(values, pd.Series) or values.index.equals(frame.index):
        return
    if len(values) == len(frame) and values.index.isin(frame.index).all():
        raise CausalvizError(
            f"{option}= has the data's index in another order. Pass {option}.loc[data.index] to "
            f"match them by label, or {option}.to_numpy() to match them by position."
        )
