"""The independences that a graph implies between measured nodes: one for each separable pair."""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from causalviz.errors import CausalvizError
from causalviz.graph import Graph, as_graph
from causalviz.graph.derived import on_variables, variables_behind
from causalviz.identify.fragility import Fragility
from causalviz.identify.separation import Network, Node, Separation
from causalviz.results.independence import Independence

if TYPE_CHECKING:
    from causalviz.identify.verdict import Verdict


def implied_independences(
    graph: Graph | str, verdict: "Verdict | None" = None
) -> list[Independence]:
    """List what a graph predicts about the data: the pairs that some measured set separates.

    Parameters
    ----------
    graph : Graph or str
    verdict : Verdict, optional
        A verdict on this graph. The independences whose failure would overturn it come first.

    Returns
    -------
    list of Independence
        One for each pair, with ``a``, ``b``, ``given`` and the ``overturning`` edges. Where it
        can be, ``given`` is the parents of the later node.

    Examples
    --------
    >>> import causalviz as cv
    >>> graph = cv.Graph("z -> x -> y")
    >>> verdict = cv.analyze(graph, "x", inputs=["x"], outcome="y")
    >>> [independence] = cv.implied_independences(graph, verdict)
    >>> print(independence)
    z is independent of y given x
    >>> [str(edge) for edge in independence.overturning]
    ['z -> y', 'z <-> y']
    """
    graph = as_graph(graph)
    graph = on_variables(
        graph, variables_behind(graph, () if verdict is None else verdict.graph.nodes)
    )
    if verdict is not None and verdict.graph != graph:
        raise CausalvizError("The verdict is about another graph; pass verdict.graph with it.")
    found = independences(graph, None if verdict is None else verdict._fragility)
    return sorted(found, key=lambda independence: not independence.overturning)


def independences(
    graph: Graph,
    fragility: Fragility | None,
    *,
    critical_only: bool = False,
    within: Iterable[str] = (),
) -> Iterator[Independence]:
    """Yield each separable pair of measured nodes, with the edges that matter between them."""
    separators = _separators(graph, graph.nodes, frozenset([*graph.selected, *within]))
    for index, b in enumerate(separators.measured):
        for a in separators.measured[:index]:
            overturning = () if fragility is None else fragility.between(a, b)
            if (overturning or not critical_only) and (given := separators.find(a, b)) is not None:
                yield Independence(a, b, given, overturning)


@lru_cache(maxsize=2)
def _separators(graph: Graph, _order: tuple[str, ...], fixed: frozenset[str]) -> "_Separators":
    """Share the search among the features of one graph."""
    return _Separators(graph, set(fixed))


class _Separators:
    """Finds separators, sharing one for each node among as many of its pairs as it serves."""

    def __init__(self, graph: Graph, fixed: set[str]) -> None:
        self._network = Network.of(graph)
        # A selected sample is conditioned on its selection nodes whether one asks for that or not.
        self._selected: frozenset[Node] = frozenset(fixed)
        hidden = {*graph.latent, *fixed}
        self.measured = [name for name in graph.order if name not in hidden]
        self.find = cache(self._find)
        self._screens = {name: self._screen(name) for name in self.measured}

    def _find(self, a: str, b: str) -> tuple[str, ...] | None:
        """Return measured nodes that separate the two, or None if there are none."""
        if a in self._network.spouses(b):
            return None
        for node, other in [(b, a), (a, b)]:
            screen, reached = self._screens[node]
            if other not in reached:
                return screen
        if a in self._screens[b][0]:
            return None
        separation = Separation(self._network, (a,), (b,), self._selected)
        given = separation.nearest_separator(self.measured)
        return None if given is None else self._in_order(given)

    def _screen(self, name: str) -> tuple[tuple[str, ...], set[Node]]:
        """Find what screens a node off from its measured ancestors, and all it still reaches."""
        separation = Separation(self._network, (), (name,), self._selected)
        screen = separation.nearest_separator(self.measured) or set()
        reached = self._network.reach([name], self._selected | screen)
        return self._in_order(screen), {node for node, _ in reached}

    def _in_order(self, nodes: set[Node]) -> tuple[str, ...]:
        return tuple(name for name in self.measured if name in nodes)
