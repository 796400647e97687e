"""Partial dependence (Friedman 2001): the mean over rows of the prediction with a feature set."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from causalviz.curves.moments import Moments, add_up
from causalviz.data.grid import Grid, rug
from causalviz.data.rows import MemoryTable, Rows, Table
from causalviz.errors import CausalvizError
from causalviz.models.predictor import Predictor, Settings
from causalviz.results.curve import Curve, Surface


def pd_curves(predictor: Predictor, table: Table, grids: Sequence[Grid]) -> list[Curve]:
    """Compute a curve for each grid, and within it for each of the predictor's outputs."""
    settings = [setting_of(grid) for grid in grids]
    summarize = partial(sweep_moments, predictor, settings)
    moments = add_up(table.map(summarize, predictor.columns(grid.feature for grid in grids)))
    return [
        c for pair in zip(grids, moments, strict=True) for c in _curves(predictor, table, *pair)
    ]


def ice_curves(predictor: Predictor, table: Table, grids: Sequence[Grid]) -> list[Curve]:
    """Compute `pd_curves` with every row's own curve (Goldstein and others 2015)."""
    if not isinstance(table, MemoryTable):
        raise CausalvizError(
            "individual=True keeps a curve for every row, which would collect the Dask DataFrame. "
            "Pass a sample, such as data.sample(frac=0.01).compute()."
        )
    rows = table.rows
    curves = []
    for grid, whole in zip(grids, individual_curves(predictor, rows.frame, grids), strict=True):
        means = _curves(predictor, table, grid, Moments.of(whole, rows.weights))
        curves += [
            replace(curve, individual=own, rows=rows.frame)
            for curve, own in zip(means, whole, strict=True)
        ]
    return curves


def pd_surfaces(
    predictor: Predictor, table: Table, pairs: Sequence[tuple[Grid, Grid]]
) -> list[Surface]:
    """Compute a surface for each pair of grids, and within it for each output."""
    summarize = partial(sweep_moments, predictor, [setting_of(*pair) for pair in pairs])
    return [
        Surface(
            (first, second),
            "pd",
            mean.reshape(len(first), len(second)),
            (rug(table, first), rug(table, second)),
            table.n_rows,
            axis_label=output.axis_label,
            response=output.response,
        )
        for (first, second), moments in zip(
            pairs, add_up(table.map(summarize, predictor.columns())), strict=True
        )
        for output, mean in zip(predictor.outputs, moments.mean, strict=True)
    ]


def setting_of(*grids: Grid) -> pd.DataFrame:
    """List every combination of the grids' values, the last changing fastest."""
    cells = np.indices([len(grid) for grid in grids]).reshape(len(grids), -1)
    return pd.DataFrame({g.feature: g.values.take(at) for g, at in zip(grids, cells, strict=True)})


def sweep_moments(predictor: Predictor, settings: Settings, rows: Rows) -> list[Moments]:
    """Average the rows' predictions at each setting's cells."""
    weight = rows.weights.sum()
    return [Moments(len(rows), weight, sums / weight) for sums in predictor.sums(rows, settings)]


def individual_curves(
    predictor: Predictor, frame: pd.DataFrame, grids: Sequence[Grid]
) -> list[np.ndarray]:
    """Predict outputs by rows by values, for each grid."""
    individual = [np.empty((len(predictor.outputs), len(frame), len(grid))) for grid in grids]
    for at, parts in predictor.sweep(frame, [setting_of(grid) for grid in grids]):
        for whole, part in zip(individual, parts, strict=True):
            whole[:, at] = part
    return individual


def _curves(predictor: Predictor, table: Table, grid: Grid, moments: Moments) -> list[Curve]:
    marks = rug(table, grid)
    return [
        Curve(
            grid,
            "pd",
            moments.mean[index],
            marks,
            table.n_rows,
            axis_label=output.axis_label,
            response=output.response,
        )
        for index, output in enumerate(predictor.outputs)
    ]
