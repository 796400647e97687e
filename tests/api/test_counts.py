import numpy as np
import pandas as pd
import pytest

import causalviz as cv
from causalviz.cli import main

GRAPH = "large -> {surgery cured}; surgery -> cured"
# Charig and others (1986).
STONES = pd.DataFrame(
    {
        "row": list("abcdefgh"),
        "large": [0] * 4 + [1] * 4,
        "surgery": [1, 1, 0, 0] * 2,
        "cured": [1, 0] * 4,
        "n": [81, 6, 234, 36, 192, 71, 55, 25],
    }
)


def ask(data=STONES, **options):
    return cv.explain(None, data, GRAPH, "surgery", outcome="cured", **options)


@pytest.mark.parametrize("counts", ["n", STONES.n.to_numpy()])
def test_counts_give_the_standardised_difference_and_its_error(counts):
    rates, sizes = np.array([[81 / 87, 234 / 270], [192 / 263, 55 / 80]]), [[87, 270], [263, 80]]
    shares = np.array([357, 343]) / 700
    error = np.sqrt(shares**2 @ (rates * (1 - rates) / sizes).sum(axis=1))
    result = ask(counts=counts)
    change = result.contrast(0, 1)
    assert (result.n_rows, change.causal) == (700, True)
    assert change.estimate == pytest.approx(shares @ rates @ [1, -1], abs=0.005)
    assert change.upper - change.lower == pytest.approx(2 * 1.96 * error, rel=0.15)


def test_a_large_table_of_counts_is_not_taken_for_copies():
    rng = np.random.default_rng(0)
    cases = pd.DataFrame({"large": rng.integers(60, size=20_000)})
    cases["surgery"] = 1 * (rng.random(20_000) < 0.3 + cases.large / 200)
    cases["cured"] = 1 * (rng.random(20_000) < 0.2 + cases.large / 200 + 0.1 * cases.surgery)
    whole, counted = ask(cases), ask(cases.value_counts().reset_index(), counts="count")
    assert counted.causal
    assert counted.contrast(0, 1).lower == pytest.approx(whole.contrast(0, 1).lower, abs=0.002)


def test_weights_that_may_be_counts_are_pointed_there():
    assert "counts=" in ask(weights="n").remedies[0]


@pytest.mark.parametrize(
    ("counts", "message"),
    [([0.5] * 8, "row 1 has 0.5"), ([1] * 7 + [None], "row 8"), ("m", "'m'"), ([1e9] * 8, "limit")],
)
def test_bad_counts_are_named(counts, message):
    with pytest.raises(cv.CausalvizError, match=message):
        ask(counts=counts)


def test_the_commands_take_counts(tmp_path):
    graph, data, out = (str(tmp_path / name) for name in ("g.dagitty", "d.csv", "r.json"))
    cv.Graph(GRAPH).save(graph)
    STONES.to_csv(data, index=False)
    question = ["--feature", "surgery", "--outcome", "cured", "--counts", "n"]
    assert main(["explain", graph, data, *question, "--out", out]) == 0
    assert cv.load(out).n_rows == 700
    assert main(["check", graph, "--data", data, *question]) == 0


@pytest.mark.parametrize("digits", [0, 2])
def test_group_means_are_not_counts(digits):
    rng = np.random.default_rng(0)
    groups = pd.DataFrame(rng.integers(2, size=(50, 2)), columns=["large", "surgery"])
    with pytest.raises(cv.CausalvizError, match="group's mean"):
        ask(groups.assign(cured=rng.normal(500, 100, 50).round(digits), n=400), counts="n")


def test_a_level_with_no_failures_is_no_surer_than_the_exact_binomial_limit():
    table = STONES.assign(large=0, n=[12, 0, 20, 30, 12, 0, 10, 25])
    assert 0.8 < ask(table, counts="n").to_frame().lower[1] < 0.025 ** (1 / 24) + 0.03
