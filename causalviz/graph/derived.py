"""Take derived nodes into the model, so that a question speaks of the variables behind them.

A derived node has no noise of its own, so joining its parents to its children loses no confounding.
"""

from collections.abc import Collection, Iterable

from causalviz.errors import CausalvizError
from causalviz.graph.mixed import Graph
from causalviz.graph.syntax import quote


def declaration(name: str, parents: Iterable[str]) -> str:
    """Write the line of graph text that makes a node derived."""
    names = list(map(quote, parents))
    tails = names[0] if len(names) == 1 else f"{{{' '.join(names)}}}"
    return f"{tails} -> {quote(name)}; {quote(name)} [derived]"


def with_derived(graph: Graph, parents: dict[str, tuple[str, ...]]) -> Graph:
    """Add nodes that are functions of others."""
    if not parents:
        return graph
    edges = [(parent, name) for name, own in parents.items() for parent in own]
    return graph.with_edges(directed=edges).with_marks("derived", parents)


def variables_behind(graph: Graph, kept: Collection[object]) -> dict[str, tuple[str, ...]]:
    """Map each node that can be recomputed to the variables that it is computed from.

    A node that the question itself names, or that has an unmeasured parent, stays a variable.
    """
    behind: dict[str, tuple[str, ...]] = {}
    derived, latent = set(graph.derived), set(graph.latent)
    for name in filter(derived.__contains__, graph.order):
        if not (parents := graph.parents(name)):
            raise CausalvizError(f"{name} is marked derived, but has no parent to be derived from.")
        if spouses := graph.spouses(name):
            raise CausalvizError(
                f"{name} is marked derived, so it has no hidden cause, but the graph has "
                f"{name} <-> {spouses[0]}. Move that edge to a parent, or remove the mark."
            )
        variables = as_variables(parents, behind)
        if name not in kept and name not in graph.selected and latent.isdisjoint(variables):
            behind[name] = variables
    return behind


def as_variables(names: Iterable[str], behind: dict[str, tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(own for name in names for own in behind.get(name, (name,))))


def on_variables(graph: Graph, behind: dict[str, tuple[str, ...]]) -> Graph:
    """Remove the derived nodes, and pass their edges on to the variables behind them."""
    if not graph.derived:
        return graph
    edges = [(own, b) for a, b in graph.directed for own in behind.get(a, ())]
    return graph.with_edges(directed=edges).without(behind).with_marks("derived", (), only=True)
