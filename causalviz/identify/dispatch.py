"""Tries the methods in order, and keeps the first whose conditions hold."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

from causalviz.errors import list_names
from causalviz.estimands import ADJUSTED_ALE, ADJUSTED_PD, ALE, FRONT_DOOR, INSTRUMENT, PD, Method
from causalviz.identify.back_door import back_door, efficient_set
from causalviz.identify.front_door import front_door, front_door_details, front_door_set
from causalviz.identify.instrument import instrument, instrument_details, instrument_set
from causalviz.identify.mediation import mediation_conditions, mediation_set, unheld_mediator
from causalviz.identify.order import order_failure
from causalviz.identify.question import Question
from causalviz.identify.selection import model_ignores_groups, selection_failures, unselected
from causalviz.identify.witness import colliders, in_words
from causalviz.results.condition import Condition, Path


@dataclass(frozen=True)
class Rule:
    """How the graph chooses a method's adjustment set, and what it requires of that set."""

    adjustment_set: Callable[[Question], tuple[str, ...]]
    conditions: Callable[[Question, tuple[str, ...]], list[Condition]]
    uses_the_inputs: bool = True
    #: The further parts of the estimand.
    details: Callable[[Question], dict[str, Any]] = lambda _: {}


RULES = {
    PD: Rule(attrgetter("other_inputs"), back_door),
    ALE: Rule(lambda question: (), lambda question, _: mediation_conditions(question, None)),
    ADJUSTED_PD: Rule(efficient_set, back_door, uses_the_inputs=False),
    ADJUSTED_ALE: Rule(mediation_set, mediation_conditions),
    FRONT_DOOR: Rule(front_door_set, front_door, False, front_door_details),
    INSTRUMENT: Rule(instrument_set, instrument, False, instrument_details),
}
ORDER = {
    "auto": (PD, ALE, ADJUSTED_PD, ADJUSTED_ALE, FRONT_DOOR),
    "total": (PD, ADJUSTED_PD, FRONT_DOOR),
    "direct": (PD, ALE, ADJUSTED_ALE),
}


@dataclass(frozen=True)
class Decision:
    """A method, the set that it adjusts for, and its conditions. No method means all failed."""

    method: Method | None
    adjust_for: tuple[str, ...]
    conditions: tuple[Condition, ...]

    @property
    def failures(self) -> list[Condition]:
        return [condition for condition in self.conditions if condition.failed]


def decide(question: Question) -> Decision:
    """Find the first method that the graph allows, or gather the reasons why none does."""
    decision = _first_valid(question)
    selection = selection_failures(question) or [
        *_selected(question, decision),
        *_groups(question, decision),
    ]
    order = order_failure(question) if decision.failures else []
    # With the order open, the paths that fail are only some of those that could.
    own = [c for c in decision.conditions if not order or (c.failed and _drawn(question, c))]
    return replace(decision, conditions=(*order, *selection, *own))


def _drawn(question: Question, failure: Condition) -> bool:
    return {*question.unordered}.isdisjoint(failure.path or ())


def _first_valid(question: Question) -> Decision:
    if question.method is not None:
        return attempt(question, question.method)
    attempts = {}
    for method in ORDER[question.effect]:
        attempts[method] = attempt(question, method)
        if not attempts[method].failures:
            return attempts[method]
    return Decision(None, (), _obstacles(question, attempts))


def attempt(
    question: Question, method: Method, adjust_for: tuple[str, ...] | None = None
) -> Decision:
    """Check one method, with its own adjustment set unless another is given."""
    rule = RULES[method]
    if adjust_for is None:
        adjust_for = rule.adjustment_set(question)
    conditions = rule.conditions(question, adjust_for)
    if rule.uses_the_inputs:
        conditions += _unfit_inputs(question, method) or unheld_mediator(question)
        if not any(condition.failed for condition in conditions):
            conditions += model_ignores_groups(question)
    return Decision(method, adjust_for, tuple(conditions))


def _unfit_inputs(question: Question, method: Method) -> list[Condition]:
    """Fail a curve of the model's own inputs if they lack the feature, or hold an opaque effect."""
    feature = question.feature
    for name in question.inputs:
        if name not in question.measured and name in question.downstream:
            path = question.network.directed_path(feature, name)
            detail = f"{name} follows from {feature} ({in_words(path)}), and cannot be adjusted for"
            return [Condition.fails("inputs", detail, path=path)]
    if method == PD and feature not in question.inputs and not question.is_blind:
        detail = f"the model does not take {feature}, so its plain curve is flat"
        return [Condition.fails("inputs", detail, path=Path([feature]))]
    return []


def _obstacles(question: Question, attempts: dict[Method, Decision]) -> tuple[Condition, ...]:
    """Say why the plain curve fails and why no repair works, without saying anything twice."""
    if question.effect == "direct":
        return attempts[ADJUSTED_ALE].conditions
    conditions = list(attempts[PD].conditions)
    unblockable = attempts[ADJUSTED_PD].failures[0].path
    if unblockable is not None and str(unblockable) != str(conditions[0].path):
        detail = f"no valid set of measured nodes blocks {in_words(unblockable)}"
        conditions.append(Condition.fails("adjustment", detail, path=unblockable))
    if question.effect == "auto" and question.held:
        named = {condition.name for condition in conditions}
        conditions += [c for c in attempts[ADJUSTED_ALE].failures if c.name not in named]
    return tuple(conditions)


def _selected(question: Question, decision: Decision) -> list[Condition]:
    """Blame the selection if the same question about an unselected sample has an answer."""
    if not (selected := question.graph.selected) or any(
        c.name == "selection" for c in decision.failures
    ):
        return []
    if not decision.failures:
        detail = f"selecting on {list_names(selected)} leaves no path open"
        return [Condition.holds("selection", detail)]
    if _first_valid(unselected(question)).failures:
        return []
    above = question.network.ancestors(selected)
    paths = [condition.path for condition in decision.failures if condition.path]
    path = next((path for path in paths if above.intersection(colliders(path))), paths[0])
    detail = f"the sample is selected on {list_names(selected)}, which opens {in_words(path)}"
    return [Condition.fails("selection", detail, path=path)]


def _groups(question: Question, decision: Decision) -> list[Condition]:
    """Blame the grouping variable if the same question about all rows together has an answer."""
    if question.by is None or any(c.name == "selection" for c in decision.conditions):
        return []
    if not decision.failures:
        return [Condition.holds("selection", f"grouping by {question.by} leaves no path open")]
    if _first_valid(replace(question, by=None)).failures:
        return []
    paths = [condition.path for condition in decision.failures if condition.path]
    path = next((path for path in paths if question.by in path), paths[0])
    detail = f"grouping by {question.by} opens {in_words(path)}"
    return [Condition.fails("selection", detail, path=path)]
