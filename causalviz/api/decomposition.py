"""Split a total effect into its direct and indirect parts."""

from __future__ import annotations

from typing import Any

from causalviz.api.calls import single_job
from causalviz.data.progress import with_progress
from causalviz.data.table import as_name
from causalviz.errors import CausalvizError
from causalviz.graph import Graph
from causalviz.pipeline.mediation import split_effect
from causalviz.pipeline.options import Options
from causalviz.results.collections import Decomposition


@with_progress
def decompose(
    model: Any, data: Any, graph: Graph | str, feature: str, **options: Any
) -> Decomposition:
    """Draw the total, direct and indirect effects of a feature, each with its own label.

    The three share one population and partial dependence's grid, and add up. Each is zero at the
    reference level or, for a continuous feature, at the grid value nearest the median.

    Parameters
    ----------
    model, data, graph, feature, **options
        As for `explain`, but for `effect`, `method`, `by` and several responses.

    Examples
    --------
    >>> import numpy as np, pandas as pd, causalviz as cv
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 2000))
    >>> data = pd.DataFrame({"x": x, "m": 2 * x + noise})
    >>> parts = cv.decompose(lambda d: d.x + d.m, data, cv.Graph("x -> m"), "x")
    >>> [round(part.contrast(-1, 1).estimate / 2) for part in parts.values()]
    [3, 1, 2]
    """
    if fixed := {"effect", "method", "instrument"} & options.keys():
        raise CausalvizError(
            f"decompose picks the method for each effect; leave out {fixed.pop()}=."
        )
    job = single_job(
        model, data, graph, Options.of(options), "decompose", feature := as_name(feature)
    )
    return Decomposition(split_effect(job, feature), "effect")
