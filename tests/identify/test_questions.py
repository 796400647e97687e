"""Separation, paths, adjustment sets, controls and roles, against networkx and the textbook."""

import random
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import causalviz as cv
from causalviz.cli import main
from tests.identify.worlds import Study, World, as_dag, random_question


def test_separation_and_paths_agree_with_networkx():
    for seed in range(300):
        graph, rng = random_question(seed, size=6)[0], random.Random(seed)
        a, b, *given = rng.sample(graph.nodes, rng.randint(2, 5))
        apart, found = (
            nx.is_d_separator(as_dag(graph), a, b, {*given}),
            cv.paths(graph, a, b, given=given),
        )
        assert cv.separated(graph, a, b, given=given) == apart
        assert any(path.open for path in found) != apart
        assert any(path.open for path in cv.paths(graph, a, b, given=given, limit=1)) != apart
        assert len(found) == len([*nx.all_simple_paths(as_dag(graph).to_undirected(), a, b)])


def test_a_path_names_what_blocks_or_opens_it():
    [shut], [opened] = (cv.paths("a -> c <- b; c -> d", "a", "b", given=g) for g in ((), "d"))
    assert (shut.nodes, shut.open, shut.by) == (("a", "c", "b"), False, ("c",))
    assert (opened.open, opened.reason) == (True, "d, below the collider c, is given")


def is_valid(graph, x, y, names):
    dag = as_dag(graph)
    causal = nx.descendants(dag, x) & {y, *nx.ancestors(dag, y)}
    forbidden = causal.union(*(nx.descendants(dag, node) for node in causal))
    dag.remove_edges_from((x, node) for node in causal)
    return forbidden.isdisjoint(names) and nx.is_d_separator(dag, x, y, {*names})


def test_minimal_sets_equal_brute_force():
    several = 0
    for seed in range(500):
        graph = random_question(seed, size=9)[0]
        x, y = sorted(random.Random(seed).sample([f"v{k}" for k in range(4, 9)], 2))
        others = [name for name in graph.nodes if name not in (x, y, *graph.latent)]
        minimal = []
        for names in (frozenset(s) for k in range(8) for s in combinations(others, k)):
            if not any(names > found for found in minimal) and is_valid(graph, x, y, names):
                minimal.append(names)
        assert sorted(map(sorted, cv.adjustment_sets(graph, x, y))) == sorted(map(sorted, minimal))
        several += len(minimal) > 1
    assert several > 20


def test_exponentially_many_sets_stop_at_the_limit():
    graph = ";".join(f"x <- a{k} <- b{k} -> y" for k in range(60))
    found = cv.adjustment_sets(graph, "x", "y", limit=20)
    assert (len({*found}), found.complete) == (20, False)


# Cinelli, Forney and Pearl (2022), "A crash course in good and bad controls", models 1 to 18.
CRASH_COURSE = [
    ("z -> {x y}; x -> y", "needed"),
    ("u -> {z y}; z -> x -> y", "needed"),
    ("u -> {x z}; {x z} -> y", "needed"),
    ("z -> {x m}; x -> m -> y", "needed"),
    ("u -> {z m}; z -> x -> m -> y", "needed"),
    ("u -> {x z}; z -> m; x -> m -> y", "needed"),
    ("x <-> z <-> y; x -> y", "harmful"),
    ("{x z} -> y", "helpful"),
    ("z -> x -> y", "harmless"),
    ("z -> x -> y; u -> {x y}", "harmful"),
    ("x -> z -> y", "harmful"),
    ("x -> m -> {y z}", "harmful"),
    ("{x z} -> m -> y", "helpful"),
    ("x -> {y z}", "harmless"),
    ("x -> {y z}; z -> w; u -> {w y}", "harmless"),
    ("x -> {y z}; u -> {z y}", "harmful"),
    ("x -> {y z}; y -> z", "harmful"),
    ("x -> y -> z", "harmful"),
]


@pytest.mark.parametrize(("text", "kind"), CRASH_COURSE)
def test_the_crash_course(text, kind):
    assert cv.controls(f"{text}; u [latent]", "x", "y")["z"] == kind


def test_model_15_needs_its_control_under_selection():
    assert (
        cv.controls(f"{CRASH_COURSE[14][0]}; u [latent]; w [selected]", "x", "y")["z"] == "needed"
    )


