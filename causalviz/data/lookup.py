"""A column as a function of one other, read off the rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from causalviz.data.encoding import ColumnType, Floats
from causalviz.errors import CausalvizError
from causalviz.results.axis import from_axis, write_value
from causalviz.thresholds import DERIVED_ROUNDING, DERIVED_TURNING, MOST_UNSUPPORTED


@dataclass(frozen=True, eq=False)
class Lookup:
    """The rows that have the parent, in its order: both columns as numbers, and as given."""

    kinds: tuple[ColumnType, ColumnType]
    parent: Floats
    own: Floats
    rows: pd.DataFrame

    @classmethod
    def of(cls, frame: pd.DataFrame, parent: str, name: str) -> Lookup:
        kinds = ColumnType.of(frame[parent]), ColumnType.of(frame[name])
        x, y = (kind.encode(frame[kind.name]) for kind in kinds)
        order = np.argsort(x, kind="stable")[: np.count_nonzero(~np.isnan(x))]
        return cls(kinds, x[order], y[order], frame[[parent, name]].iloc[order])

    @property
    def _is_stepwise(self) -> bool:
        return self.kinds[1].levels is not None or len(np.unique(self.own)) <= 2

    def objection(self) -> str | None:
        """Show a row that the others do not reproduce, if there is one.

        A row has to equal those with the same parent. If there are few such, it has to lie between
        its neighbours, as all but the turning points of a function do.
        """
        x, y, (parent, name) = self.parent, self.own, self.rows.columns
        tied = np.append(False, x[1:] == x[:-1])
        repeated = np.mean(tied | np.roll(tied, -1)) if len(x) else 0.0
        if len(x) < 3 or (self.kinds[0].levels is not None and repeated < 0.5):
            return f"too few rows share a {parent} to read {name} off them"
        before, after = np.roll(y, 1), np.where(tied, np.roll(y, 1), np.roll(y, -1))
        alike = (y == before) | (y == after) | (np.isnan(y) & np.isnan(before + after))
        outside = np.fmax(np.fmin(before, after) - y, y - np.fmax(before, after))
        outside = np.nan_to_num(outside / (pd.Series(y).std() or 1.0), nan=np.inf)
        misses = np.where(alike, 0, np.inf if self._is_stepwise else outside)
        if self.kinds[0].levels is not None or repeated > 1 - MOST_UNSUPPORTED:
            misses[~tied] = 0
        misses[0], misses[-1] = 0, misses[-1] if tied[-1] else 0
        rounded = np.mean(misses > DERIVED_ROUNDING) <= MOST_UNSUPPORTED
        if rounded and misses.max() <= DERIVED_TURNING:
            return None
        worst = int(misses.argmax())
        here, beside = (
            f"{parent} = {write_value(row[0])} and {name} = {write_value(row[1])}"
            for row in self.rows.iloc[[worst, worst - 1]].itertuples(index=False)
        )
        return f"one row has {here}, but another has {beside}"

    def __call__(self, frame: pd.DataFrame) -> pd.Series:
        """Give the value of the nearest row; or between rows, unless it steps there, a line."""
        parent, name = self.rows.columns
        wanted, (x, first) = self.kinds[0].encode(frame[parent]), np.unique(self.parent, True)
        if (beyond := (wanted < x[0]) | (wanted > x[-1])).any():
            raise CausalvizError(
                f"{name} was read off the rows, and none has a {parent} as far out as "
                f"{write_value(frame[parent][beyond].iloc[0])}. Give its function in derived=."
            )
        upper, y = np.searchsorted(x, wanted).clip(max=len(x) - 1), self.own[first]
        lower = (upper - 1).clip(0)
        nearest = np.where(x[upper] - wanted <= wanted - x[lower], upper, lower)
        values = self.rows[name].iloc[first[nearest]].reset_index(drop=True)
        line, flat = np.interp(wanted, x, y), np.r_[True, y[1:] == y[:-1], True]
        between = (x[nearest] != wanted) & ~(flat[lower] & flat[upper + 1]) & ~np.isnan(line)
        if self._is_stepwise or not between.any():
            return values
        return pd.Series(from_axis(np.where(between, line, y[nearest]), self.kinds[1].family))
