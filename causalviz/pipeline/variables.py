"""Match the graph's variables to the table's columns and the model's inputs."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causalviz.data.derived import Derivation, derive, find_dummies, read_option
from causalviz.data.encoding import ColumnType
from causalviz.data.lookup import Lookup
from causalviz.data.rows import Table
from causalviz.dummies import dummy_of, shows_two_levels
from causalviz.errors import CausalvizError, list_names, unknown_name
from causalviz.graph import Graph
from causalviz.graph.derived import (
    as_variables,
    declaration,
    on_variables,
    variables_behind,
    with_derived,
)
from causalviz.results.axis import family_of
from causalviz.thresholds import CHECK_ROWS, FEWEST_ROWS, MOST_UNSUPPORTED, SAMPLE_ROWS


@dataclass(frozen=True, eq=False)
class Variables:
    """A table and a graph that speak of the same things.

    Attributes
    ----------
    graph : Graph
        Without its derived nodes. Those in `unmeasured` and `opaque` are marked latent.
    behind : dict
        The variables from which each derived node is computed.
    unmeasured : tuple of str
        The nodes that the data lack, or that are missing in every row.
    opaque : tuple of str
        The nodes that cannot be adjusted for, as no two rows are alike in them.
    rebuilt : tuple of str
        The nodes that the data hold only as dummies.
    coarse : dict
        Those that count as unmeasured, each with the one flag that the data have of it.
    """

    table: Table
    graph: Graph
    behind: dict[str, tuple[str, ...]]
    derivations: Sequence[Derivation]
    unmeasured: tuple[str, ...]
    opaque: tuple[str, ...]
    rebuilt: tuple[str, ...]
    coarse: dict[str, str]

    @classmethod
    def of(
        cls,
        table: Table,
        graph: Graph,
        inputs: Sequence[str] = (),
        derived: object = None,
        asked: Collection[object] = (),
        *,
        recomputed: bool = False,
    ) -> Variables:
        """Match them. The nodes in `asked` stay variables, even if they are marked derived.

        If the inputs have to be `recomputed`, one whose function is unknown is an error.
        """
        parents, functions = read_option(derived, table)
        graph = _declaring(graph, parents)
        undeclared = [name for name in inputs if name not in graph] + list(graph.derived)
        candidates = [n for n in graph.nodes if n not in {*graph.latent, *graph.derived}]
        before = table.columns
        others = [name for name in before if name not in graph]
        table, dummies = find_dummies(table, undeclared, candidates, others)
        rebuilt = tuple(name for name in table.columns if name not in before and name in graph)
        if coarse := _lone_flags(dummies, {*rebuilt} - {*asked}, graph):
            table = table.changed(lambda frame: frame.drop(columns=list(coarse)))
            rebuilt = tuple(name for name in rebuilt if name not in coarse)
        graph = with_derived(graph, {n: own for n, own in dummies.items() if n not in graph})
        _require_nodes(table, graph, inputs)

        graph = _selected_by_range(graph, table)
        measured = [n for n in graph.nodes if n in table.columns and n not in graph.latent]
        rows = table.sample(SAMPLE_ROWS).frame[[name for name in measured if name not in asked]]
        opaque = tuple(name for name in rows if _is_opaque(rows[name]))
        empty = {name for name in rows if rows[name].isna().all()}
        known = {*table.columns, *graph.latent, *graph.selected} - empty
        absent = [name for name in graph.nodes if name not in known]
        graph = graph.with_latent([*opaque, *(n for n in absent if n not in graph.derived)])
        # A declaration that nothing can check is not relied on.
        needed = graph.ancestors([name for name in inputs if name in graph]) if recomputed else ()
        unchecked = [
            name
            for name in graph.derived
            if name in measured and graph.parents(name)[1:] and name not in {*functions, *needed}
        ]
        behind = variables_behind(graph, {*asked, *unchecked})
        computable = [name for name in behind if name in table.columns or name in functions]
        table, derivations = derive(table, {n: graph.parents(n) for n in computable}, functions)
        unmeasured = tuple(name for name in absent if name not in behind)
        graph = on_variables(graph, behind).with_latent(unmeasured)
        return cls(table, graph, behind, derivations, unmeasured, opaque, rebuilt, coarse)

    def notes(self, feature: str, inputs: Iterable[str]) -> Iterator[str]:
        if self.unmeasured:
            yield f"not in the data, so counted as unmeasured: {list_names(self.unmeasured)}"
        if self.opaque:
            yield f"no two rows are alike in {list_names(self.opaque)}, so that is not adjusted for"
        for name, flag in self.coarse.items():
            line = declaration(flag, [name])
            yield f"if {name} has two levels only, so that {flag} is all of it, declare: {line}"
        for name in self.rebuilt:
            levels = list_names(self.table.levels(name))
            yield f"{name} is taken to have only the levels that its dummies show: {levels}"
        if following := [name for name in inputs if feature in self.behind.get(name, ())]:
            yield f"recomputed as {feature} moves: {list_names(following)}"

    def named(self, inputs: Iterable[str]) -> tuple[str, ...]:
        """Give the variables behind some inputs. One that is missing in every row has no say."""
        empty = set(self.unmeasured).intersection(self.table.columns)
        return tuple(name for name in as_variables(inputs, self.behind) if name not in empty)


def _lone_flags(
    dummies: Mapping[str, tuple[str, ...]], rebuilt: set[str], graph: Graph
) -> dict[str, str]:
    """Find the variables that one undeclared flag may only sum up, and so cannot stand for."""
    lone: dict[str, str] = {}
    for variable in sorted(rebuilt):
        flags = [name for name in dummies if dummies[name] == (variable,)]
        if len(flags) == 1 and flags[0] not in graph:
            found = dummy_of(flags[0], [variable])
            lone |= {} if found and shows_two_levels(found[1]) else {variable: flags[0]}
    return lone


def _selected_by_range(graph: Graph, table: Table) -> Graph:
    """Move the mark to a child, unless the data show a selected node to be constant.

    One that varies, as with "aged over 50", opens the same paths but blocks none.
    """
    gates = {}
    for name in graph.selected:
        levels = table.levels(name) if name in table.columns else None
        if levels is not None and len(levels) == 2:
            raise CausalvizError(
                f"{name} is marked selected, but the data have both {list_names(levels)}. Keep "
                "only the selected rows, or remove the mark."
            )
        if graph.children(name) if levels is None else len(levels) > 1:
            gates[name] = f"the range of {name}"
    if not gates:
        return graph
    marked = [gates.get(name, name) for name in graph.selected]
    return graph.with_edges(directed=gates.items()).with_marks("selected", marked, only=True)


def _declaring(graph: Graph, parents: Mapping[str, tuple[str, ...]]) -> Graph:
    """Add what ``derived=`` says. Where the graph gives a node parents, those are all it has."""
    for name, own in parents.items():
        drawn = graph.parents(name) if name in graph else ()
        if strays := [parent for parent in own if parent not in (drawn or graph)]:
            raise CausalvizError(
                f"derived= computes {name} from {strays[0]}, but the graph has no "
                f"{strays[0]} -> {name}."
            )
        graph = with_derived(graph, {name: own})
    return graph


def _require_nodes(table: Table, graph: Graph, inputs: Sequence[str]) -> None:
    """Refuse an input that the graph lacks, with the line to add if it follows from a node."""
    for name in inputs:
        if name not in graph:
            table.require([name])
            nodes = [node for node in graph.nodes if node in table.columns]
            rows = table.sample(CHECK_ROWS).frame
            if parent := next((n for n in nodes if is_function(rows, n, name)), None):
                raise CausalvizError(
                    f"The input {name!r} is not in the graph, but is a function of {parent}. "
                    f"Add this line to the graph: {declaration(name, [parent])}"
                )
            raise unknown_name(name, graph.nodes, "the graph")


def is_function(rows: pd.DataFrame, parent: str, name: str) -> bool:
    """Tell whether a column that varies is a function of another, on enough rows to say so."""
    lookup = Lookup.of(rows, parent, name)
    varies = len(lookup.own) >= FEWEST_ROWS / 2 and len(np.unique(lookup.own)) > 1
    return varies and not lookup.objection()


def _is_opaque(column: pd.Series) -> bool:
    """Recognise free text, arrays and identifiers: labels that hardly ever recur."""
    if family_of(column) != "label" or len(column := column.dropna()) <= FEWEST_ROWS:
        return False
    codes = ColumnType.of(column).encode(column).astype(int)
    return bool(np.mean(np.bincount(codes)[codes] > 1) < MOST_UNSUPPORTED)