def test_each_node_has_its_real_role():
    text = "i -> x -> m -> y -> e; c -> {x y}; {x y} -> k; m -> d; x -> s; p -> y; x <-> b <-> y; o"
    assert cv.analyze(text, "x", outcome="y").roles == {
        "i": "cause of the feature",
        "x": "feature",
        "m": "mediator",
        "y": "outcome",
        "e": "effect of the outcome",
        "c": "confounder",
        "k": "collider",
        "d": "effect of a mediator",
        "s": "effect of the feature",
        "p": "cause of the outcome",
        "b": "collider",
        "o": "bystander",
    }
    legend = cv.analyze(cv.example_graph("collider")).plot().get_legend()
    assert [text.get_text() for text in legend.get_texts()] == ["feature", "outcome", "collider"]


def test_an_effect_among_the_selected_rows_is_the_true_one():
    checked = moved = 0
    for seed in range(1500):
        graph, question = random_question(seed, by=True)
        node, question["by"] = question["by"], None
        if node is None:
            continue
        question["inputs"] = [name for name in question["inputs"] if name != node]
        world = World(graph, seed, noise_levels=4)
        world.weight = world.weight * world.seen[node]  # The model is trained on those rows too.
        study = Study(world, **question)
        for method in ("pd", "ale", "adjusted_pd", "adjusted_ale"):
            verdict = cv.analyze(graph.with_marks("selected", node), **question, method=method)
            if verdict.identified:
                estimate = study.estimate(method, verdict.adjust_for)
                assert estimate == pytest.approx(study.truth(verdict.effect), abs=1e-9), seed
                assert "among the selected rows" in str(verdict)
                checked, moved = checked + 1, moved + (node in graph.descendants(verdict.feature))
    assert checked > 1000
    assert moved > 50


def test_selection_lights_the_path_that_it_opens():
    verdict = cv.analyze("talent -> fame <- looks; fame [selected]", "talent", outcome="looks")
    failure = next(condition for condition in verdict.conditions if condition.failed)
    assert (failure.name, str(failure.path)) == ("selection", "talent -> fame <- looks")


def test_a_selected_node_that_varies_is_still_adjusted_for():
    age, x, y = np.random.default_rng(0).normal(size=(3, 3000))
    data = pd.DataFrame({"age": age, "x": age + x, "y": 2 * age + y}).query("age > -1")
    result = cv.explain(None, data, "age -> {x y}; x -> y; age [selected]", "x", outcome="y")
    assert "among the selected rows" in result.label
    assert result.contrast(0, 1).lower < 0 < result.contrast(0, 1).upper
    absent = cv.explain(None, data[["x", "y"]], "age -> {x y}; age [selected]", "x", outcome="y")
    assert "age is unmeasured" in absent.label
    with pytest.raises(cv.CausalvizError, match="only the selected rows"):
        cv.explain(None, data.assign(s=data.age > 0), "x -> y; s [selected]", "x", outcome="y")


def test_analyze_follows_the_marks():
    graph = "x [exposure]; y [outcome]; b [adjusted]; x -> y; x <-> b <-> y; o"
    verdict = cv.analyze(graph)
    assert (verdict.feature, verdict.outcome, verdict.inputs) == ("x", "y", ("x", "b"))
    assert "not a valid set: x <-> b <-> y" in str(verdict).split("\n")[1]
    assert cv.analyze(graph, outcome=None).target == "prediction"


def test_names_that_differ_in_case_are_pointed_out():
    verdict = cv.analyze("tenure -> x -> y; Tenure -> y; a; A", "x", inputs=["x"], outcome="y")
    assert verdict.notes == [
        "tenure and Tenure differ only in letter case, and are taken as different nodes"
    ]


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("separated x y", "not d-separated given nothing"),
        ("separated x y --given c", "x and y are d-separated given c"),
        ("paths --given c", "blocked  x <- c -> y: c is given"),
        ("adjustment-sets", "Adjust for c."),
        ("controls --feature x --outcome y", "c  needed"),
    ],
)
def test_from_the_shell(tmp_path, capsys, command, printed):
    (path := tmp_path / "g.txt").write_text("x [exposure]; y [outcome]; c -> {x y}")
    name, *rest = command.split()
    assert main([name, str(path), *rest]) == 0
    assert printed in capsys.readouterr().out
