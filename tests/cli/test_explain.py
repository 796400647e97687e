import json
import pickle

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from causalviz.cli import main
from tests.plot.reading import GRAPH, INPUTS, world

PICKLE = ["--model", "model.pkl", "--allow-pickle"]


@pytest.fixture(autouse=True)
def _study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    GRAPH.with_edges(directed=[("y", "after")]).save("study.dagitty")
    noise = np.random.default_rng(1).normal(size=len(world()))
    world().assign(after=world().y + noise).to_csv("data.csv", index=False)
    model = LinearRegression().fit(world()[INPUTS], world().y)
    (tmp_path / "model.pkl").write_bytes(pickle.dumps(model))


def explain(*arguments, out="out.json"):
    return main(["explain", "study.dagitty", "data.csv", *arguments, "--out", out])


def written(tmp_path):
    return json.loads((tmp_path / "out.json").read_text())


def test_json_for_every_input(tmp_path, capsys):
    assert explain(*PICKLE) == 0
    members = written(tmp_path)["explanations"]
    assert [member["feature"] for member in members] == INPUTS
    assert members[2]["label"] in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.html", b"<!DOCTYPE html>"),
        ("a.PNG", b"\x89PNG"),
        ("a.svg", b"<?xml"),
        ("a.pdf", b"%PDF"),
    ],
)
def test_the_suffix_picks_the_format(tmp_path, name, start):
    assert explain(*PICKLE, "--feature", "m", out=name) == 0
    assert (tmp_path / name).read_bytes().startswith(start)


def test_fit_finds_the_effect_on_the_outcome_and_ignores_what_it_causes(tmp_path):
    assert explain("--fit", "y", "--feature", "m") == 0
    result = written(tmp_path)
    assert result["label"].startswith("Causal: total effect of m on y")
    assert "after" not in result["verdict"]["inputs"]
    value, estimate = result["curve"]["value"], result["curve"]["estimate"]
    assert (estimate[-1] - estimate[0]) / (value[-1] - value[0]) == pytest.approx(2, abs=0.2)


def test_a_class_is_named_as_typed(tmp_path):
    assert explain("--fit", "g", "--feature", "c", "--inputs", "c", "--response", "$lo_$") == 0
    assert "$lo_$" in written(tmp_path)["scale"]


def test_groups_of_an_imported_function(tmp_path):
    model = ["--model", "tests.plot.reading:model", "--inputs", "c,x,m"]
    assert explain(*model, "--feature", "m", "--by", "g") == 0
    assert [member["name"] for member in written(tmp_path)["explanations"]] == ["$lo_$", "_hi"]


@pytest.mark.parametrize(
    ("arguments", "out", "message"),
    [
        (["--model", "model.pkl"], "out.json", "--allow-pickle"),
        (["--model", "absent.txt"], "out.json", "absent.txt: No such file"),
        (["--model", "math:pi"], "out.json", "predict"),
        ([*PICKLE, "--feature", "X"], "out.json", "did you mean 'x'"),
        ([*PICKLE, "--by", "g"], "out.json", "--feature"),
        (["--fit", "Y"], "out.json", "did you mean 'y'"),
        (["--fit", "y", "--outcome", "m"], "out.json", "another --outcome"),
        (["--fit", "y", "--inputs", "y"], "out.json", "own input"),
        (["--fit", "c"], "out.json", "could predict c"),
        (["--model", "out.json"], "out.json", "would overwrite"),
        (PICKLE, "out.docx", "name it"),
        (PICKLE, "absent/out.json", "no folder"),
    ],
)
def test_a_failed_run_says_why_and_changes_nothing(tmp_path, capsys, arguments, out, message):
    (tmp_path / "out.json").write_text("earlier")
    before = sorted(tmp_path.iterdir())
    assert explain(*arguments, out=out) == 2
    assert message in capsys.readouterr().err
    assert (tmp_path / "out.json").read_text() == "earlier"
    assert sorted(tmp_path.iterdir()) == before


def test_an_outcome_needs_no_model(tmp_path):
    assert explain("--outcome", "y", "--feature", "x", "--population", "local") == 0
    stored = written(tmp_path)
    assert (stored["causal"], stored["source"], stored["population"]) == (True, "data", "local")
