import json
import pickle
import subprocess
import sys

import pytest

import causalviz as cv


def failures(verdict):
    return {c.name: str(c.path) for c in verdict.conditions if c.failed}


@pytest.mark.parametrize(
    ("edges", "outcomes", "pd", "ale", "auto"),
    [
        ("", [None, "y"], True, True, "pd"),
        ("x2 -> x1", [None, "y"], True, False, "pd"),
        ("x1 <-> x2", [None, "y"], True, False, "pd"),
        ("x1 -> x2", [None, "y"], False, True, "ale"),
        ("x1 -> x2; x1 <-> x2", [None, "y"], False, False, None),
        ("x2 -> x1; x1 <-> y", ["y"], False, False, None),
        ("x2 -> x1; x1 <-> y", [None], True, False, "pd"),
        ("x1 -> x2; x2 <-> y", ["y"], False, False, "adjusted_pd"),
        ("x1 -> x2; x2 <-> y", [None], False, True, "ale"),
    ],
)
def test_the_smallest_cases(edges, outcomes, pd, ale, auto):
    graph = cv.Graph(f"x1 -> y <- x2; {edges}")
    for outcome in outcomes:
        question = {"inputs": ["x1", "x2"], "outcome": outcome}
        assert cv.analyze(graph, "x1", **question, method="pd").identified == pd
        assert cv.analyze(graph, "x1", **question, method="ale").identified == ale
        assert cv.analyze(graph, "x1", **question).method == auto


class TestGraphsOnWhichPeersGoWrong:
    def test_a_mediator_is_no_adjustment_set(self):
        verdict = cv.analyze("X -> M -> Y", "X", outcome="Y", method="pd")
        assert failures(verdict) == {"back-door": "X -> M -> Y"}

    def test_a_collider_with_its_parent_is_one(self):
        graph = "X <- A -> M <- B -> Y; X -> Y"
        assert cv.analyze(graph, "X", inputs=["X", "A", "M"], outcome="Y").method == "pd"
        verdict = cv.analyze(graph, "X", inputs=["X", "M"], outcome="Y", method="pd")
        assert failures(verdict) == {"back-door": "X <- A -> M <- B -> Y"}

    def test_the_confounder_is_adjusted_for_and_never_the_mediator(self):
        verdict = cv.analyze("C -> X -> M -> Y; C -> M", "X", outcome="Y", effect="total")
        assert verdict.adjust_for == ("C",)

    def test_parallel_mediators_are_both_held(self):
        verdict = cv.analyze("D -> {M1 M2 Y}; {M1 M2} -> Y", "D", outcome="Y")
        assert (verdict.method, verdict.held) == ("ale", ("M1", "M2"))

    def test_a_hidden_cause_of_mediator_and_outcome_spoils_the_direct_effect(self):
        graph = "X -> M -> Y; X -> Y; U -> {M Y}; U [latent]"
        verdict = cv.analyze(graph, "X", outcome="Y", effect="direct")
        assert failures(verdict) == {"mediator-outcome": "M <- U -> Y"}

    def test_no_set_is_not_the_empty_set(self):
        assert cv.analyze("X -> Y; X <-> Y", "X", outcome="Y").adjust_for is None
        assert cv.analyze("X -> Y", "X", outcome="Y").adjust_for == ()


@pytest.mark.parametrize(
    ("text", "inputs", "outcome", "effect", "expected"),
    [
        ("c -> x -> m; c -> m", "xmc", None, "auto", ("adjusted_pd", "total", ("c",))),
        ("c -> x -> m; c -> m", "xmc", None, "direct", ("adjusted_ale", "direct", ("c",))),
        ("c -> x -> m; c -> m", "xm", None, "direct", ("adjusted_ale", "direct", ("c",))),
        ("c -> x -> m; p -> m", "xmc", None, "direct", ("adjusted_ale", "direct", ("c",))),
        ("c -> x -> m -> y; c -> m", "xm", "y", "direct", (None, None, None)),
        ("x -> m -> y", "xm", "y", "total", ("adjusted_pd", "total", ())),
        ("x -> m -> y", "x", "y", "auto", ("pd", "total", ())),
        ("x -> m -> y", "x", "y", "direct", (None, None, None)),
        ("c -> x -> y", "xc", "y", "direct", ("pd", "total", ("c",))),
        ("x -> {d y}", "xd", "y", "auto", ("pd", "total", ("d",))),
    ],
)
def test_dispatch(text, inputs, outcome, effect, expected):
    verdict = cv.analyze(text, "x", inputs=list(inputs), outcome=outcome, effect=effect)
    assert (verdict.method, verdict.effect, verdict.adjust_for) == expected


def test_a_refusal_keeps_a_forced_method():
    forced = cv.analyze("x -> m; x <-> m", "x", method="adjusted_ale")
    assert (forced.method, forced.effect) == ("adjusted_ale", "direct")


