"""What discovery tools and documents write, against the same graph written out plainly."""

import networkx as nx
import pandas as pd
import pytest

import causalviz as cv

CHAIN = cv.Graph("x -> m -> y; x -> y")
MATRIX = pd.DataFrame([[0, 1, 0.5], [0, 0, -2], [0, 0, 0]], [*"xmy"], [*"xmy"])
EDGES = pd.DataFrame(CHAIN.directed, columns=["From", "To"])

FORMS = {
    "edge list": "x m\nm y\nx y\n",
    "networkx's edge list": "x m {}\nm y {'weight': 2}\nx y {}\n",
    "weighted edges": "x,m,0.5\nm,y,2\nx,y,1\n",
    "edges": EDGES,
    "edges as text": EDGES.to_csv(),
    "edges, effect first": "effect;cause\nm;x\ny;m\ny;x\n",
    "dagitty's edges": "v\tw\te\nx\tm\t->\ny\tm\t<-\nx\ty\t->\n",
    "matrix": MATRIX,
    "matrix in another order": MATRIX[::-1],
    "matrix of flags": MATRIX != 0,
    "matrix as text": MATRIX.to_csv(),
    "matrix with no row names": MATRIX.to_csv(index=False),
    "old dagitty matrix": "x 1\nm 1\ny 1\n\n0 1 1\n0 0 1\n0 0 0\n",
    "tetrad": "Graph Nodes:\nx;m;y\n\nGraph Edges:\n1. x --> m dd nl\n2. m --> y [m --> y]:0.9;\n"
    "3. y <-- x\n\nGraph Attributes:\nScore: -12.5\n",
    "mermaid": "flowchart TD\n  x --> m -->|raises| y\n  x -. weakly .-> y\n",
    "mermaid in a page": "```mermaid\n%% a note\ngraph LR; A[x] ==> B((m)) & C{y}\n"
    'subgraph later\nB-- "so; then" -->C\nend\nstyle A fill:#f9f\nA ~~~ C\n```',
    "numbered": "digraph { 0 [label=x]; 1 [label=m]; 2 [label=y]; 0 -> {1 2}; 1 -> 2 }",
    "canonical": 'digraph { node [label="\\N"]; x [latent="", pos=""]; x -> m [dir=""];\n'
    'm -> y [arrowhead="", pos="e,1,2 3,4"]; x -> y [latent=""] }',
    "networkx": nx.DiGraph(CHAIN.directed),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_graph(form):
    assert cv.Graph(FORMS[form]) == CHAIN
    assert cv.analyze(FORMS[form], "x", outcome="y").method == "ale"


def test_hidden_causes_and_marks_survive():
    expected = cv.Graph("u [latent]; u -> {x y}; x <-> y")
    roles = nx.MultiDiGraph([("u", "x"), ("u", "y")])
    roles.add_edges_from([("x", "y"), ("y", "x")], type="bidirected")
    older = roles.copy()
    roles.nodes["u"]["roles"], older.latents = {"latents"}, {"u"}
    for form in (
        roles,
        older,
        "Graph Nodes:\n(u);x;y\n\nGraph Edges:\n1. u --> x\n2. u --> y\n3. x <-> y",
        "flowchart LR\nu:::latent --> x & y\nx <-.-> y",
        'digraph { u [label="Unobserved Confounders"]; u -> {x y}; x -> y [dir=both] }',
    ):
        assert cv.Graph(form) == expected


@pytest.mark.parametrize(
    "form",
    [
        "x o-> m; x -> y",
        "x <-o m",
        "x o-o m",
        "Graph Nodes:\nx;y\n\nGraph Edges:\n1. x --- y",
        "Graph Nodes:\nx;y\n\nGraph Edges:\n1. x o-> y",
        "flowchart LR\nx --- y",
        "flowchart LR\nx o--> y",
        "from,to,type\nx,y,undirected",
        MATRIX + MATRIX.T,
        nx.DiGraph([("x", "y"), ("y", "x")]),
    ],
)
def test_a_partly_directed_graph_is_refused_as_one(form):
    with pytest.raises(cv.CausalvizError, match="partly directed"):
        cv.Graph(form)


@pytest.mark.parametrize(
    "text", ["a b\nc d", "x m y\nm y", "outcome,driver\ny,x\nx,z", "a b c\nd e f"]
)
def test_lines_of_bare_names_are_never_lone_nodes(text):
    with pytest.raises(cv.CausalvizError, match="a -> b"):
        cv.Graph(text)


def test_what_only_looks_like_another_format():
    assert cv.Graph("o-> m; x -> o -> y").parents("o") == ("x",)
    assert cv.Graph("dag {\na b\nc d\n}").nodes == (*"abcd",)
    assert cv.Graph("source -> target\nfrom -> to").directed[0] == ("source", "target")
    numbered = cv.Graph('"0" [label=a]; "1" [label=b]; "0" -> "1"')
    assert cv.Graph(numbered.to_dot()).nodes == ("0", "1")


def test_mermaid_reads_back_whatever_the_names_hold():
    names = ["end", 'a "b"] --> c', "x;y %% z", " é\n<b>", "#35;"]
    graph = cv.Graph(directed=[names[:2], names[2:4]], bidirected=[names[3:]], latent="end")
    assert cv.Graph(graph.to_mermaid()) == graph


def test_positions_have_no_exponent():
    assert 'pos="0.00001,2.0"' in cv.Graph('a [pos="1e-5,2"]').to_dagitty()


@pytest.mark.parametrize("link", ["-- raises-->", "--raises-->", "-. maybe.->", "== big==>"])
def test_a_label_on_a_link_swallows_no_node(link):
    assert cv.Graph(f"flowchart LR\nu {link} x --> y") == cv.Graph("u -> x -> y")


@pytest.mark.parametrize("name", ["class", "style", "click", "direction"])
def test_a_mermaid_keyword_may_name_a_node(name):
    assert cv.Graph(f"flowchart LR\n{name} --> x").directed == ((name, "x"),)


@pytest.mark.parametrize("title", ['"Tier {}"', "T{0} [Tier {0}]", "tier-{}"])
def test_a_subgraph_is_a_tier_by_its_title(title):
    boxes = "".join(f"subgraph {title.format(n)}\n{name}\nend\n" for n, name in enumerate("xy"))
    assert cv.Graph(f"flowchart LR\n{boxes}").tiers == (("x",), ("y",))


def test_a_table_of_edges_keeps_its_directions():
    assert cv.Graph("from,to,dir\nx,y,forward\nx,y,both") == cv.Graph("x -> y; x <-> y")
