"""Subgroups that one or two columns describe, and those that never take a value.

The search is that of positivity regression trees (Danelian and others 2023), but over every pair
of conditions at once. A subgroup counts only if a smooth propensity cannot explain it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce

import numpy as np

from causalviz.data.encoding import ColumnType, Flags, Floats, runs_of
from causalviz.data.sample import Sample, effective_rows
from causalviz.nuisance.basis import Expansion
from causalviz.nuisance.logistic import logistic_fits
from causalviz.results.axis import write_value
from causalviz.thresholds import ALPHA, CHECK_ROWS, FEWEST_SHOWN, MOST_SUBGROUPS, TREE_SCORE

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

    @property
    def span(self) -> tuple[float, float]:
        low, high = (self.value if self.test in (side, "=") else np.nan for side in (">=", "<="))
        return low, high

    def beyond(self, blocking: np.ndarray) -> Flags:
        """Flag the rows past every blocking one, on this cut's side."""
        if self.test == "<=":
            return self.values < np.fmin.reduce(self.values[blocking], initial=np.inf)
        return self.values > np.fmax.reduce(self.values[blocking], initial=-np.inf)

    def widened(self, blocking: Flags) -> _Clause:
        """Move a cut as far as it goes without taking in a blocking row."""
        if self.test not in ("<=", ">="):
            return self
        sign = 1 if self.test == "<=" else -1
        free = self.values.compress(self.beyond(np.flatnonzero(blocking)))
        return replace(self, value=sign * (sign * free).max(initial=-np.inf))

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
        rows = _meeting(clauses)
        if (
            len({clause.kind.name for clause in clauses}) == 1
            and len(np.unique(clauses[0].values[rows])) == 1
        ):
            value = clauses[0].values[rows][0]
            clauses = [replace(clauses[0], test="missing" if np.isnan(value) else "=", value=value)]
        text = " and ".join(dict.fromkeys(map(str, clauses))) if rows.any() else ""
        return cls(rows, text, tuple(dict.fromkeys(clause.kind.name for clause in clauses)))


def _meeting(clauses: Sequence[_Clause]) -> Flags:
    return reduce(np.logical_and, (clause.holds() for clause in clauses))


def name_groups(groups: Sequence[Subgroup]) -> str:
    """Name the first few subgroups, and count the rest."""
    texts = list(dict.fromkeys(group.text for group in groups))
    rest = f", or of {len(texts) - 2} other kinds" if len(texts) > 3 else ""
    return " or ".join(texts[: 2 if rest else 3]) + rest


