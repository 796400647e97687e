"""Try each remedy on the user's own data, and offer only those that work."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from causalviz.checks.independence import IndependenceTester
from causalviz.checks.subject import Hint, Subject, Trial
from causalviz.errors import CausalvizError, list_names
from causalviz.graph.derived import declaration
from causalviz.identify import Verdict
from causalviz.pipeline.job import Job
from causalviz.pipeline.stages import estimand_of, identify, pose, run_checks, settle
from causalviz.pipeline.variables import is_function
from causalviz.results.condition import Condition
from causalviz.thresholds import CHECK_ROWS


def checked(job: Job, subject: Subject) -> tuple[Condition, ...]:
    """Run the checks, and keep the remedies that work. A failure that has one comes first."""
    conditions = list(run_checks(subject))
    # One change cannot earn the label while something else is wrong, but it can mend its own part.
    failing = {condition.name for condition in conditions if condition.failed}
    mended, stuck = list[Condition](), list[Condition]()
    for condition in conditions:
        trials = [remedy for remedy in condition.remedies if isinstance(remedy, Trial)]
        excused = failing - {condition.name}
        working: list[str] = [
            t
            for t in trials
            if subject.verdict.identified and _works(job, subject, excused, **t.changes)
        ]
        if condition.name == "overlap" and condition.failed:
            working[:0] = _undeclared(subject)
        untried = [remedy for remedy in condition.remedies if remedy not in trials]
        # What only the user can know to be true is said beside what was seen to work.
        remedies = working + [r for r in untried if not working or isinstance(r, Hint)]
        (mended if working else stuck).append(
            replace(condition, remedies=tuple(map(str, remedies)))
        )
    return (*mended, *stuck)


def _undeclared(subject: Subject) -> Iterator[str]:
    """Give the lines that would let the inputs that follow from the feature move with it."""
    estimand, sample = subject.problem.estimand, subject.problem.sample
    rows, graph = sample.frame.iloc[sample.draw(CHECK_ROWS)], subject.verdict.graph
    causes = graph.ancestors(estimand.feature)
    names = [
        n for n in estimand.given if n not in causes and is_function(rows, estimand.feature, n)
    ]
    if names:
        lines = "; ".join(declaration(name, [estimand.feature]) for name in names)
        yield f"let {list_names(names)} move with {estimand.feature}: add to the graph {lines}"


def graph_remedies(job: Job, verdict: Verdict) -> tuple[tuple[str, ...], list[str]]:
    """Split the graph's remedies: those to offer, and notes on those that these data rule out."""
    offered, notes = [], []
    for remedy in verdict.remedies:
        question = remedy.question
        if job.predictor is None and question.outcome != verdict.outcome:
            continue
        failure = None
        if question.graph is verdict.graph and question.by == verdict.by:
            # A model with other inputs has yet to be trained, so the data are tried without one.
            predictor = job.predictor if question.inputs == verdict.inputs else None
            changed = replace(
                job,
                predictor=predictor,
                options=replace(job.options, **_options(job, question.outcome)),
            )
            failure = _failure(changed, Verdict.on(question).for_the_data())
        if failure is None:
            offered.append(str(remedy))
        else:
            notes.append(f"the graph would let you {remedy}, but then {failure.detail}")
    return tuple(offered), notes


def _options(job: Job, outcome: str | None) -> dict[str, Any]:
    return {"outcome": outcome, "from_data": None, "response": job.response}


def _works(
    job: Job,
    subject: Subject,
    excused: set[str],
    *,
    population: str | None = None,
    effect: str | None = None,
    feature: str | None = None,
    rows: Any = None,
    cluster: Any = None,
) -> bool:
    verdict, sample = subject.verdict, subject.problem.sample
    if population:
        return not _first(run_checks(settle(job, verdict, subject.problem, population)), excused)
    try:
        if rows is not None or cluster is not None:
            sample = sample.clustered(cluster) if rows is None else sample.rows(rows)
            table = job.table if rows is None else sample.as_table()
            job = replace(job, sample=sample, table=table, all_rows=IndependenceTester(sample))
        else:
            job = replace(
                job, options=replace(job.options, method="auto", grid=None, reference=None)
            )
            verdict = identify(job, feature or verdict.feature, effect)
        return verdict.identified and not _failure(job, verdict, excused)
    except CausalvizError:
        return False


def _failure(job: Job, verdict: Verdict, excused: Iterable[str] = ()) -> Condition | None:
    return _first(run_checks(settle(job, verdict, pose(job, estimand_of(verdict)))), excused)


def _first(conditions: Iterable[Condition], excused: Iterable[str]) -> Condition | None:
    return next((c for c in conditions if c.failed and c.name not in excused), None)
