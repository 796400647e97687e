"""Verdicts on tiers against every wiring of them."""

import random
from collections import Counter
from itertools import combinations, pairwise, product

import networkx as nx
import pytest

import causalviz as cv
from causalviz.identify.dispatch import attempt
from causalviz.identify.question import ask

DESIGN = """
{age sex region} [tier=1, parallel]
{income job}     [tier=2]
job -> income
loan             [tier=3]
default          [tier=4]
"""


def random_tiers(rng):
    names = [f"v{index}" for index in range(rng.randint(4, 6))]
    cuts = [0, *sorted(rng.sample(range(1, len(names)), rng.randint(2, 3))), len(names)]
    tiers = [names[a:b] for a, b in pairwise(cuts)]
    loose = tiers.pop(rng.randrange(len(tiers))) if rng.random() < 0.3 else []
    graph = cv.Graph.from_tiers(
        tiers, parallel=[k for k in range(len(tiers)) if rng.random() < 0.3]
    )
    pairs = list(combinations(names, 2))
    directed = [p for p in pairs if rng.random() < (0.4 if {*p} & {*loose} else 0.2)]
    graph = graph.with_edges(directed=directed, bidirected=rng.sample(pairs, rng.choice([0, 0, 1])))
    feature, outcome = sorted(rng.sample(graph.nodes, 2))
    others = [name for name in graph.nodes if name not in (feature, outcome)]
    graph = graph.with_latent([name for name in others if rng.random() < 0.1])
    inputs = [feature, *(n for n in others if n not in graph.latent and rng.random() < 0.8)]
    return graph, feature, inputs, rng.choice([None, outcome, outcome])


def wirings(graph):
    """Each direction of each open pair. Every hidden cause is in, as one can only do harm."""
    for ways in product([None, 1, -1], repeat=len(graph.unordered)):
        inside = [pair[::way] for pair, way in zip(graph.unordered, ways, strict=True) if way]
        if nx.is_directed_acyclic_graph(nx.DiGraph([*graph.directed, *inside])):
            edges = {"directed": [*graph.directed, *inside], "bidirected": graph.bidirected}
            yield cv.Graph(nodes=graph.nodes, latent=graph.latent, **edges)


def closes_a_cycle(verdict):
    """Whether the open path needs directions that a tier's drawn edges rule out together."""
    steps = next(c.path for c in verdict.conditions if c.failed).edges()
    edges = [(a, b) if arrow == "->" else (b, a) for a, arrow, b in steps if arrow != "<->"]
    return not nx.is_directed_acyclic_graph(nx.DiGraph([*verdict.graph.directed, *edges]))


def works(graph, question, method, adjust_for=None):
    asked = ask(graph, *question, "auto", method, None)
    return not attempt(asked, asked.method, adjust_for).failures


@pytest.mark.parametrize("method", ["pd", "ale", "adjusted_pd", "adjusted_ale"])
def test_a_verdict_is_given_exactly_if_it_holds_for_every_wiring(method):
    seen, cautious = Counter(), 0
    for seed in range(700):
        graph, *question = random_tiers(random.Random(seed))
        feature, inputs, outcome = question
        verdict = cv.analyze(graph, feature, inputs=inputs, outcome=outcome, method=method)
        every = list(wirings(graph))
        sets = [None]
        if method == "adjusted_pd":
            others = [n for n in graph.nodes if n not in (feature, outcome, *graph.latent)]
            sets = [s for size in range(len(others) + 1) for s in combinations(others, size)]
        if verdict.identified:
            own = verdict.adjust_for if "adjusted" in method else None
            # An input that is held as a mediator may turn out not to respond to the feature.
            held = [
                (feature, name) for name in verdict.question.mediators if method == "adjusted_ale"
            ]
            every = [wired.with_edges(directed=held) for wired in every]
            assert all(works(wired, question, method, own) for wired in every), seed
        elif closes_a_cycle(verdict):
            cautious += 1
        elif method != "adjusted_ale" or outcome:  # For a model, its set may differ by wiring.
            assert not any(all(works(w, question, method, s) for w in every) for s in sets), seed
        seen[verdict.identified, outcome is None, len(every) > 1] += 1
    assert cautious <= 7
    assert len(seen) == 8
    assert min(seen.values()) >= 5


def test_a_feature_with_tier_mates_needs_an_order():
    graph = cv.Graph.from_tiers({"past": ["age"], "now": ["job", "income"], "later": "debt"})
    verdict = cv.analyze(graph, "job", outcome="debt")
    assert [c.name for c in verdict.conditions if c.failed] == ["order"]
    assert ["parallel" in verdict.remedies[0], "later tier" in verdict.remedies[1]] == [True, True]
    parallel = cv.Graph.from_tiers(graph.tiers, parallel=[1])
    assert cv.analyze(parallel, "job", outcome="debt").adjust_for == ("age", "income")


def test_each_assumption_is_printed():
    text = str(cv.analyze(DESIGN, "job", outcome="default", effect="total"))
    assert text.startswith("Identified")
    for part in (
        "spans two tiers",
        "region cause none of one another",
        "job -> income is the only",
    ):
        assert part in text


@pytest.mark.parametrize("write", ["to_dagitty", "to_dot", "to_mermaid", "to_networkx"])
def test_every_format_keeps_the_tiers(write):
    for graph in [cv.Graph(DESIGN), *(random_tiers(random.Random(s))[0] for s in range(40))]:
        assert cv.Graph(getattr(graph, write)()) == graph


def test_gml_holds_tiers():
    nodes = "".join(f'node [ id {k} label "{n}" tier {k // 2} ]' for k, n in enumerate("abc"))
    assert cv.Graph(f"graph [ directed 1 {nodes} ]") == cv.Graph.from_tiers([["a", "b"], "c"])


def test_a_program_that_knows_no_tiers_loses_no_edge():
    graph = cv.Graph("{a x} [tier=1]; y [tier=2]; x [exposure]")
    plain = cv.Graph(graph.to_dagitty().replace("tier=", "layer="))
    assert plain == cv.Graph("{a x} -> y; x -> a; x <-> a; x [exposure]")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a [tier=1]; b [tier=2]; b -> a", "from a later tier"),
        ("{a b} [tier=1]; b [tier=2]", "b is in two tiers"),
        ("a [tier=first]", "a tier is a number"),
        ("a [parallel]", "has no tier"),
        ("a [tier=1, parallel]; b [tier=1]", "parallel as a whole"),
        ("a -> b [tier=1]", "on an edge"),
        ("{" + " ".join(f"v{k}" for k in range(1100)) + "} [tier=1]", "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_unclear_tiers_are_refused(text, message):
    with pytest.raises(cv.CausalvizError, match=message):
        cv.Graph(text)


def test_a_tier_is_drawn_as_one_box():
    ax = cv.analyze(DESIGN, "loan", outcome="default").plot()
    titles = [text.get_text() for text in ax.texts if text.get_text().startswith("tier")]
    assert titles == ["tier 1, parallel", "tier 2", "tier 3", "tier 4"]
    assert len(ax.lines) == 4
