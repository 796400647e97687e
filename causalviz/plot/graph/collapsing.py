"""Shrink a large graph to stand beside a curve: one node for all that share a role."""

from collections import defaultdict
from collections.abc import Collection, Mapping

import networkx as nx

from causalviz.graph import Graph

#: A graph with more nodes than this is collapsed.
MOST_NODES = 8


def collapsed(
    graph: Graph, roles: Mapping[str, str], kept: Collection[str]
) -> tuple[Graph, dict[str, str]]:
    """Merge all but the `kept` nodes by role. Return the graph, and where each node went."""
    groups = defaultdict(list)
    for name in graph.nodes:
        if name not in kept:
            groups["unmeasured " * (name in graph.latent) + roles[name]].append(name)
    home = {name: name for name in graph.nodes}
    for role, names in groups.items():
        noun, of, rest = role.partition(" of ")
        more = " more" * any(roles.get(name) == role for name in kept)
        if names[1:]:
            home |= dict.fromkeys(names, f"{len(names)}{more} {noun}s{of}{rest}")
    edges = [(home[a], home[b]) for a in graph.nodes for b in graph.possible_children(a)]
    order = nx.DiGraph()
    # A kept node may lie between two of one group. Of such a cycle, the last edge is left out.
    for a, b in sorted(dict.fromkeys(edges), key=lambda edge: sum(n not in kept for n in edge)):
        order.add_nodes_from([a, b])
        if not nx.has_path(order, b, a):
            order.add_edge(a, b)
    arcs = {(home[a], home[b]) for a in graph.nodes for b in graph.spouses(a) if home[a] < home[b]}
    small = Graph(
        nodes=list(dict.fromkeys(home.values())),
        directed=list(order.edges),
        bidirected=sorted(arcs),
        latent=list(dict.fromkeys(home[name] for name in graph.latent)),
        selected=graph.selected,
    )
    return small, home
