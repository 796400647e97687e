"""Test a causal claim under pytest."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from causalviz.claims.claim import (
    Claim,
    ask_graph,
    check,
    complete,
    load_data,
    stated_effect,
    stated_population,
)
from causalviz.claims.formats import describe
from causalviz.errors import CausalvizError
from causalviz.estimands import ADJUSTED_PD, PD
from causalviz.graph import Graph, as_graph
from causalviz.identify import Verdict

__all__ = ["assert_causal"]

_NEW_MEDIATOR = (
    "The model takes an input that the feature affects. If that is meant, and the curve will be "
    "adjusted for it, pass method='adjusted_pd'."
)


def assert_causal(
    graph: Graph | str | os.PathLike[str],
    feature: str,
    *,
    effect: str,
    outcome: str | None,
    inputs: Iterable[str] | None = None,
    model: Any = None,
    data: Any = None,
    method: str = "auto",
    population: str = "all",
    cluster: Any = None,
    **options: Any,
) -> Verdict:
    """Fail, showing the open path and the remedy, unless the claim holds.

    Parameters
    ----------
    graph : Graph, graph text, or the path of a graph file
    feature : str
    effect : {"total", "direct"}
    outcome : str or None
        None asks about the model's prediction. There is no default, as the two differ.
    inputs : list of str, optional
        By default the nodes marked adjusted, or else every measured node but the outcome.
    model : optional
        Its feature names are the inputs. A claim of a total effect then fails if one of them is
        a mediator, unless `method` is "adjusted_pd".
    data : table, or the path of a CSV or Parquet file, optional
        Every check that `explain` runs is then run too. With a model and an outcome, the
        model's curve must agree with the data's, unless ``from_data=True``.
    method : str
        Test this method only.
    population : {"all", "local"}
        There is no "auto", as the data must not change the question.
    cluster : optional
        As for `explain`.
    **options
        For `explain`, such as ``response`` or ``weights``. They need a model and data.

    Returns
    -------
    Verdict

    Raises
    ------
    AssertionError
        If the claim does not hold. Bad input raises CausalvizError.

    Examples
    --------
    >>> import causalviz as cv
    >>> graph = cv.Graph("age -> {dose pain}; dose -> pain")
    >>> cv.testing.assert_causal(graph, "dose", effect="total", outcome="pain").adjust_for
    ('age',)
    """
    __tracebackhide__ = True
    if options and (model is None or data is None):
        raise CausalvizError(f"{next(iter(options))}= goes to explain, so it needs model and data.")
    if isinstance(inputs, str):
        raise CausalvizError(f"inputs must be a list of names, not {inputs!r}.")
    graph = as_graph(graph)
    claim = Claim(
        graph=graph,
        feature=feature,
        effect=stated_effect(effect),
        inputs=None if inputs is None else tuple(inputs),
        outcome=outcome,
        on_model=outcome is None,
        method=method,
        data=load_data(data, graph, cluster),
        population=stated_population(population),
        cluster=cluster,
    )
    hint = ""
    if model is not None:
        claim = replace(claim, inputs=_model_inputs(model, claim, graph, options.get("weights")))
        # Dispatch would move on to an adjusted curve, and the new mediator would go unnoticed.
        if (effect, method) == ("total", "auto") and ask_graph(complete(claim)).question.mediators:
            claim, hint = replace(claim, method=PD.name), f"\n{_NEW_MEDIATOR}"

    if model is not None and data is not None:
        from causalviz.api import explain

        names = ("inputs", "outcome", "effect", "method", "population", "cluster")
        options |= {name: getattr(claim, name) for name in names}
        if outcome is not None and method != ADJUSTED_PD.name:  # That curve is never the model's.
            options.setdefault("from_data", False)
        explanation = explain(model, claim.data, graph, feature, **options)
        passed, verdict, report = explanation.causal, explanation.verdict, str(explanation)
    else:
        finding = check(claim)
        assert finding.verdict is not None
        passed, verdict, report = finding.passed, finding.verdict, describe(finding)
    if not passed:
        raise AssertionError(report + ("" if verdict.identified else hint))
    return verdict


def _model_inputs(model: Any, claim: Claim, graph: Graph, weights: Any) -> tuple[str, ...]:
    from causalviz.data.table import as_table
    from causalviz.models.inputs import input_names, resolve_inputs

    if claim.data is None:
        names = input_names(model, graph.nodes) or claim.inputs
    else:
        table = as_table(claim.data, inputs=claim.inputs, weights=weights)
        cluster = [claim.cluster] if isinstance(claim.cluster, str) else []
        aside = [claim.outcome, *(name for name in cluster if name not in graph)]
        names = resolve_inputs(model, table, claim.inputs, aside)
    if names is None:
        raise CausalvizError("the model does not name its inputs, so pass them as inputs=.")
    return tuple(names)
