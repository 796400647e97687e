"""Overlap for the front door and for an instrument, and an instrument's strength."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from causalviz.checks.overlap import check_overlap
from causalviz.checks.overlap.room import near_rows
from causalviz.checks.subject import Support
from causalviz.errors import list_names
from causalviz.estimands import ADJUSTED_PD, Population
from causalviz.estimators.estimate import Estimate
from causalviz.estimators.instrument import Ratio, as_experiment, effects_of
from causalviz.estimators.problem import Problem
from causalviz.results.condition import Condition


def front_door_overlap(problem: Problem) -> Support:
    """Every kind of row must be able to take each value, whatever its mediators are."""
    estimand = problem.estimand
    support = check_overlap(plain := problem.asking(method=ADJUSTED_PD))
    if not support.condition.failed and estimand.through:
        given = check_overlap(plain.asking(adjust_for=(*estimand.adjust_for, *estimand.through)))
        detail = (
            f"{given.condition.detail}; the front door holds {list_names(estimand.through)} too"
        )
        support = Support(
            support.supported & given.supported, replace(given.condition, detail=detail)
        )
    if not support.condition.failed:
        return support
    remedy = (
        f"use rows in which each kind, mediators and all, takes every value of {estimand.feature}"
    )
    return replace(support, condition=replace(support.condition, remedies=(remedy,)))


def experiment_of(problem: Problem) -> tuple[Problem, Condition]:
    """Judge the instrument's own overlap: for all rows, or else for those that have room."""
    experiment, cache = as_experiment(problem), problem.feature.cache
    if (key := ("judged", experiment.estimand)) not in cache:
        if (found := check_overlap(experiment).condition).failed and experiment.estimand.adjust_for:
            experiment = experiment.asking(population=Population.LOCAL)
            found = check_overlap(experiment).condition
        cache[key] = experiment, replace(found, remedies=found.remedies[-1:])
    return cache[key]


def instrument_ratio(
    problem: Problem, effects: Callable[[Problem, Problem], Estimate] = effects_of
) -> Ratio:
    """Divide the instrument's two `effects`. The first answer serves the check and the curve."""
    (experiment, found), cache = experiment_of(problem), problem.feature.cache
    if (key := ("ratio", experiment.estimand)) not in cache:
        cache[key] = Ratio(*[np.nan] * 4)
        if not found.failed:
            cache[key] = Ratio.of(effects(problem, experiment).band(problem.sample.clusters))
    return cache[key]


def instrument_overlap(problem: Problem) -> Support:
    """The instrument must vary among like rows, and move the feature enough to bound the effect."""
    (experiment, found), grid, feature = experiment_of(problem), problem.grid, problem.feature
    nowhere, name = np.zeros(len(grid), bool), experiment.estimand.feature
    if found.failed:
        return Support(nowhere, found)
    ratio = instrument_ratio(problem)
    moves = f"{name} moves {grid.feature} with F = {ratio.strength:.3g}"
    if np.isnan(ratio.lower) or not problem.enough_rows:
        detail = f"the instrument is too weak, so the interval is unbounded: {moves}"
        return Support(
            nowhere, Condition.fails("relevance", detail, "use more rows, or a stronger instrument")
        )
    if grid.discrete:
        supported = np.isin(np.arange(len(grid)), feature.common)
    else:
        supported = near_rows(feature.ordered(), grid.points)
    return Support(
        supported, Condition.holds("overlap", f"{name} varies among like rows, and {moves}")
    )
