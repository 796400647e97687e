"""The adjustment criterion for a total effect (Shpitser, VanderWeele and Robins 2010).

A set is valid if it holds nothing on or below a directed path from the feature to the target, and
d-separates the two once the first edge of each such path is cut.
"""

from collections.abc import Container, Iterable, Sequence

from causalviz.errors import list_names
from causalviz.identify.question import Question
from causalviz.identify.separation import Network, Node, Separation
from causalviz.identify.witness import in_words, judge
from causalviz.results.condition import Condition


def back_door(question: Question, adjust_for: tuple[str, ...]) -> list[Condition]:
    """Check that `adjust_for` is a valid adjustment set."""
    if blocked := [n for n in (*adjust_for, *question.graph.selected) if n in question.forbidden]:
        return [_holds_the_effect(question, blocked)]
    ends = f"from {question.feature} to {question.target_in_words}"
    given = f" given {list_names(adjust_for)}" if adjust_for else ""
    separation = non_causal_paths(question, adjust_for)
    return [judge(question, "back-door", separation, f"only directed paths {ends} are open{given}")]


def efficient_set(question: Question) -> tuple[str, ...]:
    """Choose measured nodes to adjust for. They are a valid set if any measured set is.

    They are the separator nearest the target, which explains most of the target and least of the
    feature. With everything measured, that is the optimal set: the parents of the nodes on causal
    paths, less those nodes and the feature. An unmeasured parent is replaced by what screens it
    off. A node that reaches the target only through the feature, an instrument, is left out.
    """
    separation = non_causal_paths(question)
    allowed = question.measured - question.forbidden
    nearest = separation.nearest_separator(allowed)
    # When nothing works, a path left open by every candidate is one that no set can block.
    return question.in_order(separation.candidates(allowed) if nearest is None else nearest)


def non_causal_paths(question: Question, adjust_for: Iterable[str] = ()) -> Separation:
    """State that every path from the feature to the target is blocked, the causal ones aside."""
    network = cut_from_feature(question, question.causal_nodes)
    given = question.conditioned.union(adjust_for)
    return Separation(network, (question.feature,), (question.target,), given)


def cut_from_feature(
    question: Question, heads: Container[Node], view: Network | None = None
) -> Network:
    """Return the graph without the edges from the feature to `heads`."""
    network, feature = view or question.network, question.feature
    kept = [child for child in network.children(feature) if child not in heads]

    def parents(node: Node) -> Sequence[Node]:
        every = network.parents(node)
        return [parent for parent in every if parent != feature] if node in heads else every

    return Network(
        parents, lambda node: kept if node == feature else network.children(node), network.spouses
    )


def _holds_the_effect(question: Question, blocked: list[str]) -> Condition:
    feature, network = question.feature, question.network
    if on_path := [name for name in blocked if name in question.causal_nodes]:
        path = network.directed_path(feature, on_path[0], question.target)
        detail = f"holding {on_path[0]} fixed blocks the directed path {in_words(path)}"
    else:
        above = network.ancestors(blocked[:1]) & question.causal_nodes
        source = question.target if question.target in above else question.in_order(above)[0]
        path = network.directed_path(feature, source, blocked[0])
        role = "the outcome" if source == question.target else "a mediator"
        detail = f"{blocked[0]} is held fixed but descends from {role}: {in_words(path)}"
    return Condition.fails("back-door", detail, path=path)
