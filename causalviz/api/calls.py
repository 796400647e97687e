"""The public calls that draw labelled curves."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import joblib

from causalviz.data.progress import progress_bar, with_progress
from causalviz.data.table import as_name, as_names
from causalviz.errors import CausalvizError, NoCurve
from causalviz.graph import Graph
from causalviz.models.batches import count_workers
from causalviz.models.caller import Scale
from causalviz.pipeline.job import Job
from causalviz.pipeline.labelling import explain_feature
from causalviz.pipeline.options import Options
from causalviz.results.collections import Explanations

MOST_GROUPS = 30


@with_progress
def explain(
    model: Any,
    data: Any,
    graph: Graph | str,
    feature: str,
    *,
    inputs: Iterable[str] | None = None,
    derived: Mapping[str, Any] | None = None,
    outcome: str | None = None,
    effect: str = "auto",
    method: str = "auto",
    instrument: str | None = None,
    population: str = "auto",
    cluster: Any = None,
    grid: Any = None,
    reference: Any = None,
    response: Any = None,
    scale: Scale = "probability",
    weights: Any = None,
    counts: Any = None,
    by: str | None = None,
    regressor: Any = None,
    from_data: bool | None = None,
    n_jobs: int | None = None,
    seed: int = 0,
) -> Any:
    """Draw the effect of a feature, and label it causal only if its assumptions hold.

    The graph picks the method, and the data pick the population. With an outcome the curve is
    estimated from the data, and the model's own is compared with it.

    Parameters
    ----------
    model : object or None
        Anything with ``predict_proba`` or ``predict``, or a function of a DataFrame. With an
        outcome it may be None.
    data : table
        A pandas, polars or Dask DataFrame, a pyarrow Table, or an array with `inputs`. Nodes of
        the graph that it lacks count as unmeasured.
    graph : Graph or str
    feature : str
        Any measured node. Its effect on a model that omits it runs through the inputs it causes.
    inputs : list of str, optional
        The model's columns, if it does not remember them. By default, all but the outcome.
    derived : dict, optional
        For an input that is computed from others, its function of a DataFrame. A node marked
        derived needs none if it has one parent.
    outcome : str, optional
        The column on which the effect is wanted. By default it is the model's prediction.
    effect : {"auto", "total", "direct"}
    method : {"auto", "pd", "ale", "adjusted_pd", "adjusted_ale", "front_door", "instrument"}
        A forced method is checked like any other. An instrument is used only if it is asked for.
    instrument : str, optional
        Which instrument to use, where the graph has several.
    population : {"auto", "all", "local", "compliers"}
        "all" sets every row to each value. "local" adds up small steps, each on the rows that
        could take it. "auto" gives the first if the data support it.
    cluster : str, array or int, optional
        Where rows are not independent: a column's name, a label for each row, or the length of
        blocks of consecutive rows in a time series.
    grid : int or list, optional
        A count (points for PD, bins for ALE), or the values at which to report the curve.
        The label is always judged on the default grid.
    reference : object, optional
        The level from which a discrete feature steps. By default, the first.
    response : object, optional
        The class or output; a list of them; or "all". By default, the second of two classes.
    scale : {"probability", "log-odds"}
    weights : str or array, optional
        A column's name, or a number for each row. Weights add no evidence: only their ratios count.
    counts : str or array, optional
        The same, for a table of counts: each row stands for this many independent cases.
    by : str, optional
        A node of the graph. Each of its levels gets its own curve, checks and label.
    regressor : scikit-learn regressor, optional
        Replaces the default nuisance model of the outcome or the prediction.
    from_data : bool, optional
        With an outcome, False reports the model's curve, which is causal only if it agrees.
    n_jobs : int, optional
        Spread batches of predictions over this many joblib workers.
    seed : int
        The same seed gives the same result.

    Returns
    -------
    Explanation
        Or `Explanations`, by group or by class, with `by` or several responses.

    Examples
    --------
    >>> import numpy as np, pandas as pd, causalviz as cv
    >>> age, noise = np.random.default_rng(0).normal(size=(2, 1000))
    >>> data = pd.DataFrame({"age": age, "treated": age + 2 * noise > 0})
    >>> cv.explain(lambda d: d.age + d.treated, data, cv.Graph("age -> treated"), "treated").label
    "Causal: total effect of treated on the model's prediction"
    """
    options = Options(
        inputs=inputs,
        derived=derived,
        outcome=outcome,
        effect=effect,
        method=method,
        instrument=instrument,
        population=population,
        cluster=cluster,
        grid=grid,
        reference=reference,
        response=response,
        scale=scale,
        weights=weights,
        counts=counts,
        by=by,
        regressor=regressor,
        from_data=from_data,
        n_jobs=n_jobs,
        seed=seed,
    )
    job = _job(model, data, graph, options, feature := as_name(feature))
    if (classes := job.responses) is not None:
        _refuse_groups(options, "several classes")
        each = {
            c: Job.of(model, data, graph, replace(options, response=c), feature) for c in classes
        }
        return Explanations({c: explain_feature(each[c], feature) for c in classes}, "class")
    if by is None:
        return explain_feature(job, feature)
    if not 0 < len(groups := job.table.levels(by).tolist()) <= MOST_GROUPS:
        raise CausalvizError(
            f"by= needs 1 to {MOST_GROUPS} levels, and {by!r} has {len(groups):,}. Bin it first."
        )
    return Explanations({g: explain_feature(job.within(g), feature) for g in groups}, "group")


@with_progress
def explain_all(
    model: Any,
    data: Any,
    graph: Graph | str,
    *,
    features: Iterable[str] | None = None,
    **options: Any,
) -> Explanations:
    """Explain every input of a model, sharing the sample and the tests of the graph between them.

    Parameters
    ----------
    model, data, graph
        As for `explain`.
    features : list of str, optional
        By default, all the variables that the model takes; with no model, every measured cause of
        the outcome. One that has no curve, such as a constant, is listed in ``.skipped``.
    **options
        As for `explain`, but for `by` and several responses. `grid` and `reference` may be
        dicts by feature. `n_jobs` spreads the features over that many processes.

    Examples
    --------
    >>> import numpy as np, pandas as pd, causalviz as cv
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 1000))
    >>> data = pd.DataFrame({"x": x, "m": x + 2 * noise})
    >>> results = cv.explain_all(lambda d: d.x * d.m, data, cv.Graph("x -> m"))
    >>> {name: (result.method, result.causal) for name, result in results.items()}
    {'x': ('ale', True), 'm': ('pd', True)}
    """
    job = single_job(model, data, graph, Options.of(options), "explain_all")
    if features is None:
        features = job.predictor.variables if job.predictor else job.inputs or job.causes
    if not (names := tuple(map(as_name, as_names(features)))):
        raise CausalvizError("features= is empty, so there is nothing to explain.")
    found, workers = {}, min(count_workers(job.options.n_jobs), len(names))
    with progress_bar(len(names), "features") as bar:
        if workers == 1:
            found = _explain_each(
                model, data, graph, job.options, len(names), names, job, bar.update
            )
        else:  # Each worker prepares the job once, so that its features share their fits.
            each = partial(
                joblib.delayed(_explain_each),
                model,
                data,
                graph,
                replace(job.options, n_jobs=1),
                len(names),
            )
            shares = (each(names[start::workers]) for start in range(workers))
            for part in joblib.Parallel(workers, return_as="generator")(shares):
                found |= part
                bar.update(len(part))
    skipped = {name: found[name] for name in names if isinstance(found[name], str)}
    results = {name: found[name] for name in names if name not in skipped}
    if not results:
        raise CausalvizError(" ".join(skipped.values()))
    return Explanations(results, "feature", skipped)


def _explain_each(
    model: Any,
    data: Any,
    graph: Graph | str,
    options: Options,
    total: int,
    names: Sequence[str],
    job: Job | None = None,
    advance: Callable[[], object] = lambda: None,
) -> dict[str, Any]:
    """Explain some of a `total` of features, or say why one has no curve."""
    job, found = job or Job.of(model, data, graph, options), dict[str, Any]()
    job.expect(total)
    for name in names:
        own = Job.of(model, data, graph, options, name) if name in job.variables.behind else job
        try:
            found[name] = explain_feature(own, name)
        except NoCurve as reason:
            found[name] = str(reason)
        advance()
    return found


@with_progress
def compare(
    models: Mapping[Any, Any], data: Any, graph: Graph | str, feature: str, **options: Any
) -> Explanations:
    """Explain one feature in several models, to draw them on one figure.

    Parameters
    ----------
    models : dict
        Models by name. Each is judged by its own inputs, and gets its own label. With an
        outcome each one's own curve is reported, against the one from the data.
    data, graph, feature, **options
        As for `explain`, but for `by` and several responses.

    Examples
    --------
    >>> import numpy as np, pandas as pd, causalviz as cv
    >>> data = pd.DataFrame({"x": np.random.default_rng(0).normal(size=500)})
    >>> models = {"line": lambda d: d.x, "cubic": lambda d: d.x**3}
    >>> list(cv.compare(models, data, cv.Graph("x"), "x"))
    ['line', 'cubic']
    """
    if not isinstance(models, Mapping) or not models:
        raise CausalvizError('compare takes a dict of models by name, such as {"forest": model}.')
    shared = Options.of(options)
    if shared.outcome is not None and shared.from_data is None:
        shared = replace(shared, from_data=False)
    feature = as_name(feature)
    jobs = {n: single_job(m, data, graph, shared, "compare", feature) for n, m in models.items()}
    return Explanations({name: explain_feature(jobs[name], feature) for name in jobs}, "model")


def single_job(
    model: Any, data: Any, graph: Graph | str, options: Options, call: str, feature: object = None
) -> Job:
    """Prepare a call whose results already vary in one way."""
    _refuse_groups(options, call)
    job = _job(model, data, graph, options, feature)
    if job.responses is not None:
        raise CausalvizError(f"{call} takes one class or output at a time: name it as response=.")
    return job


def _job(model: Any, data: Any, graph: Graph | str, options: Options, feature: object) -> Job:
    if model is None and options.outcome is None:
        raise CausalvizError("With no model there is no prediction to explain: name an outcome=.")
    if model is None and options.from_data is False:
        raise CausalvizError("from_data=False reports the model's curve, but the model is None.")
    return Job.of(model, data, graph, options, feature)


def _refuse_groups(options: Options, call: str) -> None:
    if options.by is not None:
        raise CausalvizError(f"by= does not go with {call}: use explain on one feature and class.")
