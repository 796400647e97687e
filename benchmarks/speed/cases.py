"""The comparisons, by name."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from unittest import mock

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge

from benchmarks.speed import labelled, peers, workloads
from benchmarks.speed.measure import Call, Row, difference, timed
from benchmarks.speed.workloads import Workload

Rows = Iterator[Row]
PD, ALE = "partial_dependence", "accumulated_local_effects"
BRUTE = "scikit-learn brute"
BOOSTED = "LightGBM, 200 trees, 20,000 rows"
EXTREME = "XGBoost, 200 trees, 20,000 rows"
# XGBoost and woodelf are exact only to about the precision of float32.
FLOAT32 = 1e-4
# effector's bin edges lie between the rows, and ours on them, so a tree's step may change bins.
OTHER_EDGES = 0.05


def estimates(curves: Any) -> np.ndarray:
    return np.array([curve.estimate for curve in curves.values()])


def pd_of_all(work: str, build: Callable[[], Workload]) -> Rows:
    model, data = build()
    call = Call(PD, model, data, list(data))
    ours, theirs = call.warm(), timed(lambda: peers.woodelf_pd(model, data))
    curves, grids = theirs.result
    # woodelf's percentiles differ a little from ours, so the check is on its grids.
    names, mean = list(data)[:10], model.predict(data).mean()
    again = [Call(PD, model, data, name, grid=grids[name])().estimate for name in names]
    gap = difference(again, [curves[name] + mean for name in names])
    work = f"PD of {data.shape[1]} features; {work}"
    yield Row(work, ours.seconds, "woodelf", theirs.seconds, 5, None, gap, FLOAT32, call)


def ale_of_all(work: str, build: Callable[[], Workload], target: float = 5) -> Rows:
    model, data = build()
    call, work = Call(ALE, model, data, list(data)), f"ALE of 10 features; {work}"
    ours = call.warm()
    curves, grids = estimates(ours.result), [curve.grid.points for curve in ours.result.values()]
    theirs = timed(lambda: peers.pyale_ale(model, data))
    gap = difference(curves, theirs.result)
    yield Row(work, ours.seconds, "PyALE", theirs.seconds, target, None, gap, FLOAT32, call)
    theirs = timed(lambda: peers.effector_ale(model, data, grids))
    gap = difference(curves - curves[:, :1], theirs.result)
    yield Row("the same", ours.seconds, "effector", theirs.seconds, target, None, gap, OTHER_EDGES)


def against_brute(
    work: str, build: Callable[[], Workload], target: float | None = None, **options: Any
) -> Rows:
    """Time one curve or surface, for one class or for all."""
    model, data = build()
    call = Call(PD, model, data, **{"feature": "x0"} | options)
    ours, kind = call.warm(), "individual" if "individual" in options else "average"
    curves = list(ours.result.values()) if "response" in options else [ours.result]
    theirs = timed(lambda: peers.sklearn_pd(model, data, curves[0], kind))
    answers = [curve.estimate if kind == "average" else curve.individual for curve in curves]
    gap = difference(np.squeeze(answers), theirs.result)
    yield Row(work, ours.seconds, BRUTE, theirs.seconds, target, difference=gap, call=call)


def on_top_of_predict(work: str, call: Call) -> Row:
    model = call.arguments[0]

    def run() -> tuple[float, float]:
        model.seconds_, start = 0.0, time.process_time()
        call()
        return time.process_time() - start, model.seconds_

    whole, inside = min(run() for _ in range(2))
    return Row(work, whole, "its own `predict`", inside, at_most=1.15, call=call)


def other_pd() -> Rows:
    model, data = workloads.network()
    call = Call(PD, model, data, "x0")
    yield (row := on_top_of_predict("PD of one feature; neural network, 100,000 rows", call))
    curve = call()
    theirs = timed(lambda: peers.sklearn_pd(model, data, curve))
    gap = difference(curve.estimate, theirs.result)
    yield Row("the same", row.ours, BRUTE, theirs.seconds, 1, difference=gap)
    theirs = timed(lambda: peers.effector_pd(model, data, 0, curve.grid.points))
    gap = difference(curve.estimate, theirs.result)
    yield Row("the same", row.ours, "effector", theirs.seconds, 1, difference=gap)


def other_ale() -> Rows:
    model, data = workloads.network()
    work = "neural network, 100,000 rows"
    yield from ale_of_all(work, workloads.network, target=1)
    yield on_top_of_predict("the same", Call(ALE, model, data, list(data)))


def explain() -> Rows:
    model, data = workloads.boosted()
    features = " ".join(data)
    graph = f"common [latent]; common -> {{{features}}}; {{{features}}} -> y"
    table = data.assign(y=workloads.simulate(len(data))[1])
    call = Call("explain", model, table, graph, "x0", outcome="y")
    curve = Call(PD, model, data, "x0")()
    ours, theirs = call.warm(), timed(lambda: peers.sklearn_pd(model, data, curve))
    gap = difference(ours.result.model_curve.to_frame()["estimate"], theirs.result)
    work = f"`explain` with an outcome and every check; {BOOSTED}"
    against = "scikit-learn's bare curve"
    yield Row(work, ours.seconds, against, theirs.seconds, 2, difference=gap, call=call)


def analyze() -> Rows:
    def seconds(n: int) -> float:
        graph, inputs = workloads.layered_graph(n), [f"v{k}" for k in range(0, n - 1, 2)]
        call = Call("analyze", graph, f"v{n // 2}", inputs=inputs, outcome=f"v{n - 1}")
        return call.warm().seconds

    yield Row("`analyze`, 20,000 nodes", seconds(20_000), "2,000 nodes", seconds(2_000), at_most=15)


def million_rows() -> Iterator[tuple[str, Callable[[int], Call]]]:
    data, y = workloads.simulate(1_000_000)
    trees, linear = workloads.boosted()[0], Ridge().fit(data, y)
    yield "PD of 10 features; LightGBM", lambda n: Call(PD, trees, data[:n], list(data))
    yield "PD of one feature; linear model", lambda n: Call(PD, linear, data[:n], "x0")


def memory() -> Rows:
    for work, on in million_rows():
        on(50_000)()
        call = on(1_000_000)
        extra, size = call.peak_bytes() / 1e6, call.arguments[1].memory_usage().sum() / 1e6
        yield Row(
            f"Extra memory, {work}, 1,000,000 rows", extra, "the data", size, None, 2, unit="MB"
        )


def scaling() -> Rows:
    for work, on in million_rows():
        few, many = on(100_000).warm().seconds, timed(on(1_000_000)).seconds
        yield Row(f"{work}, 1,000,000 rows", many, "100,000 rows", few, at_most=11)


def cores() -> Rows:
    """Compare by the clock on the wall, since the point is to spend CPU time side by side."""
    on_the_wall = partial(timed, clock=time.perf_counter)
    model, data = workloads.boosted()[0], workloads.simulate(200_000)[0]
    call = Call(ALE, model, data, list(data))
    call()
    one = on_the_wall(call)
    with mock.patch.dict(os.environ, OMP_NUM_THREADS=str(os.cpu_count())):
        every = on_the_wall(call)
    gap = difference(estimates(every.result), estimates(one.result))
    work = f"ALE of 10 features on {os.cpu_count()} cores; LightGBM, 200,000 rows"
    yield Row(work, every.seconds, "one thread", one.seconds, difference=gap)

    call = Call(PD, *workloads.network(), "x0")
    call(n_jobs=-1)
    every, one = on_the_wall(partial(call, n_jobs=-1)), on_the_wall(call)
    gap = difference(every.result.estimate, one.result.estimate)
    work = "PD with `n_jobs=-1`; neural network, 100,000 rows"
    yield Row(work, every.seconds, "one process", one.seconds, difference=gap)


def dask() -> Rows:
    import dask.dataframe
    from distributed import Client

    model, data = workloads.network()
    grid = np.linspace(-2, 2, peers.POINTS)
    one = timed(Call(PD, model, data, "x0", grid=grid), time.perf_counter)
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ):
        call = Call(PD, model, dask.dataframe.from_pandas(data, 8).persist(), "x0", grid=grid)
        call()
        spread = timed(call, time.perf_counter)
    gap = difference(spread.result.estimate, one.result.estimate)
    work = "PD on a local Dask cluster of 2 workers; neural network, 100,000 rows"
    yield Row(work, spread.seconds, "in memory", one.seconds, difference=gap)


def first_ever() -> Rows:
    model, data = workloads.boosted()
    call = Call(PD, model, data, list(data))
    with tempfile.TemporaryDirectory() as empty:
        compiling, cached = (call.first(NUMBA_CACHE_DIR=empty) for _ in range(2))
    work = f"A first call with the kernel cached; PD of 10 features; {BOOSTED}"
    yield Row(work, cached, "the call that compiles it", compiling)


CASES: dict[str, Callable[[], Rows]] = {
    "pd-lightgbm": partial(pd_of_all, BOOSTED, workloads.boosted),
    "pd-xgboost": partial(pd_of_all, EXTREME, workloads.extreme_boosted),
    "pd-forest": partial(pd_of_all, "forest, 100 deep trees, 5,000 rows", workloads.forest),
    "pd-wide": partial(
        pd_of_all, "LightGBM, 200 trees, 5,000 rows", partial(workloads.boosted, 5_000, 200)
    ),
    "ale-lightgbm": partial(ale_of_all, BOOSTED, workloads.boosted),
    "ale-xgboost": partial(ale_of_all, EXTREME, workloads.extreme_boosted),
    "ice": partial(
        against_brute,
        "ICE of one feature; LightGBM classifier, 200 trees, 20,000 rows",
        partial(workloads.classifier, 20_000, 2, 200),
        15,
        individual=True,
    ),
    "pipeline-trees": partial(
        against_brute,
        "PD of one feature; pipeline ending in HistGradientBoosting, 500 rows",
        partial(workloads.pipeline, HistGradientBoostingRegressor()),
        5,
    ),
    "pipeline-linear": partial(
        against_brute,
        "PD of one feature; pipeline ending in ridge regression, 500 rows",
        partial(workloads.pipeline, Ridge()),
        5,
    ),
    "classes": partial(
        against_brute,
        "PD of one feature for 10 classes; LightGBM, 500 trees, 4,000 rows",
        partial(workloads.classifier, 4_000, 10, 50),
        response="all",
    ),
    "levels": partial(
        against_brute,
        "PD of a category with 100 levels; LightGBM, 200 trees, 4,000 rows",
        workloads.many_levels,
    ),
    "surface": partial(
        against_brute,
        "PD surface, 20 by 20; LightGBM, 200 trees, 1,500 rows",
        partial(workloads.boosted, 1_500),
        feature=("x0", "x1"),
        grid=20,
    ),
    "other-pd": other_pd,
    "other-ale": other_ale,
    "explain": explain,
    **labelled.CASES,
    "analyze": analyze,
    "memory": memory,
    "scaling": scaling,
    "cores": cores,
    "dask": dask,
    "compile": first_ever,
}
