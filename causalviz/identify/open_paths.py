"""The textbook's first questions: are two nodes d-separated, and which paths join them?"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise, product
from numbers import Integral

from causalviz.errors import CausalvizError, list_names, unknown_name
from causalviz.graph import Graph, as_graph
from causalviz.identify.separation import Network, Separation
from causalviz.identify.witness import colliders
from causalviz.results.condition import Path

Names = str | Iterable[str]


@dataclass(frozen=True)
class JudgedPath:
    """A path, whether it is open, and the reason, which names the nodes `by` which it is so."""

    nodes: Path
    open: bool
    reason: str
    by: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"{'open' if self.open else 'blocked':<8} {self.nodes}: {self.reason}"


class Paths(list[JudgedPath]):
    """Paths, the shortest first. ``complete`` is false if the limit left some out."""

    complete = True

    def __repr__(self) -> str:
        more = ["... and more, past the limit"] * (not self.complete)
        return "\n".join([*map(repr, self), *more]) or "No path joins them."


def separated(graph: Graph | str, a: Names, b: Names, *, given: Names = ()) -> bool:
    """Tell whether every path between two nodes, or two groups of them, is blocked (Pearl 1988).

    Nodes marked selected are always given. With tiers, it must hold however they are wired.

    Examples
    --------
    >>> import causalviz as cv
    >>> graph = "talent -> fame <- looks"
    >>> cv.separated(graph, "talent", "looks"), cv.separated(graph, "talent", "looks", given="fame")
    (True, False)
    """
    return separation_of(as_graph(graph), a, b, given).open_path() is None


def paths(graph: Graph | str, a: str, b: str, *, given: Names = (), limit: int = 100) -> Paths:
    """List the paths between two nodes, each with the node that blocks or opens it.

    If any path is open, one that is open is listed, whatever the `limit`.

    Examples
    --------
    >>> import causalviz as cv
    >>> cv.paths("age -> {dose pain}; dose -> pain", "dose", "pain", given="age")
    open     dose -> pain: a causal path
    blocked  dose <- age -> pain: age is given, and is no collider
    """
    if not isinstance(a, str) or not isinstance(b, str):
        raise CausalvizError(f"paths joins one node to another; got {a!r} and {b!r}.")
    separation = separation_of(graph := as_graph(graph), a, b, given)
    every = _simple_paths(graph, separation.network, a, b)
    found = Paths(judge_path(path, separation) for path in islice(every, checked_limit(limit)))
    found.complete = next(every, None) is None
    if not any(path.open for path in found) and (witness := separation.open_path()):
        found[-1] = judge_path(witness, separation)
    return found


def checked_limit(limit: object) -> int:
    if not isinstance(limit, Integral) or int(limit) < 1:
        raise CausalvizError(f"limit= is a whole number, 1 or more; got {limit!r}.")
    return int(limit)


def separation_of(graph: Graph, a: Names, b: Names, given: Names) -> Separation:
    """Check a user's names, and state that they are d-separated."""
    groups = [tuple([names] if isinstance(names, str) else names) for names in (a, b, given)]
    for name in (name for group in groups for name in group if name not in graph):
        raise unknown_name(name, graph.nodes, "the graph")
    ends, fixed = [*groups[0], *groups[1]], frozenset([*groups[2], *graph.selected])
    for name in ends:
        if name in fixed or (name in groups[0] and name in groups[1]):
            other = "given" if name in fixed else "the other end"
            raise CausalvizError(f"{name!r} cannot be both an end of the paths and {other}.")
    return Separation(Network.of(graph), groups[0], groups[1], fixed)


def _simple_paths(graph: Graph, network: Network, a: str, b: str) -> Iterator[Path]:
    """Yield them in order of length, with polynomial delay (Yen 1971)."""
    import networkx as nx

    skeleton = nx.Graph([*graph.directed, *graph.bidirected])
    skeleton.add_nodes_from([a, b])
    kinds = {"->": network.children, "<-": network.parents, "<->": network.spouses}
    for nodes in nx.shortest_simple_paths(skeleton, a, b) if nx.has_path(skeleton, a, b) else ():
        arrows = [[k for k, near in kinds.items() if v in near(u)] for u, v in pairwise(nodes)]
        yield from (Path(nodes, choice) for choice in product(*arrows))


def judge_path(path: Path, separation: Separation) -> JudgedPath:
    """Say what blocks a path, or else what opens it."""
    network, given, meeting = separation.network, separation.given, colliders(path)
    openers = []
    for node in path[1:-1]:
        if node not in meeting and node in given:
            return JudgedPath(path, False, f"{node} is given, and is no collider", (node,))
        if node in meeting:
            if not (below := sorted(map(str, network.descendants([node]) & given))):
                reason = f"{node} is a collider, and neither it nor a descendant is given"
                return JudgedPath(path, False, reason, (node,))
            openers.append((node, node if node in given else below[0]))
    if openers:
        reason = list_names(
            f"the collider {node} is given"
            if node == by
            else f"{by}, below the collider {node}, is given"
            for node, by in openers
        )
        return JudgedPath(path, True, reason, tuple(by for _, by in openers))
    kind = "a causal path" if {*path.arrows} == {"->"} else "a back-door path"
    return JudgedPath(path, True, kind + ", and no node on it is given" * (len(path) > 2))
