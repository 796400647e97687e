"""The options with which ``check`` and ``draw`` put a question to a graph."""

import argparse
import csv
from typing import Any

from causalviz.estimands import METHODS
from causalviz.io.reading import Reading

_OPTIONS = ("feature", "inputs", "outcome", "on_model", "effect", "method", "instrument")


def add_question(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the question")
    group.add_argument(
        "--feature", metavar="X", action="append", help="default: the graph's exposure"
    )
    group.add_argument(
        "--inputs",
        metavar="A,B",
        type=split_names,
        action="extend",
        help="the model's inputs; the feature is always one (default: the nodes marked adjusted, "
        "or with no such marks every measured node but the outcome)",
    )
    target = group.add_mutually_exclusive_group()
    target.add_argument("--outcome", metavar="Y", help="default: the graph's outcome")
    target.add_argument(
        "--on-model",
        action="store_true",
        default=None,
        help="ask about the effect on the model's prediction",
    )
    group.add_argument(
        "--effect", choices=("auto", "total", "direct"), help="default: auto, which takes either"
    )
    group.add_argument(
        "--method",
        choices=("auto", *METHODS),
        help="default: auto, a plain curve if the inputs are given, or else the first identified",
    )
    group.add_argument("--instrument", metavar="Z", help="use this node as an instrument")


def add_cluster(group: Any) -> None:
    group.add_argument(
        "--cluster",
        metavar="COLUMN",
        type=lambda text: int(text) if text.isdecimal() else text,
        help="the column within which rows are dependent; or a number, for blocks of that many",
    )


def add_loading(group: Any) -> None:
    add = group.add_argument
    add("--allow-pickle", action="store_true", help="load a pickle or joblib file, which runs code")
    add("--trust", metavar="TYPE", action="append", default=[], help="allow a type in a skops file")
    add("--missing", metavar="NUMBER", type=float, help="XGBoost's missing=, which its files lack")
    add(
        "--derived",
        metavar="NAME=MODULE:FUNCTION",
        action="append",
        default=[],
        help="how to compute a node that is derived from several others",
    )


def add_reading(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the data file, where it cannot speak for itself").add_argument
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--encoding", metavar="NAME", help="default: UTF-8, UTF-16 or Windows-1252")
    add("--sep", metavar="CHAR", help='what separates the cells, or "tab"')
    add("--decimal", choices=(".", ","), metavar="CHAR", help="the decimal mark: . or ,")


def reading_from(arguments: argparse.Namespace) -> Reading:
    return Reading(arguments.sheet, arguments.encoding, arguments.sep, arguments.decimal)


def question_from(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the options that were given, as arguments for a Claim."""
    given = {name: getattr(arguments, name) for name in _OPTIONS}
    if features := given["feature"]:
        given["feature"] = tuple(features) if features[1:] else features[0]
    if given["inputs"] is not None:
        given["inputs"] = tuple(given["inputs"])
    return {name: value for name, value in given.items() if value is not None}


def split_names(text: str) -> list[str]:
    """Split at commas, but not at those inside double quotes."""
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    if not (names := [name.strip() for row in rows for name in row if name.strip()]):
        # An unset shell variable must not become the claim that there are no other inputs.
        raise argparse.ArgumentTypeError("give at least one name, if only the feature's")
    return names
