"""The one table from a method to its estimators and its check of overlap."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from causalviz.checks.designs import (
    experiment_of,
    front_door_overlap,
    instrument_overlap,
    instrument_ratio,
)
from causalviz.checks.overlap import check_overlap
from causalviz.checks.subject import Support
from causalviz.curves.ale import ale_curves
from causalviz.curves.pd import pd_curves
from causalviz.data.grid import ale_grid, pd_grid
from causalviz.estimands import ADJUSTED_ALE, ADJUSTED_PD, ALE, FRONT_DOOR, INSTRUMENT, PD, Method
from causalviz.estimators import model
from causalviz.estimators.continuous import Doses
from causalviz.estimators.discrete import Levels
from causalviz.estimators.estimate import Estimate
from causalviz.estimators.front_door import front_door_effect
from causalviz.estimators.instrument import line_of
from causalviz.estimators.problem import Problem
from causalviz.results.band import Floats
from causalviz.results.curve import Curve
from causalviz.results.grid import Grid, Steps

Estimator = Callable[[Problem, Grid], Estimate]


@dataclass(frozen=True)
class Procedure:
    """How one method is carried out.

    Attributes
    ----------
    grid, bare : callables
        Choose the feature's values, and draw the model's plain curve on them from the whole table.
    curve : callable
        Estimates the effect on a grid.
    steps : callable
        Estimates single steps of a discrete feature.
    compared : callable
        Poses the comparison between rows on which the interval rests.
    regresses_predictions : bool
        Whether a model's predictions are a target to regress, as they cannot be read directly.
    """

    grid: Callable[..., Grid]
    bare: Callable[..., Sequence[Curve]]
    steps: Callable[[Levels, Steps], Estimate]
    curve: Estimator
    overlap: Callable[[Problem], Support] = check_overlap
    compared: Callable[[Problem], Problem] = lambda problem: problem
    regresses_predictions: bool = False


def _by_adjustment(levels: Callable[[Levels], Estimate], doses_from_model: Estimator) -> Estimator:
    def estimate(problem: Problem, grid: Grid) -> Estimate:
        if grid is problem.grid and grid.discrete:
            return levels(Levels(problem))
        of_outcome = problem.target is not None and problem.target is problem.positivity.outcome
        return Doses(problem).effect(grid) if of_outcome else doses_from_model(problem, grid)

    return estimate


_TOTAL = pd_grid, pd_curves, Levels.total_steps
_DIRECT = (
    ale_grid,
    ale_curves,
    Levels.direct_steps,
    _by_adjustment(Levels.direct_effect, model.local_effects),
)

PROCEDURES: dict[Method, Procedure] = {
    PD: Procedure(*_TOTAL, _by_adjustment(Levels.total_effect, model.partial_dependence)),
    ALE: Procedure(*_DIRECT),
    ADJUSTED_PD: Procedure(
        *_TOTAL,
        _by_adjustment(Levels.total_effect, model.regressed_predictions),
        regresses_predictions=True,
    ),
    ADJUSTED_ALE: Procedure(*_DIRECT),
    FRONT_DOOR: Procedure(
        *_TOTAL, front_door_effect, front_door_overlap, regresses_predictions=True
    ),
    INSTRUMENT: Procedure(
        *_TOTAL,
        lambda problem, grid: line_of(problem, grid, instrument_ratio(problem)),
        instrument_overlap,
        lambda problem: experiment_of(problem)[0],
    ),
}


def support_of(problem: Problem) -> Support:
    return PROCEDURES[problem.estimand.method].overlap(problem)


def with_target(problem: Problem) -> Problem:
    """Take the model's predictions as the target, if there is no other and the method needs one."""
    regresses = PROCEDURES[problem.estimand.method].regresses_predictions
    if problem.target is None and problem.predictor is not None and regresses:
        return replace(problem, target=problem.predictions)
    return problem


def estimate_of(problem: Problem, grid: Grid | None = None) -> Estimate | None:
    """Estimate the curve; None if there is neither an outcome nor a model."""
    problem, grid = with_target(problem), grid or problem.grid
    if problem.target is None and problem.predictor is None:
        return None
    if not problem.is_bare and not problem.enough_rows:
        return Estimate.unknown(len(grid.report or grid), len(problem.sample))
    curve = PROCEDURES[problem.estimand.method].curve
    found = spanning_both_fits(lambda version: curve(version, grid), problem)
    same_steps = not (grid.discrete and problem.estimand.accumulates) or problem.steps == grid.steps
    if problem.is_bare and problem.sample.fraction < 1 and same_steps:
        # A bare curve averages over every row, so only its error needs the sample.
        shrink = np.sqrt(problem.sample.fraction) if problem.sample.clusters is None else 1
        found = found.with_influence(shrink * found.influence)
        return found.with_values(bare_curve(problem, grid))
    return found


def spanning_both_fits(estimate: Callable[[Problem], Estimate], problem: Problem) -> Estimate:
    """Estimate with the nuisance models' tree fits, and let the interval span the smooth fits'."""
    found = estimate(problem)
    regressed = problem.target is not None or problem.estimand.method.adjusts
    if found.residuals is None and not (
        regressed and (problem.estimand.given or problem.estimand.stages)
    ):
        return found
    smooth = estimate(replace(problem, trees=False))
    return replace(found, shift=np.nan_to_num(smooth.values - found.values))


def bare_curve(problem: Problem, grid: Grid) -> Floats:
    """Draw the model's plain curve, on the whole table."""
    [curve] = PROCEDURES[problem.estimand.method].bare(problem.predictor, problem.table, [grid])
    return curve.estimate
