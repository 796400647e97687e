"""A graph as it is being read, and what the attributes of its nodes and edges mean.

Every format fills a `Draft`, so a mark or an arrowhead means the same in all of them.
"""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

from causalviz.errors import CausalvizError

Point = tuple[float, float]
Edge = tuple[str, str, str]
#: Keys and values as written. A flag such as ``[latent]`` has the value None.
Attributes = Iterable[tuple[str, Any]]

MARKS = ("exposure", "outcome", "latent", "adjusted", "selected", "derived", "parallel")
_LATENT, _NOT_LATENT = ("unobserved", "unmeasured", "hidden"), ("observed", "measured")
_WORDS = {mark: mark for mark in MARKS} | dict.fromkeys(_LATENT, "latent")
# These are marks only when bare or given a yes or no: Graphviz has its own `target`.
_SHORT_WORDS = {
    **dict.fromkeys(("e", "source"), "exposure"),
    **dict.fromkeys(("o", "target"), "outcome"),
    **dict.fromkeys(("l", "u"), "latent"),
    "a": "adjusted",
    "s": "selected",
}
_ROLES = {f"{mark}{s}": mark for mark in MARKS for s in ("", "s")} | {"adjustment": "adjusted"}
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_DRAWN_ENDS = {  # Graphviz's `dir`: whether the tail and the head carry an arrow.
    "forward": (False, True),
    "back": (True, False),
    "both": (True, True),
    "none": (False, False),
}
# As DoWhy names and labels the node that it adds.
_UNOBSERVED = re.compile(r"(?i)(unobserved|unmeasured|hidden|latent)[ _]?confounders?")


def error_at(line: int | None, message: str) -> CausalvizError:
    """Build an error that starts with its line, where that is known."""
    return CausalvizError(f"line {line}: {message}" if line else message)


def not_a_dag(edge: str, line: int | None) -> CausalvizError:
    """Build the error for an edge whose direction is unknown."""
    return error_at(
        line,
        f"the edge {edge} is undirected or only partly directed, so this is not a DAG. "
        "Give it a direction (-> or <-), or write <-> for a hidden common cause.",
    )


