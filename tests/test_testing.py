import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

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
        ({"weights": "w"}, "needs model and data"),
    ]:
        with pytest.raises(CausalvizError, match=message):
            assert_causal(GRAPH, "dose", **(TOTAL | options))
