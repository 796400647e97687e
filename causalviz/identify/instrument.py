"""Conditional instruments (Brito and Pearl 2002; van der Zander, Textor and Liśkiewicz 2015).

Given some non-descendants, an instrument bears on the feature, and on the outcome only through it.
That alone identifies no effect, so the method runs only when it is asked for.
"""

from collections.abc import Iterable, Iterator

from causalviz.errors import list_names
from causalviz.identify.back_door import cut_from_feature
from causalviz.identify.question import Question
from causalviz.identify.separation import Network, Separation
from causalviz.identify.witness import in_words
from causalviz.results.condition import Condition, Path

NAME = "instrument"
Instrument = tuple[str, tuple[str, ...]]


def instruments(question: Question) -> Iterator[Instrument]:
    """Yield each instrument, with the nearest set that separates it from the outcome."""
    if question.outcome is None or question.conditioned & question.affected:
        return
    allowed = question.measured - question.affected - question.conditioned
    for name in question.in_order(allowed):
        given = exclusion(question, question.network, name).nearest_separator(allowed)
        if given is not None and _is_relevant(question, name, given):
            yield name, question.in_order(given)


def exclusion(question: Question, network: Network, name: str, given: Iterable = ()) -> Separation:
    """State that a node is unrelated to the outcome, but for the feature's effects."""
    cut = cut_from_feature(question, network.descendants([question.feature]), network)
    return Separation(cut, (name,), (question.target,), question.conditioned.union(given))


def _is_relevant(question: Question, name: str, given: Iterable) -> bool:
    fixed = question.conditioned.union(given)
    return Separation(question.network, (name,), (question.feature,), fixed).open_path() is not None


def chosen(question: Question) -> Instrument | None:
    """Take the instrument that was named; or else the first, a parent of the feature if any is."""
    found = [own for own in instruments(question) if question.instrument in (None, own[0])]
    parents = question.graph.parents(question.feature)
    return min(found, key=lambda own: own[0] not in parents, default=None)


def instrument_set(question: Question) -> tuple[str, ...]:
    return found[1] if (found := chosen(question)) else ()


def instrument_details(question: Question) -> dict[str, object]:
    return {"instrument": found[0] if (found := chosen(question)) else None}


def instrument(question: Question, _: tuple[str, ...]) -> list[Condition]:
    """Check that there is an instrument, and name what its estimate has to assume."""
    feature, name = question.feature, question.instrument
    if found := chosen(question):
        given = f" given {list_names(found[1])}" if found[1] else ""
        detail = f"{found[0]} bears on {question.target} only through {feature}{given}"
        assumed = (
            f"no row defies {found[0]} if {feature} has two levels, and otherwise one slope holds "
            "for every row"
        )
        return [Condition.holds(NAME, detail), Condition.assumed(NAME, assumed)]
    detail, path = f"no measured node is an instrument for {feature}", Path([feature])
    if name is not None:
        separation = exclusion(question, question.network, name)
        helpers = separation.candidates(question.measured - question.affected)
        opened = separation.also_given(helpers).open_path()
        why = f"{in_words(opened)} is open" if opened else f"it is no source of change in {feature}"
        detail, path = f"{name} is no instrument: {why}", opened or path
    return [Condition.fails(NAME, detail, path=path)]
