"""Stored results against the results that they were made from."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import causalviz as cv

#: Written by release 0.1.0, from `explain_all` on 300 simulated rows.
VERSION_1 = Path(__file__).with_name("version-1.json")
GRAPH = "age -> {dose plan y}; {dose plan day} -> y; dose -> m -> y; z -> dose"


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    age, z, a, b, e = rng.normal(size=(5, 1200))
    plan = np.where(np.arange(1200) < 3, "Jane Doe", rng.choice([*"abc"], 1200))
    day = pd.Timestamp("2024-01-01", tz="Europe/Paris") + pd.to_timedelta(
        rng.integers(300, size=1200), "D"
    )
    rows = pd.DataFrame({"age": age, "z": z, "dose": (age + z) / 2 + a, "plan": plan, "day": day})
    return rows.assign(m=rows.dose / 2 + b, y=rows.dose + b + age + (plan == "b") + e)


def model(rows):
    return rows.dose / 2 + rows.m + rows.age


@pytest.mark.parametrize(
    ("feature", "options"),
    [
        ("dose", {}),
        ("dose", {"from_data": False, "effect": "direct"}),
        ("dose", {"method": "instrument"}),
        ("plan", {"population": "local"}),
        ("day", {}),
    ],
)
def test_a_loaded_result_is_the_one_that_was_stored(tmp_path, data, feature, options):
    inputs = ["age", "dose", "m", "plan"]
    result = cv.explain(model, data, GRAPH, feature, inputs=inputs, outcome="y", **options)
    (path := tmp_path / "result.json").write_text(json.dumps(result.to_dict(), allow_nan=False))
    assert "Jane" not in path.read_text()
    loaded = cv.load(path)
    assert str(loaded).splitlines()[:4] == str(result).splitlines()[:4]
    assert (loaded.verdict.graph, loaded.model_fit) == (result.verdict.graph, result.model_fit)
    ends = result.main_contrast().a, result.main_contrast().b
    before, after = result.contrast(*ends), loaded.contrast(*ends)
    assert (after.estimate, after.lower, after.upper) == pytest.approx(
        (before.estimate, before.lower, before.upper), rel=1e-3
    )
    assert (after.label, str(after).splitlines()[2:]) == (
        before.label,
        str(before).splitlines()[2:],
    )
    assert loaded.plot(graph=True).get_title() == result.plot().get_title()
    assert loaded.plot_overlap().get_title() == result.plot_overlap().get_title()


def test_collections_and_verdicts_load(tmp_path, data):
    parts = cv.decompose(None, data, GRAPH, "dose", outcome="y")
    loaded = cv.load(parts.to_dict())
    pd.testing.assert_frame_equal(loaded.summary(), parts.summary())
    loaded.to_html(tmp_path / "report.html")
    assert "indirect effect of dose" in (tmp_path / "report.html").read_text()
    verdict = cv.analyze("x -> y; x <-> y", "x", outcome="y")
    assert str(cv.load(verdict.to_dict())) == str(verdict)


def test_version_1_opens_whole(tmp_path):
    stored, loaded = json.loads(VERSION_1.read_text()), cv.load(VERSION_1)
    for record in stored["explanations"]:
        result = loaded[record.pop("name")]
        assert (result.label, result.to_dict()) == (record["label"], record)
        assert result.to_frame().upper.tolist() == pytest.approx(record["curve"]["upper"])
        change = result.contrast(*record["curve"]["value"][:2])
        assert change.estimate == pytest.approx(np.diff(record["curve"]["estimate"][:2])[0])
        assert "absent" in str(change)
        with pytest.raises(cv.CausalvizError, match="graph is absent"):
            result.plot(graph=True)
    loaded.to_html(tmp_path / "report.html")
    assert "The graph is absent" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a JSON result"),
        ("[1]", "not a JSON result"),
        ('{"version": 9}', "version 9"),
        (VERSION_1.read_text().replace('"holds"', '"fails"'), "does not follow"),
    ],
    ids=["empty", "list", "later", "edited"],
)
def test_what_is_no_result_is_refused(tmp_path, text, message):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(cv.CausalvizError, match=message):
        cv.load(tmp_path / "a.json")
