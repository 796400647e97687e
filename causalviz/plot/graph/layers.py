"""Place nodes in layers, causes before effects (Sugiyama's method).

`ordering` gives the layers and the order in each, and the coordinates are worked out here.
Nodes are numbered from 0, and lengths are in points.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

import networkx as nx
import numpy as np
from scipy.optimize import isotonic_regression

from causalviz.plot.graph.ordering import Pair, arrange

_NODE_GAP, _LANE, _PART_GAP = 16.0, 9.0, 24.0
_PAGE = np.array([6.5, 4.5]) * 72


@dataclass(frozen=True)
class Placement:
    """The centre of each node, and for a long edge a line of points that is clear of nodes."""

    centres: np.ndarray
    lanes: dict[Pair, np.ndarray]


@dataclass(frozen=True)
class _Part:
    """A connected part in layers. Ids from ``len(nodes)`` up only hold room for edges."""

    nodes: list[int]
    layers: list[list[int]]
    links: list[Pair]
    stand_ins: range


def layered(sizes: np.ndarray, directed: Sequence[Pair], bidirected: Sequence[Pair]) -> Placement:
    """Lay the graph out from left to right, or downward if that fits a page much better."""
    skeleton = nx.Graph([*directed, *bidirected])
    groups = sorted(map(sorted, nx.connected_components(skeleton)), key=len, reverse=True)
    parts = [_rank(nodes, directed, bidirected) for nodes in groups]
    lone = [node for node in range(len(sizes)) if node not in skeleton]
    across, down = (_assemble(parts, lone, sizes, downward=way) for way in (False, True))

    def pages(placement: Placement) -> float:
        return max((_span(placement, sizes)[1] / _PAGE).max(), 0.8)

    return down if 1.2 * pages(down) < pages(across) else across


def _rank(nodes: list[int], directed: Sequence[Pair], bidirected: Sequence[Pair]) -> _Part:
    local = {node: index for index, node in enumerate(nodes)}
    edges = [(local[a], local[b]) for a, b in directed if a in local]
    # A stand-in parent draws the two ends of a <-> together without ordering them.
    joined = {frozenset(pair) for pair in directed}
    spouses = [pair for pair in bidirected if pair[0] in local and frozenset(pair) not in joined]
    edges += [(len(nodes) + k, local[end]) for k, pair in enumerate(spouses) for end in pair]
    count = len(nodes) + len(spouses)
    return _Part(nodes, *arrange(count, edges), range(len(nodes), count))


def _assemble(parts: list[_Part], lone: list[int], sizes: np.ndarray, downward: bool) -> Placement:
    """Pack the parts, and then the nodes with no edge, in rows."""
    placed = [(part.nodes, _place(part, sizes[part.nodes], downward)) for part in parts]
    placed += [([node], Placement(np.zeros((1, 2)), {})) for node in lone]
    spans = [_span(placement, sizes[nodes]) for nodes, placement in placed]
    area = sum((size + _PART_GAP).prod() for _, size in spans)
    width = max(sqrt(1.5 * area), *(size[0] for _, size in spans))
    centres = np.zeros_like(sizes)
    lanes: dict[Pair, np.ndarray] = {}
    x = y = bottom = 0.0
    for (nodes, placement), (corner, size) in zip(placed, spans, strict=True):
        if x and x + size[0] > width:
            x, y = 0.0, bottom + _PART_GAP
        shift = (x, y) - corner
        centres[nodes] = placement.centres + shift
        lanes |= {(nodes[a], nodes[b]): line + shift for (a, b), line in placement.lanes.items()}
        x, bottom = x + size[0] + _PART_GAP, max(bottom, y + size[1])
    return Placement(centres, lanes)


def _span(placement: Placement, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    centres = placement.centres
    points = np.vstack([centres - sizes / 2, centres + sizes / 2, *placement.lanes.values()])
    return points.min(axis=0), np.ptp(points, axis=0)


def _place(part: _Part, sizes: np.ndarray, downward: bool) -> Placement:
    axes = slice(None, None, -1 if downward else 1)
    real = len(part.nodes)
    depth, breadth = np.zeros((2, max(map(max, part.layers)) + 1))
    depth[:real], breadth[:real] = sizes[:, axes].T
    # A small graph can spare the room for its long edges to run straight.
    lane = np.clip(160 / len(part.links), _LANE, 3.5 * _LANE)
    room = np.where(breadth > 0, breadth + _NODE_GAP, lane)
    links = np.array(part.links)
    # The ends of a <-> are often neighbours in a layer, and its arc needs room between them.
    room[list({b for a, b in part.links if a in part.stand_ins and b < real})] += _NODE_GAP
    side = _spread(part.layers, links, room, real)

    along, half = np.zeros((2, len(depth)))
    front = 0.0
    for layer in part.layers:
        half[layer] = depth[layer].max() / 2
        along[layer] = front + half[layer]
        if half[layer[0]]:
            # Edges that travel far sideways need a longer run, or they would lie on each other.
            leaving = links[np.isin(links[:, 0], layer)]
            sideways = np.abs(side[leaving[:, 0]] - side[leaving[:, 1]]).max(initial=0)
            front += 2 * half[layer[0]] + min(30 + 0.14 * sideways + 1.1 * len(leaving), 220)

    lanes = {}
    for ends, stops in _chains(part.links, real).items():
        # The lane runs straight through each layer, and turns only between them.
        line = [(along[v] + k * (half[v] + 4), side[v]) for v in stops for k in (-1, 1)]
        lanes[ends] = np.array(line[1:-1])[:, axes]
    return Placement(np.column_stack([along, side])[:real, axes], lanes)


def _spread(layers: list[list[int]], links: np.ndarray, room: np.ndarray, real: int) -> np.ndarray:
    """Move each vertex toward its neighbours, keeping the order and the gaps in its layer."""
    side = np.zeros(len(room))
    packed = [np.cumsum(room[layer]) - (room[layer] + room[layer].sum()) / 2 for layer in layers]
    rows = [np.array(layer) for layer in layers]
    for row, tight in zip(rows, packed, strict=True):
        side[row] = tight
    here, there = np.vstack([links, links[:, ::-1]]).T
    pull = 1.0 + (here >= real) + (there >= real)  # Long edges gain most from being straight.
    weight = np.bincount(here, pull, len(room))
    for sweep in range(60):
        wanted = np.bincount(here, pull * side[there], len(room))
        for row, tight in zip(rows[sweep % 2 :: 2], packed[sweep % 2 :: 2], strict=True):
            slack = wanted[row] / weight[row] - tight
            side[row] = tight + isotonic_regression(slack, weights=weight[row]).x
    return side


def _chains(links: list[Pair], real: int) -> dict[Pair, list[int]]:
    """List the vertices along each directed edge."""
    onward = {a: b for a, b in links if a >= real}
    chains = {}
    for a, b in links:
        if a < real:
            chain = [a, b]
            while chain[-1] >= real:
                chain.append(onward[chain[-1]])
            chains[a, chain[-1]] = chain
    return chains
