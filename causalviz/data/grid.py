"""Choose the values at which a feature is set."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from causalviz.data.rows import Table
from causalviz.errors import CausalvizError, NoCurve, unknown_name
from causalviz.results.axis import Family, as_dates, family_of, from_axis, to_axis
from causalviz.results.grid import Grid

__all__ = ["Grid", "ale_grid", "axis_grid", "pd_grid", "refined", "rug"]

PD_POINTS = 50
ALE_BINS = 40
#: A numeric feature with no more distinct values than this is discrete.
MOST_NUMERIC_LEVELS = 10
#: Each value costs a pass over the data, and a row and a column of the covariance.
MOST_VALUES = 2_000


def pd_grid(table: Table, feature: str, grid: Any = None, reference: Any = None) -> Grid:
    """Give the levels that occur, or points from the 5th to the 95th percentile.

    `grid` is the number of points, or the values themselves. The points are values that occur if
    the feature is whole-numbered, and all its values if it has no more than that number.
    """
    count = _count(grid, default=PD_POINTS, least=2)
    levels = _level_grid(table, feature, reference, listing=count is None)
    if count is None:
        return _chosen_grid(table, feature, grid, levels)
    if levels is not None:
        return levels
    column, occurring = table.example(feature), table.tally(feature).points
    if len(occurring) <= count:
        return axis_grid(column, occurring)
    low, high, least, most = table.quantiles(feature, np.array([0.05, 0.95, 0, 1]))
    points = np.linspace(low, high, count) if low < high else np.linspace(least, most, count)
    if not (occurring % 1).any():  # A model is never shown month 1.22, nor a time of day.
        points = table.next_values(feature, np.round(points))
    return axis_grid(column, points)


def ale_grid(table: Table, feature: str, grid: Any = None, reference: Any = None) -> Grid:
    """Give the levels that occur, or the edges of bins of equal weight, as ALEPlot does.

    `grid` is the number of bins, or the values at which to report a curve on the default bins.
    Numeric levels are binned too if the number asked for is fewer than the steps between them.
    """
    count = _count(grid, default=ALE_BINS, least=1)
    edges = levels = _level_grid(table, feature, reference)
    if edges is None or (reference is None and _needs_bins(edges, count)):
        bins = count or ALE_BINS
        probabilities = np.append(0, np.linspace(1 / bins, 1, bins) if bins > 1 else 1)
        edges = axis_grid(table.example(feature), table.quantiles(feature, probabilities))
    if count is None:
        return replace(edges, report=_chosen_grid(table, feature, grid, levels))
    return edges


def refined(table: Table, grid: Grid) -> Grid:
    """Add the quartiles, and more quantiles wherever rows crowd between two points of a grid."""
    if grid.discrete:
        return grid
    quantiles = table.quantiles(grid.feature, np.arange(2, 39) / 40)
    between = np.setdiff1d(quantiles, grid.points)
    cells = np.searchsorted(grid.points, between)
    added = [*between[np.bincount(cells)[cells] > 2], *quantiles[[8, 28]]]
    fine = axis_grid(table.example(grid.feature), np.append(grid.points, added))
    return replace(fine, added=tuple(np.flatnonzero(~np.isin(fine.points, grid.points))))


def rug(table: Table, grid: Grid) -> np.ndarray:
    """Show where the data lie: quantiles on the numeric axis, or each level's share."""
    if not grid.discrete:
        return table.marks(grid.feature)
    weights = table.level_weights(grid.feature)
    shares = np.bincount(grid.bins(weights.index) + 1, weights, minlength=len(grid) + 1)
    return shares[1:] / weights.sum()


def _needs_bins(levels: Grid, count: int | None) -> bool:
    on_an_axis = family_of(levels.values) not in ("label", "boolean")
    return on_an_axis and count is not None and count < len(levels) - 1


def _count(grid: Any, *, default: int, least: int) -> int | None:
    """Read `grid=` as a count; None if it lists values."""
    if grid is None:
        return default
    if isinstance(grid, Iterable) and not isinstance(grid, str):
        return None
    if not isinstance(grid, Integral) or not least <= int(grid) <= MOST_VALUES:
        raise CausalvizError(
            f"grid= is a count from {least} to {MOST_VALUES:,}, or a list of values; got {grid!r}."
        )
    return int(grid)


