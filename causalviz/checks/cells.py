"""The `joint-confounding` condition: two columns that confound only by their exact combination.

Month and day together give the weekday, and no smooth regression on the two will find it.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from causalviz.checks.subject import Subject
from causalviz.data.sample import Sample
from causalviz.nuisance.groups import Grouping, within
from causalviz.results.condition import Condition
from causalviz.thresholds import ALPHA, CHECK_ROWS, FEWEST_ROWS, MOST_PAIRED


def check_cells(subject: Subject) -> Iterator[Condition]:
    """Object if rows that share both values are alike in the feature and the target together."""
    problem = subject.compared
    given, target = problem.estimand.given, problem.target
    if target is None or subject.support.condition.failed or len(given) < 2:
        return
    rows = problem.sample.draw(4 * CHECK_ROWS, problem.usable)
    sample = problem.sample.rows(rows)
    if len(rows) < FEWEST_ROWS or len(names := _repeating(sample, given)) < 2:
        return
    pairs, absorbed = list(combinations(names, 2)), problem.positivity.groupings(given)
    left = np.column_stack([problem.feature.residuals(given)[:, :3], target.residuals(given)])[rows]
    left = within(left, [Grouping(sample.columns[name]) for name in absorbed], np.ones(len(rows)))
    own, outcome = left[:, :-1], left[:, -1]
    rest = outcome - own @ np.linalg.lstsq(own, outcome)[0]
    # A correlation of this size moves a slope by one standard error.
    alpha, least = ALPHA / len(pairs), np.sqrt(problem.sample.fraction / problem.usable.sum())
    codes = {name: pd.factorize(sample.columns[name], use_na_sentinel=False)[0] for name in names}
    for first, second in pairs:
        a, b = codes[first], codes[second]
        cells = Grouping(a * (b.max() + 1) + b, sample.clusters)
        if cells.likeness(rest)[1] < ALPHA and any(
            cells.likeness(column)[1] < alpha
            and cells.confounding(column, outcome) < ALPHA
            and abs(cells.tie(column, outcome)) > least
            for column in own.T
        ):
            yield _failure(first, second, problem.estimand.caused)
            return


def _failure(first: str, second: str, mediators: tuple[str, ...]) -> Condition:
    names = f"{first} and {second}"
    detail = f"{names} confound by their exact combination, which the regressions did not learn"
    remedy = f"join {names} into one column of text, and use it in their place"
    if (first in mediators) != (second in mediators):  # No one node could stand for both.
        remedy = 'ask for effect="total", which holds no mediator'
    return Condition.fails("joint-confounding", detail, remedy)


def _repeating(sample: Sample, names: tuple[str, ...]) -> list[str]:
    """Pick the columns with the most values, among those that few enough rows could share."""
    counts = {
        name: sample.recall(("distinct", name), lambda n=name: len(pd.unique(sample.columns[n])))  # type: ignore[misc]
        for name in names
    }
    kept = [name for name in names if 1 < counts[name] <= len(sample) / 10]
    return sorted(kept, key=lambda name: -counts[name])[:MOST_PAIRED]
