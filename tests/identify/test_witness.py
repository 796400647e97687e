"""Every failure has a path, which is a path of the user's graph and is open."""

import networkx as nx
import pytest

import causalviz as cv
from tests.identify.worlds import as_dag, random_question

REQUESTS = [{"effect": effect} for effect in ("auto", "total", "direct")] + [
    {"method": method} for method in ("pd", "ale", "adjusted_pd", "adjusted_ale")
]


def is_open(dag, path, given):
    for before, node, after in zip(path.arrows, path[1:], path.arrows[1:], strict=False):
        if before != "<-" and after != "->":
            if given.isdisjoint({node} | nx.descendants(dag, node)):
                return False
        elif node in given:
            return False
    return True


@pytest.mark.parametrize("request_", REQUESTS, ids=str)
def test_each_failure_has_a_simple_path_of_real_edges(request_):
    failures = 0
    for seed in range(300):
        graph, question = random_question(seed, size=7, by=seed % 4 == 0)
        dag = as_dag(graph, None if question["outcome"] else question["inputs"])
        for condition in cv.analyze(graph, **question, **request_).conditions:
            if condition.failed:
                failures += 1
                assert len(set(condition.path)) == len(condition.path) > 1
                assert str(condition.path) in condition.detail
                for a, arrow, b in condition.path.edges():
                    edges = {"->": dag.has_edge(a, b), "<-": dag.has_edge(b, a)}
                    assert edges[arrow] if arrow in edges else b in graph.spouses(a)
    assert failures > 50


def test_each_path_is_open_given_what_its_condition_is_given():
    for seed in range(400):
        graph, question = random_question(seed, size=7)
        dag = as_dag(graph, None if question["outcome"] else question["inputs"])
        ale = cv.analyze(graph, **question, method="ale")
        others = set(ale.inputs[1:])
        covariates = others - set(ale.question.mediators)
        given = {"back-door": others, "treatment-mediator": set(), "treatment-outcome": covariates}
        given["mediator-outcome"] = covariates | {ale.feature}
        for condition in ale.conditions + cv.analyze(graph, **question, method="pd").conditions:
            if condition.failed and "is open" in condition.detail:
                assert is_open(dag, condition.path, given[condition.name]), seed


@pytest.mark.parametrize(
    ("text", "inputs", "method", "detail"),
    [
        ("x <- u -> y; u [latent]", ["x"], "pd", "x <- u -> y is open; u is unmeasured"),
        ("x <- c -> y", ["x"], "pd", "x <- c -> y is open; c is not adjusted for"),
        (
            "x -> k <- y; k -> d",
            ["x", "d"],
            "pd",
            "x -> k <- y is open; conditioning on d opens it",
        ),
        ("x -> y -> d", ["x", "d"], "pd", "descends from the outcome: x -> y -> d"),
        ("x -> m -> {y d}", ["x", "d"], "pd", "descends from a mediator: x -> m -> d"),
        (
            "x -> l -> m -> y; l -> y",
            ["x", "m"],
            "ale",
            "m <- l -> y is open; l is caused by x too",
        ),
        ("x -> y -> m", ["x", "m"], "ale", "m <- y is open"),
    ],
)
def test_the_detail_says_why(text, inputs, method, detail):
    verdict = cv.analyze(text, "x", inputs=inputs, outcome="y", method=method)
    [failure] = [condition for condition in verdict.conditions if condition.failed]
    assert failure.detail.endswith(detail)
