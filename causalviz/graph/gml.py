"""Read GML, the format of DoWhy's examples and of networkx.

networkx's own reader gives no line for a bad edge, refuses a repeated one, and takes a misspelt
``edge`` for an attribute of the graph.
"""

import html
import re
from functools import cache
from typing import Any, NamedTuple

from lark import Lark, Transformer

from causalviz.graph.draft import Draft, edge_traits, error_at, node_traits, read_point
from causalviz.graph.parsing import parse

_GRAMMAR = r"""
block: entry*
entry: KEY (NUMBER | STRING | KEY | "[" block "]")
KEY: /[^\W\d]\w*/
NUMBER: /[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|[-+]INF/
STRING: /"[^"]*"/
%ignore /\s+/
%ignore /#[^\n]*/
"""
_START = re.compile(
    r'(?:\s|#[^\n]*|(?:Creator|Version)\s++(?:"[^"]*"|\S+))*+graph\s*+\[(?!\s*+\w++\s*+[=,\]])',
    re.IGNORECASE,
)
_DIRECTIONS = {"last": "forward", "first": "back"}


class _Entry(NamedTuple):
    key: str
    value: Any
    line: int


def is_gml(text: str) -> bool:
    return _START.match(text) is not None


def read_gml(text: str) -> Draft:
    """Read GML text. A node is named by its label, or by its id if it has none."""
    graph, *others = [e for e in parse(_parser(), text) if e.key not in ("creator", "version")]
    if others:
        raise error_at(others[0].line, f"{others[0].key!r} is outside the graph's brackets.")
    if not any(entry[:2] == ("directed", "1") for entry in graph.value):
        raise error_at(graph.line, "without 'directed 1' this is an undirected graph, not a DAG.")
    draft = Draft()
    names: dict[str, str] = {}
    for entry in graph.value:
        if entry.key == "node":
            _add_node(draft, names, entry)
    for entry in graph.value:
        if entry.key == "edge":
            _add_edge(draft, names, entry)
        elif entry.key != "node" and isinstance(entry.value, list):
            keys = {inner.key for inner in entry.value}
            if keys & {"source", "target", "id", "node", "edge"}:
                raise error_at(entry.line, f"{entry.key!r} is neither 'node' nor 'edge'.")
    return draft.settled()


def _fields(entry: _Entry, *required: str) -> tuple[dict[str, str], dict[str, str]]:
    """Return the plain values of a node or an edge, and those of its ``graphics``."""
    fields: dict[str, str] = {}
    graphics: dict[str, str] = {}
    for key, value, line in entry.value if isinstance(entry.value, list) else ():
        if key in ("node", "edge") or (key in required and key in fields):
            raise error_at(line, f"unexpected {key!r} inside this {entry.key}; is a ] missing?")
        if isinstance(value, str):
            fields[key] = value
        elif key == "graphics":
            graphics = {inner.key: inner.value for inner in value if isinstance(inner.value, str)}
    for key in required:
        if key not in fields:
            raise error_at(entry.line, f"this {entry.key} has no {key}.")
    return fields, graphics


def _add_node(draft: Draft, names: dict[str, str], entry: _Entry) -> None:
    fields, graphics = _fields(entry, "id")
    key = fields.pop("id")
    name = fields.pop("label", None) or fields.get("name") or key
    if key in names or name in draft.nodes:
        shared = f"id {key}" if key in names else f"label {name!r}"
        raise error_at(entry.line, f"two nodes have the {shared}.")
    names[key] = draft.add_node(name, entry.line)
    fields.pop("pos", None)  # networkx writes a pair as two entries; GML's place is `graphics`.
    draft.describe(name, node_traits(fields.items(), entry.line))
    if "x" in graphics and "y" in graphics:
        draft.positions[name] = read_point((graphics["x"], graphics["y"]), entry.line)


def _add_edge(draft: Draft, names: dict[str, str], entry: _Entry) -> None:
    fields, graphics = _fields(entry, "source", "target")
    for end in ("source", "target"):
        if fields[end] not in names:
            raise error_at(entry.line, f"this edge's {end}, {fields[end]!r}, is no node's id.")
    if "arrow" in graphics:
        fields.setdefault("dir", _DIRECTIONS.get(graphics["arrow"], graphics["arrow"]))
    elif graphics.get("sourcearrow", "none") != "none":
        fields.setdefault(
            "dir", "back" if graphics.get("targetarrow", "none") == "none" else "both"
        )
    traits = edge_traits(fields.items(), entry.line)
    draft.add_written(names[fields["source"]], "->", names[fields["target"]], traits, entry.line)


class _Entries(Transformer):
    def block(self, entries: list[_Entry]) -> list[_Entry]:
        return entries

    def entry(self, parts: list) -> _Entry:
        key, value = parts
        if not isinstance(value, list):
            value = re.sub(r"&#?\w{1,12};", lambda m: html.unescape(m[0]), value.strip('"'))
        return _Entry(key.lower(), value, key.line)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="block", parser="lalr", transformer=_Entries())
