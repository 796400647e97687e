"""Tiers: the order of groups of variables, and all the edges that it leaves possible.

Every node of a tier may cause every node of a later one. Inside a tier any wiring is possible, as
in a cluster DAG (Anand, Ribeiro, Tian and Bareinboim 2023), but for the pairs that have an edge.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations, product
from numbers import Real
from typing import Any

from causalviz.errors import CausalvizError, list_names, unknown_name
from causalviz.graph.draft import Draft, error_at
from causalviz.graph.parsing import MAX_EDGES

Pair = tuple[str, str]
Tiers = tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Implied:
    """The edges between tiers; the tier-mates with no edge; and those of them in no known order."""

    tiers: Tiers
    between: list[Pair]
    mates: list[Pair]
    unordered: list[Pair]


def implied_by(draft: Draft) -> Implied:
    """Check a draft's tiers, and list what they add to its drawn edges."""
    ranks = sorted(set(draft.tiers.values()))
    members: dict[float, list[str]] = {rank: [] for rank in ranks}
    for node in filter(draft.tiers.__contains__, draft.nodes):
        members[draft.tiers[node]].append(node)
    tiers, parallel = tuple(map(tuple, members.values())), draft.marks["parallel"]
    _check(draft, tiers)
    between = [pair for both in combinations(tiers, 2) for pair in product(*both)]
    linked = {frozenset(pair) for pair in (*draft.directed, *draft.bidirected) if tiers}
    mates = [p for tier in tiers for p in combinations(tier, 2) if frozenset(p) not in linked]
    return Implied(tiers, between, mates, [pair for pair in mates if pair[0] not in parallel])


def _check(draft: Draft, tiers: Tiers) -> None:
    parallel, rank = draft.marks["parallel"], draft.tiers
    if len(rank) ** 2 > 2 * MAX_EDGES:
        raise CausalvizError(f"the tiers imply more than the limit of {MAX_EDGES:,} edges.")
    if strays := sorted(parallel - rank.keys()):
        raise CausalvizError(f"{strays[0]} is marked parallel, but has no tier.")
    if derived := sorted(draft.marks["derived"] & rank.keys()):
        raise CausalvizError(
            f"{derived[0]} is derived, so it follows its parents alone. Leave it out of the tiers."
        )
    for tier in tiers:
        if (others := [node for node in tier if node not in parallel]) and len(others) < len(tier):
            raise CausalvizError(
                f"a tier is parallel as a whole, but {list_names(others)} lacks the mark that its "
                "tier-mates have."
            )
    for (a, b), line in draft.directed.items():
        if a in rank and b in rank and rank[a] > rank[b]:
            raise error_at(line, f"{a} -> {b} runs from a later tier to an earlier one.")


def draft_of_tiers(tiers: Any, parallel: Any) -> Draft:
    """Read lists of names, earliest first, or a dict of them."""
    if isinstance(tiers, str | set | frozenset) or not isinstance(tiers, Iterable):
        raise CausalvizError(f"tiers are a list of lists of names, earliest first; got {tiers!r}.")
    named = dict(tiers) if isinstance(tiers, Mapping) else dict(enumerate(tiers))
    keys = sorted(named) if all(isinstance(key, Real) for key in named) else list(named)
    if isinstance(parallel, bool):
        parallel = keys if parallel else []
    parallel = _listed(parallel)
    for key in parallel:
        if key not in keys:
            raise unknown_name(key, keys, "the tiers")
    draft = Draft()
    for rank, key in enumerate(keys, 1):
        for name in _listed(named[key]):
            draft.place(draft.add_node(name), rank)
            draft.describe(name, {"parallel": key in parallel})
    return draft


def _listed(names: Any) -> list[Any]:
    if isinstance(names, set | frozenset):
        return sorted(names)
    return [names] if isinstance(names, str) or not isinstance(names, Iterable) else list(names)
