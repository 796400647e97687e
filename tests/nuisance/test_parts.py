"""The pieces of the default regression, against scikit-learn and scipy."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeRegressor

from causalviz.data.encoding import middle_ranks
from causalviz.data.rows import Rows
from causalviz.data.sample import Sample
from causalviz.nuisance.learner import Learner
from causalviz.nuisance.logistic import logistic, logistic_fits
from causalviz.nuisance.positivity import _could_sort, _running_range
from causalviz.nuisance.tree import grow, leaves_of


@pytest.mark.parametrize("seed", range(6))
def test_a_tree_makes_the_splits_that_scikit_learn_makes(seed):
    rng = np.random.default_rng(seed)
    bins = rng.integers([[2], [7], [251], [251], [1]], size=(5, 1500)).astype(np.uint8)
    target = 1e3 + bins[0] * (bins[2] > 90) + np.sin(bins[3] / 40) + rng.normal(size=1500)
    weights = rng.lognormal(size=1500) if seed % 2 else np.ones(1500)
    peer = DecisionTreeRegressor(max_leaf_nodes=12, min_samples_leaf=10)
    theirs = peer.fit(bins.T, target, weights).apply(bins.T)
    ours = leaves_of(grow(bins, target, weights, 12, 10), bins)
    assert np.array_equal(pd.factorize(ours)[0], pd.factorize(theirs)[0])


def test_a_tree_does_not_split_a_constant():
    bins = np.random.default_rng(0).integers(251, size=(3, 500)).astype(np.uint8)
    assert grow(bins, np.full(500, 0.1), np.ones(500), 10, 5) == []


@pytest.mark.parametrize(("rows", "level"), [(500, 0), (20_000, 0), (20_000, -9)])
def test_logistic_chances_are_scikit_learns_even_for_rare_events(rows, level):
    rng = np.random.default_rng(0)
    terms = np.vstack([rng.normal(size=rows), rng.random(rows) < 0.02, rng.lognormal(size=rows)])
    events = rng.random(rows) < expit(level + [1, 9, 0.1] @ terms)
    weights = rng.integers(3, size=rows).astype(float)
    peer = LogisticRegression(C=1, solver="newton-cholesky", tol=1e-10)
    peer.fit(terms.T, events, weights / weights[weights > 0].mean())
    found = logistic(terms, events, weights, 1.0)
    assert found == pytest.approx(peer.predict_proba(terms.T)[:, 1], abs=2e-3)


def test_a_product_that_is_all_of_an_interaction_needs_no_trees():
    a, b, *noise = np.random.default_rng(0).normal(size=(6, 8000))
    frame = pd.DataFrame({"a": a, "b": b, "c": a + noise[0], "d": b + noise[1], "e": a + noise[2]})
    sample = Sample.of(Rows.of(frame), frame.columns, seed=0)
    fit = Learner(sample, sample.columns.names).fit((a * b + noise[3]).astype(float))
    assert [0, 1, 2] in fit.terms[0].places.tolist()
    assert np.array_equal(*fit.held_out)
    assert np.mean((fit.held_out[1] - a * b) ** 2) < 0.02


@pytest.mark.parametrize("cut", [20, 130, 1000, 1975])
def test_the_screen_for_sorted_cuts_keeps_all_that_a_full_search_finds(cut):
    column = np.random.default_rng(cut).normal(size=2000) + 4.5 * (np.arange(2000) >= cut)
    wanted = [
        place
        for place in range(15, 1986)
        if np.quantile(column[max(place - 400, 0) : place], 0.925, method="higher")
        < np.quantile(column[place : place + 400], 0.075, method="lower")
    ]
    found = []
    for own, start, stop in _could_sort(column[:, None], 400):
        high = _running_range(own, start - 400, stop - 400, 400, 0.075)[1]
        found += (
            start + np.flatnonzero(high < _running_range(own, start, stop, 400, 0.075)[0])
        ).tolist()
    assert cut in wanted
    assert [place for place in found if 15 <= place < 1986] == wanted


def test_ranks_are_scipys_with_ties_and_holes():
    values = np.random.default_rng(0).choice([np.nan, -1, 0, 2.5, 7], 200)
    expected = (rankdata(values, nan_policy="omit") - 0.5) / np.isfinite(values).sum()
    assert middle_ranks(values) == pytest.approx(expected, nan_ok=True)
    assert np.isnan(middle_ranks(np.full(3, np.nan))).all()


def test_the_first_logistic_fit_is_not_thrown_by_a_panels_order():
    rng, first_wave = np.random.default_rng(0), np.arange(40_000) % 4 == 0
    truth = np.where(first_wave, 0.05, 0.5)
    terms, events = 2.0 * first_wave[None], rng.random(40_000) < truth
    rough, _ = logistic_fits(terms, events, np.ones(40_000), 1.0)
    assert rough == pytest.approx(truth, abs=0.03)
