import dataclasses
import json
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

import causalviz as cv


def failures(result):
    return [condition.name for condition in result.conditions if condition.failed]


def test_the_label_names_effect_and_target(model, data, graph):
    on_model = cv.explain(model, data, graph, "t")
    assert on_model.label == "Causal: total effect of t on the model's prediction"
    assert (
        cv.explain(model, data, graph, "t", outcome="y").label == "Causal: total effect of t on y"
    )
    direct = cv.explain(model, data, graph, "x", effect="direct")
    assert direct.label.startswith(
        "Causal: accumulated local natural direct effect of x on the model's prediction, "
        "not through m, for x from"
    )


def test_plain_curves_are_the_bare_ones(model, data, graph):
    for method, bare in [("pd", cv.partial_dependence), ("ale", cv.accumulated_local_effects)]:
        for grid in (None, 7, [-1, 0.25, 1]):
            result = cv.explain(model, data, graph, "x", method=method, grid=grid)
            expected = bare(model, data, "x", grid=grid).to_frame()
            pd.testing.assert_frame_equal(result.to_frame()[["value", "estimate"]], expected)


def test_the_label_stays_with_the_numbers(model, data, graph):
    result = cv.explain(model, data, graph, "x", method="pd")
    assert result.label.startswith("Not causal: ")
    assert "x -> m" in result.label
    frame = result.to_frame()
    assert list(frame) == ["value", "estimate", "lower", "upper", "supported", "causal", "label"]
    assert set(frame.label) == {result.label}
    assert not frame.causal.any()
    assert not result.contrast(0, 1).causal
    stored = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert (stored["version"], stored["label"], stored["causal"]) == (2, result.label, False)
    assert stored["curve"]["estimate"] == list(frame.estimate)
    assert str(result).startswith(result.label)
    assert "x -&gt; m" in result._repr_html_()
    assert "To fix:" in str(result)
    assert pickle.loads(pickle.dumps(result)).label == result.label


def test_causal_cannot_be_set(model, data, graph):
    result = cv.explain(model, data, graph, "x", method="pd")
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.causal = True
    assert not dataclasses.replace(result, conditions=()).causal


def test_a_node_that_the_data_lack_is_unmeasured(data, graph):
    model = LinearRegression().fit(data[["x"]], data.y)
    result = cv.explain(model, data.drop(columns="c"), graph, "x", outcome="y")
    assert "c is unmeasured" in result.label
    assert "not in the data, so counted as unmeasured: c" in str(result)


def test_the_label_is_judged_on_the_default_grid(model, data, graph):
    default = cv.explain(model, data, graph, "x", effect="total")
    result = cv.explain(model, data, graph, "x", effect="total", grid=[0, 1, 50])
    assert result.label == default.label
    assert list(result.to_frame().causal) == [True, True, False]
    assert not result.contrast(0, 50).causal
    assert result.contrast(0, 0.5).estimate == default.contrast(0, 0.5).estimate


def test_bins_too_wide_to_be_local_are_not_called_causal():
    x, noise = np.random.default_rng(0).normal(size=(2, 3000))
    data = pd.DataFrame({"x": x, "m": x + noise})
    result = cv.explain(lambda d: d.x * d.m**2, data, "x -> m", "x", grid=4)
    curve = result.to_frame().query("causal")
    gap = curve.estimate - (curve.value**3 / 3 + curve.value)
    assert len(curve) < 5
    assert np.ptp(gap) < 0.3


def test_a_contrast_off_the_curve_is_an_error(model, data, graph):
    with pytest.raises(cv.CausalvizError, match="outside the curve"):
        cv.explain(model, data, graph, "m").contrast(0, 99)
    with pytest.raises(cv.CausalvizError, match="two values of m"):
        cv.explain(model, data, graph, "m").contrast(0, "high")
    named = data.assign(t=data.t.map({0: "control", 1: "treated"}))
    result = cv.explain(lambda d: 2.0 * (d.t == "treated"), named, graph, "t", inputs=["t"])
    assert result.contrast("treated", "control").estimate == -2
    with pytest.raises(cv.CausalvizError, match="did you mean 'treated'"):
        result.contrast("control", "Treated")


def test_a_value_between_levels_is_never_causal(model, data, graph):
    assert not cv.explain(model, data, graph, "t").contrast(0, 0.5).causal
    for outcome in (None, "y"):
        result = cv.explain(model, data, graph, "t", grid=[0, 0.5, 1], outcome=outcome)
        assert list(result.to_frame().causal) == [True, False, True]


def test_the_same_seed_gives_the_same_result_and_nothing_is_changed(model, data, graph):
    before = data.copy()
    first, second = (cv.explain(model, data, graph, "x", outcome="y", seed=3) for _ in range(2))
    assert first.to_dict() == second.to_dict()
    pd.testing.assert_frame_equal(data, before)


def test_the_index_does_not_matter(model, data, graph):
    fresh = cv.explain(model, data, graph, "x", outcome="y")
    repeated = cv.explain(model, data.set_axis(data.index % 7), graph, "x", outcome="y")
    assert repeated.to_dict() == fresh.to_dict()


