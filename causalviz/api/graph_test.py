"""Every testable implication of a graph, tried against the data."""

from __future__ import annotations

from typing import Any

from causalviz.checks.independence import IndependenceTester
from causalviz.data.progress import with_progress
from causalviz.data.table import as_table, with_text_names
from causalviz.errors import CausalvizError, list_names
from causalviz.graph import Graph, as_graph
from causalviz.identify import implied_independences
from causalviz.nuisance.learner import one_thread
from causalviz.pipeline.job import draw_sample
from causalviz.pipeline.variables import Variables
from causalviz.results.graph_fit import GraphFit


@with_progress
def graph_fit(
    graph: Graph | str,
    data: Any,
    *,
    weights: Any = None,
    counts: Any = None,
    cluster: Any = None,
    seed: int = 0,
) -> GraphFit:
    """Test every independence that the graph implies between the data's columns.

    Parameters
    ----------
    graph : Graph
    data : DataFrame
        Nodes that it lacks count as unmeasured.
    weights, counts, cluster, seed
        As for `explain`.

    Examples
    --------
    >>> import numpy as np, pandas as pd, causalviz as cv
    >>> z, a, b = np.random.default_rng(0).normal(size=(3, 500))
    >>> data = pd.DataFrame({"z": z, "x": z + a, "y": z + b})
    >>> list(cv.graph_fit(cv.Graph("z -> x -> y"), data).to_frame().status)
    ['contradicted']
    """
    table = with_text_names(as_table(data, weights=weights, cluster=cluster, counts=counts))
    variables = Variables.of(table, as_graph(graph))
    table, graph = variables.table, variables.graph
    if variables.unmeasured and len(graph.nodes) - len(graph.latent) < 2:
        raise CausalvizError(
            f"Nothing can be tested: the data lack {list_names(map(repr, variables.unmeasured))}. "
            f"They have {list_names(map(repr, table.columns))}."
        )
    tester = IndependenceTester(draw_sample(table, graph, seed))
    with one_thread():
        tests = tester.test_all([(i.a, i.b, i.given) for i in implied_independences(graph)])
    return GraphFit(graph, tuple(sorted(tests, key=lambda test: -test.strength)))
