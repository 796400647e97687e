"""The front door, instruments and the bounds, against planted truth and published figures."""

import causaldata
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit

import causalviz as cv
from benchmarks import hidden_causes as worlds

HIDDEN = "c -> {x y}; x -> y; x <-> y"


@pytest.mark.parametrize("name", worlds.cases())
def test_the_interval_holds_the_truth(name):
    labelled, covered, _ = worlds.measure(worlds.cases()[name], range(3))
    assert covered > 0.6
    assert labelled > 0.6 or "weak" in name


def test_the_front_door_needs_its_mediator_to_vary():
    rows = pd.DataFrame(worlds.front_binary(np.random.default_rng(0)))
    result = cv.explain(None, rows.assign(m=rows.m * rows.x), worlds.FRONT, "x", outcome="y")
    assert "no row with m = 1" in result.label


def test_an_idle_instrument_gives_no_label():
    rows = pd.DataFrame(worlds.shifter(np.random.default_rng(0), 0)[0])
    result = cv.explain(None, rows, worlds.IV, "x", outcome="y", method="instrument")
    assert "unbounded" in result.label


def test_an_instrument_does_not_speak_for_all_rows():
    rows = pd.DataFrame(worlds.lottery(np.random.default_rng(0))[0])
    own, everyone = (
        cv.explain(None, rows, worlds.IV, "x", outcome="y", instrument="z", population=population)
        for population in ("auto", "all")
    )
    assert (own.population, own.causal, everyone.causal) == ("compliers", True, False)
    assert "compliers" in own.label
    assert "defies" in own.label


def test_cards_returns_to_schooling():
    """Two-stage least squares gives 0.124, with a standard error of 0.050."""
    before = "{exper black south married smsa}"
    graph = (
        f"{before} [tier=1]; {before} -> {{nearc4 educ lwage}}; nearc4 -> "
        "educ -> lwage; educ <-> lwage"
    )
    data = causaldata.close_college.load_pandas().data
    change = cv.explain(None, data, graph, "educ", outcome="lwage", method="instrument").contrast(
        12, 13
    )
    assert change.causal
    assert change.estimate == pytest.approx(0.124, abs=0.03)
    assert change.lower < 0.124 < change.upper
    assert 0 < change.estimate - change.lower < change.upper - change.estimate < 0.2


def linear(seed=0, rows=6000, binary=False):
    c, u, a, e = np.random.default_rng(seed).normal(size=(4, rows))
    x = 0.3 * c + 0.5 * u + a
    x = 1 * (x > 0) if binary else x
    return pd.DataFrame({"c": c, "u": u, "x": x, "y": x + 0.6 * c + 0.7 * u + e})


def test_in_a_linear_world_the_bounds_are_those_of_least_squares():
    data = linear(binary=True)
    found = cv.explain(None, data, HIDDEN, "x", outcome="y", population="local").sensitivity(0, 1)
    fit = smf.ols("y ~ x + c", data).fit()
    f = fit.tvalues["x"] / np.sqrt(fit.df_resid)
    assert found.robustness == pytest.approx((np.sqrt(f**4 + 4 * f**2) - f**2) / 2, abs=0.01)
    assert found.benchmarks["c"].outcome == pytest.approx(
        fit.tvalues["c"] ** 2 / fit.df_resid, rel=0.05
    )
    assert found.bounds(found.robustness)[0] == pytest.approx(0, abs=1e-9)
    assert 0 < found.robustness_of_interval < found.robustness


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize(
    "options",
    [
        {"population": "all"},
        {"population": "local"},
        {"effect": "direct"},
        {"weights": "w", "cluster": 3},
    ],
)
def test_a_cause_of_the_stated_strength_stays_inside_and_nearly_reaches_the_bound(binary, options):
    data = linear(binary=binary).assign(
        w=np.tile([1, 2], 3000), m=np.random.default_rng(1).normal(size=6000)
    )
    graph = "c -> {x y}; x -> m -> y; x -> y; u -> {x y}"
    ends = (0, 1) if binary else (-1, 1)
    short = cv.explain(None, data.drop(columns="u"), graph, "x", outcome="y", **options)
    long = cv.explain(None, data, graph, "x", outcome="y", **options).sensitivity(*ends)
    assert not short.causal
    assert "with no hidden cause, the effect" in str(short)
    share = long.benchmarks["u"].outcome / (1 + long.benchmarks["u"].outcome)
    found = short.sensitivity(*ends)
    weights = 1 - (found.scale / long.scale) ** 2 * (1 - share)
    lower = found.bounds((share, max(weights, 0.2)))[0]
    assert lower - 0.03 < long.estimate < lower + 0.45 * (found.estimate - lower)


def test_a_cause_that_bars_some_rows_is_far_stronger_than_its_share_of_the_feature():
    rng = np.random.default_rng(0)
    c, frail = rng.normal(size=8000), rng.random(8000) < 0.08
    x = 1 * (rng.random(8000) < np.where(frail, 0.02, expit(c / 5)))
    data = pd.DataFrame(
        {"c": c, "frail": frail, "x": x, "y": x - 2 * frail + rng.normal(size=8000)}
    )
    result = cv.explain(
        None, data, "{c frail} -> {x y}; x -> y", "x", outcome="y", population="all"
    )
    assert np.corrcoef(frail, x)[0, 1] ** 2 < 0.08
    assert result.sensitivity(0, 1).benchmarks["frail"].weights > 0.25


def test_ratios_get_an_e_value():
    data = linear(binary=True).assign(y=lambda rows: rows.y > 1)
    result = cv.explain(None, data, "{c u} -> {x y}; x -> y", "x", outcome="y")
    ratio = result.contrast(0, 1, measure="ratio")
    assert ratio.e_value**2 / (2 * ratio.e_value - 1) == pytest.approx(ratio.estimate)
    assert result.contrast(0, 1, measure="odds-ratio").e_value == ratio.e_value
    assert "E-value" in str(ratio)


def test_the_bounds_are_printed_and_drawn(tmp_path):
    results = cv.explain_all(
        None, linear(rows=1000), "{c u} -> {x y}; x -> y", outcome="y", features="x"
    )
    found = results["x"].sensitivity()
    results.to_html(tmp_path / "report.html")
    assert found.sentence in str(results["x"].main_contrast())
    assert found.sentence == results.summary().hidden_cause[0]
    assert found.sentence in (tmp_path / "report.html").read_text()
    assert "as strong as u" in [text.get_text() for text in found.plot().get_legend().get_texts()]
    low, high = (
        line.get_ydata()
        for line in results["x"].plot(hidden="u").lines
        if "bounds" in line.get_label()
    )
    assert np.nanmin(high - low) == 0 < np.nanmax(high - low)


def test_other_refusals_have_no_bounds():
    data = linear(rows=500)
    with pytest.raises(cv.CausalvizError, match="more than a hidden cause"):
        cv.explain(None, data.assign(x=data.c), HIDDEN, "x", outcome="y").sensitivity(0, 1)
    with pytest.raises(cv.CausalvizError, match="a model's"):
        cv.explain(lambda t: t.x, data[["x"]], "x", "x").sensitivity(0, 1)
