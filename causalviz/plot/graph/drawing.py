"""Draw a causal graph, with the roles of its nodes coloured and a path lit."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from causalviz.errors import unknown_name
from causalviz.graph import Graph, as_graph
from causalviz.graph.draft import Edge
from causalviz.plot.graph import artists as looks
from causalviz.plot.graph.artists import (
    EdgeLook,
    NodeLook,
    Zoom,
    add_edge,
    add_frame,
    add_legend,
    add_node,
)
from causalviz.plot.graph.collapsing import MOST_NODES, collapsed
from causalviz.plot.graph.layout import Layout, lay_out
from causalviz.plot.sheet import sheet
from causalviz.results.condition import Path

if TYPE_CHECKING:
    from causalviz.identify import Verdict

_ROLE_LOOKS = (
    looks.MEDIATOR,
    looks.COLLIDER,
    replace(looks.COLLIDER, legend="effect of the outcome", fill="#ece6f7", rim=looks.OUTCOME.rim),
    replace(looks.MEDIATOR, legend="effect of a mediator", fill="white"),
    replace(looks.INPUT, legend="confounder", fill="#e3eefb"),
)
_SMALLEST, _LARGEST = (3.8, 1.2), 60.0  # inches


def draw_graph(
    graph: Graph | str,
    ax: Axes | None = None,
    *,
    feature: str | None = None,
    outcome: str | None = None,
    adjusted: Iterable[str] = (),
    mediators: Iterable[str] = (),
    path: Path | None = None,
) -> Axes:
    """Draw a graph: in layers, or at its saved positions.

    Parameters
    ----------
    graph : Graph or str
    ax : matplotlib Axes, optional
        By default, a new figure of a size at which the names are legible.
    feature, outcome, adjusted, mediators : optional
        The nodes to colour. If none is given, the graph's own marks are coloured.
    path : Path, optional
        The path to light. An edge of it that the graph lacks is dotted.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> from causalviz import plot
    >>> ax = plot.draw_graph("age -> dose -> pain; age <-> pain", feature="dose", outcome="pain")
    >>> [text.get_text() for text in ax.texts]
    ['age', 'dose', 'pain']
    """
    graph = as_graph(graph)
    roles = {
        looks.FEATURE: () if feature is None else (feature,),
        looks.OUTCOME: () if outcome is None else (outcome,),
        looks.MEDIATOR: tuple(mediators),
        looks.ADJUSTED: tuple(adjusted),
    }
    if not any(roles.values()):
        marked = graph.exposures, graph.outcomes, (), graph.adjusted
        roles = dict(zip(roles, marked, strict=True))
    return _draw(graph, ax, roles, path)


def draw_verdict(
    verdict: "Verdict", ax: Axes | None = None, *, path: Path | None = None, collapse: bool = False
) -> Axes:
    """Draw a verdict's graph, and light `path` or else the first path that fails a condition.

    With the model as target, its prediction is drawn as a child of every input. `collapse` merges
    the nodes of a large graph that share a role, but for those on the path.

    Examples
    --------
    >>> import causalviz as cv
    >>> from causalviz import plot
    >>> ax = plot.draw_verdict(cv.analyze(cv.Graph("a -> b"), "a", method="pd"))
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['feature', "model's prediction", 'mediator', 'offending path']
    """
    path = path or _first_path(verdict)
    graph, home = _shown(verdict, path, collapse)
    on_model = verdict.outcome is None
    target = replace(looks.OUTCOME, legend="model's prediction") if on_model else looks.OUTCOME
    roles = {
        looks.FEATURE: (verdict.feature,),
        target: (verdict.target,),
        replace(looks.FEATURE, legend="instrument", fill="white"): _instrument(verdict),
        looks.ADJUSTED: (*(verdict.adjust_for or ()), *filter(None, [verdict.by])),
        **{
            look: tuple(name for name, own in verdict.roles.items() if own == look.legend)
            for look in _ROLE_LOOKS
        },
        looks.INPUT: verdict.inputs,
    }
    for look, names in roles.items():  # A merged node has a look that all its members have.
        others = {home[name] for name in home.keys() - set(names)}
        roles[look] = tuple(home[name] for name in names if home[name] not in others)
    return _draw(graph, ax, roles, path, verdict.target if on_model else None)


def graph_size(
    graph: "Graph | Verdict", *, path: Path | None = None, collapse: bool = False
) -> tuple[float, float]:
    """Return the width and height, in inches, of axes on which a graph or a verdict is legible."""
    if not isinstance(graph, Graph):
        graph = _shown(graph, path or _first_path(graph), collapse)[0]
    return _inches(lay_out(graph))


def _first_path(verdict: "Verdict") -> Path | None:
    return next((c.path for c in verdict.conditions if c.failed and c.path), None)


def _shown(verdict: "Verdict", path: Path | None, collapse: bool) -> tuple[Graph, dict[str, str]]:
    """Give the graph to draw, and the node of it that stands for each of the verdict's."""
    graph = _with_target(verdict)
    if not collapse or len(graph.nodes) <= MOST_NODES:
        return graph, {name: name for name in graph.nodes}
    kept = {verdict.feature, verdict.target, verdict.by or verdict.feature, *graph.selected}
    plain = {"cause of the outcome": "other input"} if verdict.outcome is None else {}
    roles = {name: plain.get(role, role) for name, role in verdict.roles.items()}
    used = _instrument(verdict)
    return collapsed(graph, roles | dict.fromkeys(used, "instrument"), kept.union(used), path)