@pytest.mark.parametrize("outcome", [None, "y"])
@pytest.mark.parametrize("effect", ["total", "direct"])
@pytest.mark.parametrize(
    "recode",
    [
        lambda x: x > 0,
        lambda x: (4 * x).round().astype(int),
        lambda x: (4 * x).round().astype("Int64").mask(x.index % 50 == 0),
        lambda x: pd.cut(x, [-9, -0.5, 0.5, 9], labels=["low", "mid", "high"]),
        lambda x: pd.Timestamp("2020-06-01") + pd.to_timedelta((30 * x).round(), "D"),
        lambda x: x.clip(lower=0),
        lambda x: x * 1e-10,
    ],
    ids=["boolean", "integer", "nullable", "ordered", "date", "zeros", "tiny"],
)
def test_every_kind_of_feature_is_repaired(data, graph, recode, effect, outcome):
    rng = np.random.default_rng(1)
    data = data.assign(x=recode(data.x))
    dose = data.x.cat.codes if data.x.dtype == "category" else data.x.rank(pct=True).fillna(0.5)
    data["m"] = dose / 2 + rng.normal(size=2000)
    data["y"] = data.m + data.c + rng.normal(size=2000)
    result = cv.explain(
        lambda d: d.m + d.c,
        data,
        graph,
        "x",
        inputs=["x", "m", "c"],
        outcome=outcome,
        effect=effect,
    )
    assert result.causal, result
    contrast = result.main_contrast()
    truth = 0
    if effect == "total":
        nearest = [
            data.x.dropna().sub(v).abs().idxmin()
            if data.x.dtype.kind in "fiM"
            else (data.x == v).idxmax()
            for v in (contrast.a, contrast.b)
        ]
        truth = (dose[nearest[1]] - dose[nearest[0]]) / 2
    assert contrast.estimate == pytest.approx(truth, abs=0.3)
    json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize("name", ["x", "c"])
@pytest.mark.parametrize("kind", ["decimal", "date"])
def test_decimals_and_dates_are_numbers_everywhere(data, graph, kind, name):
    days = (30 * data[name]).round()
    plain, boxed = days / 100, [Decimal(int(day)) / 100 for day in days]
    if kind == "date":
        plain = pd.Timestamp("2020-06-01") + pd.to_timedelta(days, "D")
        boxed = plain.dt.date
    expected, found = (
        cv.explain(None, data.assign(**{name: column}), graph, "x", outcome="y")
        for column in (plain, boxed)
    )
    assert found.causal
    assert found.curve.estimate == pytest.approx(expected.curve.estimate, abs=1e-6)


def test_a_classifier_is_compared_with_the_share_of_its_class(data, graph):
    data["y"] = pd.cut(data.y, [-99, -1, 2, 99], labels=["poor", "fair", "good"]).astype(str)
    model = LogisticRegression().fit(data[["c", "x", "t", "m"]], data.y)
    results = cv.explain(model, data, graph, "t", outcome="y", response="all")
    assert {name: result.causal for name, result in results.items()} == dict.fromkeys(
        model.classes_, True
    )
    assert sum(r.model_curve.curve.estimate for r in results.values()) == pytest.approx(1)
    assert sum(r.curve.estimate for r in results.values()) == pytest.approx(1, abs=0.02)
    assert results["good"].label == "Causal: total effect of t on y, as P(good)"
    with pytest.raises(cv.CausalvizError, match="which 'y' never is"):
        cv.explain(
            model, data.assign(y=data.y.str.upper()), graph, "t", outcome="y", response="good"
        )


@pytest.mark.parametrize("library", ["polars", "pyarrow", "dask"])
def test_other_frames_give_the_same_explanation(model, data, graph, library):
    import dask.dataframe
    import polars
    import pyarrow

    convert = {
        "polars": polars.from_pandas,
        "pyarrow": pyarrow.table,
        "dask": lambda frame: dask.dataframe.from_pandas(frame, npartitions=3),
    }
    expected, found = (
        cv.explain(model, rows, graph, "m", outcome="y") for rows in (data, convert[library](data))
    )
    pd.testing.assert_frame_equal(found.to_frame(), expected.to_frame())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"feature": "X"}, "did you mean 'x'"),
        ({"feature": ["x", "t"]}, "use explain_all"),
        ({"outcome": "z"}, "'z' is not in the data"),
        ({"graph": "c -> {x t}"}, "'m'"),
        ({"effect": "total", "method": "ale"}, "total"),
        ({"from_data": True}, "name one"),
        ({"regressor": LogisticRegression()}, "scikit-learn regressor"),
        ({"scale": "log-odds", "outcome": "y"}, "log-odds"),
        ({"seed": -1}, "whole number"),
        ({"by": "c"}, "Bin it first"),
        ({"model": None}, "name an outcome"),
        ({"model": None, "outcome": "y", "from_data": False}, "the model is None"),
        ({"method": "side_door"}, "choices for method"),
        ({"population": "Local"}, "did you mean 'local'"),
        ({"cluster": "school"}, "'school' is not in the data"),
        ({"cluster": [1, 2, 3]}, "each of the 2,000 rows"),
        ({"cluster": [None] * 2000}, "missing in 2,000 rows"),
    ],
)
def test_bad_input_names_its_cause(model, data, graph, options, message):
    with pytest.raises(cv.CausalvizError, match=message):
        cv.explain(**{"model": model, "data": data, "graph": graph, "feature": "x", **options})


@pytest.mark.parametrize("effect", ["total", "direct"])
def test_a_model_that_takes_no_missing_values_is_never_shown_one(model, data, graph, effect):
    data.loc[::10, "x"] = np.nan
    result = cv.explain(model, data, graph, "x", effect=effect)
    assert result.causal
    assert "200 of 2,000 rows lack x, and are left out" in str(result)


def test_a_long_contrast_may_have_one_end_on_the_grid():
    data = pd.DataFrame({"x": np.random.default_rng(0).normal(size=1000)})
    result = cv.explain(lambda rows: rows.x, data, "x", "x")
    change = result.contrast(start := result.grid.values[5], 1.0)
    assert (change.causal, change.estimate) == (True, pytest.approx(1 - start))
