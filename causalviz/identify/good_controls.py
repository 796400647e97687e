"""Good, neutral and bad controls (Cinelli, Forney and Pearl 2022), for any graph."""

from itertools import islice
from typing import Self

from causalviz.errors import list_names
from causalviz.graph import Graph, as_graph
from causalviz.identify.back_door import back_door, efficient_set, non_causal_paths
from causalviz.identify.minimal_sets import about, minimal_sets
from causalviz.identify.question import Question
from causalviz.identify.roles import roles_of
from causalviz.identify.separation import Separation
from causalviz.identify.witness import in_words

#: Whether a node is in any minimal set is NP-hard to say, so only so many are looked at.
_MOST_SETS = 100


class Control(str):
    """One of "needed", "helpful", "harmless" and "harmful". ``why`` gives the reason."""

    why: str

    @classmethod
    def of(cls, kind: str, why: str) -> Self:
        control = cls(kind)
        control.why = why
        return control


class Controls(dict[str, Control]):
    """What adjusting for each measured node would do."""

    def __repr__(self) -> str:
        width = max(map(len, self), default=0)
        lines = [f"{name:<{width}}  {kind:<8}  {kind.why}" for name, kind in self.items()]
        return "\n".join(lines) or "There is no other measured node."


def controls(graph: Graph | str, feature: str, outcome: str) -> Controls:
    """Say whether to adjust for each measured node, for the total effect of a feature.

    A node is "needed" if a minimal adjustment set has it. Any other is judged as an addition to
    such a set: "helpful" for precision, "harmless" to the estimate's validity, or "harmful".

    Examples
    --------
    >>> import causalviz as cv
    >>> advice = cv.controls("age -> {dose pain}; dose -> pain -> claim", "dose", "pain")
    >>> advice
    age    needed    it blocks dose <- age -> pain
    claim  harmful   claim is held fixed but descends from the outcome: dose -> pain -> claim
    >>> advice["age"] == "needed"
    True
    """
    question = about(as_graph(graph), feature, outcome)
    sets, roles = list(islice(minimal_sets(question), _MOST_SETS)), roles_of(question)
    if sets:  # The set nearest the outcome is the one to add to, and is never cut off by the limit.
        nearest = non_causal_paths(question).minimal_separator(efficient_set(question))
        sets.insert(0, frozenset(question.in_order(nearest or ())))
    found = Controls()
    for name in question.in_order(question.measured - question.conditioned - {feature, outcome}):
        if roles[name] == "tier-mate":
            why = f"it may come before {feature} or after it: settle their order first"
            found[name] = Control.of("harmful", why)
        elif name in question.forbidden:
            found[name] = Control.of("harmful", back_door(question, (name,))[0].detail)
        else:
            judged = _beside(question, name, sets) if sets else _alone(question, name, roles)
            found[name] = Control.of(*judged)
    return found


def _beside(question: Question, name: str, sets: list[frozenset[str]]) -> tuple[str, str]:
    """Judge a node where valid sets exist."""
    feature, outcome, base = question.feature, question.target, sets[0]
    if own := next((names for names in sets if name in names), None):
        path = non_causal_paths(question, own - {name}).open_path()
        assert path is not None
        instead = next((names - own for names in sets if name not in names), None)
        other = f"; a set with {list_names(sorted(instead))} would do instead" if instead else ""
        return "needed", f"it blocks {in_words(path)}{other}"
    if path := non_causal_paths(question, base | {name}).open_path():
        return "harmful", f"it opens {in_words(path)}"
    given = question.conditioned | base
    tells_outcome = Separation(question.network, (name,), (outcome,), given | {feature}).open_path()
    tells_feature = Separation(question.network, (name,), (feature,), given).open_path()
    if name in efficient_set(question) or (tells_outcome and not tells_feature):
        return "helpful", f"it explains some of {outcome}, which narrows the interval"
    if tells_feature:
        return "harmless", f"it adds no bias, but explains some of {feature}, which costs precision"
    return "harmless", "it opens no path, and explains nothing more"


def _alone(question: Question, name: str, roles: dict[str, str]) -> tuple[str, str]:
    """Judge a node where every set leaves a path open."""
    path = non_causal_paths(question, efficient_set(question)).open_path()
    left = in_words(path) if path else "the selection"
    if roles[name] == "confounder":
        return "needed", f"it lies on a back-door path, though no set removes the bias of {left}"
    if roles[name] == "collider":
        return "harmful", "it is a collider, so it opens a path"
    if roles[name] in ("cause of the feature", "effect of the feature"):
        return (
            "harmful",
            f"it explains {question.feature} alone, which amplifies the bias of {left}",
        )
    if roles[name] == "cause of the outcome":
        return "helpful", f"it narrows the interval, though the bias of {left} stays"
    return "harmless", f"it does not remove the bias of {left}"
