import pickle
import subprocess
import sys

import lightgbm
import numpy as np
import pandas as pd
import polars
import pytest
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    HistGradientBoostingRegressor,
)
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

import causalviz as cv
from causalviz.models.trees import fast_path, job
from tests.models.trees.support import (
    KERNELS,
    assert_exact,
    brute_force,
    declines,
    force,
    insist,
    make_data,
    own_predictions,
    path_for,
    settings_for,
)

QUIET = {"verbose": -1, "n_jobs": 1}
MODELS = {
    "forest": lambda depth: ExtraTreesRegressor(3, max_depth=depth, random_state=0),
    "histogram": lambda depth: HistGradientBoostingRegressor(
        max_iter=4, max_depth=depth, min_samples_leaf=2
    ),
    "lightgbm": lambda depth: lightgbm.LGBMRegressor(
        n_estimators=4, max_depth=depth, min_child_samples=2, min_data_per_group=2, **QUIET
    ),
    "xgboost": lambda depth: xgboost.XGBRegressor(
        n_estimators=4, max_depth=depth, enable_categorical=True
    ),
}


@settings(max_examples=24, deadline=None, derandomize=True, database=None)
@given(
    kind=st.sampled_from(list(MODELS)),
    depth=st.integers(1, 25),
    seed=st.integers(0, 10**6),
    n_rows=st.sampled_from([1, 2, 63, 64, 65, 128, 200]),
    n_cells=st.sampled_from([1, 2, 63, 64, 65, 128, 129]),
    n_levels=st.integers(2, 70),
    holes=st.booleans(),
    dtype=st.sampled_from(["float64", "float32", "Float64"]),
)
def test_equals_brute_force(kind, depth, seed, n_rows, n_cells, n_levels, holes, dtype):
    levels = None if kind == "forest" else [f"level {k}" for k in range(n_levels)]
    frame, y = make_data(200, seed, holes=holes, levels=levels)
    frame = frame.astype({"a": dtype, "b": dtype})
    model = MODELS[kind](depth).fit(frame, y)
    cells = frame.sample(n_cells, random_state=seed).reset_index(drop=True)
    names = [["a"], ["b", "c"], [frame.columns[1]], ["c", "a"]]
    sorted_cells = cells[["a"]].sort_values("a", ignore_index=True)
    assert_exact(model, frame.head(n_rows), [sorted_cells, *(cells[own] for own in names)])