class Subgroups:
    """Searches the rows that have a `position`, their normal score, by some columns."""

    def __init__(self, sample: Sample, names: Sequence[str], position: Floats) -> None:
        self._sample, self._names, self._position = sample, names, position
        self._among, count = ~np.isnan(position), int(np.clip(200 // len(names), 3, 19))
        found = [
            sample.recall(("clauses", n, count), partial(_met, sample, n, count)) for n in names
        ]
        self._clauses = [clause for clauses, _ in found for clause in clauses]
        #: For each clause, one bit a row.
        self._bits = np.vstack([bits for _, bits in found]) & _packed(self._among)

    def _counts(self, rows: np.ndarray) -> np.ndarray:
        """Count the rows that meet each pair of clauses."""
        met = self._bits.view(np.uint8).take(rows >> 3, axis=1) >> (rows & 7).astype(np.uint8) & 1
        return (met := met.astype(np.float32)) @ met.T

    def tell(self, flags: Flags) -> bool:
        """Tell whether any one clause goes with the flagged rows, beyond chance."""
        sizes, hits = _count(self._bits), _count(self._bits & _packed(flags))
        n, share = self._among.sum(), flags[self._among].mean()
        variances = share * (1 - share) * sizes * (1 - sizes / n)
        return bool(np.any((hits - share * sizes) ** 2 > TREE_SCORE**2 * variances + 1))

    def closest_to(self, flags: Flags, least: float = 0.0) -> Subgroup:
        """Describe the flagged rows: by one clause, unless two correlate clearly better."""
        drawn = self._sample.draw(CHECK_ROWS, self._among)
        hits, n, sizes = (
            self._counts(chosen := drawn[flags[drawn]]),
            len(drawn),
            self._counts(drawn),
        )
        fit = (hits - sizes * len(chosen) / n) / np.sqrt(sizes * (n - sizes) + 1)
        fit *= (1 + 0.1 * np.eye(len(fit))) * (sizes >= least * n)
        return Subgroup.where([self._clauses[i] for i in np.unravel_index(fit.argmax(), fit.shape)])

    def never(
        self, taken: Flags, design_effect: float, searches: int = 1, share: float = 0.0
    ) -> list[Subgroup]:
        """Find the subgroups in which no row is flagged in `taken`, beyond what chance allows.

        This is one of so many `searches`, which share the chance of a false alarm. None is given
        if they could not hold `share` of the rows between them.
        """
        taken, left, weights = taken & self._among, self._among, self._sample.weights
        if not taken.any():
            return []
        # A few of the taken rows rule out most pairs of clauses, and the bits settle the rest.
        free = (self._counts(self._sample.draw(300, taken)) == 0) & self._worth_trying
        pairs = np.transpose(np.divmod(np.flatnonzero(free), len(free)))
        for words in (slice(64), slice(64, None)):
            pairs = pairs[self._in_both(pairs, taken, words) == 0]
        places = np.flatnonzero(taken)
        beyond = _packed(np.reshape([cut.beyond(places) for cut in self._cuts], (-1, len(left))))
        suspects, wanted = [], share * len(left)
        for tries in range(MOST_SUBGROUPS, 0, -1):
            clauses, tried = self._largest(taken, left, pairs, beyond)
            members = _meeting(clauses) & self._among if clauses else left & False
            inside, least = members & left, np.log(tried * searches / ALPHA)
            rows = effective_rows(weights[inside]) / design_effect
            if weights @ (self._among & ~left) + tries * (weights @ inside) < wanted:
                return []
            if rows * _surprise(np.r_[np.count_nonzero(taken) / np.count_nonzero(left)]) < least:
                break
            left = left & ~inside
            suspects.append((clauses, members, inside, left, least / rows))
        found, covered = [], sum((own[1] for own in suspects), np.zeros(len(left)))
        for clauses, members, inside, rest, least in suspects:
            if weights @ (covered > 0) < wanted:
                break
            if self._is_beyond_smooth(taken, rest, inside, least):
                found.append(replace(Subgroup.where(clauses), rows=members))
            else:
                covered -= members
        return found if weights @ (covered > 0) >= wanted else []

    @cached_property
    def _cuts(self) -> list[_Clause]:
        """One cut on each side of each number, to be moved as far as it goes."""
        cuts = {(c.kind.name, c.test): c for c in self._clauses if c.test in ("<=", ">=")}
        return list(cuts.values())

    @cached_property
    def _worth_trying(self) -> Flags:
        """Flag each pair of clauses once, unless it is two cuts of one column that never meet.

        A clause that only a row or two meet, as at a column's extremes, is tried alone.
        """
        low, high = np.transpose([clause.span for clause in self._clauses])
        names = np.unique([clause.kind.name for clause in self._clauses], return_inverse=True)[1]
        apart = (names[:, None] == names) & ((low[:, None] > high) | (high[:, None] < low))
        wide = _count(self._bits) > 2
        return np.triu(~apart & wide & wide[:, None]) | np.eye(len(wide), dtype=bool)

    def _in_both(self, pairs: np.ndarray, rows: Flags, words: slice = slice(None)) -> np.ndarray:
        bits = self._bits[:, words] & _packed(rows)[words]
        blocks = np.array_split(pairs, len(pairs) * bits.shape[1] // 50_000 + 1)
        return np.concatenate([_count(bits[block[:, 0]] & bits[block[:, 1]]) for block in blocks])

    @cached_property
    def _lines(self) -> Floats:
        rows = Expansion.of(self._sample, self._names)
        ranks = rows.stacked("bins")[rows.curved] / 70  # They follow a skewed column better.
        lines = np.vstack([rows.factors[1:], ranks])
        return lines - lines.mean(axis=1, keepdims=True)

    def _is_beyond_smooth(self, taken: Flags, rows: Flags, inside: Flags, least: float) -> bool:
        """Tell whether a logistic fit on some `rows` expects more taken ones `inside` than `least`.

        A middle value's chance peaks, too. A first fit on a few rows settles only what is far off.
        """
        lines = self._lines
        own, every = self._position.compress(taken), self._position
        if np.nanmin(every) < own.min() and own.max() < np.nanmax(every):
            kept = (lines := lines - lines @ rows[:, None] / rows.sum()) * rows
            pulls = kept @ np.where(rows, self._position, 0)
            index = np.linalg.solve(kept @ kept.T + np.eye(len(lines)), pulls) @ lines
            lines = np.vstack([lines, index**2])
        for chances in logistic_fits(lines, taken, self._sample.weights * rows, 1.0):
            if (surprise := _surprise(chances[inside])) < least / 3:
                break
        return surprise > least

    def _largest(
        self, taken: Flags, left: Flags, pairs: np.ndarray, beyond: np.ndarray
    ) -> tuple[list[_Clause], int]:
        """Describe the largest subgroup with no taken row, and count the like ones tried."""
        sizes, pairs = np.append(self._in_both(pairs, left), 0), np.vstack([pairs, [0, 0]])
        first, second = (self._clauses[i] for i in pairs[sizes.argmax()])
        first = first.widened(taken & second.holds())
        pair = [first, second.widened(taken & first.holds())]
        cuts = self._cuts
        singles = [cuts[_count(beyond & _packed(left)).argmax()].widened(taken)] if cuts else []
        singles.append(self._clauses[pairs[(sizes * (pairs[:, 0] == pairs[:, 1])).argmax(), 0]])

        def size(*clauses: _Clause) -> int:
            rows = _meeting(clauses)
            return 0 if (rows & taken).any() else int(np.count_nonzero(rows & left))

        single, count = max(singles, key=size), len(self._clauses)
        # A second clause must earn its place: by chance alone it takes in a few more rows.
        share = np.count_nonzero(taken) / np.count_nonzero(left)
        if (size(*pair) - size(single)) * share > np.log(count):
            return pair, count**2 // 8 + 1
        return [single] if size(single) else [], len(cuts) + 1


def _surprise(chances: Floats) -> float:
    """Give, for each row on average, minus the log of the chance that it is not taken."""
    return float(-np.mean(np.log1p(-chances.clip(max=0.99))))


def _packed(flags: np.ndarray) -> np.ndarray:
    padded = np.zeros((*flags.shape[:-1], -(-flags.shape[-1] // 64) * 64), bool)
    padded[..., : flags.shape[-1]] = flags
    return np.packbits(padded, axis=-1, bitorder="little").view(np.uint64)


def _count(bits: np.ndarray) -> np.ndarray:
    return np.bitwise_count(bits).sum(axis=1, dtype=np.int32)


def _met(sample: Sample, name: str, count: int) -> tuple[list[_Clause], np.ndarray]:
    """List a column's clauses, with the rows that meet each."""
    kind, values = sample.columns.types[sample.columns.names.index(name)], sample.columns[name]
    clauses = _clauses(kind, values, values[sample.order_by(name)], count)
    return clauses, _packed(np.reshape([clause.holds() for clause in clauses], (-1, len(sample))))


def _clauses(kind: ColumnType, values: Floats, ordered: Floats, count: int) -> list[_Clause]:
    seen = ordered[~np.isnan(ordered)]
    tests = [(test, np.nan) for test in ("missing", "present") if len(seen) < len(values)]
    distinct, counts = runs_of(seen)
    if kind.levels is not None or len(distinct) <= 2:
        # A rarer level proves nothing, and its name may be a person's.
        most = np.clip(np.sum(counts >= FEWEST_SHOWN), 1, 2 * count) if len(distinct) > 2 else 2
        common = distinct[np.argsort(-counts, kind="stable")][:most]
        tests += [("=", level) for level in common]
        tests += [("other than", level) for level in common[:count] if len(distinct) > 2]
    else:
        cuts = seen[-(-np.arange(1, count + 1) * len(seen) // (count + 1)) - 1]
        cuts = distinct if len(distinct) <= count else np.unique([*cuts, *distinct[[0, -1]]])
        tests += [("<=", cut) for cut in cuts[:-1]] + [(">=", cut) for cut in cuts[1:]]
    return [_Clause(kind, values, test, value) for test, value in tests]
