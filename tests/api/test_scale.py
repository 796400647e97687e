"""Large tables, many levels and several processes, against the truth and the plain result."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client

import causalviz as cv
from causalviz.pipeline import job

GRAPH = "c -> {x y}; x -> y"


@pytest.fixture
def small_sample(monkeypatch):
    monkeypatch.setattr(job, "SAMPLE_ROWS", 2000)


def world(rows, binary=False, seed=0):
    c, a, e = np.random.default_rng(seed).normal(size=(3, rows))
    x = 1 * (c / 2 + a > 0) if binary else c / 2 + a
    return pd.DataFrame({"c": c, "x": x, "y": x + np.sin(2 * c) + e}).sort_values("c")


def change(data, **options):
    return cv.explain(None, data, GRAPH, "x", outcome="y", **options).contrast(0, 1)


@pytest.mark.usefixtures("small_sample")
@pytest.mark.parametrize("binary", [True, False])
def test_the_interval_keeps_shrinking_past_the_sample(binary):
    few, many = (change(world(rows, binary)) for rows in (2000, 20_000))
    assert many.causal
    assert many.estimate == pytest.approx(1, abs=0.05)
    assert (few.upper - few.lower) / (many.upper - many.lower) == pytest.approx(10**0.5, rel=0.3)


@pytest.mark.usefixtures("small_sample")
def test_clusters_are_summed_across_the_parts():
    rng, school = np.random.default_rng(0), np.arange(20_000) % 100
    data = world(20_000).assign(school=school, x=rng.integers(2, size=100)[school])
    data["y"] = rng.normal(size=100)[school] + rng.normal(size=20_000)
    means = data.groupby("school")[["x", "y"]].mean().groupby("x").y
    found = change(data, cluster="school")
    assert (found.upper - found.lower) / 4 == pytest.approx(np.hypot(*means.sem()), rel=0.2)
    assert not change(data).causal


@pytest.mark.usefixtures("small_sample")
def test_two_workers_give_the_answer_in_memory():
    data = world(14_000).reset_index(drop=True)
    with Client(n_workers=2, processes=False, dashboard_address=None):
        spread = change(dd.from_pandas(data, npartitions=4))
    own = change(data)
    assert (spread.estimate, spread.upper) == pytest.approx((own.estimate, own.upper))


def test_levels_that_cannot_be_supported_are_left_out():
    rng = np.random.default_rng(0)
    level = np.where(
        rng.random(6000) < 0.5, rng.integers(3, size=6000), rng.integers(3, 1900, 6000)
    )
    data = world(6000).assign(x=level.astype(str), y=lambda rows: rows.y + (level == 1))
    result = cv.explain(None, data, GRAPH, "x", outcome="y")
    assert list(result.grid.values) == ["0", "1", "2"]
    assert "rarer levels of x" in str(result)
    assert result.contrast("0", "1").lower < 1 < result.contrast("0", "1").upper


def test_the_result_is_the_same_for_any_number_of_processes():
    data = world(800).assign(z=lambda rows: np.cos(np.arange(800) ** 2), k=1)
    graph = f"{GRAPH}; z -> y; k"
    one, two = (
        cv.explain_all(lambda t: t.x + t.c, data, graph, outcome="y", n_jobs=n) for n in (None, 2)
    )
    pd.testing.assert_frame_equal(one.to_frame(), two.to_frame(), rtol=1e-8)
    assert one.skipped == two.skipped != {}
