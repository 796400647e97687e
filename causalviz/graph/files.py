"""Get a graph from a file, or from whatever a caller passed as one."""

import os

from causalviz.errors import CausalvizError
from causalviz.graph.formats import is_file_name
from causalviz.graph.mixed import Graph
from causalviz.graph.parsing import MAX_SIZE
from causalviz.io.text import read_utf8


def read_graph(path: str | os.PathLike[str]) -> Graph:
    """Read a graph from a UTF-8 file in any of the formats that `Graph` reads.

    The format is told from the text, so the file may have any name.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    Graph

    Examples
    --------
    >>> import causalviz as cv
    >>> cv.Graph("price -> demand; price <-> demand").save("market.dot")
    >>> cv.read_graph("market.dot").bidirected
    (('price', 'demand'),)
    """
    text = read_utf8(path, MAX_SIZE)
    try:
        graph = Graph(text)
    except CausalvizError as error:
        joint = ", " if str(error).startswith("line ") else ": "
        raise CausalvizError(f"{os.fspath(path)}{joint}{error}") from None
    if not graph.nodes:
        raise CausalvizError(f"{os.fspath(path)}: the file holds no nodes.")
    return graph


def as_graph(graph: Graph | str | os.PathLike[str]) -> Graph:
    """Accept a Graph, graph text, or the path of a graph file."""
    if isinstance(graph, Graph):
        return graph
    if isinstance(graph, os.PathLike) or (isinstance(graph, str) and is_file_name(graph)):
        return read_graph(graph)
    if graph is None:
        raise CausalvizError("the graph must be a Graph, graph text or a file's path, not None.")
    return Graph(graph)
