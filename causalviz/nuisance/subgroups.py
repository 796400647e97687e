"""Subgroups that one or two columns describe, and those that never take a value.

The search is that of positivity regression trees (Danelian and others 2023), but over every pair
of conditions at once. A subgroup counts only if a smooth propensity cannot explain it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from causalviz.data.encoding import ColumnType, Encoded, Flags, Floats, normal_scores
from causalviz.data.sample import Sample, effective_rows
from causalviz.nuisance.basis import Basis
from causalviz.nuisance.ridge import logistic
from causalviz.results.axis import write_value
from causalviz.thresholds import ALPHA, CHECK_ROWS, FEWEST_SHOWN, MOST_SUBGROUPS

_TESTS: dict[str, Callable[..., Flags]] = {
    "<=": np.less_equal,
    ">=": np.greater_equal,
    "=": np.equal,
    "other than": np.not_equal,
    "missing": lambda values, _: np.isnan(values),
    "present": lambda values, _: ~np.isnan(values),
}


@dataclass(frozen=True, eq=False)
class _Clause:
    kind: ColumnType
    values: Floats
    test: str
    value: float = np.nan

    def holds(self, rows: np.ndarray | slice = slice(None)) -> Flags:
        return _TESTS[self.test](self.values[rows], self.value)

    def widened(self, blocking: Flags) -> _Clause:
        """Move a cut as far as it goes without taking in a blocking row."""
        if self.test not in ("<=", ">="):
            return self
        sign = 1 if self.test == "<=" else -1
        limit = np.nanmin(sign * self.values[blocking], initial=np.inf)
        free = sign * self.values[sign * self.values < limit]
        return replace(self, value=sign * free.max(initial=-np.inf))

    def __str__(self) -> str:
        if np.isnan(self.value):
            return f"{self.kind.name} {self.test}"
        single = np.ptp(self.values[self.holds()]) == 0 and self.test != "other than"
        value = write_value(self.kind.decode(self.value))
        return f"{self.kind.name} {'=' if single else self.test} {value}"


@dataclass(frozen=True, eq=False)
class Subgroup:
    """Some rows, and the words for them, such as "nodes = 0"."""

    rows: Flags
    text: str
    names: tuple[str, ...] = ()

    @classmethod
    def where(cls, clauses: Sequence[_Clause]) -> Subgroup:
        rows = np.all([clause.holds() for clause in clauses], axis=0)
        if (
            len({clause.kind.name for clause in clauses}) == 1
            and len(np.unique(clauses[0].values[rows])) == 1
        ):
            value = clauses[0].values[rows][0]
            clauses = [replace(clauses[0], test="missing" if np.isnan(value) else "=", value=value)]
        text = " and ".join(dict.fromkeys(map(str, clauses))) if rows.any() else ""
        return cls(rows, text, tuple(dict.fromkeys(clause.kind.name for clause in clauses)))


def name_groups(groups: Sequence[Subgroup]) -> str:
    """Name the first few subgroups, and count the rest."""
    texts = list(dict.fromkeys(group.text for group in groups))
    rest = f", or of {len(texts) - 2} other kinds" if len(texts) > 3 else ""
    return " or ".join(texts[: 2 if rest else 3]) + rest


class Subgroups:
    """Searches the rows that have a `position`, their place among the values, by some columns."""

    def __init__(self, columns: Encoded, sample: Sample, position: Floats) -> None:
        among, self._position = ~np.isnan(position), normal_scores(position)
        self._sample, self._among = sample, among
        rows = Basis(columns).expand(columns)
        ranks = rows.bins[:, rows.bins.max(axis=0) > 2] / 70  # They follow a skewed column better.
        self._lines = np.hstack([rows.lines.clip(-4, 4), ranks])
        self._drawn = sample.draw(CHECK_ROWS, among)
        count = int(np.clip(200 // len(columns.types), 3, 19))
        self._clauses = [
            clause
            for kind, values in zip(columns.types, columns.values.T, strict=True)
            for clause in _clauses(kind, values, values[self._drawn], count)
        ]
        self._sizes = self._counts(self._drawn)

    def _counts(self, rows: np.ndarray) -> np.ndarray:
        """Count the rows that meet each pair of clauses."""
        met = np.array([clause.holds(rows) for clause in self._clauses], dtype=np.float32)
        return met @ met.T

    def closest_to(self, flags: Flags, least: float = 0.0) -> Subgroup:
        """Describe the flagged rows: by one clause, unless two correlate clearly better."""
        hits = self._counts(chosen := self._drawn[flags[self._drawn]])
        n, sizes = len(self._drawn), self._sizes
        fit = (hits - sizes * len(chosen) / n) / np.sqrt(sizes * (n - sizes) + 1)
        fit *= (1 + 0.1 * np.eye(len(fit))) * (sizes >= least * n)
        return Subgroup.where([self._clauses[i] for i in np.unravel_index(fit.argmax(), fit.shape)])

    def never(self, taken: Flags, design_effect: float, searches: int = 1) -> list[Subgroup]:
        """Find the subgroups in which no row is flagged in `taken`, beyond what chance allows.

        This is one of so many `searches`, which share the chance of a false alarm.
        """
        taken, left, sizes = taken & self._among, self._among.copy(), self._sizes
        if not taken.any():
            return []
        empty, found = self._counts(self._sample.draw(CHECK_ROWS, taken)) == 0, []
        weights = self._sample.weights
        for _ in range(MOST_SUBGROUPS):
            group, tried = self._largest(taken, left, sizes * empty)
            inside, least = group.rows & left, np.log(tried * searches / ALPHA)
            rows = effective_rows(weights[inside]) / design_effect
            if rows * _surprise(np.r_[taken[left].mean()]) < least:
                break
            left &= ~inside
            if rows * _surprise(self._smooth_chances(taken, left)[inside]) > least:
                found.append(replace(group, rows=group.rows & self._among))
            sizes = sizes - self._counts(self._drawn[inside[self._drawn]])
        return found

    def _smooth_chances(self, taken: Flags, rows: Flags) -> Floats:
        """Carry a logistic fit on some rows over to all. A middle value's chance peaks, too."""
        lines = self._lines - self._lines[rows].mean(axis=0)
        gram = lines[rows].T @ lines[rows] + np.eye(lines.shape[1])
        index = lines @ np.linalg.solve(gram, self._position[rows] @ lines[rows])
        own, every = self._position[taken], self._position[self._among]
        middle = every.min() < own.min() and own.max() < every.max()
        terms = np.column_stack([lines, index**2]) if middle else lines
        return logistic(terms, taken, self._sample.weights * rows, 1.0)

    def _largest(self, taken: Flags, left: Flags, sizes: np.ndarray) -> tuple[Subgroup, int]:
        """Give the largest subgroup that holds no taken row, and how many like it were searched."""
        first, second = (self._clauses[i] for i in np.unravel_index(sizes.argmax(), sizes.shape))
        first = first.widened(taken & second.holds())
        pair = [first, second.widened(taken & first.holds())]
        cuts = {(c.kind.name, c.test): c for c in self._clauses if c.test in ("<=", ">=")}
        singles = [c.widened(taken) for c in cuts.values()] + [
            self._clauses[np.diag(sizes).argmax()]
        ]

        def size(*clauses: _Clause) -> int:
            rows = np.all([clause.holds() for clause in clauses], axis=0)
            return 0 if (rows & taken).any() else int(np.sum(rows & left))

        single, count = max(singles, key=size), len(self._clauses)
        # A second clause must earn its place: by chance alone it takes in a few more rows.
        if (size(*pair) - size(single)) * taken[left].mean() > np.log(count):
            return Subgroup.where(pair), count**2 // 8 + 1
        return Subgroup.where([single]) if size(single) else Subgroup(taken & False, ""), len(
            singles
        )


