"""Fragile edges against brute force: add each edge, and check the chosen method again."""

import itertools
from dataclasses import replace

import pytest

import causalviz as cv
from causalviz.identify.back_door import back_door
from causalviz.identify.mediation import mediation_conditions, unheld_mediator
from causalviz.identify.selection import model_ignores_groups, selection_failures
from tests.identify.worlds import random_question

REQUESTS = [
    {},
    {"effect": "direct"},
    {"method": "ale"},
    {"method": "adjusted_pd"},
    {"method": "adjusted_ale"},
]


def missing_edges(graph):
    for a, b in itertools.permutations(graph.nodes, 2):
        if b not in graph.children(a) and a not in graph.descendants([b]):
            yield f"{a} -> {b}", graph.with_edges(directed=[(a, b)])
        if b not in graph.spouses(a) and graph.nodes.index(a) < graph.nodes.index(b):
            yield f"{a} <-> {b}", graph.with_edges(bidirected=[(a, b)])


def is_overturned(verdict, graph):
    question = replace(verdict.question, graph=graph)
    conditions = selection_failures(question) + unheld_mediator(question)
    if verdict.method != "adjusted_pd":
        conditions += model_ignores_groups(question)
    if verdict.method.endswith("pd"):
        conditions += back_door(question, verdict.adjust_for)
    elif (
        question.mediators != verdict.question.mediators
        or question.downstream.intersection(verdict.adjust_for)
        or (verdict.effect == "total" and question.held)
    ):
        return True
    else:
        adjust_for = None if verdict.method == "ale" else verdict.adjust_for
        conditions += mediation_conditions(question, adjust_for)
    return any(condition.failed for condition in conditions)


@pytest.mark.parametrize("request_", REQUESTS, ids=str)
def test_fragile_edges_equal_brute_force(request_):
    checked = 0
    for seed in range(160):
        graph, question = random_question(seed, size=4 + seed % 4, by=seed % 3 == 0)
        verdict = cv.analyze(graph, **question, **request_)
        if verdict.identified and verdict.method != "front_door":
            expected = [edge for edge, more in missing_edges(graph) if is_overturned(verdict, more)]
            assert sorted(map(str, verdict.fragile)) == sorted(expected), seed
            checked += 1
    assert checked >= 30


@pytest.mark.parametrize(
    ("text", "question", "edges"),
    [
        # A pair that has one kind of edge can still gain the other.
        ("x -> y", {"outcome": "y"}, ["x <-> y"]),
        # Nothing can confound a prediction; an input can only become a mediator.
        ("x; c", {}, ["x -> c"]),
        ("c -> x", {}, []),
        # An unmeasured node counts.
        ("u -> x -> y; u [latent]", {"outcome": "y"}, ["u -> y", "u <-> y", "x <-> y"]),
        # ALE would start to hold c, and its label would not say so.
        ("x -> m; c", {}, ["x <-> m", "x -> c", "c -> x", "x <-> c", "m -> c"]),
    ],
)
def test_small_cases(text, question, edges):
    assert sorted(map(str, cv.analyze(text, "x", **question).fragile)) == sorted(edges)


def test_an_edge_that_makes_a_total_effect_direct_overturns_it():
    verdict = cv.analyze("x -> {m y}", "x", outcome="y", method="ale")
    assert verdict.effect == "total"
    assert "m -> y" in map(str, verdict.fragile)


def test_what_is_not_identified_cannot_be_overturned():
    verdict = cv.analyze("x <-> y; z", "x", outcome="y")
    assert verdict.fragile == verdict.critical_independences == ()
