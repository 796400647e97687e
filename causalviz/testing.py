"""Test a causal claim under pytest."""

import os
from collections.abc import Iterable
from typing import Any

from causalviz.claims.claim import Claim, stated_effect
from causalviz.claims.formats import describe
from causalviz.claims.gate import check
from causalviz.errors import CausalvizError
from causalviz.graph import Graph
from causalviz.identify import Verdict

__all__ = ["assert_causal"]

_OF_THE_CLAIM = (
    *("method", "instrument", "population", "cluster", "weights", "counts", "model_fit"),
    *("sign", "at_least", "at_most", "between", "robustness", "expect_failure"),
)
_OF_THE_FILE = ("allow_pickle", "trust", "missing")


def assert_causal(
    graph: Graph | str | os.PathLike[str],
    feature: str | Iterable[str],
    *,
    effect: str,
    outcome: str | None,
    inputs: Iterable[str] | None = None,
    model: Any = None,
    data: Any = None,
    **options: Any,
) -> Verdict:
    """Fail, showing the open path and the remedy, unless the claim holds.

    Parameters
    ----------
    graph : Graph, graph text, or the path of a graph file
    feature : str or list of str
        Or "*", for every input.
    effect : {"total", "direct"}
    outcome : str or None
        None asks about the model's prediction. There is no default, as the two differ.
    inputs : list of str, optional
        By default the model's, or the nodes marked adjusted. If there are any, their plain curve
        has to be the effect, unless ``method=`` names a repair.
    model : optional
        Or a file, or ``module:name``. With data and an outcome its curve must agree with theirs.
    data : table, or the path of a file, optional
        Every check that `explain` runs is then run too.
    **options
        The other keys of a claim, such as ``method``, ``population``, ``sign`` and ``between``;
        and with data, those of `explain`, such as ``response``.

    Returns
    -------
    Verdict
        That of the first feature.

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
    if isinstance(inputs, str):
        raise CausalvizError(f"inputs must be a list of names, not {inputs!r}.")
    own = {key: options.pop(key) for key in _OF_THE_CLAIM if key in options}
    loading = {key: options.pop(key) for key in _OF_THE_FILE if key in options}
    claim = Claim(
        graph=graph,
        feature=feature if isinstance(feature, str) else tuple(feature),
        effect=stated_effect(effect),
        inputs=None if inputs is None else tuple(inputs),
        outcome=outcome,
        on_model=outcome is None,
        model=model,
        data=data,
        loading=loading,
        options=options,
        **own,
    )
    findings = check(claim)
    if failed := [finding for finding in findings if not finding.passed]:
        raise AssertionError("\n\n".join(f"{own.reason}\n{describe(own)}" for own in failed))
    assert findings[0].verdict is not None
    return findings[0].verdict
