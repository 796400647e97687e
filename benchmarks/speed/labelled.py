"""The whole labelled job, through each interface."""

import contextlib
import io
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import hidden_causes
from benchmarks.speed import peers, workloads
from benchmarks.speed.measure import Call, Row, timed

Rows = Iterator[Row]
#: The peer's fits all cost the same, so a few are timed, and scaled up to every feature.
_PEER_FITS = 3
_REAL_TABLES = {"AER/NMES1988": "visits", "AER/CPS1988": "wage", "ggplot2/diamonds": "price"}


def _explain_all(n_rows: int, n_features: int) -> Call:
    model, data, graph = workloads.study(n_rows, n_features, seed=1)
    call = Call("explain_all", model, data, graph, outcome="y")
    for effect in ("total", "direct"):  # Loads both kernels.
        call(features=data.columns[:3], effect=effect)
    return call


def _peer_seconds(data: pd.DataFrame) -> float:
    peers.doubleml_slopes(data[:200], list(data)[:1])  # Imports it.
    some = timed(lambda: peers.doubleml_slopes(data, list(data)[:_PEER_FITS]), fewest=3).seconds
    return some * (data.shape[1] - 1) / _PEER_FITS


def against_doubleml(n_rows: int, n_features: int) -> Rows:
    call = _explain_all(n_rows, n_features)
    work = f"`explain_all`, {n_rows:,} rows, {n_features} features"
    yield Row(work, timed(call, fewest=3).seconds, "DoubleML", _peer_seconds(call.arguments[1]), 10)


def real_tables() -> Rows:
    """Adjust each column for all the others. The peer takes a category as its code."""
    for name, outcome in _REAL_TABLES.items():
        model, data, graph = workloads.real_study(name, outcome)
        ours = Call("explain_all", model, data, graph, outcome="y").warm().seconds
        codes = data.apply(lambda own: own.cat.codes if own.dtype == "category" else own)
        work = f"`explain_all`, {name}, {len(data):,} rows, {data.shape[1] - 1} features"
        yield Row(work, ours, "DoubleML", _peer_seconds(codes.astype(float)))


def wide() -> Rows:
    for kind, parents in (("sparse", 2), ("dense", 100)):
        few, many = (
            Call(
                "explain", *workloads.study(2_000, n, parents, 1), f"x{n // 2}", outcome="y"
            ).warm()
            for n in (10, 100)
        )
        work = f"`explain`, 2,000 rows, 100 inputs, {kind} graph"
        yield Row(work, many.seconds, "10 inputs", few.seconds, at_most=15)


def many_levels() -> Rows:
    def call(count: int) -> Call:
        rng = np.random.default_rng(0)
        data = pd.DataFrame(
            {"c": rng.normal(size=20_000), "x": (rng.zipf(1.3, 20_000) % count).astype(str)}
        )
        data["y"] = data.c + rng.normal(size=len(data))
        return Call("explain", None, data, "c -> {x y}; x -> y", "x", outcome="y")

    many, few = (call(count).warm().seconds for count in (2_000, 100))
    yield Row(
        "`explain`, 20,000 rows, a feature with 2,000 levels", many, "100 levels", few, at_most=2
    )


def interfaces() -> Rows:
    from causalviz.cli import main

    call = _explain_all(5_000, 20)
    (model, data, graph), api = call.arguments, timed(call, fewest=2)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        data.to_csv("data.csv", index=False)
        graph.save("graph.dagitty")
        model.booster_.save_model("model.txt")
        report = timed(lambda: api.result.to_html(Path("report.html")), fewest=2).seconds
        yield Row(
            "`to_html`, 20 features, 5,000 rows", report, "the analysis", api.seconds, at_most=1
        )
        for words, arguments in {
            "`causalviz explain`, to JSON": "explain graph.dagitty data.csv --out out.json",
            '`causalviz check`, `feature = "*"`': (
                "check graph.dagitty --data data.csv --feature * --effect total --method "
                "adjusted_pd"
            ),
        }.items():
            with contextlib.redirect_stdout(io.StringIO()):
                seconds = timed(
                    partial(main, f"{arguments} --model model.txt --outcome y".split())
                ).seconds
            yield Row(f"{words}; the same", seconds, "`explain_all`", api.seconds, at_most=1.5)
    every, one = (timed(partial(call, n_jobs=n), time.perf_counter).seconds for n in (2, None))
    yield Row(
        "`explain_all` with `n_jobs=2`, starting its workers; the same", every, "one process", one
    )


def methods() -> Rows:
    arguments = *workloads.study(20_000, 10, seed=1), "x1"
    plain = Call("explain", *arguments, outcome="y", effect="total").warm()
    others = {
        "`decompose`": Call("decompose", *arguments, outcome="y"),
        "`by=`, two groups": Call("explain", *arguments, outcome="y", effect="total", by="x4"),
        "`sensitivity`": plain.result.sensitivity,
    }
    draws = [
        pd.DataFrame(hidden_causes.front_continuous(np.random.default_rng(k))) for k in range(10)
    ]
    others["`front_door`"] = Call(
        "explain", None, pd.concat(draws), hidden_causes.FRONT, "x", outcome="y"
    )
    for work, call in others.items():
        yield Row(
            f"{work}, 20,000 rows", timed(call).seconds, "one `explain`", plain.seconds, at_most=4
        )


def every_row() -> Rows:
    def call(count: int) -> Call:
        c, d, x, y = np.random.default_rng(0).normal(size=(4, count))
        data = pd.DataFrame({"c": c, "d": d, "x": 1 * (x + c / 2 > 0)})
        data["y"] = data.sum(axis=1) + y
        return Call("explain", None, data, "{c d} -> {x y}; x -> y", "x", outcome="y")

    calls = call(200_000), call(2_000_000)
    few, many = map(timed, calls)
    widths = [100 * np.ptp([(c := t.result.contrast(0, 1)).lower, c.upper]) for t in (many, few)]
    yield Row(
        "`explain` on every row, 2,000,000 rows",
        many.seconds,
        "200,000 rows",
        few.seconds,
        at_most=11,
    )
    yield Row(
        "the interval's width, as a share of the effect",
        widths[0],
        "200,000 rows",
        widths[1],
        2.5,
        unit="%",
    )
    large, small = (own.peak_bytes() / 1e6 for own in calls[::-1])
    yield Row("its extra memory", large, "200,000 rows", small, at_most=10, unit="MB")


CASES = {
    "job-long": partial(against_doubleml, 20_000, 20),
    "job-wide": partial(against_doubleml, 2_000, 60),
    "job-real": real_tables,
    "job-inputs": wide,
    "job-levels": many_levels,
    "job-interfaces": interfaces,
    "job-methods": methods,
    "job-rows": every_row,
}
