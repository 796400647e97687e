"""Covariances from influence values, against closed forms, a peer and repeated samples."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import causalviz as cv
from causalviz.estimators.estimate import Estimate


def test_the_covariance_of_pd_is_the_sandwich_whatever_the_offset():
    rng = np.random.default_rng(0)
    data, weights = pd.DataFrame(rng.normal(size=(400, 2)), columns=["x", "z"]), rng.random(400)
    curve = cv.explain(lambda d: d.x * d.z + 1e8, data, "x; z", "x", grid=4, weights=weights).curve
    own = np.outer(curve.grid.points, data.z)
    scores = (own - np.average(own, axis=1, weights=weights)[:, None]) * weights
    expected = scores @ scores.T / (weights.sum() ** 2 - weights @ weights)
    assert_allclose(curve.band.covariance, expected, rtol=0.005)


@pytest.mark.parametrize(("feature", "reference"), [("x", None), ("level", 1), ("name", "1")])
def test_the_covariance_of_ale_matches_repeated_samples(feature, reference):
    rng, bands = np.random.default_rng(0), []

    def model(rows):
        return (rows["x"] + rows["level"] + (rows["name"] == "2")) * (2 + rows["z"])

    for _ in range(40):
        data = pd.DataFrame({"x": rng.random(300), "z": rng.normal(size=300)})
        data = data.assign(level=rng.integers(3, size=300), name=rng.choice(list("012"), 300))
        grid = [0.1, 0.5, 0.9] if feature == "x" else None
        options = {"method": "ale", "grid": grid, "reference": reference}
        graph, weights = "x <-> z; level <-> z; name <-> z", rng.exponential(size=300)
        bands.append(cv.explain(model, data, graph, feature, weights=weights, **options).curve.band)
    seen = np.cov(np.transpose([band.centre for band in bands]))
    assert_allclose(np.mean([b.covariance for b in bands], axis=0), seen, atol=0.5 * seen.max())


def test_clustered_errors_match_statsmodels():
    rng = np.random.default_rng(0)
    site = rng.integers(80, size=3000)
    data = pd.DataFrame({"site": site, "x": site % 2})
    data["y"] = rng.normal(size=80)[site] + rng.normal(size=3000)
    ours = cv.explain(None, data, "x -> y", "x", outcome="y", cluster="site").contrast(0, 1)
    peer = smf.ols("y ~ x", data).fit(cov_type="cluster", cov_kwds={"groups": site}, use_t=True)
    assert ours.estimate == pytest.approx(peer.params.x, abs=0.01)
    assert ours.upper - ours.lower == pytest.approx(np.ptp(peer.conf_int().loc["x"]), rel=0.07)


def test_a_difference_of_estimates_has_the_error_of_the_differences():
    shared, own = np.random.default_rng(0).normal(size=(2, 500, 1))
    a, b = (Estimate.mean(terms, np.ones(500)) for terms in (100 * shared + own, 100 * shared))
    assert (a - b).band(None).covariance == pytest.approx(own.var(ddof=1) / 500, rel=0.005)


def test_the_interval_spans_the_other_fit():
    estimate = Estimate.mean(np.random.default_rng(0).normal(size=(500, 1)), np.ones(500))
    band = Estimate(estimate.point, estimate.factors, np.array([3.0])).band(None)
    assert band.upper > estimate.band(None).upper + 3