def _level_grid(
    table: Table, feature: str, reference: Any, *, listing: bool = False
) -> Grid | None:
    """Build the grid of a discrete feature's levels; None for a continuous feature."""
    column = table.example(feature)
    family = family_of(column)
    if family in ("label", "boolean"):
        values = table.levels(feature)
        _check_levels(feature, values, listing)
        ordered = family == "boolean" or getattr(column.dtype, "ordered", False)
        if family_of(values) not in ("label", "boolean"):  # Categories that look like numbers.
            values = pd.CategoricalIndex(values, categories=values)
        points = np.arange(len(values), dtype=float)
        levels = Grid(feature, "ordered" if ordered else "unordered", values, points)
    elif len(points := table.tally(feature).points) <= MOST_NUMERIC_LEVELS:
        _check_levels(feature, _values(column, points), listing)
        levels = replace(axis_grid(column, points), kind="ordered")
    elif reference is None:
        return None
    else:
        raise CausalvizError(f"reference= names a level, but {feature!r} is continuous.")
    if reference is None:
        return levels
    return replace(levels, reference=int(_find_levels(levels, [reference])[0]))


def _check_levels(feature: str, values: pd.Index, listing: bool) -> None:
    if not len(values):
        raise NoCurve(f"{feature!r} is missing in every row, so it has no curve.")
    if len(values) == 1:
        raise NoCurve(
            f"{feature!r} is constant: its only value is {values.tolist()[0]!r}, "
            "so it has no curve."
        )
    if len(values) > MOST_VALUES and not listing:
        raise NoCurve(
            f"{feature!r} has {len(values):,} levels, and the limit is {MOST_VALUES:,}. "
            "Group them, or list those wanted as grid= for partial dependence."
        )


def _find_levels(levels: Grid, values: list[Any]) -> np.ndarray:
    found = np.empty(len(values), int)
    known = {level: index for index, level in enumerate(levels.values)}
    for position, value in enumerate(values):
        try:
            found[position] = known[value] if value in known else int(levels.locate([value])[0])
        except (TypeError, ValueError):
            raise unknown_name(value, known, f"the levels of {levels.feature!r}") from None
    return found


def _chosen_grid(table: Table, feature: str, grid: Iterable[Any], levels: Grid | None) -> Grid:
    """Build a grid of the user's own values, in the order of the feature's axis."""
    values = grid.tolist() if isinstance(grid, np.ndarray) else list(grid)
    if not 0 < len(values) <= MOST_VALUES:
        raise CausalvizError(f"grid= lists {len(values):,} values; give 1 to {MOST_VALUES:,}.")
    column = table.example(feature)
    family = family_of(column)
    if family not in ("label", "boolean"):
        chosen = axis_grid(column, _read_points(column, values, family), exact=True)
        if levels is None or not np.isin(chosen.points, levels.points).all():
            return chosen
    assert levels is not None
    kept = np.unique(_find_levels(levels, values))
    points = np.arange(len(kept), dtype=float) if family == "label" else levels.points[kept]
    reference = int(np.argmax(kept == levels.reference))
    return Grid(feature, levels.kind, levels.values[kept], points, reference)


def _read_points(column: pd.Series, values: list[Any], family: Family) -> np.ndarray:
    problem = f"grid= must list finite {family}s, as {column.name!r} holds; got {values[:5]}."
    if family != "number" and family_of(pd.Index(values)) == "number":
        raise CausalvizError(problem)
    try:
        points = to_axis(as_dates(values, _zone(column)) if family == "date" else values, family)
    except (TypeError, ValueError) as error:
        raise CausalvizError(problem) from error
    if not np.isfinite(points).all():
        raise CausalvizError(problem)
    return points


def axis_grid(column: pd.Series, points: np.ndarray, *, exact: bool = False) -> Grid:
    """Build a continuous grid. Unless `exact`, round it to what the column can hold."""
    storage = getattr(column.dtype, "numpy_dtype", column.dtype)
    if isinstance(storage, np.dtype) and storage.kind == "f" and not exact:
        points = points.astype(storage).astype(float)
    points = np.unique(points)
    return Grid(column.name, "continuous", _values(column, points), points)


def _values(column: pd.Series, points: np.ndarray) -> pd.Index:
    if column.dtype.kind in "iu" and not (points % 1).any() and (np.abs(points) < 2**63).all():
        return pd.Index(points.astype(np.int64))
    family = family_of(column)
    return from_axis(points, family, _zone(column) if family == "date" else None)


def _zone(column: pd.Series) -> Any:
    if column.dtype == object:
        return getattr(column.dropna().iloc[0], "tzinfo", None)
    return getattr(getattr(column.dtype, "pyarrow_dtype", column.dtype), "tz", None)


def for_feature(option: Any, feature: str, require: Callable[[Iterable[Any]], None]) -> Any:
    """Read an option that is given once for all features, or as a dict by known features."""
    if not isinstance(option, Mapping):
        return option
    require(option)
    return option.get(feature)
