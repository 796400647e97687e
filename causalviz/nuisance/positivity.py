"""Which rows can be compared: the propensities and subgroups that populations and checks share."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from causalviz.data.encoding import Flags, Floats, runs_of
from causalviz.data.sample import effective_rows
from causalviz.nuisance.feature import FeatureModel, Names, remembered
from causalviz.nuisance.groups import Grouping, acting_as_labels, could_be_labels, fixes, within
from causalviz.nuisance.subgroups import Subgroup
from causalviz.nuisance.target import TargetModel
from causalviz.thresholds import (
    CHECK_ROWS,
    FEW_CROSSING,
    FEWEST_AT_LEVEL,
    LEAST_VARIANCE_LEFT,
    SMALLEST_SUBGROUP,
)


@dataclass(frozen=True, eq=False)
class Pair:
    """The rows at two levels.

    Attributes
    ----------
    members : array
        The weights of the rows at either level, but for those in `barred`.
    chance : array
        Each row's chance of being at the second level rather than the first.
    barred : list of Subgroup
        The kinds of row that never take one of the two.
    variance_left : float
        The share of the variance between the two levels that the other columns leave.
    comparable : bool
        Whether that is enough, and is worth as much as a small trial.
    """

    members: Floats
    chance: Floats
    barred: list[Subgroup]
    variance_left: float
    comparable: bool

    @property
    def overlap(self) -> Floats:
        return self.members * self.chance * (1 - self.chance)


@dataclass(frozen=True, eq=False)
class Positivity:
    """Answers for one feature, given any set of columns."""

    feature: FeatureModel
    outcome: TargetModel | None
    cache: dict[Any, Any] = field(default_factory=dict)

    @property
    def usable(self) -> Flags:
        return self.feature.known if self.outcome is None else self.outcome.usable

    @remembered
    def groupings(self, given: Names) -> dict[str, Grouping]:
        """Find the columns within whose values rows have to be compared.

        Where clusters are declared, a number that goes with the feature's value is taken to be a
        measurement of the cluster, such as a school's size, unless it is the cluster's own label.
        """
        feature, rows = self.feature, self.usable
        sample = feature.sample.rows(rows)

        def is_measurement(name: str) -> bool:
            number = not sample.columns.is_categorical(name) and name != sample.cluster_column
            return (
                sample.clusters is not None
                and number
                and fixes(sample.columns[name], feature.values[rows])
            )

        names = [n for n in given if could_be_labels(sample, n) and not is_measurement(n)]
        if not names:
            return {}
        left = None if self.outcome is None else self.outcome.residuals(given)[rows, None]
        names = acting_as_labels(sample, names, feature.residuals(given)[rows], left, len(given))
        return {
            name: Grouping(feature.sample.columns[name], feature.sample.clusters) for name in names
        }

    def propensity(self, given: Names, level: int, other: int | None, trees: bool) -> Floats:
        """Give propensities to divide by, above a floor that sinks with more rows.

        That is the rule of Gruber and others (2022), but relative to the level's share.
        """
        chance = self.feature.propensity(given, level, other, trees)
        return chance.clip(max(min(4 / np.sqrt(len(chance)), 0.2) * np.mean(chance), 1e-12))

    def never(
        self, given: Names, taken: Flags, searches: int = 2, least: float = 0.0
    ) -> list[Subgroup]:
        """Describe the kinds of row that are never `taken`, if they hold a `least` share."""
        if not given:
            return []
        return self.feature.subgroups(given).never(
            taken, self.feature.design_effect, searches, least
        )

    @remembered
    def barred(self, given: Names, level: int) -> list[Subgroup]:
        """Describe the kinds of row that are never seen at a level."""
        taken = (self.feature.values == level) & self.usable
        found = self.never(given, taken)
        for name, grouping in self.groupings(given).items():
            lacking = np.bincount(grouping.codes, taken)[grouping.codes] == 0
            found += [Subgroup(lacking, f"a {name} that lacks a level")] if lacking.any() else []
        return found

    @remembered
    def pair(self, given: Names, start: int, end: int, trees: bool) -> Pair:
        barred = [*self.barred(given, start), *self.barred(given, end)]
        members, at_end = np.isin(self.feature.values, (start, end)), self.feature.values == end
        weights = self.feature.sample.weights * members
        barred = [group for group in barred if (group.rows & members).any()]
        for group in barred:
            members &= ~group.rows
        chance = self.feature.propensity(given, end, start, trees)
        kept, share = members * weights / weights.sum(), weights @ at_end / weights.sum()
        variance = min(kept @ (at_end - chance) ** 2, kept @ (chance * (1 - chance)))
        left, worth = (
            variance / (share * (1 - share)),
            variance * effective_rows(weights * self.usable),
        )
        comparable = left >= LEAST_VARIANCE_LEFT and worth >= FEWEST_AT_LEVEL / 2
        return Pair(members * weights, chance, barred, left, comparable)

    @remembered
    def room(self, given: Names) -> Floats:
        """Give what is left of a continuous feature's normal scores, by the best regression."""
        feature, known = self.feature, self.feature.known
        weights, scores = feature.sample.weights * known, np.nan_to_num(feature.targets[:, 0])
        expected = feature.expected(given)
        by_value = feature.score_of(expected[:, 1])
        groupings = list(self.groupings(given).values())
        scores = within(scores, groupings, weights)
        design = within(np.column_stack([expected[:, 0], by_value, known]), groupings, weights)
        slopes = np.linalg.lstsq((design.T * weights) @ design, (weights * scores) @ design)[0]
        return np.where(known, scores - design @ slopes, np.nan)

    @remembered
    def without_room(self, given: Names) -> list[Subgroup]:
        """Describe the kinds of row in which a continuous feature cannot move on its own."""
        if not given:
            return []
        feature, known = self.feature, self.feature.known
        values, counts = runs_of(feature.ordered())
        found = []
        if counts.max() >= SMALLEST_SUBGROUP * known.sum():
            found += self.never(given, feature.values != values[counts.argmax()])
        for name, grouping in self.groupings(given).items():
            fixed = pd.Series(feature.values).groupby(grouping.codes).transform("nunique") < 2
            found += [Subgroup(fixed.to_numpy(), f"a {name} that has one value only")] * int(
                fixed.any()
            )
        sizes = np.abs(self.room(given))
        if not (subgroups := feature.subgroups(given)).tell(
            tight := sizes < np.nanquantile(sizes, 0.3)
        ):
            return found
        tightest = subgroups.closest_to(tight, 0.1)
        decided = self.decided_steps(given, tightest.rows & known, FEW_CROSSING)[1]
        return [*found, tightest] if decided.size and decided.mean() > 0.5 else found

    def decided_steps(self, given: Names, rows: Flags, crossing: float) -> tuple[Floats, Flags]:
        """Give the cuts of a continuous feature, and flag those whose sides other columns decide.

        They do if one of them, or a regression on them all, sorts the fifth of rows just below from
        the fifth just above, but for the share `crossing` of each.
        """
        drawn = np.zeros(len(rows), bool)
        drawn[self.feature.sample.draw(CHECK_ROWS, rows)] = True
        # What is decided but for very few rows is decided but for few, which is asked in any case.
        found = self._decided(given, drawn.tobytes(), FEW_CROSSING)
        return self._decided(given, drawn.tobytes(), crossing) if found[1].any() else found

    @remembered
    def _decided(self, given: Names, drawn: bytes, crossing: float) -> tuple[Floats, Flags]:
        feature = self.feature
        order = feature.order[np.frombuffer(drawn, bool)[feature.order]]
        columns = np.hstack([feature.lines(given)[order], feature.expected(given)[order, :2]])
        width, values = max(2 * FEWEST_AT_LEVEL, len(order) // 5), feature.values[order]
        cuts = np.flatnonzero(np.diff(values) > 0) + 1
        cuts = cuts[(cuts >= FEWEST_AT_LEVEL) & (cuts <= len(order) - FEWEST_AT_LEVEL)]
        apart = np.zeros(len(order), bool)
        for column, start, stop in _could_sort(columns, width) if len(cuts) else ():
            (low, high), (onward_low, onward_high) = (
                _running_range(column, start + shift, stop + shift, width, crossing)
                for shift in (-width, 0)
            )
            apart[start:stop] |= (high < onward_low) | (low > onward_high)
        return (values[cuts] + values[cuts - 1]) / 2, apart[cuts]


def _running_range(
    column: Floats, start: int, stop: int, width: int, tail: float
) -> tuple[Floats, Floats]:
    """Give two quantiles of the `width` rows from each place on, or of those that there are."""
    places = np.arange(start, stop + width - 1)
    inside = (places >= 0) & (places < len(column))
    windows = pd.Series(np.where(inside, column.take(places, mode="clip"), np.nan)).rolling(
        width, 1
    )
    low, high = windows.quantile(tail, "lower"), windows.quantile(1 - tail, "higher")
    return low.to_numpy()[width - 1 :], high.to_numpy()[width - 1 :]


def _could_sort(columns: Floats, width: int) -> Iterator[tuple[Floats, int, int]]:
    """Yield each column and stretch of cuts where the middle halves part, on a few rows a side.

    Every cut is within a tenth of a window of one that is tried, so none that sorts is missed.
    """
    count = len(columns)
    near = FEWEST_AT_LEVEL * 1.2 ** np.arange(np.log(width / FEWEST_AT_LEVEL) / np.log(1.2))
    cuts = np.unique(
        np.r_[near, np.arange(width, count - width + 1, width / 5), count - near]
        .clip(1, count - 1)
        .astype(int)
    )
    along = (np.arange(48) + 0.5) / 48
    below = cuts[:, None] - 1 - (np.minimum(cuts, width)[:, None] * along).astype(int)
    above = cuts[:, None] + (np.minimum(count - cuts, width)[:, None] * along).astype(int)
    (low, high), (onward_low, onward_high) = (
        np.sort(columns.T[:, side], axis=-1)[..., [12, 35]].transpose(2, 0, 1)
        for side in (below, above)
    )
    ends = np.r_[0, cuts, count]
    for column, parted in zip(columns.T, (high < onward_low) | (low > onward_high), strict=True):
        runs = np.flatnonzero(np.diff(np.r_[False, parted, False])) if parted.any() else ()
        for first, last in np.reshape(runs, (-1, 2)):
            yield column, ends[first], ends[last + 1]
