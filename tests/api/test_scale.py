"""Large tables, many levels and several processes, against the truth and the plain result."""

import gc

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from sklearn.ensemble import HistGradientBoostingRegressor

import causalviz as cv
from causalviz.nuisance.feature import FeatureModel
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


@pytest.mark.usefixtures("small_sample")
@pytest.mark.parametrize("binary", [True, False])
def test_an_instrument_uses_every_row(binary):
    z, hidden, a, e = np.random.default_rng(0).normal(size=(4, 20_000))
    z = 1.0 * (z > 0) if binary else z
    data = pd.DataFrame({"z": z, "x": z + hidden + a}).assign(y=lambda t: t.x + 2 * hidden + e)
    graph = "z -> x -> y; x <-> y"
    found = cv.explain(None, data, graph, "x", outcome="y", method="instrument").contrast(0, 1)
    # Two-stage least squares, and its standard error.
    moved = np.cov(z, data.x)[0, 1]
    slope = np.cov(z, data.y)[0, 1] / moved
    error = np.std(data.y - slope * data.x) * z.std() / moved / len(z) ** 0.5
    assert found.causal
    assert found.estimate == pytest.approx(slope, abs=error / 2)
    assert (found.upper - found.lower) / 3.92 == pytest.approx(error, rel=0.1)


def test_a_features_fits_are_freed_before_the_next_without_a_collection():
    data = world(3000).assign(z=lambda rows: np.cos(np.arange(3000) ** 2))
    gc.collect()
    gc.disable()
    try:
        cv.explain_all(lambda t: t.x + t.c, data, f"{GRAPH}; z -> y", outcome="y")
        assert not [own for own in gc.get_objects() if type(own) is FeatureModel]
    finally:
        gc.enable()


def test_features_that_share_a_trees_answers_get_their_own_curves():
    data = world(6000).assign(z=lambda rows: np.cos(np.arange(6000) ** 2))
    model = HistGradientBoostingRegressor(max_iter=30).fit(data[["c", "x", "z"]], data.y)
    graph = f"{GRAPH}; z -> y"
    for name, result in cv.explain_all(model, data, graph, outcome="y").items():
        alone = cv.explain(
            lambda t: model.predict(t[["c", "x", "z"]]), data, graph, name, outcome="y"
        )
        assert result.model_curve.curve.estimate == pytest.approx(
            alone.model_curve.curve.estimate, abs=1e-7
        )


@pytest.mark.usefixtures("small_sample")
@pytest.mark.parametrize("strength", [0.0, 0.1])
def test_an_instruments_strength_is_judged_on_every_row(strength):
    """One that only the sample shows is refused, and one too weak for the sample is not."""
    z, hidden, a, e = np.random.default_rng(0).normal(size=(4, 40_000))
    sampled = np.isin(
        np.arange(40_000), np.random.default_rng(0).choice(40_000, 2000, replace=False)
    )
    x = z * np.where(sampled, 0.15 - 1.5 * strength, strength - 0.008) + hidden + a
    data = pd.DataFrame({"z": z, "x": x, "y": x + hidden + e})
    graph, options = "z -> x -> y; x <-> y", {"outcome": "y", "method": "instrument"}
    assert cv.explain(None, data[sampled], graph, "x", **options).causal == (not strength)
    result = cv.explain(None, data, graph, "x", **options)
    assert result.causal == bool(strength) == np.isfinite(result.contrast(0, 1).lower)
