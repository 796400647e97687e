"""Tell which format graph text is in, from the text itself."""

import re
from typing import Any

from causalviz.errors import CausalvizError
from causalviz.graph.draft import Draft
from causalviz.graph.exchange import from_networkx
from causalviz.graph.gml import is_gml, read_gml
from causalviz.graph.mermaid import is_mermaid, read_mermaid
from causalviz.graph.old_dagitty import is_old_dagitty, read_old_dagitty
from causalviz.graph.parsing import MAX_SIZE
from causalviz.graph.statements import read_statements
from causalviz.graph.tabular import read_frame, read_rows, table_in
from causalviz.graph.tetrad import is_tetrad, read_tetrad

_FORMATS = (
    (is_gml, read_gml),
    (is_mermaid, read_mermaid),
    (is_tetrad, read_tetrad),
    (is_old_dagitty, read_old_dagitty),
)


def is_file_name(text: str) -> bool:
    """Whether the text names a graph file, and holds no graph of its own."""
    named = text.lower().endswith(
        (".dagitty", ".dag", ".dot", ".gv", ".gml", ".txt", ".mmd", ".csv", ".tsv")
    )
    return named and not re.search(r"->|<-|[\n{]", text)


def read_source(source: Any) -> Draft:
    """Read graph text, a DataFrame, or the graph of networkx, pgmpy or causal-learn."""
    libraries = {kind.__module__.partition(".")[0] for kind in type(source).__mro__}
    if "networkx" in libraries:
        return from_networkx(source)
    if "pandas" in libraries and hasattr(source, "columns"):
        return read_frame(source)
    if "causallearn" in libraries:
        return _read_text(str(getattr(source, "G", source)))
    if not isinstance(source, str):
        raise CausalvizError(
            "a graph is a Graph, graph text, a pandas DataFrame, or a graph of networkx or pgmpy, "
            f"not {type(source).__name__}. Use directed= for a list of edges, "
            "and read_graph for a file."
        )
    return _read_text(source)


def _read_text(text: str) -> Draft:
    if len(text) > MAX_SIZE:
        raise CausalvizError(f"the text is longer than the limit of {MAX_SIZE:,} characters.")
    if is_file_name(text):
        raise CausalvizError(f"{text!r} looks like a file's name; open it with read_graph.")
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    for recognises, read in _FORMATS:
        if recognises(text):
            return read(text)
    return read_rows(rows) if (rows := table_in(text)) else read_statements(text)
