"""Work out where a graph's boxes and edges go, in points, with y pointing down."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from matplotlib.font_manager import FontProperties, findfont

from causalviz.errors import CausalvizError
from causalviz.graph import Graph
from causalviz.graph.draft import Edge
from causalviz.plot.fonts import families_for
from causalviz.plot.graph.layers import layered
from causalviz.plot.graph.names import box_size, break_lines
from causalviz.plot.graph.routing import Router
from causalviz.plot.graph.saved import fit_saved
from causalviz.plot.graph.tiers import in_tiers

MAX_NODES, MAX_EDGES = 300, 1000
MAX_SPANS = 12_000  # Layers spanned, summed over edges: the size of the layered layout's problem.
_TOO_LARGE = "Save it as DOT, with Graph.save, and draw that with Graphviz."
_MARGIN = 6.0


@dataclass(frozen=True)
class Box:
    text: str
    centre: np.ndarray
    size: np.ndarray


@dataclass(frozen=True)
class Layout:
    """A box for each node, a line of points for each edge, and the fonts they were sized in."""

    boxes: dict[str, Box]
    lines: dict[Edge, np.ndarray]
    families: tuple[str, ...]
    #: The box of each tier, and the arrows from each to the next.
    frames: Sequence[Box] = ()
    onward: Sequence[np.ndarray] = ()

    @property
    def corners(self) -> np.ndarray:
        """The least and the greatest x and y, with a margin."""
        boxes = [*self.boxes.values(), *self.frames]
        rims = [box.centre + side * box.size / 2 for box in boxes for side in (-1, 1)]
        points = np.vstack([*rims, *self.lines.values()])
        return np.array([points.min(axis=0) - _MARGIN, points.max(axis=0) + _MARGIN])


def lay_out(graph: Graph, missing: Sequence[Edge] = ()) -> Layout:
    """Lay out the graph, and route the `missing` edges too without moving anything for them."""
    _check_size(graph)
    families = families_for("".join([*graph.nodes, *graph.labels.values()]))
    # Equal graphs may differ in order, positions and labels, all of which their text holds.
    key = str(graph), findfont(FontProperties())
    return _lay_out(graph, tuple(missing), families, key)


@lru_cache(maxsize=4)  # A report draws one graph once for each feature.
def _lay_out(
    graph: Graph, missing: tuple[Edge, ...], families: tuple[str, ...], _key: Hashable
) -> Layout:
    texts = [break_lines(graph.labels.get(node, node)) for node in graph.nodes]
    sizes = np.array([box_size(text, families) for text in texts])
    number = {node: index for index, node in enumerate(graph.nodes)}
    directed, bidirected = (
        [(number[a], number[b]) for a, own, b in graph.drawn if own == arrow]
        for arrow in ("->", "<->")
    )
    frames: list[Box] = []
    onward: list[np.ndarray] = []

    saved = np.array([graph.positions.get(node, (np.nan, np.nan)) for node in graph.nodes])
    lanes: dict[tuple[int, int], np.ndarray] = {}
    bends: dict[Edge, np.ndarray] = {}
    if graph.tiers:
        tiers = [[number[node] for node in tier] for tier in graph.tiers]
        titles = [
            f"tier {n}" + ", parallel" * (t[0] in graph.parallel)
            for n, t in enumerate(graph.tiers, 1)
        ]
        centres, places, onward = in_tiers(
            tiers, [box_size(t, families)[0] for t in titles], sizes, directed, bidirected
        )
        frames = [Box(title, *place) for title, place in zip(titles, places, strict=True)]
    elif fitted := fit_saved(saved, sizes, directed + bidirected):
        centres = fitted[0]
        bends = {edge: fitted[1] * point for edge, point in graph.bends.items()}
    else:
        _check_depth(graph)
        placement = layered(sizes, directed, bidirected)
        centres, lanes = placement.centres, placement.lanes

    def turn(edge: Edge) -> tuple[bool, float]:
        # Short edges have the least choice, so they go first, and arcs last.
        return edge[1] == "<->", np.hypot(*(centres[number[edge[0]]] - centres[number[edge[2]]]))

    router, lines = Router(centres, sizes, patient=len(graph.drawn) <= 80), {}
    for edge in [*sorted(graph.drawn, key=turn), *missing]:
        a, b, arc = number[edge[0]], number[edge[2]], edge[1] == "<->"
        lane = None if arc else lanes.get((a, b))
        lines[edge] = router.route(a, b, arc=arc, lane=lane, bend=bends.get(edge))
    boxes = dict(zip(graph.nodes, map(Box, texts, centres, sizes), strict=True))
    return Layout(boxes, lines, families, frames, onward)


def _check_size(graph: Graph) -> None:
    if not graph.nodes:
        raise CausalvizError("the graph has no nodes to draw.")
    if len(graph.nodes) > MAX_NODES or len(graph.drawn) > MAX_EDGES:
        raise CausalvizError(
            f"the graph has {len(graph.nodes):,} nodes and {len(graph.drawn):,} edges, and the "
            f"limit for drawing is {MAX_NODES} nodes and {MAX_EDGES:,} edges. {_TOO_LARGE}"
        )


def _check_depth(graph: Graph) -> None:
    depth: dict[str, int] = {}
    for node in graph.order:
        depth[node] = 1 + max((depth[parent] for parent in graph.parents(node)), default=0)
    spans = sum(abs(depth[a] - depth[b]) for a, _, b in graph.edges)
    if spans > MAX_SPANS:
        raise CausalvizError(
            f"the graph's edges span {spans:,} layers in all, and the limit for drawing is "
            f"{MAX_SPANS:,}. {_TOO_LARGE}"
        )
