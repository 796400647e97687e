"""Read dagitty and DOT text: turn its statements into nodes, edges and marks."""

import re
from collections import ChainMap
from dataclasses import dataclass, field
from itertools import pairwise, product
from typing import Any

from causalviz.errors import CausalvizError
from causalviz.graph.draft import (
    MARKS,
    Draft,
    edge_traits,
    error_at,
    node_traits,
    read_point,
)
from causalviz.graph.parsing import MAX_EDGES, syntax_error
from causalviz.graph.syntax import Group, Name, Setting, Statement, parse_statements

Body = list[Statement | Setting]

_OTHER_KINDS = {
    "graph": "an undirected graph",
    "pdag": "a partially directed graph (pdag)",
    "mag": "a maximal ancestral graph (mag)",
    "pag": "a partial ancestral graph (pag)",
}
_KINDS = ("dag", "digraph", *_OTHER_KINDS)


def read_statements(text: str) -> Draft:
    """Read dagitty or DOT text."""
    kind, body = _unwrap(text, parse_statements(text))
    if kind and kind.keyword in _OTHER_KINDS:
        raise error_at(
            kind.token.line,
            f"this is {_OTHER_KINDS[kind.keyword]}, not a DAG{_first_unknown_edge(body)}. "
            "Settle each edge as ->, <- or <->, and start the text with dag or digraph.",
        )
    reader = _Reader(text, dot=kind is not None and kind.keyword == "digraph")
    if not reader.dot:
        _refuse_unquoted_phrases(text, body)
    reader.read(body, _Scope(), outermost=True)
    draft = reader.draft.settled()
    # Discovery tools number their nodes, and keep the names in the labels. Ours are in quotes.
    names = {node: draft.labels.get(node) for node in reader.numbered}
    if reader.dot and len({*names.values()} - {None}) == len(draft.nodes):
        return draft.named_by_labels()
    return draft


def _lone_name(statement: Statement | Setting) -> Name | None:
    match statement:
        case Statement([[Name() as name]], [], []):
            return name
    return None


def _lone_group(statement: Statement | Setting) -> Group | None:
    match statement:
        case Statement([Group() as group], [], []):
            return group
    return None


def _unwrap(text: str, body: Body) -> tuple[Name | None, Body]:
    """Take off ``[strict] kind [title] { }``, if it is there."""
    header: list[Name] = []
    for index, statement in enumerate(body):
        if name := _lone_name(statement):
            header.append(name)
            continue
        if header and (group := _lone_group(statement)):
            kind, *title = header[1:] if header[0].keyword == "strict" and header[1:] else header
            whole = len(header) == len(body) - 1
            if whole and kind.keyword in _KINDS and len(title) < 2:
                return kind, group.body
            if declared := [name for name in header[-2:] if name.keyword in _KINDS]:
                problem = "there is text outside this graph's braces"
                hint = "A file holds one graph. Start a title or a note with #."
                raise syntax_error(text, declared[0].token.start_pos, problem, hint)
            if whole and index < 3:
                problem = f"{kind.text!r} is not a kind of graph"
                raise syntax_error(text, kind.token.start_pos, problem, "Write dag or digraph.")
        header = []
    return None, body


def _first_unknown_edge(body: Body) -> str:
    for statement in body:
        if isinstance(statement, Statement):
            for (left, right), arrow in zip(
                pairwise(statement.ends), statement.arrows, strict=True
            ):
                named = isinstance(left, list) and isinstance(right, list)
                if named and arrow not in ("->", "<-", "<->"):
                    edge = f"{left[-1].text} {arrow} {right[0].text}"  # type: ignore[union-attr]
                    return f": the direction of {edge} is unknown"
    return ""


def _refuse_unquoted_phrases(text: str, body: Body) -> None:
    """Catch ``x -> blood pressure; blood pressure -> y``, which cuts the path in two.

    A space may separate statements, so only a pair of words that recurs is taken for a name.
    """
    seen = set()
    for before, after in pairwise(body):
        match before, after:
            case Statement([*_, [Name() as a]], _, []), Statement([[Name() as b], *_]):
                stray = _lone_name(before) or _lone_name(after)
                if stray and a.keyword and text[a.token.end_pos : b.token.start_pos] == " ":
                    if (phrase := f"{a.text} {b.text}") in seen:
                        problem = f"{phrase} reads as two nodes"
                        hint = f'Quote a name with a space: "{phrase}".'
                        raise syntax_error(text, a.token.start_pos, problem, hint)
                    seen.add(phrase)


@dataclass
class _Scope:
    """A pair of braces: the nodes named in it, and its ``node [...]`` and ``edge [...]``."""

    node: ChainMap[str, Any] = field(default_factory=ChainMap)
    edge: ChainMap[str, Any] = field(default_factory=ChainMap)
    parent: "_Scope | None" = None
    members: dict[str, None] = field(default_factory=dict)
    subgraphs: dict[str, "_Scope"] = field(default_factory=dict)

    def open(self, name: str | None) -> "_Scope":
        fresh = _Scope(self.node.new_child(), self.edge.new_child(), self)
        return self.subgraphs.setdefault(name, fresh) if name else fresh

    def add(self, name: str) -> None:
        scope: _Scope | None = self
        while scope and name not in scope.members:
            scope.members[name] = None
            scope = scope.parent


