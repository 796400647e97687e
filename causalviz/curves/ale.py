"""Accumulated local effects (Apley and Zhu 2020), with discrete steps as in Zhao's 2024 talk.

A continuous feature steps across each bin, on the rows in that bin. A discrete feature steps away
from its reference level, on the rows at the level that the step leaves: for two levels that is the
natural direct effect.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from causalviz.curves.moments import Moments, add_up
from causalviz.curves.pd import setting_of
from causalviz.data.grid import Grid, rug
from causalviz.data.rows import Rows, Table
from causalviz.models.predictor import Predictor
from causalviz.results.curve import Curve

#: The most rows times features whose local effects are held at once.
_HELD = 2**21


def ale_curves(predictor: Predictor, table: Table, grids: Sequence[Grid]) -> list[Curve]:
    """Compute a curve for each grid, and within it for each of the predictor's outputs."""
    summarize = partial(_local_effects, predictor, grids)
    moments = add_up(table.map(summarize, predictor.columns(grid.feature for grid in grids)))
    curves = []
    for grid, within, outward in zip(grids, moments[::2], moments[1::2], strict=True):
        reported, used = grid.report or grid, int(within.count.sum())
        marks = rug(table, reported)
        for index, output in enumerate(predictor.outputs):
            curves.append(
                Curve(
                    reported,
                    "ale",
                    _estimate(grid, within, outward, index),
                    marks,
                    used,
                    table.n_rows - used,
                    output.axis_label,
                    output.response,
                )
            )
    return curves


def _local_effects(predictor: Predictor, grids: Sequence[Grid], rows: Rows) -> list[Moments | None]:
    """Give two summaries a grid: of groups that take one step, and of the reference level."""
    moments: list[Moments | None] = []
    at_once = max(1, _HELD // len(rows))
    for start in range(0, len(grids), at_once):
        some = grids[start : start + at_once]
        groups = [grid.bins(rows.frame[grid.feature]) for grid in some]
        changes = single_steps(predictor, some, rows, groups)
        for grid, group, change in zip(some, groups, changes, strict=True):
            size = len(grid) if grid.discrete else len(grid) - 1
            moments.append(Moments.by_group(change, rows.weights, group, size))
            moments.append(_reference_steps(predictor, grid, rows, group))
    return moments


def single_steps(
    predictor: Predictor, grids: Sequence[Grid], rows: Rows, groups: list[np.ndarray]
) -> list[np.ndarray]:
    """Find each row's change along the one step that leaves its bin or level."""
    changes = [np.broadcast_to(0.0, (len(predictor.outputs), len(rows)))] * len(grids)
    picks = {}
    for index, grid in enumerate(grids):
        ends = np.full((len(grid) + 1, 2), -1, np.int32)  # The last row serves group -1.
        for start, end in grid.steps:
            if not grid.discrete or start != grid.reference:
                ends[start] = start, end
        if ends.max() >= 0:
            picks[index] = ends.T.take(groups[index], axis=1).T
    if picks:
        settings = [setting_of(grids[index]) for index in picks]
        predictions = predictor.pick(rows.frame, settings, list(picks.values()))
        for index, both in zip(picks, predictions, strict=True):
            changes[index] = both[..., 1] - both[..., 0]
    return changes


def _reference_steps(
    predictor: Predictor, grid: Grid, rows: Rows, levels: np.ndarray
) -> Moments | None:
    """Summarize the steps from level 0, which share their rows and so are correlated."""
    if not grid.discrete or not len(rows := rows.take(levels == grid.reference)):
        return None
    ends = [grid.reference, *(end for start, end in grid.steps if start == grid.reference)]
    return add_up(
        [Moments.of(part[..., 1:] - part[..., :1], rows.weights[at])]
        for at, (part,) in predictor.sweep(rows.frame, [setting_of(grid).iloc[ends]])
    )[0]


def _estimate(grid: Grid, within: Moments, outward: Moments | None, output: int) -> np.ndarray:
    """Add up the steps, and centre the curve to a mean of zero over rows."""
    starts = np.array([start for start, _ in grid.steps])
    steps, shares = within.mean[output, starts, 0], within.weight[:, 0]
    if outward is not None:
        steps[starts == grid.reference] = outward.mean[output]
    curve = grid.accumulation(grid.steps) @ steps
    # A subgroup may have no row with the feature.
    curve -= shares @ grid.in_bins(curve) / (shares.sum() or 1.0)
    if grid.report is None:
        return curve
    return grid.interpolation(grid.report.values, extend=True) @ curve
