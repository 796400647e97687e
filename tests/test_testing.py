import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import causalviz as cv
from causalviz import CausalvizError, Graph
from causalviz.testing import assert_causal

GRAPH = Graph("age -> {dose pain}; dose -> level -> pain; dose -> pain")
TOTAL = {"effect": "total", "outcome": "pain"}


@pytest.fixture(scope="module")
def data():
    age, a, b, c = np.random.default_rng(0).normal(size=(4, 800))
    dose = age / 2 + a
    level = dose / 2 + b
    return pd.DataFrame({"age": age, "dose": dose, "level": level, "pain": age + dose + level + c})


def fit(data, *inputs):
    return LinearRegression().fit(data[list(inputs)], data["pain"])


def test_a_failure_shows_the_path_and_the_remedy(tmp_path):
    GRAPH.with_latent("age").save(tmp_path / "g.dot")
    with pytest.raises(AssertionError, match=r"(?s)dose <- age -> pain.*To fix: measure age"):
        assert_causal(str(tmp_path / "g.dot"), "dose", **TOTAL)


@pytest.mark.parametrize("outcome", ["pain", None])
def test_retraining_with_a_mediator_fails(data, outcome):
    claim = {"effect": "total", "outcome": outcome, "inputs": ["dose", "age"]}
    assert assert_causal(GRAPH, "dose", model=fit(data, "age", "dose"), **claim).method == "pd"
    retrained = fit(data, "age", "dose", "level")
    with pytest.raises(AssertionError, match=r"(?s)dose -> level.*adjusted_pd"):
        assert_causal(GRAPH, "dose", model=retrained, **claim)
    assert assert_causal(GRAPH, "dose", model=retrained, method="adjusted_pd", **claim).identified


def test_none_asks_about_the_model_even_if_an_outcome_is_marked():
    graph = Graph("x -> y; x <-> y; y [outcome]")
    assert assert_causal(graph, "x", effect="total", outcome=None).target == "prediction"


def test_with_a_model_and_data_every_check_runs(data):
    assert assert_causal(
        GRAPH, "dose", model=fit(data, "age", "dose"), data=data, **TOTAL
    ).identified
    wrong = fit(data.assign(pain=-data["pain"]), "age", "dose")
    with pytest.raises(AssertionError, match="model-fit"):
        assert_causal(GRAPH, "dose", model=wrong, data=data, **TOTAL)


def test_data_alone_test_the_graph(data):
    with pytest.raises(AssertionError, match="graph-fit"):
        assert_causal("{age dose} -> pain", "dose", inputs=["dose"], data=data, **TOTAL)


def test_bad_input_is_an_error_and_not_a_failure(data):
    for options, message in [
        ({"effect": "auto"}, '"total" or "direct"'),
        ({"inputs": "age"}, "list of names"),
        ({"model": lambda frame: frame["dose"]}, "inputs="),
        ({"weights": "w"}, "weights needs data"),
        ({"sign": "positive"}, "sign needs data"),
        ({"model": "no_such_file.txt", "inputs": ["dose", "age"]}, "No such file"),
    ]:
        with pytest.raises(CausalvizError, match=message):
            assert_causal(GRAPH, "dose", **(TOTAL | options))


def test_a_repair_does_not_excuse_a_wrong_or_leaking_model(data):
    claim = {**TOTAL, "method": "adjusted_pd"}
    wrong = fit(data.assign(pain=-data["pain"]), "age", "dose")
    with pytest.raises(AssertionError, match=r"^model-fit"):
        assert_causal(GRAPH, "dose", model=wrong, data=data, **claim)
    leaking = fit(data.assign(claim=data.pain), "age", "dose", "claim")
    with pytest.raises(AssertionError, match=r"^leakage"):
        assert_causal(
            GRAPH.with_edges(directed=[("pain", "claim")]), "dose", model=leaking, **claim
        )


def test_a_claim_may_accept_that_the_data_cannot_tell(data):
    few = data[:120].assign(pain=lambda rows: rows.pain + 6 * np.sin(np.arange(120) ** 2))
    claim = {**TOTAL, "model": fit(few, "age", "dose"), "data": few, "population": "local"}
    with pytest.raises(AssertionError, match="cannot tell"):
        assert_causal(GRAPH, "dose", **claim)
    assert assert_causal(GRAPH, "dose", model_fit="cannot tell", **claim).identified


@pytest.mark.parametrize(
    ("bound", "failure"),
    [
        ({"sign": "positive", "at_least": 2, "at_most": 4, "robustness": 0.2}, None),
        ({"sign": "negative"}, "sign"),
        ({"at_least": 3}, "at-least"),
        ({"at_most": 3}, "at-most"),
        ({"robustness": 0.9}, "robustness"),
    ],
)
def test_the_whole_interval_must_satisfy_a_bound(data, bound, failure):
    """The true effect from -1 to 1 is 3."""
    claim = {**TOTAL, "data": data, "between": (-1, 1), **bound}
    assert assert_causal(GRAPH, "dose", expect_failure=failure, **claim).identified
    with pytest.raises(AssertionError, match=f"^{failure or 'overlap was expected to fail'}"):
        assert_causal(GRAPH, "dose", expect_failure=None if failure else "overlap", **claim)


def test_a_bound_holds_the_model_too(data):
    def model(rows):
        return rows.age + 1.3 * rows.dose

    claim = {**TOTAL, "data": data, "inputs": ["age", "dose"], "model_fit": "cannot tell"}
    with pytest.raises(AssertionError, match=r"the model's effect is 2\.6"):
        assert_causal(GRAPH, "dose", model=model, between=(-1, 1), at_least=2.62, **claim)


def test_no_part_of_a_claim_goes_untested():
    c, x, e = np.random.default_rng(0).normal(size=(3, 500))
    data, graph = pd.DataFrame({"c": c, "x": x, "y": c + x + e}), "c -> {x y}; x -> y"
    claim = {"effect": "total", "outcome": "y"}
    for broken in (data.assign(x=1), data.assign(x=np.nan), data.drop(columns="x")):
        with pytest.raises(cv.CausalvizError, match="'x'"):
            cv.testing.assert_causal(graph, "*", data=broken, **claim)
    with pytest.raises(cv.CausalvizError, match="no by="):
        cv.testing.assert_causal(graph, "x", data=data.assign(c=c > 0), by="c", **claim)


def test_a_claim_may_name_any_of_very_many_levels():
    rng = np.random.default_rng(0)
    codes = np.r_[rng.integers(120, size=9000), [120] * 40]
    data = pd.DataFrame({"x": [f"L{n}" for n in codes], "y": 3 * (codes == 120)})
    data = data.assign(y=data.y + rng.normal(size=len(data))).sample(frac=1, random_state=0)
    claim = {"effect": "total", "outcome": "y", "data": data, "between": ("L7", "L120")}
    cv.testing.assert_causal("x -> y", "x", at_least=2, **claim)
    with pytest.raises(AssertionError, match="at-least"):
        cv.testing.assert_causal("x -> y", "x", at_least=4, **claim)
