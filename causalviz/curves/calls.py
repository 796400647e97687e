"""The public calls for bare curves and surfaces, which need no graph and carry no label."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from numbers import Integral
from typing import Any

import numpy as np

from causalviz.curves.ale import ale_curves
from causalviz.curves.ale_surface import ale_surfaces
from causalviz.curves.pd import ice_curves, pd_curves, pd_surfaces
from causalviz.data.grid import Grid, ale_grid, for_feature, pd_grid
from causalviz.data.progress import with_progress
from causalviz.data.table import Table, as_table
from causalviz.errors import CausalvizError
from causalviz.models.caller import Scale
from causalviz.models.derived import predictor_of_variables
from causalviz.models.predictor import Predictor, input_names
from causalviz.results.curve import Curves

#: Points or bins along each side of a surface, by default, and the most cells in all.
SURFACE_SIDE = 20
MOST_CELLS = 250_000


@with_progress
def partial_dependence(
    model: Any,
    data: Any,
    feature: Any,
    *,
    inputs: Iterable[str] | None = None,
    derived: Mapping[str, Any] | None = None,
    grid: Any = None,
    response: Any = None,
    scale: Scale = "probability",
    weights: Any = None,
    individual: bool = False,
    n_jobs: int | None = None,
) -> Any:
    """Average a model's predictions over all rows, with a feature set to each value of a grid.

    The curve is uncentred, and equals scikit-learn's ``method="brute"``. It makes no causal claim:
    `explain` does that.

    Parameters
    ----------
    model : object
        Anything with ``predict_proba`` or ``predict``, or a function of a DataFrame.
    data : table
        A pandas, polars or Dask DataFrame, a pyarrow Table, or an array with `inputs`.
    feature : str, tuple or list
        A name; a tuple of two for a surface; or a list of either.
    inputs : list of str, optional
        The model's columns in order, if it does not remember them. By default, every column.
    derived : dict, optional
        Inputs that move with the feature: each with a function of a DataFrame, or the name of the
        one column that it follows from. A variable's dummies need no entry.
    grid : int, list or dict, optional
        A number of points from the 5th to the 95th percentile (50, or 20 a side for a surface),
        or the values themselves; or a dict of these by feature. A discrete feature has its levels.
    response : object, optional
        The class or output; a list of them; or "all". By default, the second of two classes.
    scale : {"probability", "log-odds"}
    weights : str or array, optional
        A column's name, or a number for each row. Integer weights act as repeated rows.
    individual : bool
        Keep each row's own (ICE) curve, as ``.individual``.
    n_jobs : int, optional
        Spread batches of predictions over this many joblib workers.

    Returns
    -------
    Curve, Surface or Curves
        `Curves` is a mapping, returned for a list of features or several responses.

    Examples
    --------
    >>> import causalviz as cv, pandas as pd
    >>> data = pd.DataFrame({"dose": [0, 1, 2, 2], "age": [30, 40, 50, 60]})
    >>> def model(rows):
    ...     return rows.dose * rows.age
    >>> cv.partial_dependence(model, data, "dose", grid=[0.5, 1.5]).to_frame()
       value  estimate
    0    0.5      22.5
    1    1.5      67.5
    """
    table = _table(model, data, feature, inputs, weights)
    options = {"inputs": inputs, "response": response, "scale": scale, "n_jobs": n_jobs}
    table, predictor = predictor_of_variables(model, table, _features(feature), derived, **options)
    singles, pairs = _grids(predictor, table, feature, grid, partial(pd_grid, table))
    if individual and pairs:
        raise CausalvizError("individual=True is for one feature at a time, not for a surface.")
    curves = ice_curves if individual else pd_curves
    return _gather(predictor, table, feature, (curves, singles), (pd_surfaces, pairs))


@with_progress
def accumulated_local_effects(
    model: Any,
    data: Any,
    feature: Any,
    *,
    inputs: Iterable[str] | None = None,
    derived: Mapping[str, Any] | None = None,
    grid: Any = None,
    reference: Any = None,
    response: Any = None,
    scale: Scale = "probability",
    weights: Any = None,
    n_jobs: int | None = None,
) -> Any:
    """Add up the changes in a model's prediction as each row moves across its own bin.

    The curve is centred, and for a continuous feature equals ALEPlot's. A discrete feature steps
    away from `reference`, on the rows at the level that each step leaves. It makes no causal
    claim: `explain` does that.

    Parameters
    ----------
    model, data, inputs, derived, response, scale, weights, n_jobs
        As for `partial_dependence`.
    feature : str, tuple or list
        A name; a tuple of two for their second-order effect; or a list of either.
    grid : int, list or dict, optional
        A number of bins (40, or 20 a side for a surface), or the values at which to report the
        curve; or a dict of these by feature.
    reference : object or dict, optional
        Level 0 of a discrete feature, by default the first; or a dict of levels by feature.

    Returns
    -------
    Curve, Surface or Curves

    Examples
    --------
    >>> import causalviz as cv, pandas as pd
    >>> data = pd.DataFrame({"treated": [0, 0, 1, 1], "age": [30, 40, 50, 60]})
    >>> def model(rows):
    ...     return rows.treated * rows.age
    >>> cv.accumulated_local_effects(model, data, "treated").estimate
    array([-17.5,  17.5])
    """
    table = _table(model, data, feature, inputs, weights)
    options = {"inputs": inputs, "response": response, "scale": scale, "n_jobs": n_jobs}
    table, predictor = predictor_of_variables(model, table, _features(feature), derived, **options)

    def choose(name: str, size: Any) -> Grid:
        return ale_grid(table, name, size, for_feature(reference, name, table.require))

    singles, pairs = _grids(predictor, table, feature, grid, choose)
    if reference is not None and not singles:
        raise CausalvizError("reference= is for one feature at a time, not for a surface.")
    return _gather(predictor, table, feature, (ale_curves, singles), (ale_surfaces, pairs))


def _table(model: Any, data: Any, feature: Any, inputs: Any, weights: Any) -> Table:
    names = input_names(model) if inputs is None else inputs
    numbered = all(isinstance(name, Integral) for name in _features(feature))
    if names is None and isinstance(data, np.ndarray) and numbered:
        names = range(data.shape[-1])
    return as_table(data, inputs=names, weights=weights)


def _features(feature: Any) -> list[Any]:
    return [name for key in _keys(feature) for name in _names(key)]


def _is_list(feature: Any) -> bool:
    return isinstance(feature, Iterable) and not isinstance(feature, str | tuple)


def _keys(feature: Any) -> list[Any]:
    keys = list(feature) if _is_list(feature) else [feature]
    if not keys:
        raise CausalvizError("feature= is an empty list.")
    for key in keys:
        if _is_list(key) or (isinstance(key, tuple) and (len(key) != 2 or key[0] == key[1])):
            raise CausalvizError(
                f"A surface takes a tuple of two different features, not {key!r}. "
                "For a curve of each, pass a list of names."
            )
    return list(dict.fromkeys(keys))


def _names(key: Any) -> tuple[Any, ...]:
    return key if isinstance(key, tuple) else (key,)


def _grids(
    predictor: Predictor, table: Table, feature: Any, grid: Any, choose: Callable[[str, Any], Grid]
) -> tuple[dict[Any, Grid], dict[Any, tuple[Grid, Grid]]]:
    singles, pairs = {}, {}
    for key in _keys(feature):
        table.require(_names(key))
        predictor.require(_names(key))
        sizes = [for_feature(grid, name, table.require) for name in _names(key)]
        if not isinstance(key, tuple):
            singles[key] = choose(key, sizes[0])
            continue
        if _is_one_for_each(grid):
            sizes = list(grid)
        first, second = (
            choose(name, SURFACE_SIDE if size is None else size)
            for name, size in zip(key, sizes, strict=True)
        )
        if (cells := len(first) * len(second)) > MOST_CELLS:
            raise CausalvizError(f"The surface has {cells:,} cells; the limit is {MOST_CELLS:,}.")
        pairs[key] = first, second
    return singles, pairs


def _is_one_for_each(grid: Any) -> bool:
    """Tell a pair of grids, such as (10, 30) or [xs, ys], from a list of two values."""
    if not isinstance(grid, tuple | list) or len(grid) != 2:
        return False
    return isinstance(grid, tuple) or any(np.ndim(side) for side in grid)


def _gather(
    predictor: Predictor,
    table: Table,
    feature: Any,
    *jobs: tuple[Callable[..., Sequence[Any]], dict[Any, Any]],
) -> Any:
    """Run each estimator on its grids, and key the results by whatever varies among them."""
    names = [output.response for output in predictor.outputs]
    found: dict[Any, Any] = {}
    for estimator, grids in jobs:
        if grids:
            results = estimator(predictor, table, list(grids.values()))
            results = [replace(result, note=predictor.note) for result in results]
            found.update(zip(product(grids, names), results, strict=True))
    order = list(product(_keys(feature), names))
    if not predictor.several:
        by_feature = {key: found[key, name] for key, name in order}
        return Curves(by_feature) if _is_list(feature) else by_feature[feature]
    return Curves({key if _is_list(feature) else key[1]: found[key] for key in order}, True)
