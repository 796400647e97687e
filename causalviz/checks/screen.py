"""A cheap test of whether further columns could move a curve at all.

They can only if they tell something more both of the target and of the feature. Estimating the
curve again is spared where they clearly tell nothing of one.
"""

from __future__ import annotations

import numpy as np
from scipy.special import chdtrc

from causalviz.data.encoding import Floats
from causalviz.estimators.problem import Problem
from causalviz.nuisance.feature import Names
from causalviz.nuisance.groups import grouping_by
from causalviz.nuisance.learner import Learner
from causalviz.nuisance.screening import Screen
from causalviz.thresholds import ALPHA, MOST_LEVELS, TREE_SCORE


def could_move(problem: Problem, smaller: Names, larger: Names) -> bool:
    """Tell whether the curves within these two sets of columns could differ."""
    feature, target = problem.feature, problem.target
    extras = [name for name in larger if name not in smaller]

    def of_the_target() -> bool:
        if target is None:
            return True
        left = target.residuals(smaller)[:, None]
        return _tell(problem, (*smaller, feature.name), extras, left, feature.targets[:, 0])

    def of_the_feature() -> bool:
        other = (target or problem.positivity.outcome or problem.predictions).values
        return _tell(problem, smaller, extras, feature.residuals(smaller), other)

    # A graph that makes them optional says that one of the two is idle.
    tests = [of_the_target, of_the_feature]
    return all(test() for test in (tests if smaller == problem.estimand.given else tests[::-1]))


def _tell(
    problem: Problem, base: Names, extras: list[str], residuals: Floats, other: Floats
) -> bool:
    """Try the extras' lines, their curves, the one line that they give `other`, and the rest."""
    sample, rows = problem.sample, problem.usable & ~np.isnan(other)
    learner = Learner(sample, (*base, *extras), rows)
    design, residuals = learner.design, np.where(rows, residuals.T, 0)
    weights, gram = design.weights, design.gram
    new = np.array([part.column.name in extras for part in learner.rows.parts] + [False])[
        design.owners
    ]
    both = residuals, np.where(rows, other, 0)[None]
    moments = np.vstack([design.moments(own).sum(axis=0) for own in both])
    # What the other terms leave of the extras'.
    known = np.linalg.solve(
        gram[np.ix_(~new, ~new)] + 1e-6 * np.eye(np.sum(~new)), gram[np.ix_(~new, new)]
    )
    moments = moments[:, new] - moments[:, ~new] @ known
    gram = gram[np.ix_(new, new)] - gram[np.ix_(new, ~new)] @ known + 1e-6 * np.eye(new.sum())
    noise, lines = residuals**2 @ weights**2 / weights.sum() + 1e-300, design.groups[new] == 1
    for terms in (lines, np.ones(len(lines), bool)):
        products = moments[:, terms] @ np.linalg.solve(
            gram[np.ix_(terms, terms)], moments[:, terms].T
        )
        whole, along = np.diag(products)[:-1], products[-1, :-1] ** 2 / (products[-1, -1] + 1e-300)
        if min(*chdtrc(terms.sum(), whole / noise), *chdtrc(1, along / noise)) < ALPHA:
            return True
    for left in residuals:
        screen = Screen(learner.rows, weights, left)
        if screen.pair_scores.max() > TREE_SCORE or screen.needs_trees():
            return True
        for name in extras:
            shared = grouping_by(sample, name)
            if len(shared.sizes) > MOST_LEVELS and shared.likeness(left)[1] < ALPHA:
                return True
    return False
