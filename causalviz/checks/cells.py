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
    absorbed = problem.positivity.groupings(given)
    sample = problem.sample.rows(rows)
    if len(rows) < FEWEST_ROWS or not (pairs := list(combinations(_repeating(sample, given), 2))):
        return
    left = np.column_stack([problem.feature.residuals(given)[:, :3], target.residuals(given)])[rows]
    left = within(left, [Grouping(sample.columns[name]) for name in absorbed], np.ones(len(rows)))
    own, rest = left[:, :-1], left[:, -1]
    rest = rest - own @ np.linalg.lstsq(own, rest)[0]
    alpha = ALPHA / len(pairs)
    for first, second in pairs:
        a, b = (pd.factorize(sample.columns[n], use_na_sentinel=False)[0] for n in (first, second))
        cells = Grouping(a * (b.max() + 1) + b, sample.clusters)
        if not cells.pairs or cells.likeness(rest)[1] > ALPHA:
            continue
        outcome = target.residuals(given)[rows]
        if any(
            cells.likeness(v)[1] < alpha and cells.confounding(v, outcome) < ALPHA for v in own.T
        ):
            detail = (
                f"{first} and {second} confound by their exact combination, which the regressions "
                "did not learn"
            )
            remedy = f"join {first} and {second} into one column of text, and use it in their place"
            yield Condition.fails("joint-confounding", detail, remedy)
            return


def _repeating(sample: Sample, names: tuple[str, ...]) -> list[str]:
    """Pick the columns with the most values, among those that few enough rows could share."""
    counts = {
        name: sample.recall(("distinct", name), lambda n=name: len(pd.unique(sample.columns[n])))  # type: ignore[misc]
        for name in names
    }
    kept = [name for name in names if 1 < counts[name] <= len(sample) / 10]
    return sorted(kept, key=lambda name: -counts[name])[:MOST_PAIRED]
