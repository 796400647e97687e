"""Linear-time walks over a graph's tables of neighbours. None recurses, so depth is no limit."""

from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise

from causalviz.errors import CausalvizError
from causalviz.graph.draft import error_at

Neighbours = dict[str, tuple[str, ...]]
Lines = Mapping[tuple[str, str], int | None]


def neighbours(nodes: Iterable[str], pairs: Iterable[tuple[str, str]]) -> Neighbours:
    """Map each node to the second members of the pairs that it begins."""
    table: dict[str, list[str]] = {node: [] for node in nodes}
    for a, b in pairs:
        table[a].append(b)
    return {node: tuple(others) for node, others in table.items()}


def reach(table: Neighbours, starts: list[str]) -> set[str]:
    """Return `starts` and all that can be reached from them."""
    found, stack = set(starts), list(starts)
    while stack:
        for other in table[stack.pop()]:
            if other not in found:
                found.add(other)
                stack.append(other)
    return found


def either_way(
    parents: Neighbours, children: Neighbours, order: Iterable[str], pairs: list[tuple[str, str]]
) -> tuple[Neighbours, Neighbours]:
    """Add to both tables each direction that a pair could take without closing a cycle."""
    if not pairs:
        return parents, children
    bits = {node: 1 << place for place, node in enumerate(parents)}
    above = ancestor_masks(parents.__getitem__, order, bits)
    edges = [(a, b) for pair in pairs for a, b in (pair, pair[::-1]) if not above[a] & bits[b]]
    more = neighbours(parents, ((b, a) for a, b in edges)), neighbours(parents, edges)
    return (
        {node: parents[node] + more[0][node] for node in parents},
        {node: children[node] + more[1][node] for node in parents},
    )


def ancestor_masks(
    parents: Callable[[str], Iterable[str]], order: Iterable[str], bits: Mapping[str, int]
) -> dict[str, int]:
    """Give each node the sum of its own bit and its ancestors'."""
    masks = dict(bits)
    for node in order:
        for parent in parents(node):
            masks[node] |= masks[parent]
    return masks


def topological_order(parents: Neighbours, children: Neighbours, lines: Lines) -> tuple[str, ...]:
    """Put parents before children (Kahn's algorithm), or raise an error that names a cycle."""
    waiting = {node: len(others) for node, others in parents.items()}
    order = [node for node, count in waiting.items() if not count]
    for node in order:
        for child in children[node]:
            waiting[child] -= 1
            if not waiting[child]:
                order.append(child)
    if len(order) < len(parents):
        raise _cycle_error(parents, waiting, lines)
    return tuple(order)


def _cycle_error(parents: Neighbours, waiting: dict[str, int], lines: Lines) -> CausalvizError:
    # Each node left waiting has a parent that is too, so a walk up must come back on itself.
    node = next(node for node, count in waiting.items() if count)
    steps: dict[str, int] = {}
    while node not in steps:
        steps[node] = len(steps)
        node = next(parent for parent in parents[node] if waiting[parent])
    cycle = [node, *reversed(list(steps)[steps[node] :])]
    closing_line = max(lines[pair] or 0 for pair in pairwise(cycle))
    shown = cycle if len(cycle) < 40 else [*cycle[:20], f"({len(cycle) - 30} more)", *cycle[-10:]]
    advice = "If they drive each other over time, give each time its own node."
    if len(cycle) == 3:
        advice += f" If they share a hidden cause, write {cycle[0]} <-> {cycle[1]}."
    elif len(cycle) == 2:
        advice = "If it drives itself over time, give each time its own node."
    return error_at(closing_line, f"the graph has a cycle: {' -> '.join(shown)}.\n{advice}")
