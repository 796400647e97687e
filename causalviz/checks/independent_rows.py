"""The `independent-rows` condition: is there a grouping that `cluster=` should cover?

Where rows of a group are alike in both the feature's residuals and the target's, the variance is
larger than it seems by 1 + (pairs a row) x (the two intraclass correlations) (Moulton 1986).
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causalviz.checks.subject import Subject, Trial
from causalviz.data.encoding import Encoded, Floats, encode, side_by_side
from causalviz.data.sample import Sample
from causalviz.estimators.splines import Splines
from causalviz.nuisance.groups import Grouping, within
from causalviz.results.condition import Condition
from causalviz.thresholds import (
    ALPHA,
    FEWEST_AT_LEVEL,
    FEWEST_GROUPS,
    FEWEST_ROWS,
    MOST_WIDENING,
    RUNS,
)

NAME = "independent-rows"


def check_independent_rows(subject: Subject) -> Iterator[Condition]:
    """Yield nothing for a model's own curve: given its inputs, a prediction has no residual."""
    problem, verdict = subject.compared, subject.verdict
    target, rows = problem.target, problem.usable
    if target is None or not problem.enough_rows or rows.sum() < FEWEST_ROWS:
        return
    sample, given = problem.sample.rows(rows), problem.estimand.given
    # Trees can recall a group from its other rows. If that is why overlap failed, do without them.
    trusted = not subject.support.condition.failed
    absorbed = problem.positivity.groupings(given) if trusted else {}
    residuals = side_by_side(
        problem.feature.residuals(given, trusted), target.residuals(given, False)
    )
    groupings = [Grouping(sample.columns[name]) for name in absorbed]
    # An estimate from all the rows has more companions for each row than the sample shows.
    scale = 1 / sample.fraction if verdict.outcome is not None else 1.0
    test = _Moulton(
        within(residuals.T.compress(rows, axis=1).T, groupings, np.ones(len(sample))),
        sample.clusters,
        scale,
    )

    moved = verdict.graph.descendants(
        [feature := problem.estimand.feature, *filter(None, [verdict.outcome])]
    )
    columns = sample.recall("every column", lambda: encode(sample.frame))
    names = [name for name in columns.names if name not in {*moved, *absorbed, *sample.row_labels}]
    by_column = {
        name: test.by_column(columns.columns([name]), _grouping(sample, columns, name))
        for name in names
    }
    keys = sample.recall("sort keys", lambda: _sort_keys(columns, set())) and _sort_keys(
        columns, first=moved - {feature}
    )
    # Rows that are sorted by the target have neighbours like themselves, and that means nothing.
    by_run = {} if moved.intersection(keys) - {feature} else test.by_run(columns.columns(keys))

    found: list[tuple[str, float, Trial]] = []
    if by_column and by_column[name := max(by_column, key=by_column.__getitem__)] > MOST_WIDENING:
        trial = Trial(f'pass cluster="{name}"', cluster=problem.sample.frame[name])
        found.append((f"rows with the same {name}", by_column[name], trial))
    found += _in_runs(by_run, "neighbouring rows", "", np.arange(len(rows)), sample)
    for name in names:  # A series that was shuffled still has its dates.
        if not found and (
            by_run := test.along(columns.columns([name]), _order(sample, columns, name))
        ):
            places = encode(problem.sample.frame[[name]])[name].argsort(kind="stable").argsort()
            which, first = f"rows with a similar {name}", f"sort the rows by {name}, and "
            found += _in_runs(by_run, which, first, places, sample)
    if not found:
        beyond = (
            "" if sample.clusters is None else f", beyond the {len({*sample.clusters}):,} clusters"
        )
        yield Condition.holds(NAME, f"no column and no run of rows ties them together{beyond}")
        return
    which, factor, _ = found[0]
    detail = (
        f"{which} are not independent, so the interval should be about {factor:.1f} times as wide"
    )
    last = f"if {which} share a cause, add it to the graph; or else use more groups"
    recoded = "if that column only recodes the outcome, or follows from it, drop it from the table"
    others = [recoded] * which.startswith("rows with the same")
    yield Condition.fails(NAME, detail, *(trial for *_, trial in found), *others, last)


def _grouping(sample: Sample, columns: Encoded, name: str) -> Grouping:
    return sample.recall(("apart", name), lambda: Grouping(columns[name], sample.clusters))


def _order(sample: Sample, columns: Encoded, name: str) -> np.ndarray:
    if name in sample.columns.names:
        return sample.order_by(name)
    return sample.recall(("order", name), lambda: sample.order_of(columns[name]))


