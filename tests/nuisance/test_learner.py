import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from benchmarks import kang_schafer
from causalviz.data.rows import Rows
from causalviz.data.sample import Sample
from causalviz.nuisance.default import FlexibleRegressor
from causalviz.nuisance.feature import FeatureModel
from causalviz.nuisance.learner import Learner


def sample_of(frame):
    return Sample.of(Rows.of(frame), frame.columns, seed=0)


def draw(n, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": rng.normal(size=n), "b": rng.normal(size=n)})
    frame["kind"] = rng.choice(["p", "q", None], n)
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(100, size=n), "D")
    frame["holed"] = pd.array(np.where(rng.random(n) < 0.3, None, 1), dtype="Int64")
    truth = np.sin(2 * frame.a) + frame.a * frame.b + (frame.b > 1) + frame.day.dt.day_of_year / 50
    truth += (frame.kind == "q") - frame.kind.isna() * 2 + frame.holed.isna()
    return frame, truth.to_numpy(float), rng.normal(size=n) / 2


def test_curves_products_steps_levels_dates_and_holes_are_all_learnt():
    frame, truth, noise = draw(3000, 0)
    new, new_truth, _ = draw(1000, 1)
    error = FlexibleRegressor().fit(frame, truth + noise).predict(new) - new_truth
    assert np.mean(error**2) < 0.01 * new_truth.var()


def test_no_columns_gives_the_weighted_mean():
    frame = pd.DataFrame(index=range(3))
    fit = FlexibleRegressor().fit(frame, [1, 2, 6], sample_weight=[2, 1, 1])
    assert fit.predict(frame) == pytest.approx(2.5)


@pytest.mark.parametrize(
    "rule",
    [lambda c: (c[:, :3] > -0.25).all(axis=1), lambda c: c[:, :3].prod(axis=1) > 0],
    ids=["three conditions", "the sign of a product"],
)
def test_the_tree_fit_finds_steps_that_the_smooth_one_misses(rule):
    rng = np.random.default_rng(0)
    c = rng.normal(size=(3000, 6))
    sample, truth = sample_of(pd.DataFrame(c).add_prefix("c")), 3.0 * rule(c)
    fit = Learner(sample, sample.columns.names).fit(truth + rng.normal(size=3000))
    smooth, trees = np.mean((fit.held_out - truth) ** 2, axis=1)
    assert trees < 0.15 * truth.var() < smooth


def test_cross_fitting_does_not_recall_noise():
    frame, _, noise = draw(400, 0)
    sample = sample_of(frame)
    fitted = Learner(sample, sample.columns.names).fit(noise).held_out
    assert np.mean((noise - fitted[1]) ** 2) > 0.98 * noise.var()


def test_propensities_match_the_true_ones():
    rng = np.random.default_rng(0)
    c = rng.normal(size=4000)
    levels = 1.0 * (rng.random(4000) < expit(c - 1))
    model = FeatureModel(sample_of(pd.DataFrame({"c": c})), levels, np.array([0, 1]))
    untreated, treated = (model.propensity(("c",), level, None) for level in (0, 1))
    assert np.abs(treated - expit(c - 1)).mean() < 0.02
    assert untreated + treated == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_what_a_product_leaves_of_an_interaction_is_learnt_on_a_thousand_rows(seed):
    """On Kang and Schafer's columns the smooth fit leaves 10, and the quick test sees nothing."""
    data = kang_schafer.sample(1000, seed)
    sample = sample_of(data.drop(columns="y"))
    fitted = Learner(sample, sample.columns.names).fit(data.y.to_numpy()).held_out[1]
    assert np.std(data.y - fitted) < 7.5
