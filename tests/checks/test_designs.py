import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import causalviz as cv

IV = "z -> x -> y; x <-> y"


def failures(data, graph, **options):
    result = cv.explain(None, pd.DataFrame(data), graph, "x", outcome="y", **options)
    return [condition.name for condition in result.conditions if condition.failed]


@pytest.mark.parametrize(("by", "expected"), [("x", ["missing-data"]), ("z", [])])
def test_with_an_instrument_no_outcome_may_be_missing_by_the_feature(by, expected):
    u, a, b, e = (rng := np.random.default_rng(0)).normal(size=(4, 3000))
    data = {"z": 1 * (a > 0), "x": (a > 0) + u + b / 2}
    data["y"] = np.where(rng.random(3000) < expit(2 * data[by] - 2), np.nan, 2 * u + e)
    assert failures(data, IV, method="instrument") == expected


@pytest.mark.parametrize(("push", "expected"), [(-0.2, ["monotonicity"]), (0, []), (0.2, [])])
def test_an_instrument_may_not_push_some_rows_the_other_way(push, expected):
    rng = np.random.default_rng(0)
    town, z, u = rng.random(5000) < 0.7, rng.integers(2, size=5000), rng.random(5000)
    x = 1 * (u < 0.3 + np.where(town, 0.5, push) * z)
    data = {"town": town, "z": z, "x": x, "y": x + u + rng.normal(size=5000)}
    assert failures(data, f"{IV}; town -> {{x y}}", method="instrument") == expected


def test_the_front_door_follows_a_shape_that_the_hidden_cause_changes():
    estimates = []
    for u, a, b, e in np.random.default_rng(0).normal(size=(5, 4, 6000)):
        m = (x := 1 * (u + a > 0)) + b
        data = pd.DataFrame({"x": x, "m": m, "y": m + u * m**2 + e / 2})
        result = cv.explain(None, data, "x -> m -> y; x <-> y", "x", outcome="y")
        estimates.append(result.contrast(0, 1).estimate)
    assert np.mean(estimates) == pytest.approx(1, abs=0.13)  # Three standard errors.


def test_confounding_by_the_weekday_is_found_and_its_remedy_works():
    rng = np.random.default_rng(0)
    dates = pd.Timestamp("2013-01-01") + pd.to_timedelta(rng.integers(365, size=8000), "D")
    x = 1 * (rng.random(8000) < 0.3 + 0.4 * (weekend := dates.day_of_week >= 5))
    data = {
        "month": dates.month,
        "day": dates.day,
        "x": x,
        "y": 2 * weekend + rng.normal(size=8000),
    }
    assert "joint-confounding" in failures(data, "{month day} -> {x y}; x -> y")
    joined = pd.DataFrame({"date": dates.strftime("%d %b"), "x": x, "y": data["y"]})
    change = cv.explain(None, joined, "date -> {x y}; x -> y", "x", outcome="y").contrast(0, 1)
    assert change.causal
    assert change.lower < 0 < change.upper
