"""Write a graph as dagitty text or a pydot graph, and trade it with networkx."""

from decimal import Decimal
from typing import TYPE_CHECKING, Any

from causalviz.errors import CausalvizError
from causalviz.graph.draft import Draft, drawn_arrow, edge_traits, node_traits, refuse_both_ways
from causalviz.graph.syntax import quote

if TYPE_CHECKING:
    import networkx as nx
    import pydot

    from causalviz.graph.mixed import Graph


def to_dagitty(graph: "Graph") -> str:
    lines = []
    for node in graph.nodes:
        attributes = list(graph.marks(node))
        if node in graph.labels:
            attributes.append(f"label={quote(graph.labels[node])}")
        if node in graph.positions:
            attributes.append(f"pos={_point(*graph.positions[node])}")
        lines.append(f"{quote(node)} [{','.join(attributes)}]" if attributes else quote(node))
    for edge in graph.edges:
        a, arrow, b = edge
        bend = f" [pos={_point(*graph.bends[edge])}]" if edge in graph.bends else ""
        lines.append(f"{quote(a)} {arrow} {quote(b)}{bend}")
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
    for a, b in graph.directed:
        dot.add_edge(pydot.Edge(quote(a), quote(b)))
    for a, b in graph.bidirected:
        dot.add_edge(pydot.Edge(quote(a), quote(b), dir="both", style="dashed", constraint="false"))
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
    result.add_edges_from(graph.directed)
    for a, b in graph.bidirected:
        parent = f"{a} <-> {b}"
        while parent in result:
            parent += "'"
        result.add_node(parent, observed="no", bidirected=True)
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
            draft.add_edge(str(a), drawn_arrow("->", traits), str(b))
    for node in stand_ins:
        a, b = source.successors(node)
        draft.add_edge(str(a), "<->", str(b))
    # Before it had roles, pgmpy kept its latent nodes on the graph.
    draft.marks["latent"].update(draft.nodes.keys() & map(str, getattr(source, "latents", ())))
    return refuse_both_ways(draft)


def _stands_for_an_edge(source: "nx.DiGraph", node: Any) -> bool:
    marked = bool(source.nodes[node].get("bidirected"))
    return marked and not source.pred[node] and len(source.succ[node]) == 2


def _with_defaults(source: "nx.DiGraph", kind: str, attributes: dict) -> list[tuple[str, Any]]:
    """networkx keeps a DOT file's ``node [...]`` and ``edge [...]`` on the graph."""
    merged = {**source.graph.get(kind, {}), **attributes}
    return [(str(key), value) for key, value in merged.items() if str(value) not in ("", "None")]


def _mark_attributes(graph: "Graph", node: str, yes: Any) -> dict[str, Any]:
    # observed="no" is how DoWhy marks a latent node.
    return dict(("observed", "no") if m == "latent" else (m, yes) for m in graph.marks(node))


def _point(x: float, y: float) -> str:
    # dagitty.net reads no exponent.
    return f'"{Decimal(repr(x)):f},{Decimal(repr(y)):f}"'