@dataclass
class Draft:
    """Nodes, edges and marks in order of first mention. Each edge keeps its line."""

    nodes: dict[str, None] = field(default_factory=dict)
    directed: dict[tuple[str, str], int | None] = field(default_factory=dict)
    bidirected: dict[tuple[str, str], int | None] = field(default_factory=dict)
    marks: dict[str, set[str]] = field(default_factory=lambda: {mark: set() for mark in MARKS})
    positions: dict[str, Point] = field(default_factory=dict)
    bends: dict[Edge, Point] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    tiers: dict[str, float] = field(default_factory=dict)
    #: The edges that were written out only because tiers imply them.
    spelt_out: dict[Edge, int | None] = field(default_factory=dict)

    def copy(self) -> "Draft":
        twin = Draft(**{name: dict(table) for name, table in vars(self).items()})
        twin.marks = {mark: set(names) for mark, names in self.marks.items()}
        return twin

    def without(self, names: set[str]) -> "Draft":
        twin = self.copy()
        for table in (twin.nodes, twin.positions, twin.labels, twin.tiers):
            for name in names:
                table.pop(name, None)
        for edges in (twin.directed, twin.bidirected, twin.bends):
            for edge in [edge for edge in edges if edge[0] in names or edge[-1] in names]:
                del edges[edge]  # type: ignore[arg-type]
        twin.marks = {mark: marked - names for mark, marked in twin.marks.items()}
        return twin

    def named_by_labels(self) -> "Draft":
        twin, name = Draft(), self.labels
        for node in self.nodes:
            twin.add_node(name[node])
            twin.describe(name[node], self.traits(node))
        for arrow, edges in (("->", self.directed), ("<->", self.bidirected)):
            for (a, b), line in edges.items():
                twin.add_edge(name[a], arrow, name[b], line)
        return twin

    def traits(self, node: str) -> dict[str, Any]:
        """Give a node's marks and its position, as `describe` takes them."""
        placed: dict[str, Any] = {"pos": self.positions[node]} if node in self.positions else {}
        placed |= {"tier": self.tiers[node]} if node in self.tiers else {}
        return placed | {mark: node in marked for mark, marked in self.marks.items()}

    def add_node(self, name: str, line: int | None = None) -> str:
        if not isinstance(name, str) or not name:
            raise error_at(line, f"a node's name must be text that is not empty, not {name!r}.")
        name = str(name)  # numpy's strings would show in every message
        if name not in self.nodes and _UNOBSERVED.fullmatch(name):
            self.marks["latent"].add(name)
        self.nodes.setdefault(name)
        return name

    def add_edge(self, a: str, arrow: str, b: str, line: int | None = None) -> Edge:
        """Add ``a arrow b``, and return it as it is kept."""
        a, b = self.add_node(a, line), self.add_node(b, line)
        if arrow == "<-":
            a, arrow, b = b, "->", a
        if arrow == "->":
            self.directed.setdefault((a, b), line)
        elif arrow != "<->":
            raise not_a_dag(f"{a} {arrow} {b}", line)
        elif a == b:
            raise error_at(line, f"{a} <-> {a} joins a node to itself; remove it.")
        elif (b, a) in self.bidirected:
            a, b = b, a
        else:
            self.bidirected.setdefault((a, b), line)
        return a, arrow, b

    def add_written(
        self, a: str, arrow: str, b: str, traits: Mapping[str, Any], line: int | None = None
    ) -> Edge:
        """Add an edge as its attributes draw it."""
        if traits.get("implied"):
            self.spelt_out[edge := (a, drawn_arrow(arrow, traits), b)] = line
            return edge
        return self.add_edge(a, drawn_arrow(arrow, traits), b, line)

    def settled(self) -> "Draft":
        """Keep a spelt-out edge unless the tiers still imply it."""
        rank = self.tiers
        for (a, arrow, b), line in self.spelt_out.items():
            ranked = a in rank and b in rank
            if not ranked or not (rank[a] == rank[b] or (arrow == "->" and rank[a] < rank[b])):
                self.add_edge(a, arrow, b, line)
        self.spelt_out = {}
        return self

    def place(self, name: str, tier: float, line: int | None = None) -> None:
        """Put a node in its one tier."""
        if self.tiers.setdefault(name, tier) != tier:
            raise error_at(line, f"{name} is in two tiers. Keep it in one.")

    def describe(self, name: str, traits: Mapping[str, Any]) -> None:
        """Give a node the traits that `node_traits` read."""
        for key, value in traits.items():
            if key == "pos":
                self.positions[name] = value
            elif key == "tier":
                self.tiers[name] = value
            elif key == "label":
                self.labels[name] = value
                if _UNOBSERVED.fullmatch(" ".join(value.split())) and "latent" not in traits:
                    self.marks["latent"].add(name)
            elif value:
                self.marks[key].add(name)
            else:
                self.marks[key].discard(name)


def node_traits(attributes: Attributes, line: int | None = None) -> dict[str, Any]:
    """Keep what a node's attributes say of its marks, position and label."""
    traits: dict[str, Any] = {}
    for written, value in attributes:
        key, truth = written.casefold(), _truth(value)
        if key == "pos":
            traits |= {key: read_point(value, line)} if _is_set(value) else {}
        elif key == "tier":
            traits |= {key: _read_tier(value, line)} if _is_set(value) else {}
        elif key == "roles" and not isinstance(value, str):  # pgmpy's
            traits |= {_ROLES[role]: True for role in value if role in _ROLES}
        elif not _is_set(value) and key in (*_WORDS, *_NOT_LATENT):
            traits[_WORDS.get(key, "latent")] = False
        elif key == "label":
            if value:
                traits[key] = str(value)
        elif key in _WORDS or key in _NOT_LATENT:
            if truth is None:
                raise error_at(line, f"{written} must be yes or no, not {value!r}.")
            traits[_WORDS.get(key, "latent")] = truth != (key in _NOT_LATENT)
        elif key in _SHORT_WORDS and truth is not None:
            traits[_SHORT_WORDS[key]] = truth
        elif key in ("tiers", "teir"):
            raise error_at(line, f"{written!r} is not an attribute; did you mean 'tier'?")
        elif truth is not None:
            _refuse_misspelt_mark(written, value, line)
    return traits


