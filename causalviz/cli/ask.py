"""``causalviz separated``, ``paths``, ``adjustment-sets`` and ``controls``: ask a graph."""

import argparse
from pathlib import Path
from typing import Any

from causalviz.cli.output import say
from causalviz.cli.question import split_names
from causalviz.errors import CausalvizError, list_names


def add_parser(subparsers: Any) -> None:
    commands = {
        "separated": ("say whether two nodes are d-separated", _separated),
        "paths": ("list the paths between two nodes, and what blocks or opens each", _paths),
        "adjustment-sets": ("list the minimal sets to adjust for", _adjustment_sets),
        "controls": ("say which nodes are good controls, and which are bad", _controls),
    }
    for name, (summary, answer) in commands.items():
        parser = subparsers.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        parser.add_argument("graph", type=Path, metavar="GRAPH", help="a graph file")
        parser.add_argument("a", nargs="?", metavar="X", help="default: the graph's exposure")
        parser.add_argument("b", nargs="?", metavar="Y", help="default: the graph's outcome")
        parser.add_argument("--feature", metavar="X", help="another way to give X")
        parser.add_argument("--outcome", metavar="Y", help="another way to give Y")
        if answer in (_separated, _paths):
            parser.add_argument(
                "--given",
                metavar="A,B",
                type=split_names,
                action="extend",
                default=[],
                help="the nodes conditioned on",
            )
        if answer in (_paths, _adjustment_sets):
            parser.add_argument("--limit", type=int, default=100, metavar="N", help="default: 100")
        parser.set_defaults(run=run, answer=answer)


def run(arguments: argparse.Namespace) -> int:
    from causalviz.graph import read_graph
    from causalviz.identify.question import only_marked

    if arguments.a and (arguments.feature or arguments.outcome):
        raise CausalvizError(
            "name the nodes after the graph, or with --feature and --outcome; not both."
        )
    graph, advice = read_graph(arguments.graph), "Name two nodes after the graph."
    a = arguments.a or arguments.feature or only_marked(graph.exposures, "exposure", advice)
    b = arguments.b or arguments.outcome or only_marked(graph.outcomes, "outcome", advice)
    say(arguments.answer(graph, a, b, arguments))
    return 0


def _heading(graph: Any, a: str, b: str, given: list[str]) -> tuple[str, Any]:
    from causalviz.identify.open_paths import judge_path, separation_of

    separation = separation_of(graph, a, b, given)
    path, fixed = separation.open_path(), dict.fromkeys([*given, *graph.selected])
    text = f"{a} and {b} are {'not ' * bool(path)}d-separated given {list_names(fixed)}."
    return text, path and judge_path(path, separation)


def _separated(graph: Any, a: str, b: str, arguments: argparse.Namespace) -> str:
    heading, witness = _heading(graph, a, b, arguments.given)
    return f"{heading}\n{witness or 'Every path between them is blocked.'}"


def _paths(graph: Any, a: str, b: str, arguments: argparse.Namespace) -> str:
    from causalviz.identify import paths

    found = paths(graph, a, b, given=arguments.given, limit=arguments.limit)
    return f"{_heading(graph, a, b, arguments.given)[0]}\n{found}"


def _adjustment_sets(graph: Any, a: str, b: str, arguments: argparse.Namespace) -> str:
    from causalviz.identify import adjustment_sets

    found = adjustment_sets(graph, a, b, limit=arguments.limit)
    return f"For the total effect of {a} on {b}:\n{found}"


def _controls(graph: Any, a: str, b: str, arguments: argparse.Namespace) -> str:
    from causalviz.identify import controls

    return f"For the total effect of {a} on {b}:\n{controls(graph, a, b)}"
