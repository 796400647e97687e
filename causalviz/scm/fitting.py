"""Learn a structural model from data, and recover the noise of observed units."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from causalviz.data.table import as_table
from causalviz.errors import CausalvizError, list_names
from causalviz.graph import Graph
from causalviz.scm.learned import WIDEST_NOISE, Interval, Learned, learn
from causalviz.scm.noise import Correlation, least_eigenvalue
from causalviz.scm.units import Mechanism, Units

FEWEST_ROWS, MOST_ROWS = 20, 20_000


def fit_parts(graph: Graph, data: Any, seed: int) -> tuple[dict[str, Learned], Correlation]:
    """Learn each node's mechanism, then the correlation of the noises along each ``<->``."""
    _require_learnable(graph)
    frame = _node_columns(graph, data, MOST_ROWS, seed)
    mechanisms = {}
    for name in graph.nodes:
        rows = _complete(frame, [*graph.parents(name), name])
        mechanisms[name] = learn(rows.drop(columns=name), rows[name], seed)

    rng, correlation = np.random.default_rng(seed), {}
    for a, b in graph.bidirected:
        rows = _complete(frame, list(dict.fromkeys([*graph.parents(a), *graph.parents(b), a, b])))
        one, other = (_interval(graph, mechanisms[name], name, rows) for name in (a, b))
        correlation[a, b] = _noise_correlation(one, other, rng)
    # Estimated a pair at a time, the correlations can be impossible together.
    shrink = 1 / (1 - min(least_eigenvalue(correlation), 0))
    return mechanisms, {pair: shrink * rho for pair, rho in correlation.items()}


def observed_units(
    graph: Graph, mechanisms: Mapping[str, Mechanism], data: Any, most: int, seed: int
) -> Units:
    """Find for rows of data a noise with which the mechanisms give exactly those rows."""
    learned = {name: one for name, one in mechanisms.items() if isinstance(one, Learned)}
    if written := [name for name in mechanisms if name not in learned]:
        raise CausalvizError(
            f"The noise of observed rows can be recovered only through mechanisms from SCM.fit, "
            f"and that of {written[0]!r} is not one. Leave out data= to use simulated units."
        )
    frame = _node_columns(graph, data, most, seed)
    if holes := list(frame.columns[frame.isna().any()]):
        raise CausalvizError(f"Counterfactuals need complete rows; {list_names(holes)} has holes.")
    rng = np.random.default_rng(seed)
    noise = {
        name: _draw_within(_interval(graph, learned[name], name, frame), rng)
        for name in graph.nodes
    }
    return Units(graph, mechanisms, noise, dict(frame.items()))


def _require_learnable(graph: Graph) -> None:
    if graph.latent:
        raise CausalvizError(
            f"No mechanism can be learned for what is latent: {list_names(graph.latent)}. "
            "Draw a hidden common cause as <->, or write the mechanisms yourself."
        )
    if graph.selected:
        raise CausalvizError(
            f"Mechanisms cannot be learned from a sample selected on {list_names(graph.selected)}."
        )
    if graph.unordered:
        a, b = graph.unordered[0]
        raise CausalvizError(
            f"Mechanisms need an order, but {a} and {b} share a tier. Draw the edges inside it, or "
            "mark it parallel."
        )
    for pair in graph.bidirected:
        for cause, effect in (pair, pair[::-1]):
            if cause in graph.ancestors([effect]):
                raise CausalvizError(
                    f"The mechanism of {effect!r} cannot be learned by regression: {cause!r} both "
                    f"causes it and shares a hidden cause with it ({cause} <-> {effect})."
                )


def _node_columns(graph: Graph, data: Any, most: int, seed: int) -> pd.DataFrame:
    table = as_table(data)
    table.require(graph.nodes)
    frame = table.sample(most, seed).frame[list(graph.nodes)].infer_objects()
    if infinite := [name for name, column in frame.items() if column.isin([np.inf, -np.inf]).any()]:
        raise CausalvizError(f"The data have infinite values in {list_names(infinite)}.")
    return frame


def _complete(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    rows = frame[names].dropna().reset_index(drop=True)
    if len(rows) < FEWEST_ROWS:
        raise CausalvizError(
            f"Only {len(rows)} rows are complete in {list_names(names)}; "
            f"learning a mechanism takes at least {FEWEST_ROWS}."
        )
    return rows


def _interval(graph: Graph, mechanism: Learned, name: str, rows: pd.DataFrame) -> Interval:
    low, high = mechanism.noise_between(rows[list(graph.parents(name))], rows[name])
    return low.clip(-WIDEST_NOISE, WIDEST_NOISE), high.clip(-WIDEST_NOISE, WIDEST_NOISE)


def _draw_within(
    interval: Interval, rng: np.random.Generator, mean: Any = 0.0, spread: float = 1.0
) -> np.ndarray:
    low, high = (ndtr((end - mean) / spread) for end in interval)
    return np.clip(mean + spread * ndtri(low + (high - low) * rng.random(len(low))), *interval)


def _noise_correlation(one: Interval, other: Interval, rng: np.random.Generator) -> float:
    """Estimate the correlation of two noises that are known only to lie within intervals.

    Drawing each within its interval would weaken the correlation for a discrete node, so each is
    redrawn in turn given the other (stochastic EM).
    """
    rho, second, history = 0.0, np.zeros(len(other[0])), []
    for _ in range(100):
        spread = np.sqrt(1 - rho**2)
        first = _draw_within(one, rng, rho * second, spread).clip(-5, 5)
        second = _draw_within(other, rng, rho * first, spread).clip(-5, 5)
        rho = float(np.clip(np.corrcoef(first, second)[0, 1], -0.9999, 0.9999))
        history.append(rho)
    return float(np.mean(history[50:]))
