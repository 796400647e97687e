"""The `monotonicity` condition: an instrument must not push some kinds of row the other way."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr

from causalviz.checks.subject import Subject
from causalviz.data.sample import sum_within
from causalviz.nuisance.learner import Learner
from causalviz.results.condition import Condition
from causalviz.thresholds import ALPHA, FEWEST_AT_LEVEL


def check_defiers(subject: Subject) -> Iterator[Condition]:
    """Test the first stage in the rows where, held out, it is predicted to have the other sign.

    Without defiers it has one sign in every subgroup (Angrist and Imbens 1995; Słoczyński 2020).
    """
    problem, graph = subject.problem, subject.verdict.graph
    instrument, feature, sample = problem.estimand.instrument, problem.grid.feature, problem.sample
    if instrument is None or len(problem.grid) != 2 or subject.support.condition.failed:
        return
    moved = graph.descendants([instrument, feature]) | {instrument, feature}
    if not (earlier := [name for name in sample.columns.names if name not in moved]):
        return
    rows = sample.columns.columns([instrument, feature]).complete()
    learner = Learner(sample, earlier, rows)
    push, taken = (
        sample.columns[name] - learner.fit(sample.columns[name]).held_out[1]
        for name in (instrument, feature)
    )
    stage = np.where(rows, push * taken, 0)
    stage *= np.sign(sample.weights @ stage)
    contrary = rows & (learner.fit(stage).held_out[1] < 0)
    if contrary.sum() < FEWEST_AT_LEVEL:
        return
    terms = sum_within(sample.weights * stage * contrary, sample.clusters)
    if ndtr(terms.sum() / np.sqrt(terms @ terms + 1e-300)) < ALPHA:
        detail = (
            f"{instrument} moves {feature} the other way in {contrary.sum() / rows.sum():.0%} of "
            "rows, so some rows defy it"
        )
        remedy = f"pass by= for the column on which the push of {instrument} depends"
        yield Condition.fails("monotonicity", detail, remedy)
