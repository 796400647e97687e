"""Identifiability, the front door and instruments, against the textbook and exact interventions."""

import itertools
import random

import networkx as nx
import pytest

import causalviz as cv
from tests.identify.test_fragility import missing_edges
from tests.identify.worlds import Study, World, as_dag


def confounded(seed, size):
    rng, names = random.Random(seed), [f"v{k}" for k in range(size)]
    pairs = list(itertools.combinations(names, 2))
    directed = [
        (a, b) for a, b in pairs if rng.random() < (0.8 if int(b[1]) == int(a[1]) + 1 else 0.25)
    ]
    graph = cv.Graph(
        nodes=names, directed=directed, bidirected=rng.sample(pairs, rng.randint(1, 3))
    )
    return graph, rng.choice(names[:2]), names[-1]


def identify(graph, x, y, nodes):
    """The algorithm ID of Shpitser and Pearl (2006), line by line, without its formulas."""

    def within(edges, kept, kind=nx.DiGraph):
        view = kind(edges)
        view.add_nodes_from(kept)
        return view.subgraph(kept).copy()

    def above(view):
        return y.union(*(nx.ancestors(view, node) for node in y))

    def districts(kept):
        return list(nx.connected_components(within(graph.bidirected, kept, nx.Graph)))

    dag = within(graph.directed, nodes)
    if not x:
        return True
    if (kept := above(dag)) != nodes:
        return identify(graph, x & kept, y, kept)
    dag.remove_edges_from(list(dag.in_edges(x)))
    if idle := nodes - x - above(dag):
        return identify(graph, x | idle, y, nodes)
    if len(parts := districts(nodes - x)) > 1:
        return all(identify(graph, nodes - part, part, nodes) for part in parts)
    if len(whole := districts(nodes)) == 1:
        return False
    around = next(part for part in whole if parts[0] <= part)
    return around == parts[0] or identify(graph, x & around, y, around)


def test_identifiability_agrees_with_the_algorithm_id():
    answers = []
    for seed in range(3000):
        graph, x, y = confounded(seed, 4 + seed % 5)
        verdict = cv.analyze(graph, x, outcome=y, effect="total")
        assert verdict.identifiable == identify(graph, {x}, {y}, {*graph.nodes}), seed
        assert verdict.identifiable or "no formula can give this effect" in verdict.notes
        answers.append((verdict.identifiable, verdict.identified))
    assert {*answers} == {(True, True), (True, False), (False, False)}


def test_a_latent_node_counts_as_its_projection():
    assert cv.analyze("u [latent]; u -> {x y}; x -> m -> y", "x", outcome="y").identifiable
    assert not cv.analyze("{u m} [latent]; u -> {x y}; x -> m -> y", "x", outcome="y").identifiable


def test_the_napkin_has_a_formula_that_is_not_estimated():
    verdict = cv.analyze("w -> z -> x -> y; w <-> x; w <-> y", "x", outcome="y")
    assert "one exists, which causalviz does not estimate" in str(verdict)


def test_the_front_door_gives_the_true_effect():
    depths = set()
    for seed in range(1500):
        graph, x, y = confounded(seed, 4 + seed % 2)
        verdict = cv.analyze(graph, x, outcome=y, effect="total")
        if verdict.method == "front_door":
            study = Study(World(graph, seed, noise_levels=4), x, verdict.inputs, y)
            assert study.front_door(verdict) == pytest.approx(study.truth("total"), abs=1e-9), seed
            depths.add(len(cv.identify.front_door.plan_of(verdict.question).stages))
    assert depths >= {2, 3}


def is_instrument(graph, z, given, x, y):
    dag = as_dag(graph)
    relevant = not nx.is_d_separator(dag, z, x, {*given})
    moved = nx.descendants(dag, x) | nx.descendants(dag, y)
    dag.remove_edges_from(list(dag.out_edges(x)))
    return relevant and moved.isdisjoint([z, *given]) and nx.is_d_separator(dag, z, y, {*given})


def test_every_instrument_is_one_and_any_edge_that_spoils_it_is_fragile():
    checked = 0
    for seed in range(300):
        graph, _, y = confounded(seed, 6)
        verdict = cv.analyze(graph, "v3", outcome=y, method="instrument")
        assert all(is_instrument(graph, *found, "v3", y) for found in verdict.instruments)
        assert verdict.identified == bool(verdict.instruments)
        for z, given in verdict.instruments[:1]:
            fragile = {*map(str, cv.analyze(graph, "v3", outcome=y, instrument=z).fragile)}
            spoilt = {
                e for e, more in missing_edges(graph) if not is_instrument(more, z, given, "v3", y)
            }
            assert fragile == spoilt, seed
            checked += 1
    assert checked > 100


def test_an_instrument_is_offered_but_never_chosen():
    verdict = cv.analyze("c -> {z y}; z -> x -> y; x <-> y", "x", outcome="y")
    assert (verdict.identified, verdict.instruments) == (False, (("z", ("c",)),))
    assert "use z as an instrument" in verdict.remedies[-1]


def test_the_front_door_rests_on_its_missing_edges():
    verdict = cv.analyze(cv.example_graph("front-door"))
    assert {*map(str, verdict.fragile)} == {
        "smoking -> cancer",
        "smoking <-> tar",
        "cancer <-> tar",
    }
