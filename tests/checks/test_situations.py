"""One seed of each situation in the benchmarks, which report their rates."""

import numpy as np
import pandas as pd
import pytest

import causalviz as cv
from benchmarks import kang_schafer
from benchmarks.situations import SITUATIONS

REFUSED = {
    "many weak edges left out": "graph-fit",
    "many weak edges into the outcome": "graph-fit",
    "a dose set by a threshold": "overlap",
}


def failures(result):
    return [condition.name for condition in result.conditions if condition.failed]


@pytest.mark.parametrize("name", SITUATIONS)
def test_a_situation_is_refused_or_answered_rightly(name):
    situation = SITUATIONS[name](np.random.default_rng(1))
    if name in REFUSED:
        assert failures(situation.explain()) == [REFUSED[name]]
        return
    if situation.cluster is not None:
        assert "independent-rows" in failures(situation.explain())
    label, missed, _ = situation.answer(cluster=situation.cluster)
    assert label is not None
    if missed:  # A right interval does so on one seed in twenty, so two more must settle it.
        others = (SITUATIONS[name](np.random.default_rng(seed)) for seed in (2, 3))
        assert not any(other.answer(cluster=other.cluster)[1] for other in others)


def test_kang_and_schafer():
    estimate, lower, upper, causal = kang_schafer.ours(kang_schafer.sample(1000, 0), 0)
    assert causal
    assert -5 < lower < 0 < upper < 5
    assert abs(estimate) < 2


def test_neighbouring_values_get_the_interval_of_their_own_rows():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.integers(20, size=4000)})
    data["y"] = 0.1 * data.x + rng.normal(size=4000)
    result = cv.explain(None, data, "x -> y", "x", outcome="y")
    near, far = result.contrast(9, 10), result.contrast(5, 15)
    two_groups = 1.96 * np.sqrt(2 / 200)
    assert 0.9 * two_groups < near.upper - near.estimate < 2 * two_groups
    ends = np.diff(np.eye(20)[[5, 15]], axis=0)
    assert far.upper == pytest.approx(result.curve.band.combine(ends).upper[0], abs=0.005)
