"""Linear Gaussian mechanisms, from a number on each edge, as in a path diagram."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isfinite
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from causalviz.errors import CausalvizError, list_names, unknown_name
from causalviz.graph import Graph
from causalviz.scm.noise import Correlation

#: One number for all edges, or one for each. A key is an edge's text, or (cause, effect).
Coefficients = float | Mapping[Any, float]
Deviations = float | Mapping[str, float]
Edge = tuple[str, str, str]


@dataclass(frozen=True)
class LinearMechanism:
    """A weighted sum of the parents, plus normal noise with this standard deviation."""

    slopes: Mapping[str, float]
    deviation: float

    def __call__(self, parents: pd.DataFrame, noise: np.ndarray) -> np.ndarray:
        terms = (slope * parents[name].to_numpy(float) for name, slope in self.slopes.items())
        return sum(terms, self.deviation * noise)


def linear_parts(
    graph: Graph, coefficients: Coefficients, noise: Deviations
) -> tuple[dict[str, LinearMechanism], Correlation]:
    """Give each node's mechanism, and the correlation along each bidirected edge."""
    numbers, deviations = _by_edge(graph, coefficients), _by_node(graph, noise)
    correlation = {(a, b): numbers[a, "<->", b] for a, b in graph.bidirected}
    for (a, b), rho in correlation.items():
        if abs(rho) > 1:
            raise CausalvizError(
                f"The coefficient of {a} <-> {b} is the correlation of their noises, so it must be "
                f"from -1 to 1, not {rho:g}. For a stronger hidden cause, draw a [latent] node."
            )
    mechanisms = {
        name: LinearMechanism(
            {parent: numbers[parent, "->", name] for parent in graph.parents(name)},
            deviations[name],
        )
        for name in graph.nodes
    }
    return mechanisms, correlation


def _by_edge(graph: Graph, coefficients: Coefficients) -> dict[Edge, float]:
    """Require one number for each edge of the graph, and none for any other."""
    if not isinstance(coefficients, Mapping):
        if not isinstance(coefficients, Real):
            raise CausalvizError(
                'coefficients are one number for all edges, or a dict such as {"x -> y": 0.5}; '
                f"got {coefficients!r}."
            )
        return dict.fromkeys(graph.edges, _finite(coefficients, "The coefficient"))
    own: dict[Edge, Edge] = {edge: edge for edge in graph.edges}
    own |= {(b, "<->", a): (a, "<->", b) for a, b in graph.bidirected}
    spelt = {" ".join(edge): [edge] for edge in own}  # So that names with spaces need no quotes.
    numbers: dict[Edge, float] = {}
    for key, value in coefficients.items():
        for edge in spelt.get(key) or _edges_in(key):
            if edge not in own:
                raise _unknown_edge(graph, edge)
            number = _finite(value, f"The coefficient of {' '.join(edge)}")
            if numbers.setdefault(own[edge], number) != number:
                raise CausalvizError(f"{' '.join(edge)} has two different coefficients.")
    if lacking := [" ".join(edge) for edge in graph.edges if edge not in numbers]:
        raise CausalvizError(
            f"There is no coefficient for {list_names(lacking)}. Every edge needs one, even if 0."
        )
    return numbers


def _edges_in(key: Any) -> list[Edge]:
    """Read a key of the coefficients: a pair of names, or edges as a graph's text writes them."""
    if isinstance(key, tuple) and len(key) == 2:
        return [(key[0], "->", key[1])]
    advice = f'{key!r} names no edge. Write a key of the coefficients as "x -> y" or "x <-> y".'
    try:
        edges: list[Edge] = list(Graph(key).edges) if isinstance(key, str) else []
    except CausalvizError as error:
        raise CausalvizError(advice) from error
    if not edges:
        raise CausalvizError(advice)
    return edges


def _unknown_edge(graph: Graph, edge: Edge) -> CausalvizError:
    a, arrow, b = edge
    text = f"There is a coefficient for {a} {arrow} {b}, but the graph has no such edge"
    for name in (a, b):
        if name not in graph:
            return CausalvizError(f"{text}: {unknown_name(name, graph.nodes, 'the graph')}")
    if others := [" ".join(own) for own in graph.edges if {own[0], own[2]} == {a, b}]:
        return CausalvizError(f"{text}; it has {list_names(others)}.")
    return CausalvizError(f"{text}. Add it to the graph, or drop the coefficient.")


def _by_node(graph: Graph, noise: Deviations) -> dict[str, float]:
    """Give the standard deviation of each node's noise. A derived node has none."""
    noisy = [name for name in graph.nodes if name not in graph.derived]
    given = noise if isinstance(noise, Mapping) else dict.fromkeys(noisy, noise)
    deviations = dict.fromkeys(graph.nodes, 0.0) | dict.fromkeys(noisy, 1.0)
    for name, value in given.items():
        if name not in graph:
            raise unknown_name(name, graph.nodes, "the graph")
        deviations[name] = _finite(value, f"The noise of {name!r}")
        if deviations[name] < 0:
            raise CausalvizError(
                f"The noise of {name!r} is a standard deviation, 0 or more; got {value!r}."
            )
        if deviations[name] and name in graph.derived:
            raise CausalvizError(f"{name!r} is derived, so its parents leave it no noise.")
    return deviations


def _finite(value: Any, what: str) -> float:
    if not isinstance(value, Real) or not isfinite(value):
        raise CausalvizError(f"{what} must be a finite number; got {value!r}.")
    return float(value)
