"""The gallery's expected verdicts, against the analyzer and against exact interventions."""

from pathlib import Path

import pytest

import causalviz as cv
from causalviz.graph.examples import example_paths, load_example
from tests.identify.worlds import Study, World

EXAMPLES = [load_example(name) for name in example_paths()]
CASES = [
    pytest.param(example.graph, expected, id=f"{example.name}-{index}")
    for example in EXAMPLES
    for index, expected in enumerate(example.expected)
]


def studies(verdict, count):
    levels = 5 if len(verdict.graph.nodes) < 7 else 3
    for seed in range(count):
        world = World(verdict.graph, seed, noise_levels=levels)
        yield Study(world, verdict.feature, verdict.inputs, verdict.outcome)


@pytest.mark.parametrize(("graph", "expected"), CASES)
def test_the_expected_verdict_is_given_and_is_true(graph, expected):
    verdict = cv.analyze(graph, **expected.question)
    assert (verdict.method if verdict.identified else None) == expected.method
    if verdict.method == "front_door":
        for study in studies(verdict, 3):
            assert study.front_door(verdict) == pytest.approx(study.truth("total"), abs=1e-9)
    elif verdict.method == "instrument":  # No graph holds its assumption, so no table of it does.
        assert verdict.instruments
    elif verdict.identified:
        for study in studies(verdict, 3):
            estimate = study.estimate(verdict.method, verdict.adjust_for)
            assert estimate == pytest.approx(study.truth(verdict.effect), abs=1e-9)
    else:
        method = "ale" if verdict.question.wants_direct else "pd"
        effect = "total" if method == "pd" else "direct"
        assert any(abs(s.estimate(method) - s.truth(effect)) > 1e-4 for s in studies(verdict, 10))


def test_there_are_enough_and_each_has_a_story():
    assert sum(bool(example.expected) for example in EXAMPLES) >= 15
    for example in EXAMPLES:
        assert example.story.endswith(".")
        assert cv.example_graph(example.name) == cv.read_graph(example.path)


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(cv.CausalvizError, match="did you mean 'm-bias'"):
        cv.example_graph("M_bias")


def test_the_docs_page_tells_every_story():
    page = (Path(__file__).parents[2] / "docs" / "gallery.md").read_text(encoding="utf-8")
    assert [example.name for example in EXAMPLES if example.story not in page] == []
