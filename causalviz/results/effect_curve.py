"""The numbers of an explanation on one grid, and what is known of its overlap."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causalviz.results.band import Band, Floats, combine
from causalviz.results.grid import Grid


@dataclass(frozen=True, eq=False)
class EffectCurve:
    """One estimator's curve with its own interval.

    Attributes
    ----------
    supported : array of bool
        Where the data hold the combinations that the curve rests on.
    plain : array or None
        The model's bare curve, where this is a repair of it.
    misfit : Misfit or None
        What the curve leaves over, if it was smoothed.
    anchored : bool
        Whether its value at some point was subtracted, which leaves it no level.
    """

    grid: Grid
    band: Band
    supported: NDArray[np.bool_]
    plain: Floats | None = None
    misfit: Misfit | None = None
    anchored: bool = False

    @property
    def estimate(self) -> Floats:
        return self.band.centre

    def covers(self, values: Any) -> NDArray[np.bool_]:
        """Tell which values lie on a supported grid value or, if continuous, between two."""
        matrix = self.grid.interpolation(values)
        return (matrix @ ~self.supported == 0) & (not self.grid.discrete or matrix.max(axis=1) == 1)

    def only(self, kept: NDArray[np.bool_]) -> EffectCurve:
        """Keep the curve at some of its values."""
        if kept.all():
            return self
        grid, places = self.grid.only(kept), np.flatnonzero(kept)
        plain = None if self.plain is None else self.plain[places]
        band = self.band.combine(np.eye(len(kept))[places])
        return replace(self, grid=grid, band=band, supported=self.supported[places], plain=plain)

    def on(self, grid: Grid) -> EffectCurve:
        """Read the curve at the values of another grid."""
        matrix = self.grid.interpolation(grid.values, extend=True)
        plain = None if self.plain is None else combine(matrix, self.plain)
        band = self.band.interpolate(matrix, self.grid.points)
        return EffectCurve(grid, band, self.covers(grid.values), plain)


@dataclass(frozen=True, eq=False)
class Misfit:
    """A smoothed curve's mean residuals in short stretches, with their places and weights."""

    points: Floats
    weights: Floats
    band: Band

    def pooled(self, fewest: int) -> Misfit | None:
        """Merge neighbouring stretches, until each has the weight of so many rows."""
        places, place, total = np.zeros(len(self.points), int), 0, 0.0
        for at, weight in enumerate(self.weights):
            place, total = (place + 1, weight) if total >= fewest else (place, total + weight)
            places[at] = place
        places = places.clip(max=place - (total < fewest))
        if places[-1] < 1:
            return None
        parts = (places == np.arange(places[-1] + 1)[:, None]) * self.weights
        means = parts / parts.sum(axis=1, keepdims=True)
        return Misfit(means @ self.points, parts.sum(axis=1), self.band.combine(means))

    def widen(self, change: Band, ends: Floats, curve: EffectCurve) -> Band:
        """Make a contrast no surer than the rows around its two `ends` are.

        Splines cannot tell close values apart, and would round off a step between them (compare
        Lee and Card 2008). So the rows are averaged at the contrast's own resolution, and the
        interval spans that answer too. For distant ends it is the curve's, and nothing changes.
        """
        points, slack = self.points, 1e-9 * np.ptp(self.points)
        # Nothing finer than a stretch is known, so the ends move out to the next ones.
        first = np.clip(np.searchsorted(points, ends.min() + slack) - 1, 0, len(points) - 2)
        last = np.clip(np.searchsorted(points, ends.max() - slack), first + 1, len(points) - 1)
        reach = np.ptp(ends := points[[first, last]])
        near = (1 - np.abs(self.points - ends[:, None]) / reach).clip(0) * self.weights
        start, end = near / near.sum(axis=1, keepdims=True).clip(1e-300)
        rough = self.band.combine((end - start)[None])
        gap = rough.centre
        if (
            last - first <= 2
        ):  # All that the curve rises around so short a contrast may lie within it.
            rise = np.diff(np.interp(ends, curve.grid.points, curve.estimate))
            gap = gap + rise - np.copysign(change.centre, rise)
        variance = np.maximum(change.covariance, rough.covariance) + np.nan_to_num(gap) ** 2
        return replace(change, covariance=variance)


@dataclass(frozen=True, eq=False)
class PairContrast:
    """The change between two unordered levels, on the rows that could have had either."""

    band: Band
    supported: bool
    weighting: str


@dataclass(frozen=True, eq=False)
class Propensities:
    """For some levels, the share of rows in each bin of propensity: those at it, and the others."""

    edges: Floats
    levels: tuple[Any, ...]
    at_level: Floats
    elsewhere: Floats


@dataclass(frozen=True, eq=False)
class Room:
    """Quantiles of a continuous feature, among rows ranked by where other columns put it."""

    ranks: Floats
    quantiles: Floats
    variance_left: float

    PROBABILITIES = (0.05, 0.25, 0.5, 0.75, 0.95)
