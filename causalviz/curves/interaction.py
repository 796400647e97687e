"""Friedman and Popescu's (2008) H²: how much of a pair's joint effect is interaction."""

from collections.abc import Iterable, Mapping
from itertools import combinations
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from causalviz.data.progress import with_progress
from causalviz.data.rows import Rows
from causalviz.data.table import as_names, as_table
from causalviz.errors import CausalvizError
from causalviz.models.caller import Scale
from causalviz.models.derived import predictor_of_variables
from causalviz.models.predictor import Predictor, input_names

#: The most pairs whose cells are asked for in one call.
_PAIRS_AT_ONCE = 64


@with_progress
def interaction_strength(
    model: Any,
    data: Any,
    features: Iterable[str] | None = None,
    *,
    inputs: Iterable[str] | None = None,
    derived: Mapping[str, Any] | None = None,
    response: Any = None,
    scale: Scale = "probability",
    weights: Any = None,
    sample: int = 500,
    seed: int = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Measure Friedman's H² for each pair of features.

    H² is the share of the variance of a pair's partial dependence, over the rows, that the two
    features' own curves leave unexplained. It is 0 where their effects add. It is a ratio, so a
    pair with almost no effect can score high. It describes the model, and is not causal.

    Parameters
    ----------
    model, data, inputs, derived, response, scale, weights, n_jobs
        As for `partial_dependence`.
    features : list of str, optional
        Those to pair up; by default, all of the model's inputs.
    sample : int
        The most rows to use. A pair costs the square of this many predictions.
    seed : int
        Chooses the rows, if there are more than `sample`.

    Returns
    -------
    pandas.DataFrame
        `feature`, `feature_2` and `h2`, strongest first; and `response` if several were asked for.

    Examples
    --------
    >>> import causalviz as cv, pandas as pd
    >>> data = pd.DataFrame({"a": [-1, -1, 1, 1], "b": [-1, 1, -1, 1], "c": [1, -1, -1, 1]})
    >>> cv.interaction_strength(lambda rows: rows.a + rows.a * rows.b + rows.c, data)
      feature feature_2   h2
    0       a         b  0.5
    1       a         c  0.0
    2       b         c  0.0
    """
    if not isinstance(sample, Integral) or sample < 2:
        raise CausalvizError(f"sample= is a number of rows, at least 2; got {sample!r}.")
    table = as_table(data, inputs=input_names(model) if inputs is None else inputs, weights=weights)
    options = {"inputs": inputs, "response": response, "scale": scale, "n_jobs": n_jobs}
    names = () if features is None else as_names(features)
    table, predictor = predictor_of_variables(model, table, names, derived, **options)
    names = predictor.variables if features is None else names
    predictor.require(names)
    if len(names) < 2:
        raise CausalvizError("An interaction needs at least two features.")
    rows, pairs = table.sample(sample, seed), list(combinations(names, 2))
    alone = dict(zip(names, _effects(predictor, rows, [(n,) for n in names]), strict=True))
    records = []
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        some = pairs[start : start + _PAIRS_AT_ONCE]
        for (a, b), joint in zip(some, _effects(predictor, rows, some), strict=True):
            shares = _h2(joint, alone[a] + alone[b], rows.weights)
            records += [
                (a, b, o.response, h) for o, h in zip(predictor.outputs, shares, strict=True)
            ]
    frame = pd.DataFrame(records, columns=["feature", "feature_2", "response", "h2"])
    frame = frame.sort_values("h2", ascending=False, kind="stable", ignore_index=True)
    return frame if predictor.several else frame.drop(columns="response")


def _effects(predictor: Predictor, rows: Rows, groups: list[Any]) -> list[np.ndarray]:
    """Evaluate each group's partial dependence at every row's own values, as outputs by rows."""
    settings, cells = [], []
    for group in groups:
        own = rows.frame[list(group)]
        codes = np.column_stack([pd.factorize(column)[0] for _, column in own.items()])
        _, first, cell = np.unique(codes, axis=0, return_index=True, return_inverse=True)
        settings.append(own.iloc[first].reset_index(drop=True))
        cells.append(cell.ravel())
    sums = predictor.sums(rows, settings)
    return [total[:, cell] / rows.weights.sum() for total, cell in zip(sums, cells, strict=True)]


def _h2(joint: np.ndarray, added: np.ndarray, weights: np.ndarray) -> np.ndarray:
    def variance(effect: np.ndarray) -> np.ndarray:
        centred = effect - np.average(effect, axis=1, weights=weights, keepdims=True)
        return np.average(centred**2, axis=1, weights=weights)

    # For a pair that the model ignores, both variances are rounding error.
    rounding = (1e-12 * np.abs(joint).max(axis=1)) ** 2
    left, whole = variance(joint - added), variance(joint)
    return np.divide(left, whole, out=np.zeros_like(left), where=np.minimum(left, whole) > rounding)
