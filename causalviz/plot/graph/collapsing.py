"""Shrink a large graph to stand beside a curve: one node for all that share a role."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping

import networkx as nx

from causalviz.graph import Graph
from causalviz.results.condition import Path

#: A graph with more nodes than this is collapsed.
MOST_NODES = 8


def collapsed(
    graph: Graph, roles: Mapping[str, str], kept: Collection[str], path: Path | None
) -> tuple[Graph, dict[str, str]]:
    """Merge all but the `kept` nodes by role. Return the graph, and where each node went.

    A merged node has an edge if any of its members has. Unmeasured nodes stay apart, as two in one
    would look like a common cause.
    """
    kept = {*kept, *graph.latent, *(path or ())}
    possible = {(a, b) for a in graph.nodes for b in graph.possible_children(a)}
    lit = {(b, a) if arrow == "<-" else (a, b) for a, arrow, b in (path or Path([])).edges()}
    # Tier-mates could have either order. Only the path shows one.
    edges = sorted(e for e in possible if e[::-1] not in possible or e in lit)
    below = [graph.descendants([name]) for name in sorted(kept)]
    above = [graph.ancestors([name]) for name in sorted(kept)]
    # A kept node may lie between two of one role, which must then stay on their own sides of it.
    for sides in ([], below + above):
        places = {name: tuple(name in side for side in sides) for name in graph.nodes}
        home = _homes(roles, places, kept)
        order = nx.DiGraph((home[a], home[b]) for a, b in edges if home[a] != home[b])
        if nx.is_directed_acyclic_graph(order):
            break
    else:
        return graph, {name: name for name in graph.nodes}
    arcs = {(home[a], home[b]) for a in graph.nodes for b in graph.spouses(a) if home[a] < home[b]}
    small = Graph(
        nodes=list(dict.fromkeys(home.values())),
        directed=list(order.edges),
        bidirected=sorted(arcs),
        latent=graph.latent,
        selected=graph.selected,
    )
    return small, home


def _homes(
    roles: Mapping[str, str], places: Mapping[str, Hashable], kept: Collection[str]
) -> dict[str, str]:
    """Name the node that stands for each: itself, or such as "12 confounders"."""
    groups = defaultdict(list)
    for name, place in places.items():
        if name not in kept:
            groups[roles[name], place].append(name)
    home, parts = {name: name for name in places}, Counter(role for role, _ in groups)
    for (role, _), names in groups.items():
        noun, of, rest = role.partition(" of ")
        more = " more" * any(roles.get(name) == role for name in kept)
        which = f", such as {names[0]}" * (parts[role] > 1)
        if names[1:]:
            home |= dict.fromkeys(names, f"{len(names)}{more} {noun}s{of}{rest}{which}")
    return home
