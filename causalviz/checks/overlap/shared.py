"""What the overlap of levels and of doses have in common: the rules, the words and the remedies."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from causalviz.checks.subject import Hint, Trial
from causalviz.data.encoding import Flags, Floats
from causalviz.data.sample import effective_rows
from causalviz.errors import list_names
from causalviz.estimators.problem import Problem
from causalviz.nuisance.feature import Names
from causalviz.nuisance.search import most_telling
from causalviz.nuisance.subgroups import Subgroup, Subgroups, name_groups
from causalviz.results.axis import write_value
from causalviz.thresholds import (
    CHECK_ROWS,
    FEWEST_AT_LEVEL,
    FEWEST_CLUSTERS,
    FEWEST_ROWS,
    LEAST_PROPENSITY_RATIO,
    MOST_CUT_OFF,
    MOST_UNSUPPORTED,
)


class Unsupported(Exception):
    """Ends the check, with the reason and then its remedies."""


class Overlap:
    """Narrows `supported` down, and gathers the reasons in `limits`."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.estimand, self.positivity = problem, problem.estimand, problem.positivity
        self.name, self.weights = problem.estimand.feature, problem.sample.weights
        self.supported, self.limits = np.ones(len(problem.grid), bool), list[str]()
        #: Whether every kind of row has to be able to take each value.
        self.for_everyone = bool(problem.estimand.adjust_for) and not problem.is_local

    def require_rows(self) -> None:
        """Too little evidence is a failure, never a pass."""
        problem, sample = self.problem, self.problem.sample
        if (rows := effective_rows(self.weights[problem.usable])) < FEWEST_ROWS:
            detail = f"too few rows to judge overlap: {rows:.0f}, and it takes {FEWEST_ROWS}"
            detail += " (unequal weights count for less)" if np.ptp(self.weights) else ""
            counted = "if each weight counts cases that are alike in every column, pass counts="
            raise Unsupported(detail, *[counted] * problem.table.weighted, "use more rows")
        needed = f"{FEWEST_AT_LEVEL} rows"
        if sample.clusters is not None:
            needed += f" in {FEWEST_CLUSTERS} clusters"
            if (count := len(np.unique(sample.clusters[problem.usable]))) < 2 * FEWEST_CLUSTERS:
                detail = f"too few clusters: {count}, and it takes {2 * FEWEST_CLUSTERS}"
                raise Unsupported(detail, "use more clusters")
        if not problem.enough_rows:
            detail = f"too few rows: {self.name} needs two values with {needed} each"
            raise Unsupported(detail, "merge rare levels, or use more rows")
        if (outcome := self.positivity.outcome) and not np.ptp(outcome.values[problem.usable]):
            detail = f"{self.estimand.outcome} is the same in every row, so its error is unknown"
            raise Unsupported(detail, "use rows in which it varies")
        if outcome and outcome.is_binary:
            events = np.unique(outcome.values[problem.usable], return_counts=True)[1].min()
            if events < FEWEST_AT_LEVEL:
                detail = (
                    f"too few rows have the rarer value of {self.estimand.outcome}: it takes "
                    f"{FEWEST_AT_LEVEL}"
                )
                raise Unsupported(detail, "use more rows")
        if self.estimand.given and not problem.usable.all():
            everyone = np.zeros(len(sample))
            groups = Subgroups(sample, self.estimand.given, everyone)
            if found := groups.never(problem.usable, problem.feature.design_effect):
                names = list_names(dict.fromkeys(name for group in found for name in group.names))
                text = " or ".join(group.text for group in found)
                kept = ~np.any([group.rows for group in found], axis=0)
                raise Unsupported(
                    f"no overlap: given {names}, some rows never have the values that the curve "
                    f"needs: those with {text}",
                    Trial(f"leave out the rows with {text}", rows=kept),
                    "recover the missing values, or keep only kinds of row that have them",
                )

    def in_words(self, groups: Sequence[Subgroup], least: float, among: Flags | bool = True) -> str:
        """Name some subgroups, if they hold at least this share of the rows."""
        rows = (
            np.any([np.zeros(len(self.weights), bool), *(g.rows for g in groups)], axis=0) & among
        )
        if (share := np.average(rows, weights=self.weights)) < least:
            return ""
        return f"{name_groups(groups)} ({share:.0%} of rows)"

    def too_unlikely(self, ratios: Floats) -> Flags:
        """Tell, for each column, whether many rows have a propensity far below its mean."""
        return self.weights @ (ratios < LEAST_PROPENSITY_RATIO) > MOST_UNSUPPORTED * len(ratios)

    def unlikely_rows(self, ratios: Floats, value: str) -> str:
        flags = ratios < LEAST_PROPENSITY_RATIO
        group = self.problem.feature.subgroups(self.estimand.adjust_for).closest_to(flags)
        share = np.average(flags, weights=self.weights)
        return f"{share:.0%} of rows, such as those with {group.text}, almost never have {value}"

    def blamed(self, given: Names, target: Floats) -> list[str]:
        """Name the columns that best account for `target`, the most telling first."""
        if compared_within := self.positivity.groupings(given):
            return list(compared_within)
        drawn = self.problem.sample.draw(CHECK_ROWS, self.problem.feature.known)
        return most_telling(self.problem.sample, given, drawn, target)

    def keep_one_piece(self, pieces: np.ndarray, least: float, causes: Sequence[str]) -> None:
        """Support the values that good steps join, where most rows are: a bad step spoils a sum."""
        problem = self.problem
        shares = np.bincount(pieces, problem.shares * self.supported)
        shares *= np.bincount(pieces, self.supported) > 1
        kept = pieces == shares.argmax()
        if shares.max() > least and shares.sum() - shares.max() < MOST_CUT_OFF:
            self.supported &= kept
            return
        if not self.limits:
            raise Unsupported(f"too few rows lie near the values of {self.name}", "use more rows")
        if shares.max() < MOST_CUT_OFF:
            self.fail(self.limits[0], causes)
        places = np.flatnonzero(kept)[[0, -1]]
        low, high = places if problem.grid.discrete else problem.grid.points[places]
        rows = (problem.feature.values >= low) & (problem.feature.values <= high)
        span = f"from {self.value(places[0])} to {self.value(places[1])}"
        trial = Trial(f"ask about one side: keep the rows with {self.name} {span}", rows=rows)
        self.fail(f"{self.limits[0]}, a step inside its range", causes, trial)

    def limit(self, values: Flags, reason: str, *, needed: bool) -> None:
        """Withdraw support from some values, or fail if the population needs them."""
        if needed:
            self.fail(reason)
        self.supported &= ~values
        self.limits.append(reason)

    def fail(self, reason: str, causes: Sequence[str] = (), *trials: Trial) -> NoReturn:
        """Propose the nearest questions, each of which is tried before it is offered."""
        estimand, others = self.estimand, list[str]()
        if not self.problem.is_local:
            text = 'ask about the rows that have room to move (population="local")'
            others.append(Trial(text, population="local"))
        if estimand.caused:
            others.append(
                Trial('ask for the total effect instead (effect="total")', effect="total")
            )
        for name in [name for name in causes if name in estimand.adjust_for][:1]:
            text = f"ask about the total effect of {name}, which goes far to decide {self.name}"
            others.append(Trial(text, feature=name, effect="total"))
        last = [f"collect data in which {self.name} is set in other ways, as these cannot answer"]
        for name in [name for name in causes if name in estimand.caused][:1]:
            hint = f'mark it [derived], and pass derived={{"{name}": function}}'
            others.append(Hint(f"if {name} is computed from {self.name} and others, {hint}"))
        for name in self.positivity.groupings(estimand.given):
            if self.problem.sample.columns.is_categorical(name):
                last.insert(0, f"if {name} holds dates or numbers, store it so, and not as text")
        raise Unsupported(f"no overlap: {reason}", *trials, *others, *last)

    def value(self, place: int) -> str:
        return write_value(self.problem.grid.values[place])
