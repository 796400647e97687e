"""An effect on an outcome from every row of a large table, a random part at a time.

Each part has its own cross-fitted nuisance models. The influence values of all parts are summed,
within clusters if there are any, so the interval keeps shrinking as the table grows.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from math import ceil

import numpy as np
import pandas as pd

from causalviz.checks.designs import instrument_ratio
from causalviz.data.progress import progress_bar
from causalviz.data.rows import Rows
from causalviz.data.sample import Sample
from causalviz.estimators.estimate import Estimate
from causalviz.estimators.instrument import as_experiment, effects_of
from causalviz.estimators.misfit import misfit_of, stretches
from causalviz.estimators.problem import Problem
from causalviz.pipeline.job import Job
from causalviz.pipeline.methods import estimate_of
from causalviz.results.band import Band
from causalviz.results.effect_curve import Misfit
from causalviz.results.grid import Grid
from causalviz.thresholds import PARTS_AT_ONCE


def is_pooled(job: Job, problem: Problem) -> bool:
    """Tell whether rows beyond the sample are used. Copies in it would fall into several parts."""
    sample, has_outcome = job.sample, problem.estimand.outcome is not None
    has_copies = len(sample) < round(sample.fraction * job.table.n_rows)
    return has_outcome and not has_copies and problem.sample.fraction < 1 and problem.enough_rows


def pooled(job: Job, problem: Problem, grid: Grid) -> tuple[Estimate, Misfit | None]:
    """Estimate a curve on every row."""
    return _averaged(job, problem, partial(estimate_of, grid=grid))


def pool_instrument(job: Job, problem: Problem) -> None:
    """Take an instrument's two effects from every row, before its strength is judged by them."""

    def of_part(experiment: Problem, part: Problem) -> Estimate | None:
        own = as_experiment(part).asking(population=experiment.estimand.population)
        return effects_of(part, own) if own.enough_rows else None

    if problem.estimand.instrument is not None and is_pooled(job, problem):
        instrument_ratio(problem, lambda _, own: _averaged(job, problem, partial(of_part, own))[0])


def _averaged(
    job: Job, problem: Problem, solve: Callable[[Problem], Estimate | None]
) -> tuple[Estimate, Misfit | None]:
    """Average the parts' estimates. A value that some parts cannot give comes from the others."""
    bands, shifts, misfits, sums = list[Band](), [], [], None
    starts = None if problem.grid.discrete else stretches(problem)
    for part in _parts(job, problem):
        if not part.enough_rows or (estimate := solve(part)) is None:
            continue
        sample, known = part.sample, np.diag(1.0 * np.isfinite(estimate.values))
        own = estimate.with_values(np.nan_to_num(estimate.values)).combine(known)
        if sample.clusters is None:
            band = replace(own, shift=0 * own.shift).band(None)
        else:  # A cluster lies in several parts.
            labels = sample.frame[sample.cluster_column].astype(object)
            more = pd.DataFrame(own.influence).groupby(labels.to_numpy()).sum()
            sums, band = more if sums is None else sums.add(more, fill_value=0), own.point
        bands.append(replace(band, centre=estimate.values))
        shifts.append(own.shift)
        if estimate.residuals is not None and starts is not None:
            misfits.append(misfit_of(part, estimate.residuals, starts))
    counts = np.sum([np.isfinite(band.centre) for band in bands], axis=0)
    shares = np.diag(1 / counts.clip(1))
    covariance, freedom = (
        np.sum([band.covariance for band in bands], axis=0),
        sum(b.freedom for b in bands),
    )
    if sums is not None:
        between = Estimate.of(np.zeros(len(counts)), sums.to_numpy()).band(None)
        covariance, freedom = covariance + between.covariance, between.freedom
    biases = [band.bias for band in bands if band.bias is not None]
    point = Band(
        np.where(counts > 0, np.nansum([band.centre for band in bands], axis=0) @ shares, np.nan),
        shares @ covariance @ shares,
        freedom,
        np.mean(biases, axis=0) if biases else None,
    )
    # The rows of the sample keep their places, so that a model's curve can be compared.
    estimate = Estimate.apart(point, len(problem.sample))
    estimate = replace(estimate, shift=np.sum(shifts, axis=0) @ shares)
    return estimate, _mean_misfit(list(filter(None, misfits)))


def _parts(job: Job, problem: Problem) -> Iterator[Problem]:
    """Deal the rows into parts no larger than the sample, and fetch several in each pass."""
    table, seed = job.table, job.options.seed
    count = ceil(table.n_rows / len(problem.sample))
    dealt = (np.arange(table.n_rows) % count).astype(np.min_scalar_type(count))
    np.random.default_rng(seed).shuffle(dealt)
    with progress_bar(count, "parts") as bar:
        for first in range(0, count, PARTS_AT_ONCE):
            positions = np.flatnonzero(
                (dealt >= first) & (dealt <= min(first + PARTS_AT_ONCE, count) - 1)
            )
            rows: Rows = table.take(positions)
            for part in range(first, min(first + PARTS_AT_ONCE, count)):
                own = rows.take(dealt[positions] == part)
                sample = Sample.of(own, job.sample.columns.names, seed, table.source.cluster_column)
                outcome = job.outcome_values(sample.frame)
                posed = Problem.of(
                    problem.estimand, problem.grid, table, sample, outcome, None, problem.regressor
                )
                with closing(posed):
                    yield posed
                bar.update()


def _mean_misfit(parts: list[Misfit]) -> Misfit | None:
    if not parts:
        return None
    totals = np.sum([part.weights for part in parts], axis=0)
    bands = [part.band.combine(np.diag(part.weights / totals.clip(1e-300))) for part in parts]
    centre, covariance = (
        np.sum([getattr(b, name) for b in bands], axis=0) for name in ("centre", "covariance")
    )
    return Misfit(
        np.mean([part.points for part in parts], axis=0), totals, Band(centre, covariance)
    )
