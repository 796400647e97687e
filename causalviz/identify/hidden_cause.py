"""The question as it would stand with no hidden cause of the feature and the outcome."""

from dataclasses import replace

from causalviz.identify.question import Question


def without_hidden_cause(question: Question) -> Question | None:
    """Cut the feature's hidden causes; for a direct effect, those of it and the outcome alone."""
    graph, feature, outcome = question.graph, question.feature, question.outcome
    if outcome is None:
        return None

    def is_cut(a: str, arrow: str, b: str) -> bool:
        if arrow == "<->":
            return feature in (a, b) and (outcome in (a, b) or not question.wants_direct)
        others = {*graph.children(a), *graph.spouses(a), *graph.parents(a)} - {feature, outcome}
        return b == feature and a in graph.latent and not (question.wants_direct and others)

    flat = graph.without_tier(feature) if not question.unordered else graph
    if not (edges := [edge for edge in flat.drawn if is_cut(*edge)]):
        return None
    effect = "direct" if question.wants_direct else "total"
    return replace(question, graph=flat.without_edges(edges), effect=effect)
