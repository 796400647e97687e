"""What a verdict on tiers assumes, and the `order` condition."""

from collections.abc import Iterator

from causalviz.errors import list_names
from causalviz.identify.question import Question
from causalviz.results.condition import Condition, Path


def order_failure(question: Question) -> list[Condition]:
    """Blame a refusal on the tier-mates that may be causes of the feature or effects of it."""
    if not (mates := question.unordered):
        return []
    feature, them = question.feature, "it" if len(mates) == 1 else "each"
    detail = f"{feature} shares a tier with {list_names(mates)}"
    detail += f", so {them} may be its cause or its effect"
    return [Condition.fails("order", detail, path=Path([feature, mates[0]], ["->"]))]


def assumed_of_tiers(question: Question) -> Iterator[Condition]:
    graph = question.graph
    if len(graph.tiers) > 1:
        detail = "no later tier causes an earlier one, and no hidden cause spans two tiers"
        yield Condition.assumed("tiers", detail + ", unless it is drawn")
    for tier in graph.tiers:
        inside = [edge for edge in graph.drawn if edge[0] in tier and edge[2] in tier]
        if len(tier) > 1 and tier[0] in graph.parallel:
            but = ", but as drawn" * any(arrow == "->" for _, arrow, _ in inside)
            yield Condition.assumed(
                "parallel", f"{list_names(tier)} cause none of one another{but}"
            )
        if inside:
            links = list_names(" ".join(edge) for edge in inside)
            only = (
                "is the only link between the two"
                if len(inside) == 1
                else "are those pairs' only links"
            )
            yield Condition.assumed("tier-mates", f"{links} {only}")
