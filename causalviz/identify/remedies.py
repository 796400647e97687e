"""What would make a failed question identified. Every remedy is analyzed before it is offered.

A remedy is a changed question, and its words are read off the difference. Each kind of change has
a fixed handful of candidates, found as separators, so no subsets are enumerated.
"""

from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from itertools import chain

from causalviz.errors import list_names
from causalviz.estimands import ADJUSTED_PD, ALE, INSTRUMENT, PD
from causalviz.identify.back_door import non_causal_paths
from causalviz.identify.dispatch import decide
from causalviz.identify.instrument import chosen
from causalviz.identify.mediation import Twin
from causalviz.identify.question import Question
from causalviz.identify.selection import model_suits_groups, unselected
from causalviz.identify.separation import Node, Separation
from causalviz.identify.witness import colliders
from causalviz.results.condition import Path


class Remedy(str):
    """A sentence that says what to change. ``question`` is the changed, identified question."""

    question: Question


def find_remedies(asked: Question) -> tuple[Remedy, ...]:
    """Offer the first change of each kind that works, the cheapest kinds first."""
    question = asked if asked.within else replace(asked, by=None)
    found = [question] if _works(question) else _first_of_each(_changes(question))
    if (
        question.outcome
        and not question.wants_direct
        and not _works(replace(question, method=None))
    ):
        found += filter(_works, [replace(question, method=INSTRUMENT, instrument=None)])
    if question.graph.selected:
        question = unselected(question)
        found += (
            [question] if _works(question) else [] if found else _first_of_each(_changes(question))
        )
    if not found:
        last_resorts = [_randomised(question), replace(question, outcome=None)]
        found = _first_of_each(chain([other], *_changes(other)) for other in last_resorts)
    return tuple(dict.fromkeys(_remedy(asked, changed) for changed in found))


def _changes(question: Question) -> list[Iterable[Question]]:
    """List the candidates of each kind."""
    paths = [condition.path for condition in decide(question).failures if condition.path]
    dropped = list(_with_fewer_inputs(question, paths))
    starts = [question, *_with_more_mediators(question, paths), *dropped]
    return [
        *([changed] for changed in _with_an_order(question)),
        _with_any_method(question),
        [] if question.by is None else [replace(question, by=None)],
        dropped,
        (_with_blockers(start) for start in starts if start.graph is question.graph),
        _with_more_measured(starts),
        _with_other_effect(question),
    ]


def _first_of_each(kinds: Iterable[Iterable[Question]]) -> list[Question]:
    return [changed for kind in kinds if (changed := next(filter(_works, kind), None))]


def _works(question: Question) -> bool:
    return not decide(question).failures


def _with_an_order(question: Question) -> Iterator[Question]:
    """Say that the feature's tier is parallel, or that the feature comes last in it."""
    graph, feature = question.graph, question.feature
    if mates := question.unordered:
        tier = next(tier for tier in graph.tiers if feature in tier)
        yield replace(question, graph=graph.with_marks("parallel", tier))
        yield replace(question, graph=graph.with_edges(directed=[(n, feature) for n in mates]))


def _with_any_method(question: Question) -> Iterator[Question]:
    if question.method is not None:
        yield replace(question, method=None, effect=_effect(question), instrument=None)


def _with_other_effect(question: Question) -> Iterator[Question]:
    other = "total" if question.wants_direct else "direct"
    if (question.effect, question.method) != ("auto", None):
        yield replace(question, method=None, effect=other)


def _with_fewer_inputs(question: Question, paths: list[Path]) -> Iterator[Question]:
    """Drop the inputs that the open paths point to, then whole classes of suspect inputs."""
    network = question.network
    opening = network.descendants(node for path in paths for node in colliders(path))
    on_paths = question.downstream & {node for path in paths for node in path}
    causes = network.ancestors([question.feature, question.target])
    bystanders = set(question.inputs) - causes
    forbidden = question.forbidden
    every = forbidden | opening | bystanders
    suspects: list[Container[Node]] = [opening, on_paths, bystanders, forbidden, every]
    kept = [
        tuple(n for n in question.inputs if n == question.feature or n not in s) for s in suspects
    ]
    for inputs in sorted(dict.fromkeys(kept), key=len, reverse=True):
        if inputs != question.inputs:
            yield replace(question, inputs=inputs)


def _with_more_mediators(question: Question, paths: list[Path]) -> Iterator[Question]:
    """Hold the mediators on the open paths, or else all that can be measured, or else all."""
    if not question.wants_direct or not question.not_held:
        return
    on_paths = {node for path in paths for node in path}
    choices: list[Container[str]] = [on_paths, question.measured, set(question.not_held)]
    for choice in choices:
        if names := [name for name in question.not_held if name in choice]:
            yield _with_inputs(_with_measured(question, names), names)


def _with_more_measured(starts: list[Question]) -> Iterator[Question]:
    """Measure unmeasured nodes or, failing that, the hidden causes behind ``<->`` edges."""
    for start in starts:
        yield from _measuring_blockers(start)
    for start in starts:
        if any(arrow == "<->" for _, arrow, _ in start.graph.drawn):
            yield from _measuring_blockers(_with_hidden_causes_named(start))


