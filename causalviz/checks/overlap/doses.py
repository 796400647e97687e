"""Overlap for a continuous feature."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from causalviz.checks.overlap.room import determined_mediator, near_rows, propensity_ratios
from causalviz.checks.overlap.shared import Overlap
from causalviz.data.encoding import Flags
from causalviz.data.sample import effective_rows
from causalviz.errors import list_names
from causalviz.results.axis import family_of, from_axis, write_value
from causalviz.thresholds import (
    FEWEST_ROWS,
    LEAST_CROSSING,
    LEAST_VARIANCE_LEFT,
    MOST_UNSUPPORTED,
    RANK_WINDOW,
    RANKS,
)


class DoseOverlap(Overlap):
    """Requires room to move; and for all rows, that each kind can be near each value."""

    def judge(self) -> None:
        problem, given, points = self.problem, self.estimand.given, self.problem.grid.points
        members, causes = (problem.members > 0) & problem.usable, []
        values, cuts = problem.feature.values, np.empty(0)
        if given:
            self._require_room(members)
            cuts, decided = self.positivity.decided_steps(given, members, LEAST_CROSSING)
            cuts = cuts[decided]
        if len(cuts):
            cut = cuts[np.abs(cuts - np.median(values[members])).argmin()]
            causes = self.blamed(given, 1.0 * (values > cut))
            reason = f"{self.name} cannot move across {self._point(cut)}"
            self.limits.append(f"given {list_names(causes)}, {reason}")
        self.supported = near_rows(problem.feature.ordered(members), points)
        half = self.weights[members].sum() / self.weights[problem.usable].sum() / 2
        self.keep_one_piece(np.searchsorted(cuts, points), half, causes)
        if self.for_everyone:
            self._reach(-1)
            self._reach(+1)
            if self.supported.sum() < 2:
                self.fail(self.limits[-1])

    def _require_room(self, members: Flags) -> None:
        problem, given = self.problem, self.estimand.given
        room, scores = self.positivity.room(given), problem.feature.targets[:, 0]
        left = 0.0
        if effective_rows(self.weights[members]) >= FEWEST_ROWS / 2:
            left = np.average(room[members] ** 2, weights=self.weights[members]) / np.nanvar(scores)
        if left < LEAST_VARIANCE_LEFT:
            names = self.blamed(given, scores)
            share = f"only {left:.1%}" if left >= 0.001 else "none"
            reason = f"{share} of the variance of {self.name} is left"
            self.fail(f"given {list_names(names)}, {reason}", names)
        if groups := self.in_words(self.positivity.without_room(given), MOST_UNSUPPORTED, members):
            self.fail(f"{self.name} cannot move on its own in rows with {groups}")
        if mediator := determined_mediator(problem):
            self.fail(
                f"given {mediator}, {self.name} cannot move, as {mediator} follows from it",
                [mediator],
            )

    @cached_property
    def _unlikely(self) -> Flags:
        problem = self.problem
        return self.too_unlikely(
            propensity_ratios(problem, self.estimand.adjust_for, problem.grid.points)
        )

    def _reach(self, side: int) -> None:
        """Go out from the median until many rows cannot follow. They must reach the quartile."""
        problem, given = self.problem, self.estimand.adjust_for
        points, values = side * problem.grid.points, side * problem.feature.values

        def quantile(rank: float) -> float:
            return side * problem.table.quantiles(self.name, np.r_[0.5 + side * (rank - 0.5)])[0]

        last, quartile = quantile(0.5), quantile(0.75)
        if (failing := self._unlikely & self.supported & (points >= last)).any():
            place = int(np.where(failing, points, np.inf).argmin())
            reason = self.unlikely_rows(
                propensity_ratios(problem, given, problem.grid.points[[place]])[:, 0],
                f"{self.name} near {self.value(place)}",
            )
            self.limit(points >= points[place], reason, needed=points[place] <= quartile)
        for rank in RANKS:
            start, end = quantile(rank), quantile(min(rank + RANK_WINDOW, 1))
            if not (self.supported & (points > last)).any() and rank > 0.75:
                break
            taken = (values >= start) & (values <= end) & problem.usable
            found = self.positivity.never(given, taken, 2 * len(RANKS), MOST_UNSUPPORTED)
            if groups := self.in_words(found, MOST_UNSUPPORTED):
                low, high = (self._point(point) for point in sorted([side * start, side * end]))
                span = f"from {low} to {high}" if start < end else f"= {low}"
                self.limit(
                    points > last,
                    f"no row with {groups} has {self.name} {span}",
                    needed=rank <= 0.75,
                )
                break
            last = start

    def _point(self, point: float) -> str:
        return write_value(from_axis(np.r_[point], family_of(self.problem.grid.values))[0])