def _surprise(chances: Floats) -> float:
    """Give, for each row on average, minus the log of the chance that it is not taken."""
    return float(-np.mean(np.log1p(-chances.clip(max=0.99))))


def _clauses(kind: ColumnType, values: Floats, drawn: Floats, count: int) -> list[_Clause]:
    seen = drawn[~np.isnan(drawn)]
    tests = [(test, np.nan) for test in ("missing", "present") if len(seen) < len(drawn)]
    distinct, counts = np.unique(seen, return_counts=True)
    if kind.levels is not None or len(distinct) <= 2:
        # A rarer level proves nothing, and its name may be a person's.
        most = np.clip(np.sum(counts >= FEWEST_SHOWN), 1, 2 * count) if len(distinct) > 2 else 2
        common = distinct[np.argsort(-counts, kind="stable")][:most]
        tests += [("=", level) for level in common]
        tests += [("other than", level) for level in common[:count] if len(distinct) > 2]
    else:
        cuts = np.quantile(seen, np.arange(1, count + 1) / (count + 1), method="inverted_cdf")
        cuts = distinct if len(distinct) <= count else np.unique([*cuts, *distinct[[0, -1]]])
        tests += [("<=", cut) for cut in cuts[:-1]] + [(">=", cut) for cut in cuts[1:]]
    return [_Clause(kind, values, test, value) for test, value in tests]
