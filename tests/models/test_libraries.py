"""Each library's models, against that library's own predictions."""

from functools import partial

import catboost
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
import xgboost
from lightgbm import LGBMClassifier, LGBMRegressor
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, SplineTransformer, StandardScaler
from statsmodels.gam.api import BSplines, GLMGam
from statsmodels.miscmodels.ordinal_model import OrderedModel

import causalviz as cv
from causalviz.io.model_categories import with_model_categories
from causalviz.io.models import load_model
from causalviz.models import staged
from causalviz.models.trees import path

GRID = [-1.0, 0.0, 1.0]
RNG = np.random.default_rng(0)
ROWS = pd.DataFrame({"x": RNG.normal(size=600), "z": RNG.uniform(1, 5, 600)})
SCORE = ROWS.x - ROWS.z / 3 + 1 + RNG.logistic(size=600) / 2
DATA = ROWS.assign(
    y=SCORE,
    sick=SCORE > 0,
    grade=1 + np.digitize(SCORE, [-1, 1]),
    claims=RNG.poisson(ROWS.z * np.exp(0.3 * ROWS.x)),
    days=RNG.exponential(np.exp(-ROWS.x)),
)


def assert_curve(model, predict, rows=ROWS, **options):
    curve = cv.partial_dependence(model, rows[rows.columns[::-1]], "x", grid=GRID, **options)
    brute = [np.mean(predict(rows.assign(x=value))) for value in GRID]
    assert_allclose(curve.estimate, brute, atol=1e-4)
    return curve


