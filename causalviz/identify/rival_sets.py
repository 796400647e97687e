"""Other adjustment sets that the graph calls valid. If it is right, all give one curve."""

from causalviz.estimands import Method
from causalviz.identify.back_door import non_causal_paths
from causalviz.identify.dispatch import attempt
from causalviz.identify.question import Question


def rival_sets(question: Question, method: Method, used: tuple[str, ...]) -> list[tuple[str, ...]]:
    """List the smallest valid set within `used` and a largest one around it, if they differ."""

    if method.design:
        return []

    def is_valid(names: tuple[str, ...]) -> bool:
        return not attempt(question, method.adjusted, names).failures

    largest = tuple(
        dict.fromkeys([*used, *(question.covariates if method.holds_mediators else ())])
    )
    others = question.in_order(
        question.measured - question.affected - question.conditioned - {*largest}
    )
    if is_valid(largest + others):
        largest += others
    else:
        for name in others:
            largest += (name,) * is_valid((*largest, name))
    found = [largest]
    if not method.holds_mediators:  # A direct effect has to hold every input.
        fewest = non_causal_paths(question).minimal_separator(used)
        found.insert(0, used if fewest is None else question.in_order(fewest))
    return [names for names in found if {*names} != {*used} - question.within and is_valid(names)]
