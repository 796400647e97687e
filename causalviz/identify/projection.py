"""The graph among measured nodes, and whether any formula gives a total effect in it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Self

from causalviz.identify.question import Question
from causalviz.identify.separation import Network, Node, search


@dataclass(frozen=True)
class Projection:
    """The latent projection (Verma and Pearl 1990) on the measured ancestors of some nodes.

    Attributes
    ----------
    parents : dict
        With a path through unmeasured nodes as an edge.
    hidden : dict
        For each node, the hidden causes that reach it.
    """

    parents: dict[Node, set[Node]]
    hidden: dict[Node, set[object]]

    @classmethod
    def of(cls, network: Network, measured: Collection[Node], ends: Iterable[Node]) -> Self:
        parents, hidden = dict[Node, set[Node]](), dict[Node, set[object]]()
        for node in filter(measured.__contains__, network.ancestors(ends)):
            above = search(
                network.parents(node), lambda n: () if n in measured else network.parents(n)
            )
            unseen = [n for n in above if n not in measured]
            parents[node] = above.keys() - unseen
            arcs = (frozenset([n, other]) for n in (node, *unseen) for other in network.spouses(n))
            hidden[node] = {*unseen, *arcs}
        return cls(parents, hidden)

    def ancestors(self, nodes: Iterable[Node], among: set[Node]) -> set[Node]:
        return set(search(nodes, lambda node: self.parents[node] & among))

    def district(self, start: Node, among: set[Node]) -> set[Node]:
        """Give the nodes that a chain of hidden causes joins to `start`."""
        reached: dict[object, list[Node]] = {}
        for node in among:
            for cause in self.hidden[node]:
                reached.setdefault(cause, []).append(node)
        return set(
            search([start], lambda n: [m for c in self.hidden[n] for m in reached.pop(c, ())])
        )


def is_identifiable(question: Question) -> bool:
    """Run the complete test (Tian and Pearl 2002; Shpitser and Pearl 2006).

    Each district of the target's ancestors, the feature aside, must shrink to itself by turns of
    taking its district and its ancestors. One that cannot is a hedge.
    """
    target = question.target
    graph = Projection.of(question.network, {*question.measured, target}, [target])
    every = set(graph.parents)
    left = graph.ancestors([target], every - {question.feature})
    while left:
        own = graph.district(start := next(iter(left)), left)
        left, around = left - own, every
        while around != own:
            if (smaller := graph.ancestors(own, graph.district(start, around))) == around:
                return False
            around = smaller
    return True