@pytest.mark.parametrize("form", ["cbm", "json"])
@pytest.mark.parametrize(
    ("kind", "loss", "target"),
    [
        (catboost.CatBoostRegressor, "RMSE", "y"),
        (catboost.CatBoostRegressor, "Poisson", "claims"),
        (catboost.CatBoostClassifier, "Logloss", "sick"),
        (catboost.CatBoostRanker, "YetiRank", "grade"),
    ],
)
def test_catboost_fitted_and_loaded(tmp_path, form, kind, loss, target):
    model = kind(iterations=8, loss_function=loss, verbose=0, allow_writing_files=False)
    groups = {"group_id": np.arange(600) // 20} if kind is catboost.CatBoostRanker else {}
    model.fit(ROWS, DATA[target], **groups).save_model(str(tmp_path / "model"), form)
    predict = (lambda t: model.predict_proba(t)[:, 1]) if loss == "Logloss" else model.predict
    assert_curve(model, predict)
    assert_curve(load_model(str(tmp_path / "model")), predict)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (xgboost.XGBRanker(n_estimators=5), {"qid": np.arange(600) // 20}),
        (xgboost.XGBRegressor(n_estimators=5, objective="binary:logistic"), {}),
        (xgboost.XGBRegressor(n_estimators=5, objective="reg:logistic"), {}),
        (xgboost.XGBRegressor(n_estimators=5, missing=-9), {}),
    ],
)
def test_xgboost_files(tmp_path, model, options):
    rows = ROWS.assign(z=ROWS.z.mask(DATA.grade == 3, -9))
    model.fit(rows, 1 * DATA.sick, **options).save_model(tmp_path / "model.json")
    loaded = load_model(str(tmp_path / "model.json"), missing=model.missing)
    assert_curve(loaded, model.predict, rows)


def test_xgboost_stopped_early_keeps_its_levels():
    rng = np.random.default_rng(1)
    raw = pd.DataFrame({"x": rng.normal(size=6000)})
    raw["site"] = rng.choice([*"ABYZ"], 6000, p=[0.49, 0.49, 0.01, 0.01])
    y, rows = raw.x * np.where(raw.site == "Z", 40, 1), raw.astype({"site": "category"})
    model = xgboost.XGBRegressor(n_estimators=30, enable_categorical=True, early_stopping_rounds=3)
    model.fit(rows[:5000], y[:5000], eval_set=[(rows[5000:], y[5000:])], verbose=0)
    assert_curve(model, model.predict, raw[raw.site != "Y"].astype({"site": "category"}))


def test_xgboost_with_no_stored_levels_needs_them_from_the_column():
    rows = pd.DataFrame({"x": ROWS.x, "site": pd.Categorical(DATA.grade, [3, 2, 1])})
    model = xgboost.XGBRegressor(n_estimators=4, enable_categorical=True).fit(rows, DATA.grade)
    forgetful = model.get_booster()[:3]
    with pytest.raises(cv.CausalvizError, match="does not list the levels"):
        with_model_categories(forgetful, rows.astype({"site": int}))
    assert with_model_categories(forgetful, rows).equals(rows)


def test_stored_zeros_stay_stored():
    rows = ROWS.assign(k=DATA.grade, g=np.arange(600).astype(str).astype("U2"))
    spline = SplineTransformer(degree=1, n_knots=3, sparse_output=True)
    parts = (spline, ["k"]), (OneHotEncoder(), ["g"])
    first = make_column_transformer(*parts, remainder="passthrough")
    model = make_pipeline(first, xgboost.XGBRegressor(n_estimators=10)).fit(rows, rows.x * rows.k)
    rows = pd.concat([rows] * 5)
    for feature in ("x", "k"):
        plain = cv.accumulated_local_effects(lambda t: model.predict(t), rows, feature)
        found = cv.accumulated_local_effects(model, rows, feature)
        assert_allclose(found.estimate, plain.estimate, atol=1e-5)


def test_a_shortcut_that_fails_by_our_own_fault_warns(monkeypatch):
    pipeline = make_pipeline(StandardScaler(), LinearRegression()).fit(ROWS, DATA.y)
    trees = LGBMRegressor(n_estimators=3, verbose=-1).fit(ROWS, DATA.y)
    monkeypatch.setattr(staged.LinearRows, "stack", lambda _, __, cells: np.ones((cells.size, 1)))
    monkeypatch.setattr(path, "Job", None)
    for model in (pipeline, trees):
        with pytest.warns(RuntimeWarning, match="shortcut"):
            assert_curve(model, model.predict, pd.concat([ROWS] * 4))


def test_a_bound_method_keeps_its_owners_columns():
    regressor = LGBMRegressor(n_estimators=5, verbose=-1).fit(ROWS, DATA.y)
    classifier = LGBMClassifier(n_estimators=5, verbose=-1).fit(ROWS, DATA.sick)
    for method in (
        regressor.predict,
        classifier.predict,
        partial(classifier.predict, raw_score=True),
    ):
        assert_curve(method, method)


def test_an_assumed_order_is_printed():
    model = LinearRegression().fit(ROWS.to_numpy(), DATA.y)
    assert "in order: x, z" in repr(cv.partial_dependence(model, ROWS, "x"))
    assert "in order: x, z" in repr(cv.explain(model, ROWS, "x; z", "x"))
    assert "in order" not in repr(cv.explain(model, ROWS, "x; z", "x", inputs=["x", "z"]))


def test_margins_are_no_probabilities():
    model = xgboost.XGBClassifier(objective="binary:logitraw", n_estimators=9).fit(ROWS, DATA.sick)
    with pytest.raises(cv.CausalvizError, match="no probability"):
        cv.partial_dependence(model, ROWS, "x")


@pytest.mark.filterwarnings("ignore:Stochastic")
@pytest.mark.parametrize(
    "model", [xgboost.XGBClassifier(n_estimators=3), MLPClassifier(max_iter=5)]
)
def test_two_labels_are_not_two_classes(model):
    model.fit(ROWS, 1 * np.c_[DATA.sick, ROWS.z > 2])
    with pytest.raises(cv.CausalvizError, match="response="):
        cv.partial_dependence(model, ROWS, "x")
    assert_curve(model, lambda t: model.predict_proba(t)[:, 0], response=0)


def test_statsmodels_classes_go_by_name():
    several = smf.mnlogit("grade ~ x", DATA).fit(disp=0)
    assert_curve(several, lambda t: several.predict(t)[0], response=1)
    named = pd.Series(pd.Categorical.from_codes(DATA.grade - 1, ["low", "mid", "top"], True))
    ordered = OrderedModel(named, ROWS).fit(disp=0, method="bfgs")
    assert_curve(ordered, lambda t: ordered.predict(t)[2], response="top")
    binomial = smf.glm("sick ~ x", DATA, family=sm.families.Binomial()).fit()
    assert assert_curve(binomial, lambda t: 1 - binomial.predict(t)).axis_label == "P(True)"


def test_cox_and_additive_models():
    cox = smf.phreg("days ~ x + z", DATA).fit()
    assert assert_curve(cox, lambda t: t @ cox.params).axis_label == "log hazard ratio"
    splines = BSplines(ROWS[["x"]], df=[5], degree=[3])
    by_formula = GLMGam.from_formula("y ~ z", DATA, smoother=splines).fit()
    assert_curve(by_formula, lambda t: by_formula.predict(t, t[["x"]].to_numpy()))
    by_design = GLMGam(DATA.y, sm.add_constant(ROWS[["z"]]), smoother=splines).fit()
    assert_curve(by_design, lambda t: by_formula.predict(t, t[["x"]].to_numpy()))


def test_additive_models_with_no_linear_part_or_no_names():
    smooth = GLMGam(DATA.y, smoother=BSplines(ROWS[["x"]], df=[5], degree=[3])).fit()
    curve = cv.partial_dependence(smooth, DATA, "x", grid=GRID)
    assert np.allclose(curve.estimate, smooth.predict(exog_smooth=np.array(GRID)[:, None]))
    splines = BSplines(ROWS[["x"]].to_numpy(), df=[5], degree=[3])
    fit = GLMGam.from_formula("y ~ z", DATA, smoother=splines).fit()
    curve = cv.partial_dependence(fit, DATA, "z", grid=[2, 3], inputs=["z", "x"])
    assert np.diff(curve.estimate) == pytest.approx(fit.params["z"])


def test_an_exposure_makes_a_rate_that_is_not_compared_with_counts():
    fit = smf.poisson("claims ~ x", DATA, exposure=DATA.z).fit(disp=0)
    assert "per unit of exposure" in cv.explain(fit, DATA, "x", "x").label
    result = cv.explain(fit, DATA, "{x z} -> claims", "x", outcome="claims")
    assert (result.model_fit, result.causal) == (None, True)
    assert "exposure" not in result.label
    with pytest.raises(cv.CausalvizError, match="cannot stand for"):
        cv.explain(fit, DATA, "{x z} -> claims", "x", outcome="claims", from_data=False)


def test_any_other_offset_is_refused_with_the_function_to_pass():
    fit = smf.glm("y ~ x", DATA, offset=DATA.z).fit()
    for model in (fit, fit.predict):
        with pytest.raises(cv.CausalvizError, match=r"lambda rows: fit.predict\(rows, offset="):
            cv.partial_dependence(model, DATA, "x")