def test_a_direct_effect_names_the_mediators_that_it_does_and_does_not_hold():
    verdict = cv.analyze("x -> {m n d} ; {m n} -> y", "x", inputs=["x", "m", "d"], outcome="y")
    assert (verdict.mediators, verdict.held, verdict.not_held) == (("m",), ("m",), ("n",))
    assert verdict.estimand == "natural direct effect of x on y"
    assert "m at natural values, but not n" in str(verdict)


def test_default_inputs_are_the_measured_nodes_but_the_outcome():
    graph = "u -> c -> x -> y; u [latent]; y [outcome]"
    assert cv.analyze(graph, "x").inputs == ("c", "x")
    assert cv.analyze(graph, "y").inputs == ("c", "x", "y")
    assert cv.analyze(graph, "c", outcome="x").inputs == ("c", "y")


def test_a_node_called_prediction_is_not_the_models_prediction():
    verdict = cv.analyze("x <-> prediction", "x", inputs=["x"])
    assert verdict.identified
    assert verdict.target != "prediction"


@pytest.mark.parametrize(
    ("text", "by", "path"),
    [
        ("x -> y -> s; s [selected]", None, "x -> y -> s"),
        ("x -> y", "x", "x"),
        ("x -> y", "y", "x -> y"),
        ("x -> {y g}", "g", "x -> g"),
        ("x; y -> g", "g", "y -> g"),
        ("x -> y; x <-> g <-> y", "g", "x <-> g <-> y"),
    ],
)
def test_selection_fails(text, by, path):
    verdict = cv.analyze(text, "x", inputs=["x"], outcome="y", by=by)
    assert not verdict.identified
    assert failures(verdict)["selection"] == path


def test_a_group_joins_the_conditioning_set():
    graph = "g -> x -> m; g -> m"
    assert cv.analyze(graph, "x", inputs=["x", "m"]).method == "adjusted_pd"
    assert cv.analyze(graph, "x", inputs=["x", "m"], by="g").method == "ale"


def test_a_model_that_cannot_see_the_groups_does_not_speak_for_them():
    graph, question = "x -> y <- g", {"outcome": "y", "by": "g"}
    assert cv.analyze(graph, "x", **question).method == "pd"
    assert cv.analyze(graph, "x", inputs=["x"], **question).method == "adjusted_pd"
    forced = cv.analyze(graph, "x", inputs=["x"], method="pd", **question)
    assert failures(forced) == {"selection": "g -> y"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"feature": "dos"}, "did you mean 'dose'"),
        ({"feature": ["dose"]}, "name of one node"),
        ({"feature": "u"}, "feature 'u' is latent"),
        ({"outcome": "dose"}, "both the feature and the outcome"),
        ({"outcome": "Pain"}, "did you mean 'pain'"),
        ({"outcome": "u"}, "outcome 'u' is latent"),
        ({"inputs": ["dose", "agee"]}, "did you mean 'age'"),
        ({"inputs": ["dose", "u"]}, "input 'u' is latent"),
        ({"inputs": ["dose", "pain"], "outcome": "pain"}, "cannot also be an input"),
        ({"inputs": "dose"}, "list of names"),
        ({"by": "sex"}, "'sex' is not in the graph"),
        ({"effect": "indirect"}, "choices for effect"),
        ({"method": "PD"}, "did you mean 'pd'"),
        ({"effect": "total", "method": "ale"}, "estimates a direct effect"),
        ({"effect": "total", "method": "adjusted_ale"}, "estimates a direct effect"),
        ({"effect": "direct", "method": "adjusted_pd"}, "estimates a total effect"),
    ],
)
def test_bad_questions(arguments, message):
    with pytest.raises(cv.CausalvizError, match=message):
        cv.analyze("u -> age -> dose -> pain; u [latent]", **{"feature": "dose", **arguments})


def test_a_verdict_has_no_truth_value():
    with pytest.raises(TypeError, match="identified"):
        bool(cv.analyze("x -> y", "x"))


def test_a_verdict_survives_json_and_pickle():
    verdict = cv.analyze("x -> y; x <-> y", "x", outcome="y")
    record = verdict.to_dict()
    assert json.loads(json.dumps(record)) == record
    assert record["conditions"][0]["path"] == ["x", "y"]
    assert record["conditions"][0]["arrows"] == ["<->"]
    assert pickle.loads(pickle.dumps(verdict)).to_dict() == record
    assert cv.analyze("x -> y", "x", outcome="y").to_dict(fragile=True)["fragile"] == [
        ["x", "<->", "y"]
    ]


def test_a_long_graph_meets_no_recursion_limit_and_gives_a_short_message():
    chain = [(f"n{index}", f"n{index + 1}") for index in range(3000)]
    graph = cv.Graph(directed=chain, bidirected=[("n0", "n1")])
    verdict = cv.analyze(graph, "n0", outcome="n3000", effect="total")
    assert len(verdict.conditions[0].path) == 3001
    assert len(str(verdict)) < 1000


def test_analyzing_imports_nothing_heavy():
    code = (
        "import sys, causalviz as cv; print(cv.analyze('x <-> y', 'x', outcome='y'));"
        "assert not {'numpy', 'pandas', 'matplotlib', 'networkx'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
