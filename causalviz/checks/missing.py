"""The `missing-data` condition: rows left out, and missing values in what is adjusted for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from causalviz.checks.equivalence import Gap
from causalviz.checks.independence import IndependenceTester
from causalviz.checks.subject import Subject, Trial
from causalviz.data.encoding import ColumnType, encode
from causalviz.data.sample import Sample
from causalviz.errors import list_names
from causalviz.results.condition import Condition
from causalviz.thresholds import MOST_UNSUPPORTED

NAME = "missing-data"


def check_missing_data(subject: Subject) -> Iterator[Condition]:
    """Yield nothing if no value that the estimate needs is missing."""
    verdict, problem = subject.verdict, subject.problem
    estimand, sample = problem.estimand, problem.sample
    needed: list[tuple[Sample, str, Sequence[str]]] = []
    if verdict.by is not None:
        given = [name for name in (verdict.feature, *estimand.adjust_for) if name != verdict.by]
        needed.append((subject.all_rows.sample, verdict.by, given))
    if estimand.accumulates or not problem.is_bare:
        needed.append((sample, verdict.feature, estimand.adjust_for))
    # With an instrument the feature is a collider, so rows may not be left out by its value.
    held = (estimand.instrument or verdict.feature, *estimand.given)
    if verdict.outcome is not None:
        needed.append((sample, verdict.outcome, held))
    needed = [case for case in needed if np.isnan(case[0].columns[case[1]]).any()]
    # A model takes its inputs as they are, missing or not.
    regressed = estimand.given if verdict.outcome else estimand.adjust_for * estimand.method.adjusts
    incomplete = [
        name for name in (*regressed, *estimand.through) if np.isnan(sample.columns[name]).any()
    ]
    if not needed and not incomplete:
        return
    failure = next(filter(None, (_rows_left_out(*case) for case in needed)), None)
    if not failure and verdict.outcome is not None and problem.usable.mean() < 1 - MOST_UNSUPPORTED:
        failure = _outside_the_graph(sample, verdict.outcome, held)
    if incomplete and not failure and not subject.support.condition.failed:
        failure = _incomplete_rows(subject, incomplete)
    yield failure or Condition.holds(NAME, "the missing values show no sign of moving the curve")
    yield Condition.assumed("missing-at-random", "values are missing at random")


def _outside_the_graph(sample: Sample, outcome: str, given: Sequence[str]) -> Condition | None:
    """Object if another column of the table predicts both the outcome and its being missing."""
    if not np.isnan(sample.columns[outcome]).any():
        return None
    whole = replace(sample, columns=encode(sample.frame))
    others = [name for name in whole.columns.names if name not in sample.columns.names]
    tests = IndependenceTester(whole).test_all([(outcome, other, given) for other in others])
    related = [test.b for test in tests if test.status == "contradicted"]
    narrowed = replace(sample, columns=whole.columns.columns([outcome, *given, *related]))
    return _rows_left_out(
        narrowed, outcome, given, "if {} comes before the feature, add it to the graph"
    )


def _rows_left_out(
    sample: Sample, name: str, given: Sequence[str], *remedies: str
) -> Condition | None:
    """Object if lacking `name` is predictable from a column beyond the given ones."""
    columns, lacking = sample.columns, np.isnan(sample.columns[name])
    marker = max(columns.names, key=len) + " missing"
    tester = IndependenceTester(
        replace(sample, columns=columns.plus(1.0 * lacking, ColumnType(marker)))
    )
    pairs = [(marker, other, given) for other in columns.names if other not in {name, *given}]
    for test in tester.test_all(pairs, enough=1, balance=False):
        if test.status == "contradicted":
            detail = (
                f"{name} is missing in {lacking.mean():.0%} of rows, depending on {test.b}, "
                "which is not adjusted for"
            )
            named = (remedy.format(test.b) for remedy in remedies)
            return Condition.fails(NAME, detail, *named, f"recover the missing values of {name}")
    return None


def _incomplete_rows(subject: Subject, incomplete: Sequence[str]) -> Condition | None:
    """Object if the curve from all rows is off that from complete ones, or these are too few."""
    problem, names = subject.problem, list_names(incomplete)
    complete = problem.sample.columns.columns(incomplete).complete()
    recover = f"recover the missing values of {names}"
    if not complete.any():
        return Condition.fails(NAME, f"no row is complete in {names}", recover)
    if (support := subject.support_of(fewer := problem.on_rows(complete))).condition.failed:
        detail = (
            f"the rows that are complete in {names} cannot tell what the others do to the curve"
        )
        return Condition.fails(NAME, detail, recover)
    if (own := subject.estimate) is None or (other := subject.estimate_of(fewer)) is None:
        return None
    influence = np.zeros((own.rows, len(own.values)))
    influence[complete] = other.influence
    supported = subject.support.supported & support.supported
    other = replace(other.with_influence(influence), residuals=None)
    gap = Gap.between(other, own, problem, supported)
    if gap is None or not gap.is_clear:
        return None
    detail = (
        f"{1 - complete.mean():.0%} of rows lack {names}, and the curve from all rows is off that "
        "from complete ones: a missing value is not adjusted for"
    )
    return Condition.fails(
        NAME, detail, Trial(f"use the rows that have {names}", rows=complete), recover
    )
