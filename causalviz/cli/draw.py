"""``causalviz draw``: save a picture of a graph."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from causalviz.cli.output import say
from causalviz.cli.question import add_question, question_from
from causalviz.errors import CausalvizError

if TYPE_CHECKING:
    from causalviz.graph import Graph
    from causalviz.identify import Verdict

_DPI, _MOST_PIXELS = 200, 6000


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "draw",
        help="save a picture of a graph",
        description="Draw GRAPH. If the options or its marks give a feature and a target, colour "
        "each node's role in the verdict and light the path that fails.",
    )
    parser.add_argument("graph", type=Path, metavar="GRAPH", help="a graph file")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="PNG, SVG or PDF")
    add_question(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from causalviz.graph import read_graph
    from causalviz.io.saving import FIGURES, require_writable, write_figure

    require_writable(arguments.out, FIGURES)
    graph = read_graph(arguments.graph)
    question = question_from(arguments)
    verdict = _verdict(graph, question)

    from matplotlib.figure import Figure

    from causalviz import plot
    from causalviz.plot.heading import set_heading
    from causalviz.plot.sheet import grow_to_fit

    width, height = plot.graph_size(graph if verdict is None else verdict)
    figure = Figure(figsize=(width + 0.1, height + 1), layout="constrained")
    ax = figure.add_subplot()
    if verdict is None:
        plot.draw_graph(graph, ax, feature=question.get("feature"), outcome=question.get("outcome"))
    else:
        plot.draw_verdict(verdict, ax)
        reason = next((c.detail for c in verdict.conditions if c.failed), "")
        set_heading(ax, str(verdict).partition("\n")[0], reason)
    grow_to_fit(figure, height)
    write_figure(arguments.out, figure, min(_DPI, _MOST_PIXELS / max(width, height)))
    say(f"Wrote {arguments.out}")
    return 0


def _verdict(graph: "Graph", question: dict[str, Any]) -> "Verdict | None":
    """Return None if there is no whole question, and only colours were asked for."""
    from causalviz.claims.claim import Claim, complete, stated_inputs
    from causalviz.claims.gate import question_of, verdict_on
    from causalviz.identify.question import ask

    try:
        claim = complete(Claim(graph=graph, **question))
    except CausalvizError:
        if question.keys() <= {"feature", "outcome"}:
            return None
        raise
    try:
        feature: Any = claim.feature
        return verdict_on(ask(graph, feature, stated_inputs(claim, feature), *question_of(claim)))
    except CausalvizError as error:
        if question:
            raise
        # The marks make no sound question, as with a latent exposure, but the graph can be drawn.
        say(f"No verdict is shown. {error}")
        return None
