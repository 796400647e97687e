"""The causal graph: directed and bidirected edges, with no directed cycle."""

import os
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NoReturn, Self

from causalviz.errors import CausalvizError, unknown_name
from causalviz.graph import exchange
from causalviz.graph.draft import MARKS, Draft, Edge, Point, read_point
from causalviz.graph.formats import read_source
from causalviz.graph.mermaid import to_mermaid
from causalviz.graph.tiers import Tiers, draft_of_tiers, implied_by
from causalviz.graph.walks import either_way, neighbours, reach, topological_order
from causalviz.io.saving import require_writable, write_file

if TYPE_CHECKING:
    import networkx as nx
    import pydot
    from matplotlib.axes import Axes

Names = str | Iterable[str]


class Graph:
    """An immutable causal graph.

    ``a -> b`` is direct influence, and ``a <-> b`` a hidden parent of both. Two graphs are equal
    if they have the same nodes, edges and marks, whatever their order and layout.

    Parameters
    ----------
    text : str, DataFrame or graph, optional
        dagitty, DOT, GML, Mermaid or Tetrad text; a table of edges or an adjacency matrix; or a
        graph of networkx, pgmpy or causal-learn. The other arguments add to it.
    directed, bidirected : iterable of pairs of str
    nodes : iterable of str
        Needed only for nodes that have no edge.
    latent, exposure, outcome, adjusted, selected, derived : str or iterable of str
        The nodes that carry each mark.
    positions : mapping of str to (x, y), optional
        Where to draw each node. As in dagitty, y points down.

    Attributes
    ----------
    nodes, order : tuple of str
        In order of first mention, and with parents before children.
    directed, bidirected : tuple of pairs of str
        With all that tiers imply. ``drawn`` has only the edges that were given.
    tiers : tuple of tuples of str
    unordered : tuple of pairs of str
        The tier-mates of which either may cause the other.
    latent, adjusted, selected, derived, parallel, exposures, outcomes : tuple of str
    exposure, outcome : str or None
        The node with that mark, if there is exactly one.
    positions, bends, labels : mapping
        For drawing only: each node's place, each edge's control point, each node's display text.

    Examples
    --------
    >>> import causalviz as cv
    >>> graph = cv.Graph("stress -> {smoking weight}; smoking -> weight; stress [latent]")
    >>> graph.parents("weight")
    ('stress', 'smoking')
    >>> cv.Graph("a <-> b") == cv.Graph(bidirected=[("b", "a")])
    True
    """

    nodes: tuple[str, ...]
    order: tuple[str, ...]
    directed: tuple[tuple[str, str], ...]
    bidirected: tuple[tuple[str, str], ...]
    latent: tuple[str, ...]
    adjusted: tuple[str, ...]
    selected: tuple[str, ...]
    derived: tuple[str, ...]
    parallel: tuple[str, ...]
    tiers: Tiers
    unordered: tuple[tuple[str, str], ...]
    exposures: tuple[str, ...]
    outcomes: tuple[str, ...]
    positions: Mapping[str, Point]
    bends: Mapping[Edge, Point]
    labels: Mapping[str, str]
    _draft: Draft
    _content: tuple[frozenset, ...]
    _parents: dict[str, tuple[str, ...]]
    _children: dict[str, tuple[str, ...]]
    _spouses: dict[str, tuple[str, ...]]
    _causes: dict[str, tuple[str, ...]]
    _effects: dict[str, tuple[str, ...]]

    def __init__(
        self,
        text: Any = None,
        *,
        directed: Iterable[tuple[str, str]] = (),
        bidirected: Iterable[tuple[str, str]] = (),
        latent: Names = (),
        nodes: Names = (),
        exposure: Names | None = None,
        outcome: Names | None = None,
        adjusted: Names = (),
        selected: Names = (),
        derived: Names = (),
        positions: Mapping[str, Point] | None = None,
    ) -> None:
        draft = Draft() if text is None else read_source(text)
        for node in _names(nodes):
            draft.add_node(node)
        _add_edges(draft, directed, bidirected)
        marked = exposure, outcome, latent, adjusted, selected, derived, ()
        for mark, names in zip(MARKS, marked, strict=True):
            draft.marks[mark].update(_known(draft.nodes, names))
        for node in _known(draft.nodes, positions):
            draft.positions[node] = read_point((positions or {})[node])
        self.__setstate__(draft)

    def __getstate__(self) -> Draft:
        return self._draft

    def __setstate__(self, draft: Draft) -> None:
        nodes, implied = tuple(draft.nodes), implied_by(draft)
        directed = draft.directed | {p: None for p in implied.between if p not in draft.directed}
        bidirected = (*draft.bidirected, *implied.mates)
        children = neighbours(nodes, directed)
        parents = neighbours(nodes, ((b, a) for a, b in directed))
        order = topological_order(parents, children, directed)
        causes, effects = either_way(parents, children, order, implied.unordered)
        both_ways = (pair for a, b in bidirected for pair in ((a, b), (b, a)))
        marked = {mark: tuple(n for n in nodes if n in draft.marks[mark]) for mark in MARKS}
        ranked = ((rank, node) for rank, tier in enumerate(implied.tiers) for node in tier)
        pairs = (map(frozenset, kind) for kind in (bidirected, implied.unordered))
        content = (nodes, directed, *pairs, ranked, *marked.values())
        vars(self).update(
            nodes=nodes,
            order=order,
            directed=tuple(directed),
            bidirected=bidirected,
            tiers=implied.tiers,
            unordered=tuple(implied.unordered),
            _causes=causes,
            _effects=effects,
            exposures=marked.pop("exposure"),
            outcomes=marked.pop("outcome"),
            **marked,
            positions=MappingProxyType(draft.positions),
            bends=MappingProxyType(draft.bends),
            labels=MappingProxyType(draft.labels),
            _draft=draft,
            _content=tuple(map(frozenset, content)),
            _parents=parents,
            _children=children,
            _spouses=neighbours(draft.nodes, both_ways),
        )

    @classmethod
    def _from_draft(cls, draft: Draft) -> Self:
        graph = cls.__new__(cls)
        graph.__setstate__(draft)
        return graph

    @property
    def exposure(self) -> str | None:
        return self.exposures[0] if len(self.exposures) == 1 else None

    @property
    def outcome(self) -> str | None:
        return self.outcomes[0] if len(self.outcomes) == 1 else None

    @property
    def edges(self) -> tuple[Edge, ...]:
        """Every edge, as (node, "->" or "<->", node)."""
        return _edges(self.directed, self.bidirected)

    @property
    def drawn(self) -> tuple[Edge, ...]:
        """The edges that were given, and not only implied by tiers."""
        return _edges(self._draft.directed, self._draft.bidirected)

    def marks(self, node: str) -> tuple[str, ...]:
        """Return the marks that a node carries."""
        return tuple(mark for mark in MARKS if node in self._draft.marks[mark])

    def parents(self, node: str) -> tuple[str, ...]:
        """Return the nodes with an edge ``->`` into `node`."""
        return self._around(self._parents, node)

    def children(self, node: str) -> tuple[str, ...]:
        """Return the nodes with an edge ``->`` from `node`."""
        return self._around(self._children, node)

    def spouses(self, node: str) -> tuple[str, ...]:
        """Return the nodes joined to `node` by ``<->``."""
        return self._around(self._spouses, node)

    def possible_parents(self, node: str) -> tuple[str, ...]:
        """Return the parents, and the tier-mates that may be parents."""
        return self._around(self._causes, node)

    def possible_children(self, node: str) -> tuple[str, ...]:
        """Return the children, and the tier-mates that may be children."""
        return self._around(self._effects, node)

    def _around(self, table: dict[str, tuple[str, ...]], node: str) -> tuple[str, ...]:
        if node not in table:
            raise unknown_name(node, self.nodes, "the graph")
        return table[node]

    def ancestors(self, nodes: Names) -> set[str]:
        """Return `nodes`, and every node that has, or may have, a directed path to one."""
        return reach(self._causes, _known(self._parents, nodes))

    def descendants(self, nodes: Names) -> set[str]:
        """Return `nodes`, and every node that has, or may have, a directed path from one."""
        return reach(self._effects, _known(self._children, nodes))

    def with_latent(self, names: Names) -> Self:
        """Return a copy in which `names` are latent too."""
        return self.with_marks("latent", names) if (names := list(_names(names))) else self

    def with_marks(self, mark: str, names: Names, *, only: bool = False) -> Self:
        """Return a copy in which `names` carry a mark too; or with `only`, they alone."""
        if mark not in MARKS:
            raise unknown_name(mark, MARKS, "the marks")
        draft = self._draft.copy()
        draft.marks[mark] = {*_known(draft.nodes, names), *(() if only else draft.marks[mark])}
        return self._from_draft(draft)

    def without(self, names: Names) -> Self:
        """Return a copy without some nodes, and without their edges."""
        return self._from_draft(self._draft.without(set(_known(self._parents, names))))

    def without_edges(self, edges: Iterable[Edge]) -> Self:
        """Return a copy without some of the drawn edges."""
        draft = self._draft.copy()
        for a, arrow, b in edges:
            (draft.directed if arrow == "->" else draft.bidirected).pop((a, b), None)
        return self._from_draft(draft)

    def randomised(self, node: str) -> Self:
        """Return the graph of an experiment on `node`, which then has no cause and no tier."""
        flat = self.without_tier(node)
        return flat.without_edges(e for e in flat.drawn if e[2] == node or e[:2] == (node, "<->"))

    def without_tier(self, node: str) -> Self:
        """Take a node out of its tier, and draw its edges. It comes before any unordered mates."""
        draft = self._draft.copy()
        if draft.tiers.pop(node, None) is None:
            return self
        draft.marks["parallel"].discard(node)
        directed = [(node, n) for n in self.possible_children(node)] + [
            (n, node) for n in self.parents(node)
        ]
        _add_edges(draft, directed, [(node, other) for other in self.spouses(node)])
        return self._from_draft(draft)

    def with_edges(
        self,
        *,
        directed: Iterable[tuple[str, str]] = (),
        bidirected: Iterable[tuple[str, str]] = (),
    ) -> Self:
        """Return a copy with more edges, and any new nodes that they name."""
        draft = self._draft.copy()
        _add_edges(draft, directed, bidirected)
        return self._from_draft(draft)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the graph, at its saved positions if every node has one, and return the axes."""
        from causalviz import plot

        return plot.draw_graph(self, ax)

    def to_dagitty(self, *, implied: bool = True) -> str:
        """Return dagitty text that reads back as this graph, with any edges `implied` by tiers."""
        return exchange.to_dagitty(self, implied)

    def to_dot(self) -> str:
        """Return DOT text that reads back as this graph."""
        return self.to_pydot().to_string()

    def to_mermaid(self) -> str:
        """Return a Mermaid flowchart with this graph's names, edges and marks."""
        return to_mermaid(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write dagitty to ``.dagitty`` or ``.txt``, DOT to ``.dot`` or ``.gv``, or ``.mmd``."""
        require_writable(path, (".dagitty", ".txt", ".dot", ".gv", ".mmd"))
        writers = {".dot": self.to_dot, ".gv": self.to_dot, ".mmd": self.to_mermaid}
        write_file(path, writers.get(os.path.splitext(path)[1].lower(), self.to_dagitty)())

    def to_pydot(self) -> "pydot.Dot":
        """Return a pydot graph, in which ``<->`` is an edge with ``dir=both``."""
        return exchange.to_pydot(self)

    def to_networkx(self) -> "nx.DiGraph":
        """Return a networkx DAG, in which each ``<->`` is a hidden parent of its two ends.

        networkx's d-separation is then right. `from_networkx` turns such parents back to edges.
        """
        return exchange.to_networkx(self)

    @classmethod
    def from_tiers(cls, tiers: Any, *, parallel: Any = False) -> Self:
        """Build a graph from the order of its variables.

        Parameters
        ----------
        tiers : list or dict
            A name, or a list of them, for each tier, earliest first. Every node may cause every
            node of a later tier, and nothing is assumed inside one.
        parallel : bool or list
            The tiers whose members cause none of one another: all, or some by index or key.

        Examples
        --------
        >>> import causalviz as cv
        >>> graph = cv.Graph.from_tiers([["age", "sex"], "dose", "pain"])
        >>> cv.analyze(graph, "dose", outcome="pain").adjust_for
        ('age', 'sex')
        """
        return cls._from_draft(draft_of_tiers(tiers, parallel))

    @classmethod
    def from_pydot(cls, dot: "pydot.Graph") -> Self:
        """Convert a pydot graph, subgraphs and default attributes included."""
        return cls(exchange.pydot_text(dot))

    @classmethod
    def from_networkx(cls, graph: "nx.DiGraph") -> Self:
        """Convert a DiGraph or MultiDiGraph. Its attributes mean what they do in DOT."""
        return cls._from_draft(exchange.from_networkx(graph))

    def __contains__(self, node: object) -> bool:
        return node in self._parents

    def __eq__(self, other: object) -> bool:
        return self._content == other._content if isinstance(other, Graph) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._content)

    def __setattr__(self, name: str, value: Any = None) -> NoReturn:
        raise AttributeError("a Graph cannot be changed; build a new one.")

    __delattr__ = __setattr__

    def __str__(self) -> str:
        return self.to_dagitty(implied=False)

    def __repr__(self) -> str:
        counts = len(self.nodes), len(self.directed), len(self.bidirected)
        return "<Graph: {} nodes, {} directed and {} bidirected edges>".format(*counts)


def _edges(*kinds: Iterable[tuple[str, str]]) -> tuple[Edge, ...]:
    arrows = zip(("->", "<->"), kinds, strict=True)
    return tuple((a, arrow, b) for arrow, pairs in arrows for a, b in pairs)


def _names(names: Names | None) -> Iterable[str]:
    return () if names is None else [names] if isinstance(names, str) else names


def _known(nodes: Mapping[str, Any], names: Names | None) -> list[str]:
    names = list(_names(names))
    for name in names:
        if name not in nodes:
            raise unknown_name(name, nodes, "the graph")
    return names


def _add_edges(draft: Draft, directed: Iterable[Any], bidirected: Iterable[Any]) -> None:
    for arrow, pairs in (("->", directed), ("<->", bidirected)):
        for pair in pairs:
            ends = [] if isinstance(pair, str) or not isinstance(pair, Iterable) else list(pair)
            if len(ends) != 2 or (arrow == "->" and isinstance(pair, set | frozenset)):
                raise CausalvizError(f"an edge is a pair of names, as ('a', 'b'), not {pair!r}.")
            draft.add_edge(ends[0], arrow, ends[1])
