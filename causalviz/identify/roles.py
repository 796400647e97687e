"""What each node is to a feature and its target: a confounder, a mediator, a collider and so on."""

from causalviz.identify.question import Question
from causalviz.identify.separation import Node


def roles_of(question: Question) -> dict[str, str]:
    """Give each node the first role that fits it."""
    network, feature, target = question.network, question.feature, question.target
    no_feature, no_target = network.without([feature]), network.without([target])
    # What open paths reach from either end, without passing through the other.
    near = {node for node, _ in no_target.reach([feature], ())}
    far = {node for node, _ in no_feature.reach([target], ())}
    above_target, above_feature = no_feature.ancestors([target]), network.ancestors([feature])

    def is_collider(name: str) -> bool:
        sides = []
        for end, view in ((feature, no_target), (target, no_feature)):
            exits = view.without([name]).exits([end], ())
            edges = [(n, False) for n in view.parents(name)] + [
                (n, True) for n in view.spouses(name)
            ]
            sides.append(exits.intersection(edges))
        return all(sides) and len({node for side in sides for node, _ in side}) > 1

    unordered: set[Node] = set(question.unordered)
    both = near & far
    confounders = (both & (above_target | above_feature)) - question.downstream
    ranked: dict[str, set[Node]] = {
        "feature": {feature},
        "outcome": {target},
        "tier-mate": unordered,
        "mediator": question.causal_nodes,
        "confounder": confounders,
        "collider": {
            name
            for name in question.in_order(both - confounders - question.causal_nodes)
            if name not in (feature, target) and is_collider(name)
        },
        "effect of the outcome": network.descendants([target]),
        "effect of a mediator": question.forbidden,
        "effect of the feature": question.downstream,
        "cause of the outcome": above_target,
        "cause of the feature": above_feature,
    }
    return {
        name: next((role for role, nodes in ranked.items() if name in nodes), "bystander")
        for name in question.graph.nodes
    }
