import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import causalviz
from causalviz.cli import main

GRAPHS = {
    "plain.dagitty": "age -> {dose pain}; dose -> level -> pain; dose -> pain",
    "marked.dagitty": "age -> {dose pain}; dose -> level -> pain; dose [e] pain [o] age [a]",
    "hidden.dot": 'digraph { u [observed="no"]; u -> {dose pain}; dose -> pain }',
    "two.dagitty": "{a b} -> y; a [e] b [e] y [o]",
    "collider.dagitty": "dose -> pain; dose <-> b <-> pain; dose [e] pain [o] b [a]",
    "cycle.dagitty": "a -> b -> a",
    "apart.dagitty": "{age dose} -> pain; dose [e] pain [o]",
}
CLAIM = """[[tool.causalviz.claims]]
graph = "{}"
feature = "dose"
outcome = "pain"
effect = "total"
"""


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in GRAPHS.items():
        Path(name).write_text(text)

    def check(arguments=""):
        try:
            code = main(["check", *arguments.split()])
        except SystemExit as stop:
            code = stop.code
        out, err = capsys.readouterr()
        return code, err if code == 2 else out

    return check


def trial(noise=1.0):
    rng = np.random.default_rng(0)
    age = rng.normal(size=600)
    dose = age + noise * rng.normal(size=600)
    return pd.DataFrame({"age": age, "dose": dose, "pain": age + dose + rng.normal(size=600)})


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ("marked.dagitty", 0, "inputs   dose and age"),
        ("marked.dagitty --inputs dose", 1, 'use method="adjusted_pd"'),
        ("marked.dagitty --inputs dose --method adjusted_pd", 0, "not a valid set"),
        ("collider.dagitty", 1, "dose <-> b <-> pain"),
        ("collider.dagitty --expect-failure back-door", 0, "expects  back-door"),
        ("marked.dagitty --expect-failure backdoor", 2, "did you mean 'back-door'"),
        ("plain.dagitty --feature * --outcome pain", 0, "3 of 3 claims hold"),
        ("marked.dagitty --on-model", 0, "on the model's prediction"),
        ("marked.dagitty --inputs dose --method pd", 1, "dose <- age -> pain"),
        ("marked.dagitty --inputs age --inputs level --method pd", 1, "dose -> level -> pain"),
        ("marked.dagitty --fragile", 0, "dose <-> pain"),
        ("plain.dagitty --feature dose --outcome pain --effect direct", 0, "direct effect"),
        ("hidden.dot --feature dose --outcome pain", 1, "measure u"),
        ("plain.dagitty --feature dose", 2, "marks no outcome"),
        ("plain.dagitty --outcome pain", 2, "marks no exposure"),
        ("two.dagitty", 2, "several exposures (a and b)"),
        ("marked.dagitty --outcome pain --on-model", 2, "not allowed"),
        ("marked.dagitty --feature Dose", 2, "did you mean 'dose'"),
        ("marked.dagitty --inputs ,", 2, "at least one name"),
        ("marked.dagitty --effect total --method ale", 2, "direct effect"),
        ("marked.dagitty --data none.csv", 2, "none.csv: No such file"),
        ("cycle.dagitty", 2, "a -> b -> a"),
        ("--feature dose", 2, "needs a GRAPH"),
        ("", 2, "no pyproject.toml"),
    ],
)
def test_exit_code_and_message(check, arguments, code, words):
    result, text = check(arguments)
    assert result == code
    assert words in text


@pytest.mark.parametrize("form", ["text", "json", "junit", "github", "markdown"])
@pytest.mark.parametrize("question", ["", "--inputs level --method pd", "--inputs level"])
def test_without_data_it_never_says_causal(check, form, question):
    text = check(f"marked.dagitty --fragile --format {form} {question}")[1].lower()
    assert "identified" in text or form == "markdown"
    assert "causal" not in text


def test_every_claim_in_a_file_is_reported_in_every_format(check):
    Path("conf").mkdir()
    claims = CLAIM.format("../plain.dagitty") + CLAIM.format("../hidden.dot")
    Path("conf/c.toml").write_text(claims + 'name = "<50%>, a:b\\n::stop\\u0007"')
    code, text = check("--config conf/c.toml")
    assert (code, text.splitlines()[-1]) == (1, "1 of 2 claims hold.")

    record = json.loads(check("--config conf/c.toml --format json --fragile")[1])
    first, second = record["claims"]
    assert (record["passed"], first["passed"], second["passed"]) == (False, True, False)
    assert ["dose", "<->", "pain"] in first["fragile"]
    assert second["conditions"][0]["path"] == ["dose", "u", "pain"]

    root = ElementTree.fromstring(check("--config conf/c.toml --format junit")[1])
    assert (root.get("tests"), root.get("failures")) == ("2", "1")
    assert "dose <- u -> pain" in root.find(".//failure").text

    notice, error = check("--config conf/c.toml --format github")[1].splitlines()
    assert notice.startswith("::notice file=conf/c.toml,line=1,")
    assert error.startswith("::error file=conf/c.toml,line=6,title=<50%25>%2C a%3Ab%0A%3A%3Astop")
    assert error.split("::")[2].startswith("back-door: dose <- u -> pain")


