"""Read and write Mermaid flowcharts. A node's classes, such as ``:::latent``, are its marks."""

import html
import re
from dataclasses import dataclass, field
from itertools import product
from typing import TYPE_CHECKING

from causalviz.graph.draft import Draft, class_traits, error_at
from causalviz.graph.parsing import MAX_EDGES

if TYPE_CHECKING:
    from causalviz.graph.mixed import Graph

_START = re.compile(
    r"(?:\s|%%[^\n]*+|```+ *mermaid|---\n.*?\n---)*+"
    r"(?:flowchart|graph)(?:[ \t]+(?:T[BD]|BT|LR|RL))?[ \t]*(?:;|\n(?!\s*[\[{])|$)",
    re.DOTALL,
)
_NODE = re.compile(
    r"""\s*(\w++(?:[-.]\w++)*+)"""
    r"""(?:[\[({>]{1,3}+[/\\]?\s*("[^"]*+"|[^\])}"]*?)\s*[/\\]?[\])}]{1,3}+|@\{([^}]*+)\})?"""
    r"""((?::::[\w-]++)*+)\s*"""
)
_LINK = re.compile(
    r"""(?:\w+@)?(<|[ox](?=[-=]))?(?:(?:--|==|-\.)(?![-=.>]|[ox]\s)[^\n]+?)?(-{2,}+|={2,}+|-?\.++-|~{3,})(>|[ox](?=\s))?"""
    r"""(?:\s*\|[^|]*+\|)?"""
)
_STATEMENT = re.compile(r'(?:"[^"]*+"|\[[^\]]*+\]|\([^)]*+\)|\|[^|]*+\||%(?!%)|[^;%])++|%%.*')
_TIER = re.compile(r"(?i)\btier[\s_-]*(\d+)")
# A node may have a keyword for its name.
_LINKED = re.compile(r"\w+\s*(?:<?[-=]{2}|<?-\.|&|:::|[\[(])")
_DECORATION = re.compile(
    r"(?:style|classDef|linkStyle|click|direction|accTitle|accDescr)\b[ :]|```|%%"
)


def is_mermaid(text: str) -> bool:
    return _START.match(text) is not None


@dataclass
class _Chart:
    labels: dict[str, str | None] = field(default_factory=dict)
    classes: list[tuple[str, str, int]] = field(default_factory=list)
    edges: list[tuple[str, str, str, int]] = field(default_factory=list)
    #: Each subgraph's id, with its title as a class.
    subgraphs: dict[str, str] = field(default_factory=dict)
    inside: list[str] = field(default_factory=list)

    def read(self, statement: str, line: int) -> None:
        keyword = not _LINKED.match(statement)
        if keyword and (found := re.fullmatch(r"class\s+(.+?)\s+([\w,-]+)", statement)):
            pairs = product(map(str.strip, found[1].split(",")), found[2].split(","))
            self.classes += [(node, name, line) for node, name in pairs]
        elif found := re.match(r'subgraph\b\s*"?([\w-]*)', statement):
            tier, mark = _TIER.search(statement), found[1].casefold()
            self.subgraphs[found[1]] = f"tier{tier[1]}" if tier else mark * (mark == "latent")
            self.inside.append(self.subgraphs[found[1]])
        elif statement == "end":
            del self.inside[-1:]
        elif not (keyword and _DECORATION.match(statement)):
            left, at = self._nodes(statement, 0, line)
            while at < len(statement):
                if not (link := _LINK.match(statement, at)):
                    raise error_at(
                        line, f"cannot read {statement[at : at + 30]!r} as a link, such as -->."
                    )
                right, at = self._nodes(statement, link.end(), line)
                if len(self.edges) + len(left) * len(right) > MAX_EDGES:
                    raise error_at(line, f"the text passes the limit of {MAX_EDGES:,} edges.")
                if "~" not in link[2]:  # That one is invisible, and only places its nodes.
                    arrow = f"{link[1] or ''}-{link[3] or '-'}"
                    self.edges += [(a, arrow, b, line) for a, b in product(left, right)]
                left = right

    def _nodes(self, statement: str, at: int, line: int) -> tuple[list[str], int]:
        nodes = []
        while found := _NODE.match(statement, at):
            label = re.search(r'label:\s*("[^"]*")', found[3] or "")
            text = label[1] if label else found[2]
            self.labels[found[1]] = _unescape(text) if text else self.labels.get(found[1])
            self.classes += [(found[1], name, line) for name in found[4].split(":::")[1:]]
            self.classes += [(found[1], box, line) for box in self.inside if box]
            nodes.append(found[1])
            if not statement.startswith("&", at := found.end()):
                return nodes, at
            at += 1
        raise error_at(line, f"expected a node at {statement[at : at + 30]!r}.")


