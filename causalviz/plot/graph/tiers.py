"""Place each tier as one box that holds its nodes, among any nodes that have no tier."""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil, sqrt

import networkx as nx
import numpy as np

from causalviz.plot.graph.layers import layered
from causalviz.plot.graph.ordering import Pair
from causalviz.plot.graph.routing import Router

_TITLE, _RIM = 14.0, 8.0


def in_tiers(
    tiers: list[list[int]],
    title_widths: Sequence[float],
    sizes: np.ndarray,
    directed: Sequence[Pair],
    bidirected: Sequence[Pair],
) -> tuple[np.ndarray, list[tuple[np.ndarray, np.ndarray]], list[np.ndarray]]:
    """Give each node's centre, each tier's centre and size, and the arrows between the tiers."""
    tiered = {node for tier in tiers for node in tier}
    blocks = [*tiers, *([node] for node in range(len(sizes)) if node not in tiered)]
    owner = {node: block for block, nodes in enumerate(blocks) for node in nodes}
    offsets, extents = np.zeros_like(sizes), sizes[[nodes[0] for nodes in blocks]]
    linked = {owner[a] for a, b in (*directed, *bidirected) if owner[a] == owner[b]}
    for block, nodes in enumerate(tiers):
        rows = min(len(nodes), max(5, ceil(sqrt(3 * len(nodes)))))
        cell = sizes[nodes].max(axis=0) + (gap := 22.0 if block in linked else 6.0)
        places = np.column_stack(np.divmod(np.arange(len(nodes)), rows))
        offsets[nodes] = (places - places.max(axis=0) / 2) * cell + (0, _TITLE / 2)
        inner = (places.max(axis=0) + 1) * cell - gap + 2 * _RIM + (0, _TITLE)
        extents[block] = np.maximum(inner, (title_widths[block], 0))
    order = nx.DiGraph(onward := list(pairwise(range(len(tiers)))))
    order.add_nodes_from(range(len(blocks)))
    for a, b in ((owner[a], owner[b]) for a, b in directed):
        # A node may lie between two members of one tier, and no order of boxes can show that.
        if max(a, b) >= len(tiers) and not nx.has_path(order, b, a):
            order.add_edge(a, b)
    arcs = {(owner[a], owner[b]) for a, b in bidirected if max(owner[a], owner[b]) >= len(tiers)}
    centres = layered(extents, list(order.edges), sorted(arcs)).centres
    router = Router(centres, extents, patient=False)
    frames = list(zip(centres[: len(tiers)], extents, strict=False))
    nodes_at = centres[[owner[node] for node in range(len(sizes))]] + offsets
    return nodes_at, frames, [router.route(a, b) for a, b in onward]
