import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import causalviz as cv


@pytest.fixture(scope="module")
def trial():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.integers(2, size=4000), "m": rng.normal(size=4000)})
    return rows.assign(y=1 * (rng.random(4000) < 0.1 + 0.2 * rows.x))


@pytest.mark.parametrize(("measure", "name"), [("ratio", "riskratio"), ("odds-ratio", "oddsratio")])
def test_a_ratio_equals_that_of_the_two_by_two_table(trial, measure, name):
    table = sm.stats.Table2x2(pd.crosstab(trial.x, trial.y).to_numpy()[::-1, ::-1])
    change = cv.explain(None, trial, "x -> y", "x", outcome="y").contrast(0, 1, measure=measure)
    assert change.causal
    assert change.estimate == pytest.approx(getattr(table, name), rel=1e-3)
    expected = getattr(table, f"{name}_confint")()
    assert (change.lower, change.upper) == pytest.approx(expected, rel=0.01)


def test_the_total_of_a_decomposition_keeps_its_level(trial):
    parts = cv.decompose(None, trial, "x -> {m y}; m -> y", "x", outcome="y")
    risks = trial.groupby("x").y.mean()
    assert parts.total.contrast(0, 1, measure="ratio").estimate == pytest.approx(
        risks[1] / risks[0], rel=1e-3
    )
    for part in (parts.direct, parts.indirect):
        with pytest.raises(cv.CausalvizError, match="no level"):
            part.contrast(0, 1, measure="ratio")


def test_a_ratio_needs_values_that_have_one(trial):
    result = cv.explain(lambda t: 2.0 * t.x - 1, trial[["x"]], "x", "x")
    with pytest.raises(cv.CausalvizError, match="above 0, but it is -1 at 0"):
        result.contrast(0, 1, measure="ratio")
    with pytest.raises(cv.CausalvizError, match="did you mean 'odds-ratio'"):
        result.contrast(0, 1, measure="odds_ratio")
