"""Which single added edges would overturn an identified verdict.

Checking the verdict afresh for each of the n² edges would take cubic time. Instead each condition
is searched once from both of its ends, after which any edge is judged in constant time.
"""

from collections.abc import Callable, Iterator

from causalviz.estimands import ADJUSTED_PD, INSTRUMENT, Method
from causalviz.graph.walks import ancestor_masks
from causalviz.identify.back_door import cut_from_feature, non_causal_paths
from causalviz.identify.front_door import Plan, front_door_survives, plan_of
from causalviz.identify.instrument import chosen, exclusion
from causalviz.identify.mediation import Twin
from causalviz.identify.question import Question
from causalviz.identify.selection import model_suits_groups
from causalviz.identify.separation import Arrow, Node
from causalviz.results.condition import Path

#: Says whether adding (tail, arrow, head) breaks one requirement.
Rule = Callable[[str, Arrow, str], bool]


class Fragility:
    """Judges added edges against one method with its chosen set."""

    def __init__(self, question: Question, method: Method, adjust_for: tuple[str, ...]) -> None:
        self._graph = graph = question.graph
        self._bits = {name: 1 << index for index, name in enumerate(graph.nodes)}
        self._ancestors = ancestor_masks(graph.parents, graph.order, self._bits)
        self._directed = {(a, b) for a in graph.nodes for b in graph.possible_children(a)}
        self._bidirected = {frozenset(pair) for pair in graph.bidirected}
        self._rules = list(_rules(question, method, adjust_for))

    def all_edges(self) -> tuple[Path, ...]:
        """List every missing edge that overturns the verdict."""
        nodes = self._graph.nodes
        pairs = ((a, b) for index, b in enumerate(nodes) for a in nodes[:index])
        return tuple(edge for a, b in pairs for edge in self.between(a, b))

    def between(self, a: str, b: str) -> tuple[Path, ...]:
        """List the missing edges between two nodes that overturn it. None may close a cycle."""
        edges: list[tuple[str, Arrow, str]] = [(a, "->", b), (b, "->", a), (a, "<->", b)]
        return tuple(
            Path([tail, head], [arrow])
            for tail, arrow, head in edges
            if self._can_add(tail, arrow, head)
            and any(rule(tail, arrow, head) for rule in self._rules)
        )

    def _can_add(self, tail: str, arrow: Arrow, head: str) -> bool:
        if arrow == "<->":
            return frozenset([tail, head]) not in self._bidirected
        closes_cycle = self._ancestors[tail] & self._bits[head]
        return not closes_cycle and (tail, head) not in self._directed


def _rules(question: Question, method: Method, adjust_for: tuple[str, ...]) -> Iterator[Rule]:
    network = question.network
    if method.design:
        yield _design_rule(question, method, adjust_for)
        return
    if method.holds_mediators and question.is_blind:
        return
    if method.holds_mediators:
        yield _mediation_rule(question, adjust_for if method.adjusts else None)
    else:
        yield _back_door_rule(question, adjust_for)
    if question.within:
        yield _joins(question.affected, network.ancestors(question.within))
    if method != ADJUSTED_PD and (groups := model_suits_groups(question)):
        yield groups.opened_by
    if not question.held:
        above_target = network.ancestors([question.target])
        if question.effect == "direct":
            yield _makes_a_mediator(question, above_target)
        elif method.holds_mediators:
            # This curve is called the total effect only while no input is on a causal path.
            yield _joins(network.descendants(question.mediators), above_target)


def _design_rule(question: Question, method: Method, adjust_for: tuple[str, ...]) -> Rule:
    """Check the front door or the instrument afresh, for each edge that could bear on it."""
    plan, found = plan_of(question), chosen(question) if method == INSTRUMENT else None
    fixed = {*adjust_for, *question.conditioned, *(found[:1] if found else ())}
    above = question.network.ancestors([question.feature, question.target, *fixed])

    def breaks(tail: str, arrow: Arrow, head: str) -> bool:
        if head not in above or (arrow == "<->" and tail not in above):
            return False
        network = question.network.with_edge(tail, arrow, head)
        if found is None:
            return not isinstance(plan, Plan) or not front_door_survives(question, plan, network)
        moved = not fixed.isdisjoint(network.descendants([question.feature, question.target]))
        return moved or exclusion(question, network, *found).open_path() is not None

    return breaks


def _joins(tails: set[Node], heads: set[Node]) -> Rule:
    return lambda tail, arrow, head: arrow == "->" and tail in tails and head in heads


def _makes_a_mediator(question: Question, above_target: set[Node]) -> Rule:
    on_causal_path = _joins(question.downstream, above_target)
    ends = (question.feature, question.target)
    return lambda tail, arrow, head: on_causal_path(tail, arrow, head) and (tail, head) != ends


def _back_door_rule(question: Question, adjust_for: tuple[str, ...]) -> Rule:
    network, feature = question.network, question.feature
    separation = non_causal_paths(question, adjust_for)
    above_given = network.ancestors(separation.given)
    makes_causal_path = _joins(question.downstream, network.ancestors([question.target]))
    forbids_given = _joins(question.forbidden, above_given)

    # A new causal path through `tail` is harmless unless it starts above something adjusted for,
    # or the feature also reaches `tail` by an open path that the new cut leaves in place.
    below_given = network.descendants((question.downstream - {feature}) & above_given)
    uncut = cut_from_feature(question, question.downstream - above_given)
    reached = uncut.exits([feature], separation.given)

    def breaks(tail: str, arrow: Arrow, head: str) -> bool:
        if makes_causal_path(tail, arrow, head):
            confounded = tail != feature and (tail, False) in reached
            return head in above_given or tail in below_given or confounded
        return forbids_given(tail, arrow, head) or separation.opened_by(tail, arrow, head)

    return breaks


def _mediation_rule(question: Question, adjust_for: tuple[str, ...] | None) -> Rule:
    kept_apart = {
        *(question.covariates if adjust_for is None else adjust_for),
        *question.conditioned,
    }
    changes_roles = _joins(question.downstream, question.network.ancestors(kept_apart))
    # Copying a node that is above nothing conditioned on changes no d-separation. With all of them
    # copied, one twin network serves even the edges that give the feature new descendants.
    shared = question.network.ancestors([question.feature, *kept_apart])
    twin = Twin(question, {*question.graph.nodes, question.target} - shared)
    separations = twin.separations(adjust_for).values()

    def breaks(tail: str, arrow: Arrow, head: str) -> bool:
        return changes_roles(tail, arrow, head) or any(
            separation.opened_by(one, arrow, other)
            for one, other in twin.edges(tail, arrow, head)
            for separation in separations
        )

    return breaks
