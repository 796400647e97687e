"""d-separation in a graph with directed and bidirected edges, by one reachability routine.

A walk is open when each of its colliders is conditioned on and none of its other nodes is. An
open walk exists exactly when an open path does, and it can be found in one pass over the edges,
because what a walk may do next depends only on its node and on whether it came in by an arrowhead.
"""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, Self, TypeVar

from causalviz.graph import Graph
from causalviz.results.condition import Path

#: A name, or a name and a world for one of the two copies in a twin network.
Node = str | tuple[str, str]
Edge = tuple[Node, Node]
Arrow = Literal["->", "<->"]
#: Where a walk is, and whether it arrived by an arrowhead.
State = tuple[Node, bool]
Neighbours = Callable[[Any], Sequence[Node]]
T = TypeVar("T")


@dataclass(frozen=True)
class Network:
    """A view of the user's graph: as it is, or extended, cut or doubled. No edge is copied.

    Tier-mates in no known order have every edge between them, both ways. Each wiring of the tier is
    then a part of the view, so what is separated here is separated in all of them.
    """

    parents: Neighbours
    children: Neighbours
    spouses: Neighbours

    @classmethod
    def of(cls, graph: Graph) -> Self:
        return cls(graph.possible_parents, graph.possible_children, graph.spouses)

    def without(self, nodes: Iterable[Node]) -> "Network":
        """Return a view in which no edge leads to these nodes."""
        gone = set(nodes)

        def less(near: Neighbours) -> Neighbours:
            return lambda node: [other for other in near(node) if other not in gone]

        return Network(less(self.parents), less(self.children), less(self.spouses))

    def with_edge(self, tail: Node, arrow: Arrow, head: Node) -> "Network":
        """Return a view with one more edge."""

        def more(near: Neighbours, added: dict[Node, Node]) -> Neighbours:
            return lambda node: [*near(node), added[node]] if node in added else near(node)

        if arrow == "<->":
            return replace(self, spouses=more(self.spouses, {tail: head, head: tail}))
        return Network(
            more(self.parents, {head: tail}), more(self.children, {tail: head}), self.spouses
        )

    def ancestors(self, nodes: Iterable[Node]) -> set[Node]:
        """Return the nodes and all that cause them."""
        return set(search(nodes, self.parents))

    def descendants(self, nodes: Iterable[Node]) -> set[Node]:
        """Return the nodes and all that they cause."""
        return set(search(nodes, self.children))

    def directed_path(self, *stops: str) -> Path:
        """Return a shortest directed path through `stops`, each an ancestor of the next."""
        nodes = [stops[0]]
        for stop in stops[1:]:
            start: Node = nodes[-1]
            came_from = search([start], self.children)
            nodes += map(name_of, _trail(came_from, stop)[1:])
        return Path(nodes, ["->"] * (len(nodes) - 1))

    def reach(
        self, sources: Iterable[Node], given: Container[Node], *, until: Container[Node] = ()
    ) -> dict[State, State | None]:
        """Map each state that an open walk from `sources` can reach to the state before it.

        The search ends early if it comes to a node in `until`.
        """

        def steps(state: State) -> list[State] | None:
            node, by_head = state
            if node in until:
                return None
            onward: list[State] = []
            if node not in given:
                onward += [(child, True) for child in self.children(node)]
            if by_head == (node in given):
                onward += [(parent, False) for parent in self.parents(node)]
                onward += [(spouse, True) for spouse in self.spouses(node)]
            return onward

        return search([(source, False) for source in sources], steps)

    def exits(self, sources: Iterable[Node], given: Container[Node]) -> set[State]:
        """List how open walks can go on: (node, whether the next edge has an arrowhead at it)."""
        found: set[State] = set()
        for node, by_head in self.reach(sources, given):
            if node not in given:
                found.add((node, False))
            if by_head == (node in given):
                found.add((node, True))
        return found


