"""Write a graph as dagitty text or a pydot graph, and trade it with networkx."""

from decimal import Decimal
from typing import TYPE_CHECKING, Any

from causalviz.errors import CausalvizError
from causalviz.graph.draft import Draft, Edge, edge_traits, node_traits, refuse_both_ways
from causalviz.graph.syntax import quote

if TYPE_CHECKING:
    import networkx as nx
    import pydot

    from causalviz.graph.mixed import Graph


def to_dagitty(graph: "Graph", implied: bool) -> str:
    lines = []
    for node in graph.nodes:
        attributes = [*(f"tier={n}" for n in _tier(graph, node).values()), *graph.marks(node)]
        if node in graph.labels:
            attributes.append(f"label={quote(graph.labels[node])}")
        if node in graph.positions:
            attributes.append(f"pos={_point(*graph.positions[node])}")
        lines.append(f"{quote(node)} [{','.join(attributes)}]" if attributes else quote(node))
    for edge in graph.drawn:
        a, arrow, b = edge
        bend = f" [pos={_point(*graph.bends[edge])}]" if edge in graph.bends else ""
        lines.append(f"{quote(a)} {arrow} {quote(b)}{bend}")
    lines += [
        f"{quote(a)} {arrow} {quote(b)} [implied=true]"
        for a, arrow, b in (_spelt_out(graph) if implied else ())
    ]
    return "dag {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def to_pydot(graph: "Graph") -> "pydot.Dot":
    import pydot

    # Names go in quoted: left to pydot, "a:b" would be a port and "<b>" markup.
    dot = pydot.Dot("G", graph_type="digraph")
    for node in graph.nodes:
        attributes: dict[str, Any] = _mark_attributes(graph, node, "true")
        if "latent" in graph.marks(node):
            attributes["style"] = "dashed"
        if node in graph.labels:
            attributes["label"] = quote(graph.labels[node])
        if node in graph.positions:
            x, y = graph.positions[node]
            attributes["pos"] = _point(x, 0.0 - y)
        dot.add_node(pydot.Node(quote(node), **attributes))
    for (a, arrow, b), attributes in _written(graph, "true"):
        if arrow == "<->":
            attributes |= {"dir": "both", "style": "dashed", "constraint": "false"}
        dot.add_edge(pydot.Edge(quote(a), quote(b), **attributes))
    return dot


def pydot_text(dot: "pydot.Graph") -> str:
    import pydot

    if not isinstance(dot, pydot.Graph):
        raise CausalvizError(
            f"expected a pydot graph, not {type(dot).__name__}. "
            "For a DOT file use read_graph, as pydot's parser can lose edges."
        )
    return dot.to_string()


def to_networkx(graph: "Graph") -> "nx.DiGraph":
    import networkx as nx

    result = nx.DiGraph()
    for node in graph.nodes:
        result.add_node(node, **_mark_attributes(graph, node, True))
    nx.set_node_attributes(result, dict(graph.positions), "pos")
    nx.set_node_attributes(result, dict(graph.labels), "label")
    for (a, arrow, b), attributes in _written(graph, True):
        if arrow == "->":
            result.add_edge(a, b, **attributes)
            continue
        parent = f"{a} <-> {b}"
        while parent in result:
            parent += "'"
        result.add_node(parent, observed="no", bidirected=True, **attributes)
        result.add_edges_from([(parent, a), (parent, b)])
    return result


def from_networkx(source: "nx.DiGraph") -> Draft:
    import networkx as nx

    if not isinstance(source, nx.Graph):
        raise CausalvizError(f"expected a networkx DiGraph, not {type(source).__name__}.")
    if not source.is_directed():
        raise CausalvizError(
            "this graph is undirected or only partly directed, so it is not a DAG."
        )
    draft = Draft()
    stand_ins = dict.fromkeys(node for node in source if _stands_for_an_edge(source, node))
    for node, attributes in source.nodes(data=True):
        if node not in stand_ins:
            if str(node) in draft.nodes:
                raise CausalvizError(f"two nodes are both written {str(node)!r}; rename one.")
            traits = node_traits(_with_defaults(source, "node", attributes))
            draft.describe(draft.add_node(str(node)), traits)
    for a, b, attributes in source.edges(data=True):
        if a not in stand_ins:
            traits = edge_traits(_with_defaults(source, "edge", attributes))
            draft.add_written(str(a), "->", str(b), traits)
    for node in stand_ins:
        a, b = source.successors(node)
        draft.add_written(str(a), "<->", str(b), {"implied": source.nodes[node].get("implied")})
    # Before it had roles, pgmpy kept its latent nodes on the graph.
    draft.marks["latent"].update(draft.nodes.keys() & map(str, getattr(source, "latents", ())))
    return refuse_both_ways(draft.settled())


def _stands_for_an_edge(source: "nx.DiGraph", node: Any) -> bool:
    marked = bool(source.nodes[node].get("bidirected"))
    return marked and not source.pred[node] and len(source.succ[node]) == 2


def _with_defaults(source: "nx.DiGraph", kind: str, attributes: dict) -> list[tuple[str, Any]]:
    """networkx keeps a DOT file's ``node [...]`` and ``edge [...]`` on the graph."""
    merged = {**source.graph.get(kind, {}), **attributes}
    return [(str(key), value) for key, value in merged.items() if str(value) not in ("", "None")]


def _mark_attributes(graph: "Graph", node: str, yes: Any) -> dict[str, Any]:
    # observed="no" is how DoWhy marks a latent node.
    marks = dict(("observed", "no") if m == "latent" else (m, yes) for m in graph.marks(node))
    return marks | _tier(graph, node)


def _tier(graph: "Graph", node: str) -> dict[str, int]:
    return next(({"tier": n} for n, tier in enumerate(graph.tiers, 1) if node in tier), {})


def _spelt_out(graph: "Graph") -> list[Edge]:
    """List the edges that tiers imply, for a program that knows of no tiers.

    It needs one order inside a tier. The exposure goes first, so that its tier-mates count as
    confounded effects of it, and that program refuses as we do.
    """
    first, drawn = set(graph.exposures), set(graph.drawn)
    for node in reversed(graph.order):  # With its causes, which keeps the order topological.
        first.update(graph.parents(node) if node in first else ())
    place = {node: (node not in first, at) for at, node in enumerate(graph.order)}
    pairs = (sorted(pair, key=place.__getitem__) for pair in graph.unordered)
    return [*(edge for edge in graph.edges if edge not in drawn), *((a, "->", b) for a, b in pairs)]


def _written(graph: "Graph", yes: Any) -> list[tuple[Edge, dict[str, Any]]]:
    drawn: list[tuple[Edge, dict[str, Any]]] = [(edge, {}) for edge in graph.drawn]
    return drawn + [(edge, {"implied": yes}) for edge in _spelt_out(graph)]


def _point(x: float, y: float) -> str:
    # dagitty.net reads no exponent.
    return f'"{Decimal(repr(x)):f},{Decimal(repr(y)):f}"'
