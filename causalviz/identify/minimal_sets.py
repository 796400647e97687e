"""Every minimal adjustment set, with polynomial delay.

They are the minimal separators of the feature and the outcome in the moral graph of their
ancestors, once the causal paths are cut (van der Zander, Liśkiewicz and Textor 2019). Takata (2010)
lists those.
"""

from collections.abc import Container, Iterable, Iterator
from itertools import islice

from causalviz.errors import CausalvizError, list_names, unknown_name
from causalviz.graph import Graph, as_graph
from causalviz.identify.back_door import non_causal_paths
from causalviz.identify.open_paths import checked_limit
from causalviz.identify.question import Question
from causalviz.identify.separation import Node, Separation, search

Adjacency = dict[Node, dict[Node, None]]


class AdjustmentSets(list[frozenset[str]]):
    """Sets of nodes, the smallest first. ``complete`` is false if the limit left some out."""

    complete = True

    def __repr__(self) -> str:
        if not self:
            return "No set of measured nodes is a valid adjustment set."
        lines = [
            f"Adjust for {list_names(sorted(names), most=len(names))}."
            if names
            else "No adjustment is needed."
            for names in self
        ]
        return "\nOr: ".join(lines) + "\n... and more, past the limit" * (not self.complete)


def adjustment_sets(
    graph: Graph | str, feature: str, outcome: str, *, limit: int = 100
) -> AdjustmentSets:
    """List the sets of measured nodes that give a total effect, and from which none can be spared.

    The list is empty if no set works, and holds the empty set if none is needed. Nodes marked
    selected are conditioned on; `adjusted` marks play no part.

    Examples
    --------
    >>> import causalviz as cv
    >>> cv.adjustment_sets("dose <- clinic <- region -> pain <- dose", "dose", "pain")
    Adjust for clinic.
    Or: Adjust for region.
    """
    every = minimal_sets(about(as_graph(graph), feature, outcome))
    found = AdjustmentSets(islice(every, checked_limit(limit)))
    found.sort(key=lambda names: (len(names), sorted(names)))
    found.complete = next(every, None) is None
    return found


def about(graph: Graph, feature: str, outcome: str) -> Question:
    """Ask about a total effect, with no model in view."""
    for name in (feature, outcome):
        if not isinstance(name, str) or name not in graph:
            raise unknown_name(name, graph.nodes, "the graph")
    if feature == outcome:
        raise CausalvizError(f"{feature!r} cannot be both the feature and the outcome.")
    return Question(graph, feature, (feature,), outcome, "total")


def minimal_sets(question: Question) -> Iterator[frozenset[str]]:
    """Grow the feature's side, and for each node beside it either take that in or keep it out."""
    separation, source, sink = non_causal_paths(question), question.feature, question.target
    if separation.given & {source, sink, *question.forbidden}:
        return
    near = _moral_graph(separation, question.measured - question.forbidden - {source, sink})

    def side(start: Node, walls: Container[Node]) -> set[Node]:
        return set(search([start], lambda node: [n for n in near[node] if n not in walls]))

    def border(nodes: set[Node]) -> set[Node]:
        return {other for node in nodes for other in near[node]} - nodes

    stack: list[tuple[set[Node], set[Node]]] = [({source}, set())]
    while stack:
        grown, kept_out = stack.pop()
        if sink in (walls := border(grown)):
            continue
        separator = border(side(sink, walls))
        if (grown := side(source, separator)) & kept_out:
            continue
        if free := question.in_order(separator - kept_out):
            stack += [(grown | {free[0]}, kept_out), (grown, kept_out | {free[0]})]
        else:
            yield frozenset(question.in_order(separator))


def _moral_graph(separation: Separation, allowed: Container[Node]) -> Adjacency:
    """Join what a path can link through colliders, or through nodes that cannot be adjusted for."""
    network, ends = separation.network, (*separation.sources, *separation.sinks)
    above = network.ancestors([*ends, *separation.given])
    near: Adjacency = {node: {} for node in above - separation.given}

    def join(nodes: Iterable[Node]) -> None:
        clique = dict.fromkeys(node for node in nodes if node in near)
        for node in clique:
            near[node] |= clique

    left = set(above)
    while left:
        district = search([left.pop()], lambda node: above.intersection(network.spouses(node)))
        left -= district.keys()
        join([*district, *(parent for node in district for parent in network.parents(node))])
    for node in [node for node in near if node not in allowed and node not in ends]:
        join(others := near.pop(node))
        for other in others.keys() - {node}:
            del near[other][node]
    return near
