"""Worlds in which the curve is wrong though the graph's rules pass, so a check has to object."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import causalviz as cv
from benchmarks.label_cases import coin, total


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def failures(result):
    return [condition.name for condition in result.conditions if condition.failed]


@pytest.mark.parametrize("name", ["x", "y"])
@pytest.mark.parametrize("effect", ["total", "direct"])
def test_a_kind_of_row_that_is_never_recorded(rng, name, effect):
    z, (x, a, b) = coin(rng, 0.4, 2000), rng.normal(size=(3, 2000))
    data = pd.DataFrame({"z": z, "x": x, "m": x + a, "y": x * (1 - 3 * z) + b})
    data.loc[z == 1, name] = np.nan
    result = cv.explain(
        lambda d: d.x, data, "{z x m} -> y; x -> m", "x", outcome="y", effect=effect
    )
    assert "given z, some rows never have" in result.label


def test_a_small_group_that_breaks_the_graph(rng):
    site, (z, a, b) = coin(rng, 0.05, 6000), rng.normal(size=(3, 6000))
    data = pd.DataFrame({"site": site, "z": z, "x": a + z * site, "y": z + b})
    results = cv.explain(total, data, "{site z x} -> y", "x", inputs=["x"], outcome="y", by="site")
    assert "graph-fit" in failures(results[1])


def test_groups_that_go_missing_by_the_outcome(rng):
    x = coin(rng, 0.5, 3000)
    data = pd.DataFrame({"x": x, "g": coin(rng, 0.5, 3000), "y": 2 * x + rng.normal(size=3000)})
    data["g"] = data.g.mask(data.y > 1.5)
    results = cv.explain(total, data, "{x g} -> y", "x", outcome="y", by="g")
    assert [failures(result) for result in results.values()] == [["missing-data"]] * 2


@pytest.mark.parametrize("graph", ["g -> {x m}", "g -> {x m}; x -> m"])
@pytest.mark.parametrize("value", [0.5, np.nan])
def test_a_group_in_which_the_feature_is_constant_spoils_no_other(rng, graph, value):
    data = pd.DataFrame({"g": "big", "x": rng.normal(size=1000), "m": rng.normal(size=1000)})
    data.loc[:2, ["g", "x"]] = "tiny", value
    results = cv.explain(lambda d: d.x + d.m, data, graph, "x", by="g")
    assert list(results.summary().causal) == list(results.importance().causal) == [True, False]
    assert results.plot().has_data()


def test_a_small_error_in_the_total_effect_that_flips_the_indirect_one(rng):
    x = coin(rng, 0.5, 6000)
    data = pd.DataFrame({"x": x, "m": x + rng.normal(size=6000)})
    data["y"] = 5 * x - 0.3 * data.m + rng.normal(size=6000)
    question = (lambda d: 5 * d.x + 0.3 * d.m - 0.3, data, "x -> {m y}; m -> y", "x")
    parts = cv.decompose(*question, outcome="y", from_data=False)
    assert [failures(part) for part in parts.values()] == [[], [], ["model-fit"]]
    mended = cv.decompose(*question, outcome="y").indirect.contrast(0, 1)
    assert mended.causal
    assert mended.estimate == pytest.approx(-0.3, abs=0.06)


def test_one_wrong_contrast_in_a_curve_that_fits(rng):
    x = pd.Series(rng.choice(list("abc"), 6000))
    data = pd.DataFrame({"x": x, "y": x.map({"a": 0, "b": 1, "c": 12}) + rng.normal(size=6000)})
    heights = {"a": 0.5, "b": 0.2, "c": 12}
    result = cv.explain(lambda d: d.x.map(heights), data, "x -> y", "x", outcome="y").model_curve
    assert result.contrast("a", "c").causal
    assert not result.contrast("a", "b").causal


def test_a_flat_model_of_a_rare_outcome(rng):
    x = coin(rng, 0.5, 100_000)
    data = pd.DataFrame({"x": x, "y": coin(rng, 0.01 + 0.004 * x, 100_000)})
    result = cv.explain(lambda d: 0.012 + 0 * d.x, data, "x -> y", "x", outcome="y").model_curve
    assert failures(result) == ["model-fit"]


def test_no_events_at_one_level_is_not_certainty(rng):
    x = np.arange(1000) < 100
    data = pd.DataFrame({"x": x, "y": coin(rng, 0.015 * ~x)})
    contrast = cv.explain(total, data, "x -> y", "x", outcome="y").contrast(0, 1)
    assert contrast.lower < 0 < contrast.upper


def test_a_missing_edge_into_a_rare_outcome(rng):
    z = rng.normal(size=50_000)
    data = pd.DataFrame({"z": z, "x": coin(rng, expit(z), 50_000)})
    data["y"] = coin(rng, expit(0.7 * z - 5.3), 50_000)
    assert len(cv.graph_fit("z -> x -> y", data).contradictions) == 1


def test_a_missing_edge_beside_an_overwhelming_cause(rng):
    c, z, noise = rng.normal(size=(3, 1000))
    data = pd.DataFrame({"c": c, "z": z, "y": 300 * c + z + noise})
    assert [{t.a, t.b} for t in cv.graph_fit("c -> {z y}", data).contradictions] == [{"z", "y"}]


def test_weights_that_depend_on_the_outcome_at_a_rare_level_only(rng):
    data = pd.DataFrame({"x": coin(rng, 0.03, 5000), "y": rng.normal(size=5000)})
    weights = rng.uniform(1, 4, 5000) * np.where(data.x & (data.y > 0), 1.6, 1)
    result = cv.explain(total, data, "x -> y", "x", outcome="y", weights=weights)
    assert failures(result) == ["selection"]


def test_a_mediator_that_is_a_kinked_function_of_two_inputs(rng):
    x, b = rng.normal(size=(2, 1000))
    data = pd.DataFrame({"x": x, "b": b, "m": np.abs(x - b)})
    assert failures(cv.explain(total, data, "{x b} -> m", "x")) == ["overlap"]


def test_the_interval_between_grid_values_covers_a_sharp_bend(rng):
    data = pd.DataFrame({"x": np.exp(2 * rng.normal(size=2000))})
    bent = cv.explain(lambda d: np.log(d.x), data, "x", "x").contrast(0.1, 1)
    assert bent.lower < np.log(10) < bent.upper
    straight = cv.explain(lambda d: d.x, data, "x", "x").contrast(0.1, 1)
    assert (straight.lower, straight.upper) == pytest.approx((0.9, 0.9))


def test_a_few_treated_rows_have_not_seen_a_heavy_tail(rng):
    data = pd.DataFrame({"x": np.arange(3000) % 100 == 1, "y": np.exp(2 * rng.normal(size=3000))})
    data.loc[data.x, "y"] = np.exp(rng.normal(size=30))  # Such a draw is likely enough.
    contrast = cv.explain(None, data, "x -> y", "x", outcome="y").contrast(0, 1)
    assert contrast.lower < 0 < contrast.upper


@pytest.mark.parametrize("kind", [int, str])
def test_slopes_that_are_steepest_where_the_feature_varies_most(rng, kind):
    school, slope = rng.integers(200, size=3000), rng.normal(size=200).clip(-2, 2)
    x = np.exp(0.4 * slope[school]) * rng.normal(size=3000)
    y = x * slope[school] + rng.normal(size=3000)
    data = pd.DataFrame({"school": school.astype(kind), "x": x, "y": y})
    contrast = cv.explain(None, data, "school -> {x y}; x -> y", "x", outcome="y").contrast(0, 1)
    assert contrast.estimate == pytest.approx(slope[school].mean(), abs=0.15)


def test_an_outcome_that_goes_missing_by_a_column_outside_the_graph(rng):
    x, noise, other, luck = rng.normal(size=(4, 2000))
    data = pd.DataFrame({"x": x, "y": x + noise, "score": x + noise + luck / 3, "other": other})
    for name, expected in [("score", ["missing-data"]), ("other", [])]:
        seen = data.assign(y=data.y.mask(data[name] > 0.5))
        assert failures(cv.explain(None, seen, "x -> y", "x", outcome="y")) == expected


def test_columns_with_nothing_in_them(rng):
    data, graph = pd.DataFrame(rng.normal(size=(500, 3)), columns=[*"cxy"]), "c -> {x y}; x -> y"
    for column, reason in [({"c": np.nan}, "c is unmeasured"), ({"y": 0}, "the same in every")]:
        assert reason in cv.explain(None, data.assign(**column), graph, "x", outcome="y").label
    with pytest.raises(cv.CausalvizError, match="infinite values"):
        cv.explain(None, data.assign(y=data.y.mask(data.y < 0, -np.inf)), graph, "x", outcome="y")