@dataclass(frozen=True)
class Separation:
    """The claim that `sources` and `sinks` are d-separated by `given`."""

    network: Network
    sources: tuple[Node, ...]
    sinks: tuple[Node, ...]
    given: frozenset[Node]

    def open_path(self) -> Path | None:
        """Return a path that refutes the claim, in the user's names, or None if it holds."""
        sinks = set(self.sinks)
        came_from = self.network.reach(self.sources, self.given, until=sinks)
        end = next((state for state in came_from if state[0] in sinks), None)
        return None if end is None else self._as_path(_trail(came_from, end))

    def also_given(self, nodes: Iterable[Node]) -> Self:
        """Return the same claim with more conditioned on."""
        return replace(self, given=self.given.union(nodes))

    def candidates(self, allowed: Iterable[Node]) -> set[Node]:
        """Return the allowed nodes that can help. If they do not separate, no allowed set does."""
        ends = {*self.sources, *self.sinks, *self.given}
        return self.network.ancestors(ends).intersection(allowed) - ends

    def nearest_separator(self, allowed: Iterable[Node]) -> set[Node] | None:
        """Find the allowed nodes nearest the sinks that make the claim hold, or None if none do."""
        candidates = self.candidates(allowed)
        sources = set(self.sources)
        states = self.network.reach(self.sinks, candidates | self.given, until=sources)
        if any(node in sources for node, _ in states):
            return None
        return {node for node, _ in states if node in candidates}

    def minimal_separator(self, allowed: Iterable[Node]) -> set[Node] | None:
        """Find allowed nodes that make the claim hold, none of which can be spared."""
        nearest = self.nearest_separator(allowed)
        turned = replace(self, sources=self.sinks, sinks=self.sources)
        return None if nearest is None else turned.nearest_separator(nearest)

    def opened_by(self, tail: Node, arrow: Arrow, head: Node) -> bool:
        """Say, in constant time, whether one more edge would refute a claim that holds.

        A new open walk crosses the edge once, joining a walk from the sources to one from the
        sinks, or goes down it to something conditioned on and comes back up.
        """
        near, far = self._exits
        at_tail = arrow == "<->"
        if (tail, at_tail) in near and (head, True) in far:
            return True
        if (tail, at_tail) in far and (head, True) in near:
            return True
        meet_at_tail = (tail, False) in near and (tail, False) in far
        return arrow == "->" and meet_at_tail and head in self._ancestors_of_given

    @cached_property
    def _exits(self) -> tuple[set[State], set[State]]:
        network, given = self.network, self.given
        return network.exits(self.sources, given), network.exits(self.sinks, given)

    @cached_property
    def _ancestors_of_given(self) -> set[Node]:
        return self.network.ancestors(self.given)

    def _as_path(self, walk: list[State]) -> Path:
        """Cut the loops out of a walk. That keeps it open, and merges a node with its twin."""
        names = [name_of(walk[0][0])]
        arrows: list[str] = []
        seen = set(names)
        for before, after in pairwise(walk):
            name = name_of(after[0])
            if name in seen:
                while names[-1] != name:
                    seen.remove(names.pop())
                    arrows.pop()
            else:
                seen.add(name)
                names.append(name)
                arrows.append(self._arrow(before, after))
        return Path(names, arrows)

    def _arrow(self, before: State, after: State) -> str:
        (node, _), (onward, by_head) = before, after
        if not by_head:
            return "<-"
        went_down = node not in self.given and onward in self.network.children(node)
        return "->" if went_down else "<->"


def name_of(node: Node) -> str:
    """Return the user's name for a node, whichever copy it is."""
    return node if isinstance(node, str) else node[0]


def search(starts: Iterable[T], steps: Callable[[T], Iterable[T] | None]) -> dict[T, T | None]:
    """Search breadth first, mapping all that is found to what it was found from. None stops it."""
    came_from: dict[T, T | None] = dict.fromkeys(starts)
    queue = list(came_from)
    for here in queue:
        if (onward := steps(here)) is None:
            break
        for there in onward:
            if there not in came_from:
                came_from[there] = here
                queue.append(there)
    return came_from


def _trail(came_from: dict[T, T | None], end: T) -> list[T]:
    trail = [end]
    while (before := came_from[trail[-1]]) is not None:
        trail.append(before)
    return trail[::-1]
