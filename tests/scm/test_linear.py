import re

import numpy as np
import pytest

import causalviz as cv

ROWS = 200_000


def change(scm, feature, outcome):
    return scm.effect_curves(None, feature, outcome=outcome, grid=[0, 1], n=200).diff().iloc[1]


def test_effects_are_sums_of_products_along_directed_paths():
    slopes = {"z -> {x y}": 4, "x -> a": 2, "a -> b": 3, "b -> y": 0.5, "a -> y": -2, "x -> y": 7}
    found = change(cv.SCM.linear("; ".join(slopes), slopes), "x", "y")
    assert found.total == pytest.approx(7 + 2 * 3 * 0.5 + 2 * -2)
    assert found.direct == pytest.approx(7)


@pytest.mark.parametrize("seed", range(5))
def test_the_covariance_is_that_of_the_path_diagram(seed):
    rng, names = np.random.default_rng(seed), list("abcde")
    slopes = np.triu(rng.uniform(-1, 1, (5, 5)) * (rng.random((5, 5)) < 0.7), 1)
    deviations, correlation = rng.uniform(0.5, 2, 5), np.eye(5)
    correlation[1, 3] = correlation[3, 1] = rho = rng.uniform(-0.9, 0.9)
    directed = {(names[i], names[j]): slopes[i, j] for i, j in np.argwhere(slopes)}
    graph = cv.Graph(directed=list(directed), bidirected=[("b", "d")], nodes=names)
    noise = dict(zip(names, deviations, strict=True))
    data = cv.SCM.linear(graph, {**directed, "d <-> b": rho}, noise=noise).sample(ROWS)
    paths = np.linalg.inv(np.eye(5) - slopes)
    expected = paths.T @ (correlation * np.outer(deviations, deviations)) @ paths
    scale = np.sqrt(np.outer(expected.diagonal(), expected.diagonal()))
    np.testing.assert_allclose(data[names].cov() / scale, expected / scale, atol=0.015)
    np.testing.assert_allclose(data.mean() / data.std(), 0, atol=0.015)


def test_a_latent_node_biases_a_regression_by_the_omitted_variable_formula():
    scm = cv.SCM.linear("u -> {x y}; x -> y; u [latent]", {"u -> x": 2, "u -> y": 3, "x -> y": 1})
    data = scm.sample(ROWS)
    assert list(data) == ["x", "y"]
    assert np.polyfit(data.x, data.y, 1)[0] == pytest.approx(1 + 3 * 2 / (2**2 + 1), abs=0.01)
    assert change(scm, "x", "y").total == pytest.approx(1)


def test_one_number_serves_every_edge_and_every_noise():
    data = cv.SCM.linear("x -> y; x <-> y", 0.5, noise=2).sample(ROWS)
    np.testing.assert_allclose(data.cov(), [[4, 4], [4, 7]], rtol=0.02)


def test_nodes_that_noise_leaves_out_get_a_deviation_of_one():
    data = cv.SCM.linear("a; b; c", {}, noise={"b": 3, "c": 0}).sample(ROWS)
    np.testing.assert_allclose(data.std(), [1, 3, 0], rtol=0.01)


def test_a_derived_node_is_an_exact_function_of_its_parents():
    data = cv.SCM.linear("{a b} -> sum; sum [derived]", 1, noise=2).sample(10)
    np.testing.assert_allclose(data["sum"], data.a + data.b)


def test_the_edges_that_tiers_imply_take_coefficients():
    scm = cv.SCM.linear(cv.Graph.from_tiers(["x", "m", "y"]), 2)
    assert change(scm, "x", "y").total == pytest.approx(2 + 2 * 2)


@pytest.mark.parametrize("key", ["a b -> y", '"a b"->y', 'y <- "a b"', ("a b", "y")], ids=repr)
def test_an_edge_may_be_spelt_in_any_way(key):
    assert change(cv.SCM.linear('"a b" -> y', {key: 3}), "a b", "y").total == pytest.approx(3)


@pytest.mark.parametrize(
    ("graph", "coefficients", "message"),
    [
        ("x -> m -> y", {"x -> m": 1}, "no coefficient for m -> y."),
        ("x -> y; x <-> y", {"x -> y": 1}, "no coefficient for x <-> y."),
        ("u -> {x y}; u [latent]", {}, "no coefficient for u -> x and u -> y."),
        ("x -> m -> y", {"x -> {m y}": 1}, "for x -> y, but the graph has no such edge. Add"),
        ("x -> y", {"y -> x": 1}, "for y -> x, but the graph has no such edge; it has x -> y."),
        ("x <-> y", {("x", "y"): 1}, "no such edge; it has x <-> y."),
        ("dose -> y", {"dos -> y": 1}, "did you mean 'dose'?"),
        ("x -> y", {"x": 1}, "'x' names no edge"),
        ("x -> y", {"x => y": 1}, "'x => y' names no edge"),
        ("x -> y", {3: 1}, "3 names no edge"),
        ("x -> y", {"x -> y": 1, "y <- x": 2}, "x -> y has two different coefficients"),
        ("x -> y", {"x -> y": "2"}, "of x -> y must be a finite number"),
        ("x -> y", np.nan, "must be a finite number"),
        ("x -> y", [1], "one number for all edges, or a dict"),
        ("x <-> y", 2, "x <-> y is the correlation of their noises"),
        ("a <-> b <-> c <-> a", -0.9, "not positive semi-definite"),
    ],
)
def test_bad_coefficients_are_named(graph, coefficients, message):
    with pytest.raises(cv.CausalvizError, match=re.escape(message)):
        cv.SCM.linear(graph, coefficients)


@pytest.mark.parametrize(
    ("noise", "message"),
    [
        (-1, "a standard deviation, 0 or more"),
        (None, "must be a finite number"),
        ({"z": 1}, "'z' is not in the graph"),
        ({"y": 1}, "'y' is derived"),
    ],
)
def test_bad_noise_is_named(noise, message):
    with pytest.raises(cv.CausalvizError, match=message):
        cv.SCM.linear("x -> y; y [derived]", 1, noise=noise)
