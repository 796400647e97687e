"""Give each node a layer, and each layer an order with few crossings (Gansner and others 1993)."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

Pair = tuple[int, int]
Layers = list[list[int]]


def arrange(count: int, edges: Sequence[Pair]) -> tuple[Layers, list[Pair]]:
    """Arrange a connected graph. Vertices from `count` up carry long edges through the layers."""
    depths, links = _depths(count, edges), list[Pair]()
    for a, b in edges:
        between = range(len(depths), len(depths) + depths[b] - depths[a] - 1)
        depths += range(depths[a] + 1, depths[b])
        links += pairwise([a, *between, b])
    layers: Layers = [[] for _ in range(max(depths) + 1)]
    for vertex, depth in enumerate(depths):
        layers[depth].append(vertex)
    order = _Order(layers, links, depths)
    rng, best = np.random.default_rng(0), (len(links) ** 2, layers)
    for attempt in range(int(np.clip(3000 // len(links), 1, 30))):
        start = [rng.permutation(layer).tolist() if attempt else layer for layer in layers]
        best = min(best, order.improve(start), key=lambda found: found[0])
        if not best[0]:
            break
    return best[1], sorted(links)


def _depths(count: int, edges: Sequence[Pair]) -> list[int]:
    """Make the edges as short as they can be in sum. The linear programme has whole solutions."""
    rows = np.arange(len(edges)).repeat(2)
    rises = sparse.coo_array(
        (np.tile([-1, 1], len(edges)), (rows, np.ravel(edges))), (len(edges), count)
    )
    solved = linprog(rises.sum(axis=0), -rises, -np.ones(len(edges)), method="highs-ds")
    return np.round(solved.x - solved.x.min()).astype(int).tolist()


class _Order:
    """Sweeps of sorting by the neighbours' mean place, each followed by swaps that help."""

    def __init__(self, layers: Layers, links: list[Pair], depths: list[int]) -> None:
        self.sides: tuple[Layers, Layers] = [[] for _ in depths], [[] for _ in depths]
        for a, b in links:
            self.sides[0][b].append(a)
            self.sides[1][a].append(b)
        self.links = [
            np.array([link for link in links if depths[link[0]] == d])
            for d in range(len(layers) - 1)
        ]
        self.place = [0] * len(depths)

    def improve(self, layers: Layers) -> tuple[int, Layers]:
        for layer in layers:
            self._number(layer)
        found = []
        for sweep in range(8):
            for layer in layers[:: -1 if sweep % 2 else 1]:
                layer.sort(key=lambda vertex: self._pull(vertex, self.sides[sweep % 2]))
                self._number(layer)
            for _ in range(4):
                if not sum(map(self._swap, layers)):
                    break
            found.append((self._crossings(), [list(layer) for layer in layers]))
            if not found[-1][0] or found[-1] in found[:-1]:
                break
        return min(found, key=lambda order: order[0])

    def _number(self, layer: list[int]) -> None:
        for place, vertex in enumerate(layer):
            self.place[vertex] = place

    def _pull(self, vertex: int, side: Layers) -> float:
        near = side[vertex] or [vertex]
        return sum(self.place[other] for other in near) / len(near)

    def _swap(self, layer: list[int]) -> bool:
        place, swapped = self.place, False
        for at in range(len(layer) - 1):
            a, b = layer[at : at + 2]
            gain = sum(
                (place[u] > place[v]) - (place[u] < place[v])
                for side in self.sides
                for u in side[a]
                for v in side[b]
            )
            if gain > 0:
                layer[at : at + 2], place[a], place[b], swapped = (b, a), at + 1, at, True
        return swapped

    def _crossings(self) -> int:
        ends = (np.array(self.place)[links].T for links in self.links)
        return sum(int(((a < a[:, None]) & (b > b[:, None])).sum()) for a, b in ends)
