"""A refusal leads to a question that these data can answer."""

import numpy as np
import pandas as pd
import pytest

import causalviz as cv
from benchmarks.label_cases import coin, total


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def condition(result, name):
    [found] = [c for c in result.conditions if c.name == name]
    return found


def test_an_overlap_message_names_the_rows(rng):
    data = pd.DataFrame(rng.normal(size=(2000, 9))).add_prefix("c")
    data["nodes"] = rng.poisson(0.8, 2000)
    graph = f"{{{' '.join(data)}}} -> x"
    data["x"] = coin(rng, 0.3 * (data.nodes > 0), 2000)
    refused = cv.explain(total, data, graph, "x", population="all")
    assert "no row with nodes = 0" in refused.label
    assert refused.remedies == ('ask about the rows that have room to move (population="local")',)
    assert "(none with nodes = 0)" in cv.explain(total, data, graph, "x").label


def test_a_mediator_that_follows_from_the_feature_leads_to_the_total_effect(rng):
    plan = coin(rng, 0.5)
    data = pd.DataFrame({"plan": plan, "messages": 100 * plan + rng.integers(50, size=1000)})
    refused = cv.explain(total, data, "plan -> messages", "plan")
    assert refused.remedies == ('ask for the total effect instead (effect="total")',)
    assert cv.explain(total, data, "plan -> messages", "plan", effect="total").causal


def test_a_remedy_that_would_not_work_is_not_offered(rng):
    c, noise = rng.normal(size=(2, 1000))
    data = pd.DataFrame({"c": c, "x": 1 * (c > 0), "m": c + noise})
    refused = cv.explain(total, data, "c -> {x m}; x -> m", "x", effect="direct")
    assert refused.remedies
    assert not any("local" in remedy or "effect=" in remedy for remedy in refused.remedies)


def test_a_contradicted_graph_lists_each_direction_with_its_verdict(rng):
    z, a, noise = rng.normal(size=(3, 1000))
    data = pd.DataFrame({"z": z, "x": z + a, "y": z + noise})
    result = cv.explain(None, data, "{x z} -> y", "x", outcome="y", effect="total")
    then = "if that is true; the total effect of x on y is then identified by adjusted_pd"
    assert result.remedies == (
        f"add x -> z {then}",
        f"add z -> x {then}, adjusted for z",
        f"add x <-> z {then}, adjusted for z",
    )


def test_a_graph_with_nothing_to_test_is_untestable(rng):
    c, a, noise = rng.normal(size=(3, 500))
    data = pd.DataFrame({"c": c, "x": c / 2 + a, "y": c + noise})
    result = cv.explain(None, data, "c -> {x y}; x -> y", "x", outcome="y")
    assert result.causal
    assert condition(result, "graph-fit").status == "untestable"
    assert "untestable graph-fit" in str(result)


def test_dates_stored_as_text_are_named_as_the_cause(rng):
    days = pd.date_range("2020", periods=1000)
    data = pd.DataFrame({"day": days, "c": rng.random(1000), "x": coin(rng, 0.5), "y": days.month})
    graph = "{day c} -> {x y}; x -> y"
    refused = cv.explain(None, data.astype({"day": str}), graph, "x", outcome="y")
    assert "day cannot be adjusted for" in refused.label
    assert refused.remedies[0].startswith("store day as dates")
    assert cv.explain(None, data, graph, "x", outcome="y").causal
