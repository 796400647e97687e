"""What a result says of its rows: the population in words, its picture, and the notes."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from causalviz.data.sample import effective_rows
from causalviz.errors import list_names
from causalviz.estimators.problem import Problem
from causalviz.nuisance.subgroups import name_groups
from causalviz.pipeline.job import Job
from causalviz.results.effect_curve import Propensities, Room
from causalviz.results.grid import Steps
from causalviz.thresholds import FEWEST_AT_LEVEL, FEWEST_ROWS

MOST_LEVELS_DRAWN = 6


def weighting(problem: Problem, steps: Steps) -> str:
    """Say which rows a local population leaves out, and what share of all rows it is worth."""
    if not problem.is_local or not problem.enough_rows or not steps:
        return ""
    given, everyone = problem.population_columns, problem.sample.weights
    if problem.grid.discrete:
        pairs = [problem.positivity.pair(given, start, end, True) for start, end in steps]
        weights = np.sum(
            [pair.overlap / (pair.overlap.sum() or 1) * pair.members.sum() for pair in pairs],
            axis=0,
        )
        # A subgroup that only some steps lack is left out of those alone, so it goes unnamed here.
        barred = [group for pair in pairs for group in pair.barred if not weights[group.rows].any()]
    else:
        weights, barred = problem.members, problem.positivity.without_room(given)
        if not barred:
            return ""
    share = effective_rows(weights) / effective_rows(everyone)
    left_out = f" (none with {name_groups(barred)})" if barred else ""
    return (
        f"{left_out}, in effect {share:.0%} of rows"
        if share >= 0.01
        else f"{left_out}, in effect under 1% of rows"
    )


def overlap_picture(problem: Problem) -> Propensities | Room | None:
    """Summarise what `plot_overlap` draws, so that a result need keep no rows."""
    feature, given, weights = problem.feature, problem.estimand.given, problem.sample.weights
    if not problem.enough_rows or feature.known.sum() < FEWEST_ROWS:
        return None
    if feature.levels is None:
        values, room = feature.values[feature.known], problem.positivity.room(given)[feature.known]
        scores = feature.targets[feature.known, 0]
        expected = (scores - room) * bool(given) + 1e-9 * np.random.default_rng(0).random(len(room))
        parts = np.array_split(
            values[np.argsort(expected)], min(20, len(values) // (2 * FEWEST_AT_LEVEL))
        )
        quantiles = np.transpose([np.quantile(part, Room.PROBABILITIES) for part in parts])
        return Room(
            (np.arange(len(parts)) + 0.5) / len(parts), quantiles, min(room.var() / scores.var(), 1)
        )
    levels = np.sort(feature.levels[:MOST_LEVELS_DRAWN])[int(len(feature.levels) == 2) :]
    chances = [feature.propensity(given, level, None, True) for level in levels]
    edges = np.linspace(0, min(1.1 * np.max(chances), 1), 31)
    at_level, elsewhere = (
        np.array(
            [
                np.histogram(c, edges, weights=weights * ((feature.values == k) == own))[0]
                for k, c in zip(levels, chances, strict=True)
            ]
        )
        for own in (True, False)
    )
    shares = [part / part.sum(axis=1, keepdims=True) for part in (at_level, elsewhere)]
    return Propensities(edges, tuple(problem.grid.values[levels]), *shares)


def notes(job: Job, problem: Problem, every_row: bool) -> Iterator[str]:
    """Tell of unmeasured nodes, and of rows that were left out, merged or not sampled."""
    estimand, sample, total = problem.estimand, problem.sample, job.table.n_rows
    yield from job.variables.notes(estimand.feature, job.predictor.inputs if job.predictor else ())
    if (predictor := job.predictor) is not None:
        yield from filter(None, [predictor.note])
        if estimand.feature not in predictor.variables:
            yield f"the model does not take {estimand.feature}, which reaches it only by proxy"
        if estimand.outcome is not None and not job.compares:
            yield f"the model's {predictor.axis_label} is not compared with the outcome"
    drawn = round(sample.fraction * total)
    rows = f"{total:,} rows" if drawn == total else f"{drawn:,} sampled rows"
    rare = (
        ~problem.feature.known
        & sample.frame[estimand.feature].notna().to_numpy()
        & problem.grid.discrete
    )
    if rare.any():
        yield (
            f"{rare.sum():,} of {rows} are at rarer levels of {estimand.feature}, which have no "
            "estimate"
        )
    if lacking := int(np.sum(~problem.feature.known & ~rare)):
        averaged = problem.is_bare and not estimand.accumulates
        fate = "averaged over, but left out of the grid" if averaged else "left out"
        yield f"{lacking:,} of {rows} lack {estimand.feature}, and are {fate}"
    if lacking := int(np.sum(problem.feature.known & ~problem.usable)):
        yield f"{lacking:,} of {rows} lack {estimand.outcome}; like rows that have it stand in"
    if (by := job.options.by) and (lacking := np.isnan(job.all_rows.sample.columns[by]).mean()):
        yield f"{lacking:.1%} of all rows lack {by}, and are in no group"
    if (
        problem.enough_rows
        and (names := problem.positivity.groupings(estimand.given))
        and problem.target
    ):
        yield f"rows are compared within each value of {list_names(names)}"
    if copies := drawn - len(sample):
        yield f"{copies:,} of {rows} repeat another, and count as its weight"
    if drawn < total:
        used = (
            "the estimate used every row, and the checks"
            if every_row
            else "checks and nuisance models"
        )
        yield f"{used} used {drawn:,} of {total:,} rows"
