"""Second-order accumulated local effects (Apley and Zhu 2020): what a pair does jointly."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from causalviz.curves.moments import Moments, add_up
from causalviz.curves.pd import setting_of
from causalviz.data.grid import Grid, rug
from causalviz.data.rows import Rows, Table
from causalviz.errors import CausalvizError
from causalviz.models.predictor import Predictor
from causalviz.results.curve import Surface

Pair = tuple[Grid, Grid]


def ale_surfaces(predictor: Predictor, table: Table, pairs: Sequence[Pair]) -> list[Surface]:
    """Compute a surface for each pair of grids, and within it for each output."""
    for pair in pairs:
        for grid in pair:
            predictor.require([grid.feature])
            _check(grid)
    totals = add_up(table.map(partial(_second_differences, predictor, pairs), predictor.columns()))
    surfaces = []
    for (first, second), moments in zip(pairs, totals, strict=True):
        weights = moments.weight.reshape(len(first) - 1, len(second) - 1)
        if not (used := int(moments.count.sum())):
            raise CausalvizError(f"No row has both {first.feature!r} and {second.feature!r}.")
        donors = _nearest_filled(first, second, weights > 0)
        surfaces += [
            Surface(
                (first, second),
                "ale",
                _accumulate(mean[donors].reshape(weights.shape), weights),
                (rug(table, first), rug(table, second)),
                used,
                table.n_rows - used,
                output.axis_label,
                output.response,
                empty=weights == 0,
            )
            for output, mean in zip(predictor.outputs, moments.mean, strict=True)
        ]
    return surfaces


def _check(grid: Grid) -> None:
    if grid.kind == "unordered" and len(grid) > 2:
        raise CausalvizError(
            f"Second-order ALE accumulates along an order, and the levels of {grid.feature!r} have "
            "none. Make it an ordered categorical, or use partial_dependence."
        )
    if grid.report is not None:
        raise CausalvizError("For second-order ALE, grid= is a number of bins, or a pair of them.")


def _second_differences(predictor: Predictor, pairs: Sequence[Pair], rows: Rows) -> list[Moments]:
    moments = []
    for first, second in pairs:
        across, up = _bins(first, rows), _bins(second, rows)
        present = (across >= 0) & (up >= 0)
        corners = (across * len(second) + up)[:, None] + [0, 1, len(second), len(second) + 1]
        corners[~present] = -1
        (at_corners,) = predictor.pick(rows.frame, [setting_of(first, second)], [corners])
        cells = np.where(present, across * (len(second) - 1) + up, -1)
        size = (len(first) - 1) * (len(second) - 1)
        change = at_corners @ np.array([1.0, -1, -1, 1])
        moments.append(Moments.by_group(change, rows.weights, cells, size))
    return moments


def _bins(grid: Grid, rows: Rows) -> np.ndarray:
    """Treat levels as the edges of bins that are closed on the right."""
    bins = grid.bins(rows.frame[grid.feature])
    return bins - (bins > 0) if grid.discrete else bins


def _nearest_filled(first: Grid, second: Grid, filled: np.ndarray) -> np.ndarray:
    """Give each cell the number of the nearest that holds rows, which may be itself."""
    from scipy.spatial import KDTree

    axes = [(g.points[:-1] + g.points[1:]) / 2 / np.ptp(g.points) for g in (first, second)]
    middles = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 2)
    donors = np.flatnonzero(filled)
    return donors[KDTree(middles[donors]).query(middles)[1]]


def _accumulate(changes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    surface = np.pad(changes.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))
    surface = surface - _main_effect(surface, weights)[:, None] - _main_effect(surface.T, weights.T)
    cells = _midway(_midway(surface).T).T
    return surface - np.average(cells, weights=weights)


def _main_effect(surface: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Take the first-order ALE of a surface along its first axis."""
    changes = _midway(np.diff(surface, axis=0))
    # Rows that lack the other feature can leave a whole strip of cells empty.
    weights = np.where(weights.any(axis=1, keepdims=True), weights, 1)
    return np.append(0, np.average(changes, axis=1, weights=weights).cumsum())


def _midway(values: np.ndarray) -> np.ndarray:
    return (values[:, :-1] + values[:, 1:]) / 2
