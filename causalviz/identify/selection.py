"""Conditions on which rows are looked at: a selected sample, or a subgroup."""

from dataclasses import replace

from causalviz.identify.back_door import non_causal_paths
from causalviz.identify.question import Question
from causalviz.identify.separation import Separation
from causalviz.identify.witness import in_words
from causalviz.results.condition import Condition, Path


def selection_failures(question: Question) -> list[Condition]:
    """List what rules out every method: rows or groups that are chosen by the effect itself."""
    failures, ends = [], (question.feature, question.target)
    for node in question.in_order(
        {*ends, *question.forbidden}.intersection(question.graph.selected)
    )[:1]:
        opened = None if node in ends else non_causal_paths(question).open_path()
        path = opened if opened and node in opened else _path_to(question, node)
        how = "which opens" if path is opened else "which the effect moves:"
        detail = f"the sample is selected on {node}" + f", {how} {in_words(path)}" * (len(path) > 1)
        failures.append(Condition.fails("selection", detail, path=path))
    if question.by is not None and not question.within:
        path = _path_to(question, question.by)
        role = "the feature" if path[0] == question.feature else "the outcome"
        relation = f"descends from {role}: {in_words(path)}" if len(path) > 1 else f"is {role}"
        detail = f"the groups are chosen by {question.by}, which {relation}"
        failures.append(Condition.fails("selection", detail, path=path))
    return failures


def model_suits_groups(question: Question) -> Separation | None:
    """State that the outcome's mean given the inputs is the same in every group, if that is needed.

    A model that does not take the grouping variable is one model for all groups. Its curve on one
    group's rows is that group's effect only if the inputs screen the group off from the outcome.
    """
    if question.outcome is None or question.within <= set(question.inputs):
        return None
    groups, inputs = tuple(question.within), frozenset(question.inputs)
    return Separation(question.network, groups, (question.outcome,), inputs)


def model_ignores_groups(question: Question) -> list[Condition]:
    """Fail a curve from a model that cannot tell apart groups in which the outcome differs."""
    separation = model_suits_groups(question)
    if separation is None or (path := separation.open_path()) is None:
        return []
    detail = f"the model does not take {question.by}, so it misses {in_words(path)} in each group"
    return [Condition.fails("selection", detail, path=path)]


def _path_to(question: Question, node: str) -> Path:
    start = question.feature if node in question.downstream else question.target
    return question.network.directed_path(start, node)


def unselected(question: Question) -> Question:
    """Ask the same of a sample that nothing has selected."""
    if not question.graph.selected:
        return question
    return replace(question, graph=question.graph.with_marks("selected", (), only=True))