@dataclass
class _Reader:
    text: str
    dot: bool
    draft: Draft = field(default_factory=Draft)
    work: int = 0
    numbered: set[str] = field(default_factory=set)

    def read(self, body: Body, scope: _Scope, *, outermost: bool = False) -> None:
        for statement in body:
            if isinstance(statement, Setting):
                self._check_setting(statement)
            elif not self._set_defaults(statement, scope):
                if outermost or statement.arrows:
                    self._check_commas(statement)
                ends = [self._nodes(end, scope) for end in statement.ends]
                if statement.arrows:
                    self._join(ends, statement, scope)
                elif statement.attributes:
                    traits = self._node_traits(statement)
                    self._spend(len(ends[0]), line := statement.attributes[0][0].token.line)
                    for name in ends[0]:
                        if "tier" in traits and "tier" not in scope.node:
                            self.draft.place(name, traits["tier"], line)
                        self.draft.describe(name, traits)

    def _error(self, name: Name, problem: str, hint: str) -> CausalvizError:
        return syntax_error(self.text, name.token.start_pos, problem, hint)

    def _check_setting(self, setting: Setting) -> None:
        if setting.key.text.lower() == "tier":
            raise self._error(setting.key, "tier= marks no node", "Write {a b} [tier=1].")
        if (key := setting.key.text.lower()) in MARKS:
            hint = f"Write {setting.value} [{key}]."
            raise self._error(setting.key, f"{key}= marks no node", hint)

    def _check_commas(self, statement: Statement) -> None:
        """Graphviz reads ``a -> b, c -> d`` as four edges; a person typing it means two."""
        if self.dot or (statement.attributes and not statement.arrows):
            return
        for end in statement.ends:
            if isinstance(end, list) and end[1:]:
                hint = "Separate statements with ; and group names as {a b}."
                raise self._error(end[1], f"unexpected ',' before {end[1].text!r}", hint)

    def _set_defaults(self, statement: Statement, scope: _Scope) -> bool:
        match statement:
            case Statement([[Name() as name]], [], attributes):
                # Outside DOT these are fair names, but `edge [dir=both]` is never a node.
                keys = {key.text for key, _ in attributes}
                if name.keyword == "edge" and (self.dot or "dir" in keys):
                    scope.edge |= edge_traits(_pairs(statement), name.token.line)
                    return True
                if name.keyword == "node" and self.dot:
                    scope.node |= self._node_traits(statement)
                    return True
                if name.keyword == "node" and attributes:
                    hint = 'Mark each node, or write "node" in quotes if that is its name.'
                    raise self._error(name, "node [...] sets defaults only in DOT", hint)
                return name.keyword == "graph" and (self.dot or "bb" in keys)
        return False

    def _node_traits(self, statement: Statement) -> dict[str, Any]:
        line = statement.attributes[0][0].token.line if statement.attributes else None
        traits = node_traits(_pairs(statement), line)
        if self.dot and "pos" in traits:
            x, y = traits["pos"]
            traits["pos"] = (x, 0.0 - y)  # Graphviz's y points up, and dagitty's down.
        if self.dot and traits.get("label") == "\\N":  # Graphviz's way to say "the name"
            del traits["label"]
        return traits

    def _nodes(self, end: list[Name] | Group, scope: _Scope) -> dict[str, None]:
        if isinstance(end, Group):
            inner = scope.open(end.name)
            self.read(end.body, inner)
            return inner.members
        for name in end:
            if not self.dot and name.has_port:
                raise self._error(name, "unexpected ':'", "Put the name in double quotes.")
            if not self.dot and re.search(r"(?<!\\)\n", name.token):
                raise self._error(name, "this name runs over a line", "Is a quote missing?")
            if name.text not in self.draft.nodes:
                self.draft.describe(self.draft.add_node(name.text, name.token.line), scope.node)
            scope.add(name.text)
            if name.keyword and name.text.isdecimal():
                self.numbered.add(name.text)
        return dict.fromkeys(name.text for name in end)

    def _join(self, ends: list[dict[str, None]], statement: Statement, scope: _Scope) -> None:
        traits = dict(scope.edge) | edge_traits(_pairs(statement), statement.arrows[-1].line)
        for (left, right), token in zip(pairwise(ends), statement.arrows, strict=True):
            if not (left and right):
                raise error_at(token.line, f"one side of {token} is an empty group.")
            self._spend(len(left) * len(right), token.line)
            for a, b in product(left, right):
                edge = self.draft.add_written(a, str(token), b, traits, token.line)
        if traits.get("pos") and not self.dot:
            self.draft.bends[edge] = read_point(traits["pos"], token.line)

    def _spend(self, count: int, line: int | None) -> None:
        """Count before expanding: two groups of n names make n² edges from little text."""
        self.work += count
        if self.work > MAX_EDGES:
            raise error_at(line, f"the text passes the limit of {MAX_EDGES:,} edges and marks.")


def _pairs(statement: Statement) -> list[tuple[str, str | None]]:
    return [(key.text, value) for key, value in statement.attributes]
