"""An estimand on a sample, with the nuisance models that the estimators and the checks share."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from causalviz.data.encoding import Flags, Floats
from causalviz.data.rows import Table
from causalviz.data.sample import Sample, effective_rows
from causalviz.estimands import Estimand, Population
from causalviz.estimators.estimate import Estimate
from causalviz.models.predictor import Predictor
from causalviz.nuisance.feature import FeatureModel, Names
from causalviz.nuisance.groups import Grouping
from causalviz.nuisance.positivity import Positivity
from causalviz.nuisance.target import TargetModel
from causalviz.results.grid import Grid, Steps, count_below
from causalviz.thresholds import FEWEST_AT_LEVEL, FEWEST_CLUSTERS, MODELLED_LEVELS


@dataclass(frozen=True, eq=False)
class Problem:
    """What an estimator is given.

    Attributes
    ----------
    grid : Grid
        Where the label is judged.
    table : Table
        All the rows, of which the nuisance models have a sample.
    target : TargetModel or None
        What is regressed: the outcome, or the predictions. With None, the model is read directly.
    weighted_as : tuple of str, or None
        The columns whose propensities weight a local population, if not those adjusted for.
    trees : bool
        Which of the nuisance models' two fits to use.
    """

    estimand: Estimand
    grid: Grid
    table: Table
    positivity: Positivity
    predictor: Predictor | None = None
    regressor: Any = None
    target: TargetModel | None = None
    weighted_as: Names | None = None
    trees: bool = True

    @classmethod
    def of(
        cls,
        estimand: Estimand,
        grid: Grid,
        table: Table,
        sample: Sample,
        outcome: Floats | None,
        predictor: Predictor | None,
        regressor: Any,
    ) -> Problem:
        values = grid.locate(sample.frame[grid.feature])
        usable = ~np.isnan(values if outcome is None else values + outcome)
        levels = _common_levels(sample, values, usable) if grid.discrete else None
        feature = FeatureModel(sample, values, levels, grid.feature)
        target = None if outcome is None else TargetModel(feature, outcome, regressor)
        return cls(estimand, grid, table, Positivity(feature, target), predictor, regressor, target)

    def close(self) -> None:
        """Free the fits now. They refer back to the problem, and so would wait for a collection."""
        self.feature.cache.clear()

    def on_rows(self, rows: Flags) -> Problem:
        """Pose the same problem on some of the rows."""
        outcome = None if self.positivity.outcome is None else self.positivity.outcome.values[rows]
        sample = self.sample.rows(rows)
        return Problem.of(
            self.estimand, self.grid, self.table, sample, outcome, self.predictor, self.regressor
        )

    def asking(self, **changes: Any) -> Problem:
        """Change parts of the estimand, and keep the nuisance models."""
        return replace(self, estimand=replace(self.estimand, **changes))

    @property
    def feature(self) -> FeatureModel:
        return self.positivity.feature

    @property
    def sample(self) -> Sample:
        return self.feature.sample

    @property
    def usable(self) -> Flags:
        """The rows that have the feature, and the outcome if there is one."""
        return self.positivity.usable

    @property
    def is_local(self) -> bool:
        return self.estimand.population is Population.LOCAL

    @property
    def is_bare(self) -> bool:
        """Whether the curve is a model's plain PD or ALE, which needs no nuisance model."""
        return self.target is None and not self.estimand.method.adjusts and not self.is_local

    @property
    def groupings(self) -> list[Grouping]:
        """The many-valued columns within whose values rows are compared."""
        return list(self.positivity.groupings(self.estimand.given).values())

    @property
    def population_columns(self) -> Names:
        return self.estimand.adjust_for if self.weighted_as is None else self.weighted_as

    @cached_property
    def members(self) -> Floats:
        """The weight of each row in a continuous feature's population."""
        members = self.sample.weights.copy()
        if self.is_local:
            members *= self.feature.known
            for group in self.positivity.without_room(self.population_columns):
                members *= ~group.rows
        return members

    @cached_property
    def shares(self) -> Floats:
        """The share of rows at, or nearest to, each value of the grid."""
        totals = self._totals(self.sample.weights)
        return totals / (totals.sum() or 1.0)

    @property
    def counts(self) -> Floats:
        """Their number in the whole table, whatever their weight."""
        return self._totals(np.full(len(self.sample), 1 / self.sample.fraction))

    def _totals(self, weights: Floats) -> Floats:
        known, points = self.feature.known, self.grid.points
        places: np.ndarray = self.feature.values[known]
        if not self.grid.discrete:
            places = count_below((points[1:] + points[:-1]) / 2, places)
        return np.bincount(places.astype(int), weights[known], len(points)).astype(float)

    @cached_property
    def predictions(self) -> TargetModel:
        """The model's predictions as a target. As in a curve, it is shown no missing feature."""
        assert self.predictor is not None
        if self.predictor not in (cache := self.feature.cache):
            values, known = np.full(len(self.sample), np.nan), self.feature.known
            predict = partial(self.predictor.predict, self.sample.frame[known])
            values[known] = (
                self.sample.recall(self.predictor, predict) if known.all() else predict()
            )
            # Beside an outcome they are only compared, and a search would chase the model's steps.
            search = self.positivity.outcome is None
            cache[self.predictor] = TargetModel(self.feature, values, self.regressor, search)
        return cache[self.predictor]

    @property
    def deviation(self) -> float:
        """The size of an outcome's residuals, or else of the predictions' spread."""
        outcome = self.positivity.outcome
        return (
            outcome.deviation(self.estimand.given)
            if outcome
            else float(np.nanstd(self.predictions.values))
        )

    @property
    def enough_rows(self) -> bool:
        """Whether the nuisance models can be fitted at all."""
        if self.feature.levels is not None:
            return len(self.feature.levels) > 1
        seen = self.feature.values[self.usable]
        return len(seen) >= 2 * FEWEST_AT_LEVEL and bool(np.ptp(seen) > 0)

    @cached_property
    def steps(self) -> Steps:
        """The steps between levels: ALE's own for a bare curve, or else between common levels."""
        levels = self.feature.levels
        if levels is None or len(levels) < 2 or (self.is_bare and self.estimand.outcome is None):
            return self.grid.steps
        starts = [self.grid.reference] * (self.grid.reference in levels) + levels.tolist()
        if self.is_local and self.grid.kind == "unordered":  # Start where there is a way on.
            pair = partial(self.positivity.pair, self.population_columns)
            tried = starts[:MODELLED_LEVELS]
            good = (a for a in tried if any(pair(a, b, True).comparable for b in levels if a != b))
            return self.grid.steps_among(levels, next(good, starts[0]))
        return self.grid.steps_among(levels, starts[0])

    def accumulate(self, steps: Estimate, grid: Grid) -> Estimate:
        """Add up steps into a curve on `grid`, centred as ALE is (Apley and Zhu 2020)."""
        taken = self.steps if grid.discrete else grid.steps
        bins = grid.bins(self.sample.frame[grid.feature])
        visited = np.isin(np.arange(len(grid)), taken)
        weights = self.sample.weights * (bins >= 0) * visited[bins]
        heights = grid.in_bins(np.eye(len(grid)))
        shares = np.bincount(bins.clip(0), weights, len(heights)) / (weights.sum() or 1.0)
        centred = steps.combine((np.eye(len(grid)) - shares @ heights) @ grid.accumulation(taken))
        if centred.rows:
            chance = Estimate.mean((heights @ centred.values)[bins, None], weights)
            centred += chance.combine(-np.ones((len(grid), 1))).error
        return centred.with_values(np.where(visited, centred.values, np.nan))


def _common_levels(sample: Sample, values: Floats, usable: Flags) -> np.ndarray:
    """List the levels that have enough rows and clusters, the commonest first."""
    counts = np.bincount(values[usable].astype(int))

    def is_common(level: int) -> bool:
        rows = usable & (values == level)
        spread = sample.clusters is None or len(np.unique(sample.clusters[rows])) >= FEWEST_CLUSTERS
        return spread and effective_rows(sample.weights[rows]) >= FEWEST_AT_LEVEL

    ranked = np.argsort(-counts, kind="stable")[: np.sum(counts >= FEWEST_AT_LEVEL)]
    return np.array([level for level in ranked if is_common(level)], dtype=int)