def test_a_claim_that_cannot_be_tested_outranks_those_that_can(check):
    Path("pyproject.toml").write_text(CLAIM.format("plain.dagitty"))
    assert check()[0] == 0
    Path("pyproject.toml").write_text(CLAIM.format("hidden.dot") + CLAIM.format("gone.dot"))
    code, text = check()
    assert code == 2
    assert "claim 2: gone.dot" in text


def test_data_that_agree_pass_however_they_are_saved(check):
    trial().to_parquet("a.parquet")
    Path("a.csv").write_text(
        "Trial\n" + trial().rename(columns=str.title).to_csv(sep=";", decimal=",")
    )
    code, text = check("marked.dagitty --data a.parquet")
    assert (code, text) == check("marked.dagitty --data a.csv")
    assert code == 0
    assert "holds    overlap" in text
    assert "unmeasured: level" in text


@pytest.mark.parametrize(
    ("question", "data", "code", "words"),
    [
        ("marked.dagitty", trial(noise=0.001), 1, "fails    overlap"),
        ("apart.dagitty --inputs dose", trial(), 1, "fails    graph-fit"),
        (
            "marked.dagitty --inputs dose --method adjusted_pd",
            trial().drop(columns="age"),
            1,
            "age is unmeasured",
        ),
        ("marked.dagitty", trial().drop(columns="pain"), 2, "'pain' is not in"),
    ],
)
def test_data_can_take_a_pass_away(check, question, data, code, words):
    assert check(question)[0] == 0
    data.to_csv("a.csv", index=False)
    result, text = check(f"{question} --data a.csv")
    assert result == code
    assert words in text


@pytest.mark.usefixtures("check")
def test_a_graph_only_check_loads_nothing_heavy(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(causalviz.__file__).parents[1]))
    command = [sys.executable, "-X", "importtime", "-m", "causalviz", "check", "marked.dagitty"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {
        line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()
    }
    assert "lark" in loaded
    assert not loaded & {"pandas", "matplotlib", "numpy", "networkx"}


def test_a_claim_is_about_all_rows_unless_it_says_otherwise(check):
    trial(noise=0.4).to_csv("trial.csv", index=False)
    claim = CLAIM.format("marked.dagitty") + 'data = "trial.csv"\n'
    Path("pyproject.toml").write_text(claim)
    code, out = check()
    assert (code, "local" in out) == (1, True)
    Path("pyproject.toml").write_text(claim + 'population = "local"\n')
    assert check()[0] == 0
    Path("pyproject.toml").write_text(claim + 'population = "auto"\n')
    assert check()[0] == 2


def test_check_runs_the_checks_that_explain_runs(check):
    trial().iloc[np.arange(1500) // 10].assign(
        patient=np.arange(1500) // 10, pain=lambda d: d.pain + np.arange(1500) % 7 / 7
    ).to_csv("visits.csv", index=False)
    code, out = check("marked.dagitty --data visits.csv")
    assert (code, "independent-rows" in out) == (1, True)
    assert check("marked.dagitty --data visits.csv --cluster patient --population local")[0] == 0


WEEKLY = """[tool.causalviz]
graph = "weekly.dagitty"
data = "trial.csv"
model = "model.joblib"
outcome = "pain"
effect = "total"
model_fit = "cannot tell"

[[tool.causalviz.claims]]
feature = ["dose"]
sign = "positive"
"""


def retrain(seed, slope=1.0, inputs=("age", "dose")):
    age, dose, pain = np.random.default_rng(seed).normal(size=(3, 2000))
    data = pd.DataFrame({"age": age, "dose": age / 2 + dose})
    data.assign(pain=(pain := age + slope * data.dose + pain)).to_csv("trial.csv", index=False)
    joblib.dump(LinearRegression().fit(data[list(inputs)], pain), "model.joblib")


def test_a_baseline_catches_what_matters_and_nothing_else(check):
    Path("pyproject.toml").write_text(WEEKLY)
    Path("weekly.dagitty").write_text("age -> {dose pain}; dose -> pain")
    gate = "--allow-pickle --baseline base.json"
    retrain(0)
    assert "--allow-pickle" in check()[1]
    assert "Record one with --update" in check(gate)[1]
    assert check(f"{gate} --update")[0] == 0
    recorded = Path("base.json").read_text()
    assert (check(f"{gate} --update")[0], Path("base.json").read_text()) == (0, recorded)
    retrain(1)
    assert check(gate)[0] == 0
    retrain(1, slope=1.6)
    code, text = check(gate)
    assert (code, text.count("has moved from")) == (1, 2)
    retrain(0, inputs=["dose"])
    Path("weekly.dagitty").write_text("age -> pain; dose -> pain")
    text = check(gate)[1]
    assert "the graph lost age -> dose" in text
    assert "the inputs lost age" in text
    assert "not a baseline" in check("--allow-pickle --baseline trial.csv --update")[1]


def test_markdown_has_a_table_and_the_graph_and_names_stay_text(check):
    Path("odd.dagitty").write_text('"=a|b<img>@x" [e]; y [o]; "=a|b<img>@x" <-> y')
    code, text = check("odd.dagitty --format markdown")
    row = next(line for line in text.splitlines() if line.startswith("| **fail**"))
    assert (code, row.replace(r"\|", "").count("|")) == (1, 5)
    assert "<img" not in text.replace(r"\<", "")
    assert causalviz.Graph(text[text.index("```mermaid") :]) == causalviz.read_graph("odd.dagitty")