def edge_traits(attributes: Attributes, line: int | None = None) -> dict[str, Any]:
    """Keep what an edge's attributes say of its arrowheads and its bend."""
    traits: dict[str, Any] = {}
    for written, value in attributes:
        key = written.casefold()
        if key in ("dir", "arrowhead", "arrowtail"):
            usual = "forward" if key == "dir" else "normal"
            traits[key] = str(value).strip('"').casefold() or usual
            if key == "dir" and traits[key] not in _DRAWN_ENDS:
                raise error_at(line, f"dir must be forward, back, both or none, not {value!r}.")
        elif key == "pos":
            traits[key] = value
        elif not _is_set(value):
            continue
        elif key == "type" and value == "bidirected":  # pgmpy's
            traits["dir"] = "both"
        elif key == "implied":
            traits[key] = _truth(value)
        elif key == "bidirected":
            if _truth(value) is not False:
                traits["dir"] = "both"
        elif value is None or key == "tier" or key in _WORDS or key in _NOT_LATENT:
            raise error_at(
                line,
                f"[{written}] is on an edge, where it has no meaning. "
                "Mark a node in a statement of its own, as in: u [latent].",
            )
    return traits


def drawn_arrow(arrow: str, traits: Mapping[str, Any]) -> str:
    """Return the arrow that Graphviz would show for an edge written with `arrow`."""
    if arrow not in ("->", "<-"):
        return arrow
    drawn = _DRAWN_ENDS[traits.get("dir", "forward")]
    shapes = [
        traits.get(end, "normal") if shown else "none"
        for end, shown in zip(("arrowtail", "arrowhead"), drawn, strict=True)
    ]
    left, right = shapes if arrow == "->" else shapes[::-1]
    ends = {"none": "", "odot": "@"}  # an open circle is a PAG's unknown end
    written = f"{ends.get(left, '<')}-{ends.get(right, '>')}"
    return "--" if written == "-" else written


def read_point(value: Any, line: int | None = None) -> Point:
    """Read "x,y", or a pair of numbers."""
    try:
        x, y, *_ = map(float, value.strip('"!').split(",") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        x = y = math.nan
    if not (math.isfinite(x) and math.isfinite(y)):
        raise error_at(line, f'a position must be two numbers, as in "1.5,2", not {value!r}.')
    return x, y


def _read_tier(value: Any, line: int | None) -> float:
    if not re.fullmatch(r"-?\d{1,15}(\.\d+)?", text := str(value).strip('"')):
        raise error_at(line, f"a tier is a number, as in tier=1; got {value!r}.")
    return float(text)


def class_traits(name: str, line: int | None) -> dict[str, Any]:
    """Read a style's class: a mark if it is named as one, and otherwise nothing."""
    if found := re.fullmatch(r"(?i)tier[-_]?(\d+)", name):
        return {"tier": _read_tier(found[1], line)}
    if name.casefold() in _WORDS:
        return {_WORDS[name.casefold()]: True}
    if name.casefold() not in _NOT_LATENT:
        _refuse_misspelt_mark(name, True, line)
    return {}


def refuse_both_ways(draft: Draft) -> Draft:
    """Matrices, tables and networkx hold an edge of unknown direction as one each way."""
    for (a, b), line in draft.directed.items():
        if a != b and (b, a) in draft.directed:
            raise not_a_dag(f"{a} -- {b}, given in both directions,", line)
    return draft


def _is_set(value: Any) -> bool:
    """Graphviz writes an attribute that is unset as empty text."""
    return not isinstance(value, str) or bool(value.strip('"'))


def _truth(value: Any) -> bool | None:
    return True if value is None else _TRUTH.get(str(value).strip('"').casefold())


def _refuse_misspelt_mark(key: str, value: Any, line: int | None) -> None:
    """Other programs' attributes pass, but a mark that is nearly right must not be lost."""
    known = [*_WORDS, *_NOT_LATENT]
    if close := get_close_matches(key.casefold(), known, n=1, cutoff=0.8):
        raise error_at(line, f"{key!r} is not a mark; did you mean {close[0]!r}?")
    if value is None:
        raise error_at(line, f"{key[:40]!r} is not a mark. The marks are {', '.join(MARKS)}.")