def test_a_tree_that_is_one_long_chain():
    frame = pd.DataFrame({"a": np.arange(200.0), "b": np.arange(200.0) // 2})
    model = DecisionTreeRegressor(random_state=0).fit(frame, np.arange(200) % 2)
    assert model.get_depth() > 100
    assert_exact(model, frame)


def test_rows_encoded_in_several_batches(monkeypatch):
    monkeypatch.setattr(job, "_ENCODED_NUMBERS", 1)
    frame, y = make_data(holes=True)
    assert_exact(make_pipeline(StandardScaler(), MODELS["forest"](5)).fit(frame, y), frame)


def test_other_models_and_subclasses_have_no_fast_path():
    class Capped(DecisionTreeRegressor):
        def predict(self, frame):
            return np.minimum(super().predict(frame), 99)

    frame, y = make_data()
    for model in (LinearRegression().fit(frame, y), Capped().fit(frame, y), np.sin):
        assert fast_path(model, np.sin) is None


def test_a_model_that_its_trees_do_not_reproduce_is_declined():
    frame, y = make_data()
    frame.loc[123, "b"] = np.nan
    model = MODELS["forest"](5).fit(frame, y)
    assert not declines(model, frame)
    original = model.predict
    model.predict = lambda rows: original(rows) + 1e-6 * rows.b.isna().to_numpy()
    with pytest.warns(RuntimeWarning, match="miss its own predictions"):
        assert declines(model, frame, settings_for(frame)[:1])


def test_a_tiny_job_does_not_read_the_trees():
    frame, y = make_data(20)
    assert path_for(MODELS["forest"](5).fit(frame, y)).rows(frame, [frame[["a"]]]) is None


def test_large_jobs_get_the_compiled_kernel_unasked(monkeypatch):
    frame, y = make_data()
    model = lightgbm.LGBMRegressor(n_estimators=100, min_child_samples=2, **QUIET).fit(frame, y)
    data, ran = make_data(40_000)[0], set()
    for name in ("sweep", "pick"):
        real = getattr(KERNELS["numba"], name)
        monkeypatch.setattr(
            KERNELS["numba"], name, lambda *a, real=real, **k: ran.add(real) or real(*a, **k)
        )
    cv.partial_dependence(model, data, list(data))
    cv.accumulated_local_effects(model, data, "a")
    assert {function.__name__ for function in ran} == {"sweep", "pick"}


@pytest.mark.parametrize("cuts", [[1], [0, 1]])
def test_log_odds(cuts, monkeypatch):
    def logit(p):
        return np.log(p / (1 - p))

    force(monkeypatch, "numba")
    frame, y = make_data()
    model = lightgbm.LGBMClassifier(n_estimators=5, **QUIET).fit(frame, np.digitize(y, cuts))
    setting = settings_for(frame)[0]
    (sums,) = path_for(model, [1, 0], to_log_odds=logit).sums(frame, [setting], np.ones(300))
    np.testing.assert_allclose(sums, logit(brute_force(model, frame, setting))[[1, 0]].sum(axis=1))


def test_a_forest_gives_probabilities_of_exactly_zero_and_one(monkeypatch):
    force(monkeypatch, "numba")
    frame, y = make_data()
    model = ExtraTreesClassifier(7, random_state=0).fit(frame, y > 1)
    setting = settings_for(frame)[0].sort_values("a")
    blocks = path_for(model, [0, 1]).rows(frame, [setting])
    fast = np.concatenate([part for _, (part,) in blocks], axis=1)
    truth = brute_force(model, frame, setting)
    for certain in (0, 1):
        assert (truth == certain).any()
        np.testing.assert_array_equal(fast == certain, truth == certain)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("kind", [*MODELS, "pipeline"])
@pytest.mark.parametrize("table", [pd.DataFrame.to_numpy, polars.from_pandas])
def test_models_fitted_on_other_tables(kind, table, monkeypatch):
    frame, y = make_data(holes=True)
    model = MODELS.get(kind, lambda _: make_pipeline(StandardScaler(), MODELS["forest"](4)))(4)
    model.fit(table(frame), y)
    data = frame if table is pd.DataFrame.to_numpy else table(frame)
    expected = [model.predict(table(frame.assign(a=value))).mean() for value in (-1.0, 1.0)]
    jobs = insist(monkeypatch, "numpy")
    curve = cv.partial_dependence(model, data, "a", grid=[-1.0, 1.0])
    np.testing.assert_allclose(curve.estimate, expected, rtol=1e-5)
    assert jobs


def test_a_used_path_can_be_pickled():
    frame, y = make_data()
    path, arguments = path_for(MODELS["lightgbm"](4).fit(frame, y)), (settings_for(frame), y**2)
    before = path.sums(frame, *arguments)
    np.testing.assert_equal(pickle.loads(pickle.dumps(path)).sums(frame, *arguments), before)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(
    "call",
    [
        lambda *given: cv.partial_dependence(*given, ["a", "g", "c"], weights="w").to_frame(),
        lambda *given: cv.partial_dependence(*given, "a", individual=True).individual,
        lambda *given: cv.partial_dependence(*given, ("a", "g")).to_frame(),
        lambda *given: cv.accumulated_local_effects(*given, ["a", "g", "c"]).to_frame(),
        lambda *given: cv.accumulated_local_effects(*given, ("a", "b"), weights="w").to_frame(),
        lambda *given: cv.interaction_strength(*given).sort_values(["feature", "feature_2"]),
    ],
    ids=["pd", "ice", "pd surface", "ale", "ale surface", "h2"],
)
def test_public_functions_go_through_it_and_equal_the_plain_path(call, kernel, monkeypatch):
    frame, y = make_data(200, holes=True, levels=list("xyz"))
    frame["b"] += np.linspace(0, 0.01, 200)
    model = lightgbm.LGBMClassifier(n_estimators=8, **QUIET).fit(frame, y > 1)
    data = frame.assign(w=np.arange(200) % 3)

    def plain(rows):
        return own_predictions(model, rows[frame.columns])[1]

    plain.feature_names_in_ = frame.columns
    expected = pd.DataFrame(call(plain, data))
    jobs = insist(monkeypatch, kernel)
    pd.testing.assert_frame_equal(pd.DataFrame(call(model, data)), expected, rtol=0, atol=1e-10)
    assert jobs


def test_a_small_job_loads_neither_numba_nor_treelite():
    script = """
import sys, numpy as np, pandas as pd, causalviz as cv
from sklearn.ensemble import HistGradientBoostingClassifier
data = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 10))).add_prefix("x")
model = HistGradientBoostingClassifier().fit(data, data.sum(axis=1) > 0)
predict, sizes = model.predict_proba, []
model.predict_proba = lambda rows: sizes.append(len(rows)) or predict(rows)
cv.partial_dependence(model, data, list(data))
assert sum(sizes) < 2000, "the plain path ran"
cv.accumulated_local_effects(model, pd.concat([data] * 3), list(data))
assert not {"numba", "treelite"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