def _instrument(verdict: "Verdict") -> tuple[str, ...]:
    """Give the instrument that the verdict uses, if any."""
    if verdict.method != "instrument" or not verdict.instruments:
        return ()
    return (verdict.question.instrument or verdict.instruments[0][0],)


def _with_target(verdict: "Verdict") -> Graph:
    if verdict.outcome is not None:
        return verdict.graph
    return verdict.graph.with_edges(directed=[(name, verdict.target) for name in verdict.inputs])


def _inches(layout: Layout) -> tuple[float, float]:
    size = np.ptp(layout.corners, axis=0) / 72
    width, height = np.maximum(size * min(1, _LARGEST / size.max()), _SMALLEST)
    return float(width), float(height)


def _draw(
    graph: Graph,
    ax: Axes | None,
    roles: Mapping[NodeLook, tuple[str, ...]],
    path: Path | None,
    prediction: str | None = None,
) -> Axes:
    # A node has one look, and a mark that can void a verdict outranks a role among the inputs.
    first, second, *rest = roles.items()
    ranked = [first, second, (looks.SELECTED, graph.selected), (looks.LATENT, graph.latent), *rest]
    node_looks: dict[str, NodeLook] = {}
    for look, names in [*ranked, (looks.PLAIN, (*graph.nodes, *(path or ())))]:
        for name in names:
            if name not in graph:
                raise unknown_name(name, graph.nodes, "the graph")
            node_looks.setdefault(name, look)
    edge_looks = _edge_looks(graph, path, prediction)
    drawn = set(graph.drawn)
    layout = lay_out(graph, [edge for edge in edge_looks if edge not in drawn])

    width, height = _inches(layout)
    with sheet(ax, width + 0.1, height) as ax:
        artists = [artist for frame in layout.frames for artist in add_frame(ax, frame)]
        for line in layout.onward:
            artists += add_edge(ax, line, looks.ONWARD, both_ends=False)
        for edge, line in layout.lines.items():
            artists += add_edge(ax, line, edge_looks[edge], both_ends=edge[1] == "<->")
        for name, box in layout.boxes.items():
            artists += add_node(ax, box, node_looks[name], layout.families)
        zoom = Zoom(artists, layout.corners)
        ax.add_artist(zoom)
        ax.set(xticks=[], yticks=[], aspect="auto")
        ax.set_axis_off()
        add_legend(
            ax,
            [
                *node_looks.values(),
                *[looks.TIER] * bool(graph.tiers),
                *sorted(edge_looks.values(), key=lambda e: e.layer),
            ],
        )
    zoom.fit()
    return ax


def _edge_looks(graph: Graph, path: Path | None, prediction: str | None) -> dict[Edge, EdgeLook]:
    found = {
        (a, arrow, b): looks.ARC
        if arrow == "<->"
        else looks.FEED
        if b == prediction
        else looks.ARROW
        for a, arrow, b in graph.drawn
    }
    for a, arrow, b in path.edges() if path else ():
        edge = (b, "->", a) if arrow == "<-" else (a, arrow, b)
        if arrow == "<->" and (b, arrow, a) in found:
            edge = (b, arrow, a)
        if edge not in found and edge[2] in (
            graph.spouses if arrow == "<->" else graph.possible_children
        )(edge[0]):
            found[edge] = looks.ARC if arrow == "<->" else looks.ARROW  # The tiers imply it.
        if found.get(edge, looks.MISSING) is looks.MISSING:
            found[edge] = looks.MISSING
        else:
            found[edge] = replace(looks.LIT, dashes=found[edge].dashes)
    return found