def _in_runs(
    factors: dict[int, float], which: str, first: str, places: np.ndarray, sample: Sample
) -> Iterator[tuple[str, float, Trial]]:
    """Propose blocks several times as long as the runs that are most alike, if any are."""
    if factors and factors[run := max(factors, key=factors.__getitem__)] > MOST_WIDENING:
        length = max(min(4 * run, len(sample) // FEWEST_AT_LEVEL), run)
        text = (
            f"{first}pass cluster={round(length / sample.fraction)}, for blocks of that many rows"
        )
        yield which, factors[run], Trial(text, cluster=places // length)


@dataclass(frozen=True, eq=False)
class _Moulton:
    """The residuals of the feature, in one or more columns, and those of the target in the last."""

    residuals: Floats
    clusters: np.ndarray | None
    scale: float

    def by_column(self, column: Encoded, grouping: Grouping) -> float:
        """A smooth trend in a number makes it a variable, not a grouping, so that is taken out."""
        if not grouping.pairs:
            return 1.0
        few = len(grouping.sizes) < FEWEST_GROUPS
        residuals = (
            self.residuals if few else _detrended(self.residuals, column, len(grouping.sizes) // 4)
        )
        return self._widening(grouping, residuals, least=0.5 * few)

    def by_run(self, keys: Encoded) -> dict[int, float]:
        """Try runs of several lengths, less what the columns that order the rows explain."""
        count, residuals = len(self.residuals), self.residuals
        for depth in range(len(keys.types), 0, -1):
            blocks = pd.DataFrame(keys.values).groupby(list(range(depth)), dropna=False).ngroup()
            if blocks.max() < count / 50:
                residuals = within(residuals, [Grouping(blocks.to_numpy())], np.ones(count))
                break
        residuals = _detrended(residuals, keys, 5)
        runs = {n: Grouping(np.arange(count) // n, self.clusters) for n in RUNS if 10 * n <= count}
        return {length: self._widening(grouping, residuals) for length, grouping in runs.items()}

    def along(self, column: Encoded, order: np.ndarray) -> dict[int, float]:
        """Try runs in the order of a number or a date, if next neighbours show any likeness."""
        if column.types[0].levels is not None:
            return {}
        left = self.residuals[:, -1][order] - self.residuals[:, -1].mean()
        products = left[1:] * left[:-1]
        if products.sum() <= 3 * np.linalg.norm(products):
            return {}
        clusters = None if self.clusters is None else self.clusters[order]
        return _Moulton(self.residuals[order], clusters, self.scale).by_run(column.rows(order))

    def _widening(self, grouping: Grouping, residuals: Floats, least: float = 0.0) -> float:
        """Give the factor by which the interval should widen, or 1 if chance could explain it."""
        extra = self.scale * _excess_variance(grouping, residuals, least)
        if extra and self.clusters is not None:
            extra /= 1 + self.scale * _excess_variance(Grouping(self.clusters), residuals)
        return float(np.sqrt(1 + extra))


def _excess_variance(grouping: Grouping, residuals: Floats, least: float = 0.0) -> float:
    alike = []
    for block in (residuals[:, -1:], residuals[:, :-1]):
        tests = map(grouping.likeness, block.T)
        alike.append(max((size for size, p in tests if p < ALPHA / 10), default=0.0))
        if alike[-1] <= 0:
            return 0.0
    return grouping.pairs / len(residuals) * alike[0] * alike[1] * (alike[1] > least)


def _detrended(residuals: Floats, columns: Encoded, knots: int) -> Floats:
    terms = [np.ones((len(residuals), 1))]
    for kind, values in zip(columns.types, columns.values.T, strict=True):
        if kind.levels is None and not np.isnan(values).all():
            terms.append(
                Splines(np.sort(values[~np.isnan(values)])).cubic(int(np.clip(knots, 2, 5)))(values)
            )
    design = np.hstack(terms)
    return residuals - design @ np.linalg.lstsq(design.T @ design, design.T @ residuals)[0]


def _sort_keys(columns: Encoded, first: set[str]) -> list[str]:
    """Find the columns by which the rows are sorted, in turn. Those in `first` win a tie."""
    keys: list[str] = []
    tied = np.full(len(columns) - 1, True)  # With the next row, on the keys so far.
    names = sorted(columns.names, key=lambda name: name not in first)
    while tied.mean() > 0.1:
        for name in names:
            values = np.nan_to_num(columns[name], nan=np.inf, posinf=np.inf)
            moves = tied & (values[1:] != values[:-1])
            if columns.is_categorical(name):  # Any order will do, if no level comes back.
                runs = np.flatnonzero(np.append(True, moves | ~tied))
                block = np.cumsum(np.append(True, ~tied))[runs]
                in_order = not pd.DataFrame({"b": block, "v": values[runs]}).duplicated().any()
                in_order &= 2 * moves.sum() < tied.sum()
            else:
                steps = np.diff(columns[name])[moves]
                in_order = (
                    not ((steps > 0).any() and (steps < 0).any()) and np.isfinite(steps).any()
                )
            if moves.any() and in_order:
                keys.append(name)
                tied &= ~moves
                break
        else:
            break
    return keys
