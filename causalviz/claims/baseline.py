"""Record what each claim found, and say what has changed since."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from causalviz.claims.claim import Claim, Finding
from causalviz.errors import CausalvizError, list_names
from causalviz.graph import Graph, as_graph
from causalviz.graph.syntax import quote
from causalviz.io.saving import write_file
from causalviz.io.text import read_utf8

VERSION, MAX_SIZE = 1, 50_000_000
Record = dict[str, Any]


def write_baseline(path: Path, findings: Sequence[Finding]) -> None:
    """Write sorted JSON, with one statement of a graph to a line, so that its diff can be read."""
    if path.exists() and path.stat().st_size:
        _read(path)  # Some other file is not to be overwritten.
    graphs = {_graph_key(f, path): _statements(as_graph(f.claim.graph)) for f in findings}
    claims = {key: _record(finding, path) for key, finding in _keyed(findings)}
    for key, finding in _keyed(findings):
        if finding.result is not None and finding.result.causal:
            from causalviz.claims.drift import effects_of

            claims[key]["effects"] = effects_of(finding)
    record = {"baseline_version": VERSION, "graphs": graphs, "claims": claims}
    write_file(path, json.dumps(record, indent=1, sort_keys=True, ensure_ascii=False) + "\n")


def with_changes(path: Path, findings: Sequence[Finding]) -> list[Finding]:
    """Compare each finding with its record. A claim that has gone is a change too."""
    if not path.exists():
        raise CausalvizError(f"there is no baseline {path}. Record one with --update.")
    stored = _read(path)
    tests = 2 * len(claims := stored["claims"])
    try:
        found = [
            replace(
                finding,
                changes=tuple(_changes(finding, claims.pop(key, None), stored, path, tests)),
            )
            for key, finding in _keyed(findings)
        ]
    except (AttributeError, LookupError, TypeError) as error:
        raise CausalvizError(
            f"{path} is damaged ({error}). Record it again with --update."
        ) from None
    gone = ("the baseline has this claim, but it is no longer made",)
    erred = any(finding.error for finding in findings)
    return found + [Finding(Claim(graph="", name=key), changes=gone) for key in claims if not erred]


def _read(path: Path) -> Record:
    try:
        stored = json.loads(read_utf8(path, MAX_SIZE))
        if stored["baseline_version"] == VERSION and isinstance(stored["claims"], dict):
            return stored
    except (LookupError, RecursionError, TypeError, json.JSONDecodeError):
        pass
    raise CausalvizError(f"{path} is not a baseline of version {VERSION}. Name another file.")


def _keyed(findings: Sequence[Finding]) -> Iterator[tuple[str, Finding]]:
    seen = Counter[str]()
    for finding in findings:
        seen[name := finding.name] += 1
        yield name + f" ({seen[name]})" * (seen[name] > 1), finding


def _graph_key(finding: Finding, path: Path) -> str:
    return Path(os.path.relpath(finding.graph_file or ".", path.parent)).as_posix()


def _statements(graph: Graph) -> list[str]:
    """List what a graph asserts, whatever its order and layout."""
    edges = (
        (a, arrow, b) if arrow == "->" else (min(a, b), arrow, max(a, b))
        for a, arrow, b in graph.drawn
    )
    marks = [(node, mark) for node in graph.nodes for mark in graph.marks(node)]
    marks += [(node, f"tier={n}") for n, tier in enumerate(graph.tiers, 1) for node in tier]
    lines = [f"{quote(a)} {arrow} {quote(b)}" for a, arrow, b in edges]
    return sorted(
        [*lines, *map(quote, graph.nodes), *(f"{quote(n)} [{mark}]" for n, mark in marks)]
    )


def _record(finding: Finding, path: Path) -> Record:
    verdict = finding.verdict
    assert verdict is not None
    return {
        "graph": _graph_key(finding, path),
        "verdict": f"identified by {verdict.method}" if verdict.identified else "not identified",
        "population": finding.claim.population,
        "inputs": sorted(verdict.inputs),
        "adjustment set": sorted(verdict.adjust_for or ()),
    }


def _changes(
    finding: Finding, old: Record | None, stored: Record, path: Path, tests: int
) -> Iterator[str]:
    if finding.verdict is None:
        return
    if old is None:
        yield "this claim is not in the baseline"
        return
    new, before = _record(finding, path), stored["graphs"][old["graph"]]
    now = _statements(as_graph(finding.claim.graph))
    yield from (f"the graph lost {line}" for line in sorted({*before} - {*now}))
    yield from (f"the graph gained {line}" for line in sorted({*now} - {*before}))
    for key in ("verdict", "population"):
        if old[key] != new[key]:
            yield f"the {key} was {old[key]}, and is {new[key]}"
    for key in ("inputs", "adjustment set"):
        for verb, names in (
            ("lost", {*old[key]} - {*new[key]}),
            ("gained", {*new[key]} - {*old[key]}),
        ):
            if names:
                yield f"the {key} {verb} {list_names(sorted(names), most=30)}"
    if "effects" in old:
        from causalviz.claims.drift import moves

        yield from moves(finding, old["effects"], tests)
