"""The gallery of small graphs that ships with the package.

A file's first comment line is its story. A comment such as
``# expect: feature=dose target=recovery effect=total -> pd`` records a verdict, where
``target=model`` is the model's prediction and ``-> none`` is a refusal.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from causalviz.errors import unknown_name
from causalviz.graph.files import read_graph
from causalviz.graph.mixed import Graph

_EXPECT = "# expect:"


@dataclass(frozen=True)
class Expectation:
    """The arguments of `analyze`, and the method that it should find, if any."""

    question: dict[str, Any]
    method: str | None


@dataclass(frozen=True)
class Example:
    """One graph of the gallery, with its story and its expected verdicts."""

    name: str
    path: Path
    graph: Graph
    story: str
    expected: tuple[Expectation, ...]


def example_graph(name: str) -> Graph:
    """Load a graph from the gallery. ``causalviz gallery`` lists them.

    Examples
    --------
    >>> import causalviz as cv
    >>> graph = cv.example_graph("mediator")
    >>> cv.analyze(graph, graph.exposure, outcome=graph.outcome).estimand
    'natural direct effect of training on pay'
    """
    return load_example(name).graph


def example_paths() -> dict[str, Path]:
    """Map the name of each example to its file, in alphabetical order."""
    package = Path(__file__).resolve().parents[1]
    # A checkout keeps the folder beside the package; the wheel moves it inside.
    folder = package / "graphs" if (package / "graphs").is_dir() else package.parent / "graphs"
    return dict(sorted((path.stem, path) for path in folder.glob("*.dagitty")))


def load_example(name: str) -> Example:
    """Read one example by its name."""
    paths = example_paths()
    if not isinstance(name, str) or name not in paths:
        raise unknown_name(name, paths, "the gallery")
    lines = paths[name].read_text(encoding="utf-8").splitlines()
    expected = tuple(_expectation(line) for line in lines if line.startswith(_EXPECT))
    return Example(name, paths[name], read_graph(paths[name]), lines[0].lstrip("# "), expected)


def _expectation(line: str) -> Expectation:
    *settings, _, method = line.removeprefix(_EXPECT).split()
    question: dict[str, Any] = dict(setting.split("=") for setting in settings)
    question["outcome"] = None if (target := question.pop("target")) == "model" else target
    if "inputs" in question:
        question["inputs"] = question["inputs"].split(",")
    return Expectation(question, None if method == "none" else method)