def read_mermaid(text: str) -> Draft:
    """Read a flowchart. Where ids are placeholders, such as A or n1, labels are the names."""
    start, chart, draft = _START.match(text), _Chart(), Draft()
    assert start is not None
    first = text.count("\n", 0, start.end()) + 1
    for line, content in enumerate(text[start.end() :].split("\n"), first):
        for statement in filter(None, map(str.strip, _STATEMENT.findall(content))):
            chart.read(statement, line)
    # A link from one tier to a later one only shows what tiers mean.
    ranks = {box: int(own[4:]) for box, own in chart.subgraphs.items() if _TIER.match(own)}
    chart.edges = [
        (a, arrow, b, line)
        for a, arrow, b, line in chart.edges
        if not (arrow == "->" and a in ranks and b in ranks and ranks[a] < ranks[b])
    ]
    for box in ranks.keys() - {end for a, _, b, _ in chart.edges for end in (a, b)}:
        chart.labels.pop(box, None)
    if boxes := chart.subgraphs.keys() & chart.labels.keys():
        raise error_at(None, f"{min(boxes)} is a subgraph, not a variable. Link its nodes instead.")
    labelled = {node: label for node, label in chart.labels.items() if label}
    by_label = all(re.fullmatch(r"[A-Za-z]|(?:[A-Za-z]|id|node)?\d+", node) for node in labelled)
    names = {node: labelled.get(node, node) if by_label else node for node in chart.labels}
    for node, name in names.items():
        if name in draft.nodes:
            raise error_at(None, f"two nodes are both called {name!r}; rename one.")
        draft.add_node(name)
        draft.describe(name, {"label": labelled[node]} if labelled.get(node, name) != name else {})
    for node, name, line in chart.classes:
        if node in names:
            if "tier" in (traits := class_traits(name, line)):
                draft.place(names[node], traits["tier"], line)
            draft.describe(names[node], traits)
        elif class_traits(name, line):
            raise error_at(line, f"the class {name} is given to {node!r}, which is no node.")
    for a, arrow, b, line in chart.edges:
        draft.add_edge(names[a], arrow, names[b], line)
    return draft


def _unescape(label: str) -> str:
    text = re.sub(r"<br */?>", " ", label.strip('"').strip("`"))
    return re.sub(r"#(\w+);", _entity, text)


def _entity(found: re.Match[str]) -> str:
    return (
        chr(int(found[1]))
        if found[1].isdecimal() and int(found[1]) < 0x110000
        else html.unescape(f"&{found[1]};")
    )


def to_mermaid(graph: "Graph") -> str:
    ids, lines = {node: f"n{place}" for place, node in enumerate(graph.nodes)}, ["flowchart LR"]
    for node, own in ids.items():
        label = re.sub(r"[^\w .,-]|^ | $", lambda found: f"#{ord(found[0])};", node)
        lines.append(f'  {own}["{label}"]')
    for number, tier in enumerate(graph.tiers, 1):
        lines += [
            f'  subgraph tier{number} ["tier {number}"]',
            *(f"    {ids[n]}" for n in tier),
            "  end",
        ]
    lines += [f"  tier{number} ==> tier{number + 1}" for number in range(1, len(graph.tiers))]
    lines += [
        f"  {ids[a]} {'-->' if arrow == '->' else '<-.->'} {ids[b]}" for a, arrow, b in graph.drawn
    ]
    lines += [f"  class {own} {mark}" for node, own in ids.items() for mark in graph.marks(node)]
    return "\n".join(
        [*lines, *["  classDef latent stroke-dasharray: 4 3"] * bool(graph.latent), ""]
    )
