import pytest

from causalviz import CausalvizError, Graph


def edges(text):
    return "; ".join(sorted(" ".join(edge) for edge in Graph(text).edges))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a -> b <- c; b <-> d", "a -> b; b <-> d; c -> b"),
        ("dag{a->b b->c a->b}", "a -> b; b -> c"),
        ("DAG study # note\n{ a->b; a<->b; b<->a };", "a -> b; a <-> b"),
        ("{a {b, c}} -> y", "a -> y; b -> y; c -> y"),
        ("x -> {a -> b}", "a -> b; x -> a; x -> b"),
        ('"blood pressure" -> "a # b; c -> d"', "blood pressure -> a # b; c -> d"),
        (r'"say \"hi\"" -> "C:\dir"', 'say "hi" -> C:\\dir'),
        ("a -> b # c -> d\r// e -> f\r\n/* g\n-> h */ b -> c", "a -> b; b -> c"),
        ("\ufeffउम्र\u00a0-> 体重 -> Größe.1", "उम्र -> 体重; 体重 -> Größe.1"),
        ("dag -> edge -> node -> subgraph", "dag -> edge; edge -> node; node -> subgraph"),
        ('graph [bb="0,0,1,1"]; a -> b [beta=-1.5e-3]', "a -> b"),
        ("digraph { U->{a,b}; c, d -> e }", "U -> a; U -> b; c -> e; d -> e"),
        ('strict digraph "a b" { rankdir=LR; a:p:n -> b:s; b <-> c }', "a -> b; b <-> c"),
        ("digraph { a -> b [dir=both]; c -> d [dir=back] }", "a <-> b; d -> c"),
        ('digraph { a -> b -> c [color=red][DIR="Both"] }', "a <-> b; b <-> c"),
        ("digraph { a -> b [style=dashed] }", "a -> b"),
        ("digraph { a->b; edge [dir=both]; c->d; e->f [dir=forward] }", "a -> b; c <-> d; e -> f"),
        ("digraph { subgraph s { edge [dir=both]; {a->b} } c->d }", "a <-> b; c -> d"),
        ("digraph { subgraph s { a } x -> subgraph s { b } }", "x -> a; x -> b"),
        ("digraph { a -> b [dir=both, arrowtail=none] }", "a -> b"),
        ("digraph { a -> b [dir=both, arrowhead=none] }", "b -> a"),
        ('digraph { "a" + "b" -> c [label=<<b>x</b>>] }', "ab -> c"),
        ("digraph { subgraph s { a } edge [dir=both]; subgraph s { a -> b } }", "a <-> b"),
        ("edge [dir=both]; a -> b", "a <-> b"),
    ],
)
def test_edges(text, expected):
    assert edges(text) == expected


@pytest.mark.parametrize(
    ("mark", "spellings"),
    [
        ("exposure", "exposure e source"),
        ("outcome", "outcome o target"),
        ("latent", 'latent l unobserved u LATENT latent=true observed="no" hidden=True'),
        ("adjusted", "adjusted a"),
        ("selected", "selected s"),
    ],
)
def test_every_spelling_of_a_mark(mark, spellings):
    for spelling in spellings.split():
        for kind in ("dag", "digraph"):
            assert Graph(f"{kind} {{ n [{spelling}] }}").marks("n") == (mark,)


def test_attributes_that_are_not_marks_set_none():
    assert Graph('digraph { n [target="_blank", observed=yes, fixedsize=true] }').marks("n") == ()


def test_a_node_default_reaches_only_later_nodes_in_its_braces():
    assert Graph("digraph { a; { node [observed=no]; u -> a } b }").latent == ("u",)


def test_a_label_is_not_a_name_and_graphviz_y_points_up():
    graph = Graph(r'digraph { node [label="\N"]; a [label="Age", pos="1,2!"]; b }')
    assert (graph.nodes, graph.labels, graph.positions) == (
        ("a", "b"),
        {"a": "Age"},
        {"a": (1, -2)},
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a -> b\nb -> -> c", "line 2, column 6: unexpected '->'"),
        ("a -> b\n  c ? d", r"line 2, column 5: unexpected '\?'"),
        ("a ->", "ends too soon, after '->'"),
        ("dag { a -> b", "column 5: this '{' is never closed"),
        ('a -> "b', "quote is never closed"),
        ('"a b -> c\n"a b -> d', "quote missing"),
        ("a -> political-inequality", "hyphen in double quotes"),
        ("a→b", "The arrows are"),
        ("a => b", "The arrows are"),
        ("“a” -> b", "straight double quotes"),
        ("item#1 -> y", "a comment starts inside 'item'"),
        ("a:b -> y", "double quotes"),
        ("a -> b, c -> d", "Separate statements with ;"),
        ("x -> blood pressure\nblood pressure -> y", 'space: "blood pressure"'),
        ("u [latnet]", "did you mean 'latent'"),
        ("u [secret]", "not a mark"),
        ("node [latent]; u -> x", "only in DOT"),
        ("digraph { u [observd=no] }", "did you mean 'observed'"),
        ("u [latent=maybe]", "yes or no"),
        ("x -> u [latent]", "on an edge"),
        ("latent = u", "marks no node"),
        ("a -> {}", "empty group"),
        ('a [pos="1"]', "two numbers"),
        ("My study\ndag { a -> b }", "outside this graph's braces"),
        ("dag { a -> b }\ndag { b -> c }", "outside this graph's braces"),
        ("cpdag { a -> b }", "not a kind of graph"),
        ("digraph { a -> b [dir=sideways] }", "dir must be"),
        ("a -> b\nb -- c", "line 2: the edge b -- c .* not a DAG"),
        ("a @-> b", "a @-> b .* not a DAG"),
        ("digraph { a -> b [dir=none] }", "a -- b .* not a DAG"),
        ("digraph { a -> b [arrowhead=none] }", "not a DAG"),
        ("digraph { a -> b [dir=both, arrowtail=odot] }", "a @-> b .* not a DAG"),
        ("graph { a -- b }", "undirected graph, not a DAG: the direction of a -- b"),
        ("mag { a -> b }", "mag.*not a DAG"),
        ("pag { a @-@ b }", "pag.*not a DAG"),
    ],
)
def test_text_that_would_lose_an_edge_or_a_mark_is_refused(text, message):
    with pytest.raises(CausalvizError, match=message):
        Graph(text)
