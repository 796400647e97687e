"""Dummies and engineered inputs, against the closed form of the model on its variables."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression

import causalviz as cv
from causalviz.models.trees.path import TreePath

PLANS = {"a": 0, "b": 2, "c": 5}


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "plan": rng.choice([*PLANS], 1500),
            "age": rng.integers(20, 70, 1500),
            "income": rng.lognormal(3, 0.5, 1500),
            "weight": rng.normal(75, 10, 1500),
            "height": rng.normal(1.7, 0.1, 1500),
        }
    )
    rows["age2"], rows["log_income"] = rows.age**2, np.log(rows.income)
    rows["band"] = pd.cut(rows.income, [0, 15, 30, np.inf], labels=["low", "mid", "high"])
    rows["bmi"] = bmi(rows).round(2)
    return rows.join(pd.get_dummies(rows.plan, prefix="plan"))


def bmi(rows):
    return rows.weight / rows.height**2


@pytest.mark.parametrize("has_plan", [True, False])
@pytest.mark.parametrize("dummies", [["plan_a", "plan_b", "plan_c"], ["plan_b", "plan_c"]])
def test_dummies_stand_for_their_variable(people, dummies, has_plan):
    model = LinearRegression().fit(people[[*dummies, "age"]], people.plan.map(PLANS) + people.age)
    data = people if has_plan else people[[*dummies, "age"]]
    results = cv.explain_all(model, data, "plan; age")
    first = "a" if has_plan or len(dummies) == 3 else "other"
    assert list(results) == ["plan", "age"]
    assert results["plan"].causal
    assert results["plan"].contrast(first, "c").estimate == pytest.approx(5)
    assert_allclose(np.diff(cv.partial_dependence(model, data, "plan").estimate), [2, 3])


def test_flags_that_overlap_are_no_dummies(people):
    data = people.assign(likes_a=people.age > 40, likes_b=people.age > 30)[["likes_a", "likes_b"]]
    with pytest.raises(cv.CausalvizError, match="likes_a and likes_b all set"):
        cv.explain(lambda t: 1.0 * t.likes_a, data, "likes", "likes")


def test_a_dummy_does_not_measure_a_latent_node(people):
    graph = "plan [latent]; plan -> {age income}; age -> income"
    with pytest.raises(cv.CausalvizError, match="'plan_a' is not in the graph"):
        cv.explain(None, people, graph, "age", outcome="income", inputs=["age", "plan_a"])


@pytest.mark.parametrize("parted", [False, True])
@pytest.mark.parametrize(
    ("feature", "name", "model", "ends", "truth"),
    [
        ("age", "age2", lambda t: -0.03 * t.age2, (30, 60), -81),
        ("income", "log_income", lambda t: t.log_income, (12, 36), np.log(3)),
        ("income", "band", lambda t: 1.0 * t.band.cat.codes, (12, 36), 2),
    ],
)
def test_a_function_of_one_variable_is_read_off(people, parted, feature, name, model, ends, truth):
    data = dd.from_pandas(people, npartitions=3) if parted else people
    graph = f"{feature} -> {name}; {name} [derived]"
    result = cv.explain(model, data, graph, feature, inputs=[name], grid=ends)
    assert result.causal
    assert result.verdict.graph.nodes == (feature,)
    assert result.contrast(*ends).estimate == pytest.approx(truth, rel=1e-4)
    bare = cv.partial_dependence(model, data, feature, grid=ends, derived={name: feature})
    assert np.diff(bare.estimate)[0] == pytest.approx(truth, rel=1e-4)


@pytest.mark.parametrize("graph", ["{weight height} -> bmi; bmi [derived]", "weight; height"])
@pytest.mark.parametrize("stored", [True, False])
def test_a_ratio_is_recomputed_row_by_row(people, graph, stored):
    data = people if stored else people.drop(columns="bmi")
    options = {"inputs": ["bmi"], "derived": {"bmi": bmi}}
    result = cv.explain(lambda t: t.bmi, data, graph, "weight", **options)
    slope = np.mean(people.height**-2)
    assert result.causal
    assert result.contrast(70, 80).estimate == pytest.approx(10 * slope)
    curves = cv.accumulated_local_effects(lambda t: t.bmi, data, ["weight", "height"], **options)
    assert np.polyfit(*curves["weight"].to_frame().T.to_numpy(), 1)[0] == pytest.approx(slope, 0.02)


def test_a_ratio_needs_its_function(people):
    graph = "{weight height} -> bmi; bmi [derived]"
    with pytest.raises(cv.CausalvizError, match=r'derived=\{"bmi": function'):
        cv.explain(lambda t: t.bmi, people, graph, "weight", inputs=["bmi"])
    for wrong in (lambda t: t.weight / t.height, lambda t: 1.01 * bmi(t)):
        with pytest.raises(cv.CausalvizError, match=r"one row has weight = .* it gives"):
            cv.explain(len, people, graph, "weight", inputs=["bmi"], derived={"bmi": wrong})


@pytest.mark.parametrize("parent", ["age", "income", "plan", "height"])
def test_a_false_declaration_shows_a_row(people, parent):
    """Even of a node that is no input: a confounder would vanish into its parent."""
    graph = f"{parent} -> bmi -> weight; {parent} -> weight; bmi [derived]"
    with pytest.raises(cv.CausalvizError, match=f"not a function of {parent}: one row has"):
        cv.explain(None, people, graph, parent, outcome="weight")


def test_the_remedy_gives_a_line_that_works(people):
    def explain(graph):
        return cv.explain(lambda t: t.age + t.age2, people, graph, "age", inputs=["age", "age2"])

    line = "age -> age2; age2 [derived]"
    assert explain("age -> age2").remedies[0].endswith(line)
    assert explain("age; age2").remedies[0].endswith(line)
    with pytest.raises(cv.CausalvizError) as error:
        explain("age")
    assert str(error.value).endswith(line)
    assert explain(line).contrast(30, 40).estimate == pytest.approx(710)


def test_a_derived_node_that_is_asked_about_stays_a_variable(people):
    graph = "income -> log_income; log_income [derived]"
    result = cv.explain(lambda t: t.log_income, people, graph, "log_income", inputs=["log_income"])
    assert result.contrast(2.5, 3.5).estimate == pytest.approx(1)
    both = ["income", "log_income"]
    assert not cv.explain(lambda t: t.income, people, graph, "log_income", inputs=both).causal


def test_trees_keep_their_shortcut(people, monkeypatch):
    columns = ["age", "age2", "plan_b", "plan_c", "height"]
    model = LGBMRegressor(n_estimators=20, verbose=-1)
    model.fit(people[columns], people.age2 * people.plan.map(PLANS))
    served, sums = [], TreePath.sums
    monkeypatch.setattr(TreePath, "sums", lambda *given: served.append(sums(*given)) or served[-1])
    curves = cv.partial_dependence(model, people, ["age", "plan"], derived={"age2": "age"})
    ages = curves["age"].grid.values
    brute = [model.predict(people[columns].assign(age=a, age2=a**2)).mean() for a in ages]
    assert len(served[0]) == 2
    assert_allclose(curves["age"].estimate, brute)


def test_the_graph_alone_speaks_of_variables():
    graph = "plan -> {age y}; age -> {age2 y}; age2 [derived]"
    verdict = cv.analyze(graph, "age", inputs=["age2", "plan_b", "plan_c"], outcome="y")
    assert (verdict.method, verdict.inputs) == ("pd", ("age", "plan"))
    assert "plan alone decides plan_b and plan_c" in str(verdict)
    with pytest.raises(cv.CausalvizError, match="'age_of_car' is not in the graph"):
        cv.analyze(graph, "age", inputs=["age", "age_of_car"])
    with pytest.raises(cv.CausalvizError, match="no hidden cause"):
        cv.analyze(graph + "; age2 <-> y", "age")


def test_a_blind_model_has_a_proxy_effect_and_no_direct_one():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"area": rng.normal(size=3000)})
    rows["group"] = rows.area + rng.logistic(size=3000) > 0
    rows["score"] = 6 * rows.group + rows.area + rng.normal(size=3000)
    graph, inputs = "area -> {group score}; group -> score", ["score", "area"]
    parts = cv.decompose(lambda t: t.score / 3 + t.area, rows, graph, "group", inputs=inputs)
    changes = [part.contrast(False, True) for part in parts.values()]
    assert [change.causal for change in changes] == [True] * 3
    assert_allclose([change.estimate for change in changes], [2, 0, 2], atol=0.05)
    assert (changes[1].lower, changes[1].upper) == (0, 0)
    assert cv.analyze(graph, "group", inputs=inputs).effect == "total"
    assert not cv.analyze("x -> y", "x", inputs=[], outcome="y", method="pd").identified


@pytest.mark.parametrize("kind", ["text", "vector"])
@pytest.mark.parametrize(
    ("graph", "effect", "causal"),
    [
        ("{x note} -> y", "total", True),
        ("x -> {note y}; note -> y", "total", True),
        ("x -> {note y}; note -> y", "direct", False),
        ("note -> {x y}; x -> y", "total", False),
    ],
)
@pytest.mark.parametrize("outcome", [None, "y"])
def test_an_opaque_input_costs_the_label_only_where_needed(kind, graph, effect, causal, outcome):
    x, noise, *vectors = np.random.default_rng(0).normal(size=(5, 400))
    notes = [f"case {i}" for i in range(400)] if kind == "text" else list(np.transpose(vectors))
    rows = pd.DataFrame({"x": x, "note": notes, "y": 2 * x + noise})
    options = {"inputs": ["x", "note"], "outcome": outcome, "effect": effect}
    results = cv.explain_all(lambda t: 2 * t.x, rows, graph, **options)
    assert list(results.skipped) == ["note"]
    assert results["x"].causal == causal
    assert causal or "cannot be adjusted for" in results["x"].label
    assert not causal or results["x"].contrast(-1, 1).estimate == pytest.approx(4, abs=0.4)


def test_an_unusable_input_costs_only_its_own_curve():
    rows = pd.DataFrame({"x": np.random.default_rng(0).normal(size=6000), "flag": 1.0})
    rows["empty"], rows["code"] = np.nan, [f"c{i % 2500}" for i in range(6000)]
    results = cv.explain_all(lambda t: 2 * t.x, rows, "x; flag; empty; code")
    assert list(results.skipped) == ["flag", "empty", "code"]
    assert results["x"].causal
    with pytest.raises(KeyError, match="constant"):
        results["flag"]


def test_numbered_columns_match_nodes():
    z, a, b = np.random.default_rng(0).normal(size=(3, 500))
    rows = pd.DataFrame(np.c_[z, z + a, z + b])
    assert len(cv.graph_fit("0 -> 1 -> 2", rows).contradictions) == 1
    result = cv.explain(lambda t: 3 * t[1], rows, "0 -> {1 2}", 1)
    assert result.contrast(0, 1).estimate == pytest.approx(3)
    with pytest.raises(cv.CausalvizError, match="Nothing can be tested"):
        cv.graph_fit("a -> b -> c", rows)
    with pytest.raises(cv.CausalvizError, match="name of a column"):
        cv.explain(None, rows, "0 -> {1 2}", 1, outcome=rows[2])


@pytest.fixture
def confounded(people):
    rng, level = np.random.default_rng(1), people.plan.map(PLANS)
    rows = people[["plan_b", "plan_c"]].assign(x=level + 3 * rng.normal(size=len(people)))
    return rows.assign(y=level + rng.normal(size=len(people)))


@pytest.mark.parametrize("inputs", [None, ["x", "plan_b"]])
def test_a_confounder_is_rebuilt_from_every_dummy_that_the_data_hold(confounded, inputs):
    model = inputs and LinearRegression().fit(confounded[inputs], confounded.y)
    change = cv.explain(model, confounded, "plan -> {x y}; x -> y", "x", outcome="y").contrast(0, 4)
    assert change.causal
    assert change.lower < 0 < change.upper


def test_one_flag_does_not_measure_a_confounder(confounded):
    data, graph = confounded.drop(columns="plan_c"), "plan -> {x y}; x -> y"
    result = cv.explain(None, data, graph, "x", outcome="y")
    assert "plan is unmeasured" in result.label
    assert "plan -> plan_b; plan_b [derived]" in str(result)
    assert cv.explain(
        None, data, f"{graph}; plan -> plan_b; plan_b [derived]", "x", outcome="y"
    ).causal
    assert cv.explain(
        None, data.rename(columns={"plan_b": "plan_yes"}), graph, "x", outcome="y"
    ).causal


def test_dummies_that_the_data_lack_are_built(people):
    model = LinearRegression().fit(people[["plan_b", "plan_c"]], people.plan.map(PLANS))
    result = cv.explain(model, people[["plan"]], "plan", "plan")
    assert result.contrast("a", "c").estimate == pytest.approx(5)


@pytest.mark.parametrize(
    "function",
    [lambda t: t.age - t.age.mean(), lambda t: t.age.rank(), lambda t: pd.qcut(t.age, 2, False)],
)
def test_a_function_that_looks_at_other_rows_is_refused(people, function):
    with pytest.raises(cv.CausalvizError, match="looks at other rows"):
        cv.explain(lambda t: t.z, people, "age", "age", inputs=["z"], derived={"z": function})


def test_a_model_is_not_read_within_one_bin(people):
    def model(rows):
        return 1.0 * (rows.income > 20.1)

    assert (
        "grid="
        in cv.explain(model, people, "income", "income", inputs=["income"]).contrast(20, 20.2).label
    )
    exact = cv.explain(model, people, "income", "income", inputs=["income"], grid=[20, 20.2])
    assert (exact.contrast(20, 20.2).causal, exact.contrast(20, 20.2).estimate) == (True, 1)