def _measuring_blockers(question: Question) -> Iterator[Question]:
    needed: set[Node] = set()
    for separation, allowed in _requirements(question):
        at_hand = separation.candidates(allowed & question.measured)
        needed |= separation.also_given(at_hand).minimal_separator(allowed) or set()
    measured = _with_measured(question, question.in_order(needed))
    yield measured
    yield _with_blockers(measured)


def _with_blockers(question: Question) -> Question:
    """Add as inputs the fewest measured nodes that block each open path."""
    needed: set[Node] = set()
    for separation, allowed in _requirements(question):
        needed |= separation.minimal_separator(allowed & question.measured) or set()
    if question.method != ADJUSTED_PD and (groups := model_suits_groups(question)):
        needed |= question.within if groups.open_path() else set()
    return _with_inputs(question, question.in_order(needed))


def _requirements(question: Question) -> list[tuple[Separation, set[Node]]]:
    """List the separations that the wanted effect needs, each with the nodes that may help."""
    nodes: set[Node] = set(question.graph.nodes)
    if question.wants_direct:
        adjust_for = None if question.method == ALE else question.covariates
        separations = Twin(question).separations(adjust_for).values()
        return [(separation, nodes - question.affected) for separation in separations]
    forced = question.other_inputs if question.method == PD else ()
    return [(non_causal_paths(question, forced), nodes - question.forbidden)]


def _with_inputs(question: Question, names: Iterable[str]) -> Question:
    return replace(question, inputs=tuple(dict.fromkeys([*question.inputs, *names])))


def _with_measured(question: Question, names: Iterable[str]) -> Question:
    latent = set(question.graph.latent)
    if latent.isdisjoint(names):
        return question
    return replace(
        question, graph=question.graph.with_marks("latent", latent - {*names}, only=True)
    )


def _with_hidden_causes_named(question: Question) -> Question:
    arcs = [edge for edge in question.graph.drawn if edge[1] == "<->"]
    hidden = {f"the common cause of {a} and {b}": (a, b) for a, _, b in arcs}
    edges = [(name, child) for name, pair in hidden.items() for child in pair]
    graph = question.graph.without_edges(arcs).with_edges(directed=edges)
    return replace(question, graph=graph.with_latent(hidden))


def _randomised(question: Question) -> Question:
    return replace(question, graph=question.graph.randomised(question.feature))


def _effect(question: Question) -> str:
    return "direct" if question.wants_direct else "total"


def _remedy(asked: Question, changed: Question) -> Remedy:
    remedy = Remedy("; ".join(_steps(asked, changed)))
    remedy.question = changed
    return remedy


def _steps(asked: Question, changed: Question) -> Iterator[str]:
    if asked.unordered and changed.feature in changed.graph.parallel:
        names = list_names([asked.feature, *asked.unordered])
        yield f"if {names} cause none of one another, mark their tier parallel"
    elif asked.unordered and len(_causes(changed)) and not changed.unordered:
        before = list_names(asked.unordered)
        yield f"if {asked.feature} does not cause {before}, give it a later tier, or draw the edges"
    if asked.graph.selected and not changed.graph.selected:
        yield f"use a sample that is not selected on {list_names(asked.graph.selected)}"
    if changed.by != asked.by:
        yield f"do not group by {asked.by}"
    if _causes(asked) and not _causes(changed):
        yield f"collect data in which {asked.feature} is randomised"
    if changed.outcome != asked.outcome:
        yield f"ask about the model's prediction instead of {asked.outcome}"
    yield from _input_steps(asked, changed)
    if _effect(changed) != _effect(asked):
        unforced = ', method="auto"' * (asked.method is not None)
        yield f'ask for the {changed.effect} effect instead (effect="{changed.effect}"{unforced})'
    elif changed.method == INSTRUMENT and changed.graph is asked.graph and (own := chosen(changed)):
        yield (
            f"use {own[0]} as an instrument, for the compliers or one shared slope "
            '(method="instrument")'
        )
    elif changed.method != asked.method and (method := decide(changed).method):
        yield f'use method="{method.name}"'


def _input_steps(asked: Question, changed: Question) -> Iterator[str]:
    added = _without(changed.inputs, set(asked.inputs))
    if measured := _without(changed.in_order(changed.measured), asked.measured):
        them = "it" if len(measured) == 1 else "them"
        if opaque := [name for name in measured if name in asked.opaque]:
            yield f"store {list_names(opaque)} as dates or numbers, or sum it up in a few columns"
        elif set(added) == set(measured):
            yield f"measure {list_names(measured)} and add {them} to the model's inputs"
            added = []
        else:
            yield f"measure {list_names(measured)} and adjust for {them}"
    if added:
        yield f"add {list_names(added)} to the model's inputs"
    if dropped := _without(asked.inputs, set(changed.inputs)):
        yield f"drop {list_names(dropped)} from the model's inputs"


def _causes(question: Question) -> tuple[str, ...]:
    return question.graph.parents(question.feature) + question.graph.spouses(question.feature)


def _without(names: Iterable[str], others: Container[str]) -> list[str]:
    return [name for name in names if name not in others]
