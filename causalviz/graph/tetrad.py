"""Read the text that Tetrad and causal-learn print: a list of nodes, and numbered edges."""

import re

from causalviz.graph.draft import Draft, error_at

_EDGE = re.compile(r"(?:\d+\.\s+)?(.+?)\s+([-<o]-[->o])\s+(.+)")


def is_tetrad(text: str) -> bool:
    return re.search(r"(?im)^[ \t]*Graph Nodes:", text) is not None


def read_tetrad(text: str) -> Draft:
    """Read the text. A node in round brackets is latent."""
    draft, section = Draft(), ""
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        if heading := re.fullmatch(r"([A-Z][A-Za-z ]+?)(?: \(.*\))?:(.*)", line):
            section, line = heading[1].lower(), heading[2].strip()
        if line and section == "graph nodes":
            for name in filter(None, map(str.strip, re.split("[;,]", line))):
                hidden = name.startswith("(") and name.endswith(")")
                draft.add_node(name := name[1:-1] if hidden else name, number)
                draft.describe(name, {"latent": True} if hidden else {})
        elif line and (
            section == "graph edges" or (re.match(r"\d+\.", line) and _EDGE.match(line))
        ):
            _add_edge(draft, line, number)
    return draft


def _add_edge(draft: Draft, line: str, number: int) -> None:
    if not (found := _EDGE.fullmatch(line)):
        raise error_at(number, f"cannot read {line[:60]!r} as an edge, such as: 1. a --> b")
    a, arrow, b = found.groups()
    while b not in draft.nodes and " " in b:  # Remarks follow, such as a bootstrap's shares.
        b = b.rpartition(" ")[0]
    for name in (a, b):
        if name not in draft.nodes:
            raise error_at(number, f"{name!r} is not among the graph's nodes.")
    draft.add_edge(a, {"-->": "->", "<--": "<-"}.get(arrow, arrow), b, number)
